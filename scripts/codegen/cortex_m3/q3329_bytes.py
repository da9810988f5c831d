"""ML-KEM's packing and sampling for the Cortex-M3. What needs no DSP is the Cortex-M4's code."""

from collections.abc import Callable, Sequence

from codegen.common.asm import Assembly, at
from codegen.common.listing import REST
from codegen.common.q3329 import Q, factor
from codegen.cortex_m4 import q3329_pack as packing
from codegen.cortex_m4 import q3329_sample as sampling
from codegen.cortex_m4.q3329_frame import Pool, kernel, until


def take_half(asm: Assembly, result: str, word: str, half: str) -> None:
    asm("sbfx", result, word, 0 if half == "b" else 16, 16)


def pack(asm: Assembly) -> None:
    """As pqlab_q3329_canonical."""
    with kernel(asm, "pack", 3, packing.ENCODING) as pool:
        q = pool.constant(asm, Q, "q")
        offset = pool.constant(asm, 8 << 16, "the offset that rounds a fraction")

        def field(result: str, word: str, half: str) -> None:
            take_half(asm, result, word, half)
            asm("mla", result, result, "r2", offset)
            asm("lsr", result, result, 16)
            asm("mul", result, result, q)
            asm("lsr", result, result, 16)

        packing.encode(asm, pool, 12, "the fractional part of x w / q, times q", field)


def compress(asm: Assembly) -> None:
    """The top d bits of the fractional part of x / q, which takes a 48-bit reciprocal."""
    with kernel(
        asm, "compress", 3, {"r2": "half a unit of the field, which rounds", **packing.ENCODING}
    ) as pool:
        whole = pool.constant(asm, factor(1), "2^32 / q")
        rest = pool.constant(asm, round(2**48 / Q) - (factor(1) << 16), "its next 16 bits")
        spare = pool.take()
        asm.role(spare, "x times those")
        for width in packing.each_width(asm, "compress"):
            asm("mov", "r2", 1 << 31 - width)

            def field(result: str, word: str, half: str, width: int = width) -> None:
                take_half(asm, result, word, half)
                asm("mul", spare, result, rest)
                asm("mla", result, result, whole, "r2")
                asm("add", result, result, spare, "asr #16")
                asm("lsr", result, result, 32 - width)

            packing.encode(asm, pool, width, "the top of the fractional part of x / q", field)


def update(
    asm: Assembly, pool: Pool, count: int, term: Callable[[str, int], None], *, add: bool
) -> None:
    """Writes, or adds, `count` coefficients at r0. `term(register, i)` makes number i."""
    value, *old = (pool.take() for _ in range(5 if add else 1))
    asm.comment(f"{'Add' if add else 'Store'} {count} coefficients.")
    for index in range(count):
        if add and index % 4 == 0:
            for number, register in enumerate(old):
                asm("ldrh", register, at("r0", 2 * number))
        term(value, index)
        if add:
            asm("add", value, value, old[index % 4])
        asm("strh", value, at("r0"), 2)
    pool.give(value, *old)


def add_message(asm: Assembly) -> None:
    with kernel(
        asm, "add_message", 2, {REST: "four coefficients, and what is added to one"}
    ) as pool:
        half_q = pool.constant(asm, (Q + 1) // 2, "(q + 1) / 2")
        end, bits = pool.take(), pool.take()
        asm.role((end, bits), "the end of the message, and one of its bytes")

        def term(value: str, index: int) -> None:
            asm("sbfx", value, bits, index, 1)
            asm("and", value, value, half_q)

        asm("add", end, "r1", 32)
        with until(asm, "r1", end):
            asm("ldrb", bits, at("r1"), 1)
            update(asm, pool, 8, term, add=True)


def signed_fields(asm: Assembly, words: Sequence[str], width: int) -> Callable[[str, int], None]:
    """A `term` whose fields alternate between the words."""
    count = len(words)
    return lambda value, i: asm("sbfx", value, words[i % count], i // count * width, width)


def binomial2(asm: Assembly, name: str, *, add: bool) -> None:
    with kernel(asm, name, 2, {REST: "a lane, then coefficients"}) as pool:
        ones, threes = (pool.constant(asm, x, f"{x:#x}") for x in (0x55555555, 0x33333333))
        asm("add", end := pool.take(), "r1", 128)
        counts = pool.take(), pool.take()
        asm.role(end, "the end of the lanes")
        asm.role(counts, "a lane's even and odd coefficients, in nibbles")
        with until(asm, "r1", end):
            even, odd = sampling.load(asm, pool, "r1", 2)
            sampling.count_twos(asm, (even, odd), counts, ones, threes)
            pool.give(even, odd)
            asm.comment("Take 2 from each, mod 16.")
            for nibbles in counts:
                asm("add", nibbles, nibbles, "#0x66666666")
                asm("eor", nibbles, nibbles, "#0x88888888")
            update(asm, pool, 16, signed_fields(asm, counts, 4), add=add)


def binomial3(asm: Assembly) -> None:
    with kernel(
        asm, "binomial3", 2, {"r1": "the next lanes", REST: "three lanes, and a coefficient"}
    ) as pool:
        ones = pool.constant(asm, 0o11111111, "1 in each of eight fields of 3 bits")
        asm("add", "r1", "r0", 512 - 192)
        asm("add", end := pool.take(), "r0", 512)
        total, spare = pool.take(), pool.take()
        asm.role(end, "the end of a")
        asm.role((total, spare), "eight counts, and a term on the way")
        with until(asm, "r1", end):
            words = sampling.load(asm, pool, "r1", 6)
            for start in range(0, 96, 24):
                sampling.count_threes(asm, words, start, (total, spare), ones)
                asm.comment("Take 3 from each, mod 8.")
                asm("add", total, total, ones)
                asm("eor", total, total, ones, "lsl #2")
                update(asm, pool, 8, signed_fields(asm, [total], 3), add=False)


def outputs() -> dict[str, str]:
    asm = Assembly("m3")
    shared = (packing.unpack, packing.unreduced, packing.decompress, sampling.accept)
    for write in (*shared, pack, compress, add_message, packing.decode_message, binomial3):
        write(asm)
    binomial2(asm, "binomial2", add=False)
    binomial2(asm, "add_binomial2", add=True)
    return {"kernels/cortex_m3/q3329_bytes.S": asm.text()}
