"""The loops of kernels/cortex_m4/invert_mod4591.c, which declares them.

A word holds an entry of F and one of G, so a row of a jump's matrix is a filter whose taps are
words too, applied with SMLAD. Blocks of eight entries make it a filter of six Toeplitz matrices,
and three levels of

    | T1 T0 | | h0 |   | T1 (h0 + h1) + (T0 - T1) h1 |
    | T2 T1 | | h1 | = | T1 (h0 + h1) - (T1 - T2) h0 |

split that into 27 filters of six words, which fit the registers.
"""

from collections.abc import Iterator, Sequence
from itertools import count

from codegen.common.allocate import Allocator, Program, Step
from codegen.common.asm import Assembly, at

Q = 4591
BARRETT = round(2**32 / Q)
BLOCK, STREAMS, TAPS, CHUNK = 8, 27, 6, 32
FILTER_BYTES = 4 * (2 * TAPS - 1)
SAMPLE_BYTES = 4 * 2 * STREAMS
SAVED, RESTORED = "{r4-r11, lr}", "{r4-r11, pc}"


def reduced_bound(bound: int) -> int:
    """Of what SMMULR and MLS leave of a number within `bound`."""
    return Q // 2 + 1 + bound * abs(BARRETT * Q - 2**32) // 2**32


ENTRY_BOUND = reduced_bound(2**31)
assert BLOCK * ENTRY_BOUND < 2**15, "three levels of sums must fit a halfword"
assert 2 * BLOCK * TAPS * ENTRY_BOUND**2 < 2**31, "a filter's result must fit a word"


def registers(first: int) -> list[str]:
    return [*(f"r{number}" for number in range(first, 13)), "lr"]


def step(asm: Assembly) -> None:
    pointer, end, pivots, rotation = "r0", "r1", "r2", "r3"
    word, below, out, quotient, modulus, barrett = "r4", "r5", "r6", "r7", "r12", "lr"
    with asm.function("pqlab_invert_mod4591_step_m4"):
        asm("push", "{r4-r7, lr}")
        asm("movw", modulus, Q)
        asm.constant(barrett, BARRETT)
        asm("mov", below, 0)
        asm("ldr", word, at(pointer))
        asm.label("1")
        for _ in range(4):
            asm("smusdx", out, word, pivots)
            asm("smmulr", quotient, out, barrett)
            asm("mls", out, quotient, modulus, out)
            asm("pkhbt", out, below, out, "lsl #16")
            asm("ror", below, word, rotation)
            asm("ldr", word, at(pointer, 4))
            asm("str", out, at(pointer), 4)
        asm("cmp.n", pointer, end)
        asm("bcc.n", "1b")
        asm("pop", "{r4-r7, pc}")


def split_taps(program: Program, taps: Sequence[str], stream: int = 0) -> None:
    if len(taps) == 1:
        program.store(taps[0], at("r0", FILTER_BYTES * stream))
        return
    low, high = taps[: len(taps) // 2], taps[len(taps) // 2 :]
    split_taps(program, high, 3 * stream + 1)
    split_taps(program, low, 3 * stream + 2)
    sums = [program.compute("sadd16", *pair) for pair in zip(low, high, strict=True)]
    split_taps(program, sums, 3 * stream)


def load_taps(asm: Assembly) -> None:
    program = Program()
    taps = [program.compute("ldr", tail=at("r1", 4 * index)) for index in range(BLOCK)]
    split_taps(program, taps)
    with asm.function("pqlab_invert_mod4591_taps_m4"):
        asm("push", SAVED)
        Allocator(asm, registers(2), [], {}).write(program)
        asm("pop", RESTORED)


class Splitter:
    """Splits the Toeplitz matrix of a block, which is the block and the seven words before it."""

    def __init__(self) -> None:
        self.program = Program()
        self.streams = count()

    def load(self, indices: range) -> dict[int, str]:
        offsets = {index: 4 * (index - BLOCK + 1) for index in indices}
        return {i: self.program.compute("ldr", tail=at("r1", offsets[i])) for i in indices}

    def difference(self, a: str, b: str) -> str:
        return self.program.compute("ssub16", a, b)

    def split(self, diagonals: Sequence[str]) -> None:
        if len(diagonals) == 1:
            self.program.store(diagonals[0], at("r0", 8 * next(self.streams)))
            return
        half = (len(diagonals) + 1) // 4
        self.split(diagonals[half:-half])
        pairs = list(zip(diagonals, diagonals[half:], strict=False))
        first = [self.difference(*pair) for pair in pairs[: 2 * half - 1]]
        self.split(first)
        self.split(first[half:] + [self.difference(*pair) for pair in pairs[2 * half - 1 :]])

    def split_block(self) -> Program:
        """The first level loads its words as late as it can, for lack of registers."""
        words = self.load(range(4, 11))
        self.split(list(words.values()))
        words |= self.load(range(4))
        first = [self.difference(words[i], words[i + 4]) for i in range(7)]
        self.split(first)
        words = self.load(range(7, 15))
        self.split(first[4:] + [self.difference(words[i], words[i + 4]) for i in range(7, 11)])
        return self.program


def repeat_until_end(asm: Assembly, sample: str, entries: str) -> None:
    asm("add", sample, sample, SAMPLE_BYTES)
    asm("vmov", "lr", "s0")
    asm("add", entries, entries, 4 * BLOCK)
    asm("cmp", entries, "lr")
    asm("bne", "1b")


def begin_blocks(asm: Assembly, entries: str) -> None:
    asm("push", SAVED)
    asm("add", "r2", entries, "r2", "lsl #5")
    asm("vmov", "s0", "r2")


def split(asm: Assembly) -> None:
    with asm.function("pqlab_invert_mod4591_split_m4"):
        begin_blocks(asm, "r1")
        asm.label("1")
        Allocator(asm, registers(2), [], {}).write(Splitter().split_block())
        repeat_until_end(asm, "r0", "r1")
        asm("pop", RESTORED)


def filter_streams(asm: Assembly) -> None:
    """Filters in transposed form: a word goes into all the sums that it is part of at once."""
    sample, taps, sums, word, out = "r0", registers(1)[:TAPS], registers(7)[:5], "r12", "lr"
    at_sums, end, rewind, entry = "s0", "s1", "s2", "s3"
    with asm.function("pqlab_invert_mod4591_filter_m4"):
        asm("push", SAVED)
        asm("addw", "r3", "r1", STREAMS * FILTER_BYTES)
        asm("vmov", end, "r3")
        asm("mov", "r3", SAMPLE_BYTES)
        asm("mul", "r3", "r3", "r2")
        asm("add", sample, sample, "r3")
        asm("sub", "r3", "r3", 8)
        asm("sub", sample, sample, 4)
        asm("vmov", rewind, "r3")
        asm("adr.w", "r3", "2f")
        asm("sub", "r3", "r3", "r2", "lsl #5")
        asm("vmov", entry, "r3")
        asm("mov", out, "r1")
        asm.label("1")
        asm("ldm", f"{out}!", f"{{{taps[0]}-{taps[-1]}}}")
        asm("ldm", out, f"{{{sums[0]}-{sums[-1]}}}")
        asm("vmov", word, rewind)
        asm("sub", sample, sample, word)
        asm("vmov", at_sums, out)
        asm("ldr", word, at(sample, -4))
        asm("vmov", out, entry)
        asm("mov.n", "pc", out)
        asm("nop.n")
        asm.comment("32 bytes for each block")
        for _ in range(CHUNK):
            for result, tap, addend in zip([out, *sums], taps, sums, strict=False):
                asm("smlad", result, word, tap, addend)
            asm("smuad", sums[-1], word, taps[-1])
            asm("ldr", word, at(sample, SAMPLE_BYTES - 4))
            asm("str", out, at(sample), SAMPLE_BYTES)
        asm.label("2")
        asm("vmov", out, at_sums)
        asm("vmov", word, end)
        asm("stm", f"{out}!", f"{{{sums[0]}-{sums[-1]}}}")
        asm("cmp", out, word)
        asm("bne", "1b")
        asm("pop", RESTORED)


def joined(program: Program, size: int, streams: Iterator[int]) -> Iterator[tuple[int, str]]:
    """The indices and values of a product with a Toeplitz matrix, each as soon as it is known."""
    if size == 2:
        offsets = [8 * next(streams) + 4 for _ in range(3)]
        shared, low, high = (program.compute("ldr", tail=at("r1", o)) for o in offsets)
        yield 0, program.compute("add", shared, low)
        yield 1, program.compute("sub", shared, high)
        return
    both = dict(joined(program, size // 2, streams))
    for start, mnemonic in ((0, "add"), (size // 2, "sub")):
        for index, value in joined(program, size // 2, streams):
            yield start + index, program.compute(mnemonic, both[index], value)


def join(asm: Assembly) -> None:
    program, barrett = Program(), "r2"
    modulus = program.compute("movw", tail=Q)
    for index, value in joined(program, BLOCK, count()):
        quotient = program.compute("smmulr", value, tail=barrett)
        rest = program.compute("mls", quotient, modulus, value)
        program.steps.append(Step("strh", None, (rest,), at("r0", 4 * index)))
    with asm.function("pqlab_invert_mod4591_join_m4"):
        begin_blocks(asm, "r0")
        asm.constant(barrett, BARRETT)
        asm.label("1")
        Allocator(asm, registers(3), [], {}).write(program)
        repeat_until_end(asm, "r1", "r0")
        asm("pop", RESTORED)


def outputs() -> dict[str, str]:
    asm = Assembly()
    for write in (step, load_taps, split, filter_streams, join):
        write(asm)
    return {"kernels/cortex_m4/invert_mod4591_loops.S": asm.text()}
