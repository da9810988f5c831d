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
from codegen.common.listing import REST, Contract, Roles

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
ENTRIES = f"An entry is an aligned word: a halfword of F and one of G, each within {ENTRY_BOUND}."
SAMPLES = f"A block has {STREAMS} samples, each an input word and an output word."


def registers(first: int) -> list[str]:
    return [*(f"r{number}" for number in range(first, 13)), "lr"]


def step(asm: Assembly) -> None:
    pointer, end, pivots, rotation = "r0", "r1", "r2", "r3"
    word, below, out, quotient, modulus, barrett = "r4", "r5", "r6", "r7", "r12", "lr"
    contract = Contract(
        f"One division step mod {Q}, on the entries from `at` to `end`. With the pivots f0 and "
        "g0, G becomes g0 F - f0 G, and F becomes x F or, on a swap, x times the old G.",
        [
            ENTRIES,
            "It takes groups of four entries, at least one, and reads one entry more.",
            "rotation is 16 to swap, and else 0.",
        ],
    )
    roles: Roles = {
        pointer: "the next entry",
        word: "its value",
        below: "in its low half, the F that moves up into it",
        out: "the new entry",
        quotient: "Barrett's quotient",
        modulus: f"q = {Q}",
        barrett: "2^32 / q",
    }
    with asm.function("pqlab_invert_mod4591_step_m4", contract, roles):
        asm("push", "{r4-r7, lr}")
        asm("movw", modulus, Q)
        asm.constant(barrett, BARRETT)
        asm("mov", below, 0)
        asm("ldr", word, at(pointer))
        asm.label("1")
        for _ in range(4):
            asm.comment(
                "An entry: g0 F - f0 G, reduced by Barrett's method, beside the F from below."
            )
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
        program.comment(f"The tap of filter {stream}.")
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
    contract = Contract(
        f"Splits a block of a row of the jump's matrix into one tap of each of {STREAMS} filters, "
        "by three levels of sums.",
        [ENTRIES, f"The taps lie {FILTER_BYTES} bytes apart. Out: within {BLOCK * ENTRY_BOUND}."],
    )
    roles: Roles = {REST: "entries and their sums"}
    with asm.function("pqlab_invert_mod4591_taps_m4", contract, roles):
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
            stream = next(self.streams)
            self.program.comment(f"The input of filter {stream}.")
            self.program.store(diagonals[0], at("r0", 8 * stream))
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
    asm.comment("On to the next block.")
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
    contract = Contract(
        f"Splits the Toeplitz matrix of each block of {BLOCK} entries into the inputs of "
        f"{STREAMS} filters, by three levels of differences.",
        [
            ENTRIES,
            SAMPLES,
            "blocks is at least 1. It also reads the seven entries before `in`. Out: within "
            f"{BLOCK * ENTRY_BOUND}.",
        ],
    )
    roles: Roles = {
        "r0": "this block's samples",
        "r1": "its entries",
        tuple(registers(2)): "entries and their differences",
        "s0": "the end of the entries",
    }
    with asm.function("pqlab_invert_mod4591_split_m4", contract, roles):
        begin_blocks(asm, "r1")
        asm.label("1")
        Allocator(asm, registers(2), [], {}).write(Splitter().split_block())
        repeat_until_end(asm, "r0", "r1")
        asm("pop", RESTORED)


def filter_streams(asm: Assembly) -> None:
    """Filters in transposed form: a word goes into all the sums that it is part of at once."""
    sample, taps, sums, word, out = "r0", registers(1)[:TAPS], registers(7)[:5], "r12", "lr"
    at_sums, end, rewind, entry = "s0", "s1", "s2", "s3"
    contract = Contract(
        f"Runs each of {STREAMS} filters of {TAPS} taps over its samples, and keeps its open sums "
        "for the next call.",
        [
            SAMPLES,
            f"blocks is 1 to {CHUNK}, and it reads one more.",
            f"Out: within {2 * BLOCK * TAPS * ENTRY_BOUND**2}, which fits a word.",
        ],
    )
    roles: Roles = {
        sample: "this filter's next output",
        tuple(taps): "its taps",
        tuple(sums): "its open sums",
        word: "an input",
        out: "an output; between filters, their address",
        at_sums: "where the open sums are kept",
        end: "the end of the filters",
        rewind: "the distance back to the next filter's first sample",
        entry: "where to enter the unrolled blocks",
    }
    with asm.function("pqlab_invert_mod4591_filter_m4", contract, roles):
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
        asm.comment("Load a filter, and jump to the code of the first block.")
        asm("ldm", f"{out}!", f"{{{taps[0]}-{taps[-1]}}}")
        asm("ldm", out, f"{{{sums[0]}-{sums[-1]}}}")
        asm("vmov", word, rewind)
        asm("sub", sample, sample, word)
        asm("vmov", at_sums, out)
        asm("ldr", word, at(sample, -4))
        asm("vmov", out, entry)
        asm("mov.n", "pc", out)
        asm("nop.n")
        for left in reversed(range(CHUNK)):
            asm.comment(f"A block, with {left} to follow: 32 bytes of code.")
            for result, tap, addend in zip([out, *sums], taps, sums, strict=False):
                asm("smlad", result, word, tap, addend)
            asm("smuad", sums[-1], word, taps[-1])
            asm("ldr", word, at(sample, SAMPLE_BYTES - 4))
            asm("str", out, at(sample), SAMPLE_BYTES)
        asm.label("2")
        asm.comment("Keep the open sums.")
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
        program.comment(f"Reduce entry {index} by Barrett's method.")
        quotient = program.compute("smmulr", value, tail=barrett)
        rest = program.compute("mls", quotient, modulus, value)
        program.append(Step("strh", None, (rest,), at("r0", 4 * index)))
    contract = Contract(
        f"Joins the outputs of {STREAMS} filters into each block's {BLOCK} values of F or of G, "
        f"by three levels of sums, and reduces them mod {Q}.",
        [SAMPLES, "blocks is at least 1.", f"Out: every other halfword, within {ENTRY_BOUND}."],
    )
    roles: Roles = {
        "r0": "this block's results",
        "r1": "its samples",
        barrett: "2^32 / q",
        "s0": "the end of the results",
        REST: "q, outputs and their sums",
    }
    with asm.function("pqlab_invert_mod4591_join_m4", contract, roles):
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
