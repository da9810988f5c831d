"""Packing and compression mod 3329 for the Cortex-M4. Bytes may be unaligned: no LDM or LDRD.

Each loop takes a run of coefficients that fills whole words.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

from codegen.common.asm import Assembly, at
from codegen.common.q3329 import CENTRED, HALFWORD, Q
from codegen.cortex_m4.q3329_frame import (
    CANONICAL_OFFSET,
    Cursor,
    Pool,
    check_offset,
    kernel,
    leave,
    right,
    until,
)

WIDTHS = (10, 4, 1, 11, 5)
FRACTION_BITS = 26


def run_length(width: int) -> int:
    return 32 if width % 2 else 16


def read_words(asm: Assembly, pool: Pool, count: int) -> Iterator[str]:
    """The next `count` words at r1, loaded four at a time. The caller gives each register back."""
    cursor = Cursor(asm, "r1", 4 * count)
    size = 5 if count == 5 else 4
    for first in range(0, count, size):
        words = {index: pool.take() for index in range(first, min(first + size, count))}
        for index in reversed(words):
            cursor("ldr", words[index], 4 * index)
        yield from words.values()


def encode(asm: Assembly, pool: Pool, width: int, field: Callable[[str, str, str], None]) -> None:
    """`field(result, word, half)` turns a coefficient into a number of `width` bits."""
    length = run_length(width)
    asm("add", end := pool.take(), "r1", 512)
    packed, value = pool.take(), pool.take()
    with until(asm, "r1", end):
        shift = 0
        for word in read_words(asm, pool, length // 2):
            for half in "bt":
                field(value if shift else packed, word, half)
                if shift:
                    asm("orr", packed, packed, value, f"lsl #{shift}")
                shift += width
                if shift >= 32:
                    asm("str", packed, at("r0"), 4)
                    shift -= 32
                    if shift:
                        asm("lsr", packed, value, width - shift)
            pool.give(word)
    pool.give(end, packed, value)


def fields(
    asm: Assembly, pool: Pool, words: Iterator[str], width: int, count: int
) -> Iterator[str]:
    """The next `count` fields, each in a register that the caller gives back."""
    word = ""
    for index in range(count):
        shift = index * width % 32
        if shift == 0:
            word = next(words)
        value = pool.take()
        asm("ubfx", value, word, shift, min(width, 32 - shift))
        if shift + width >= 32:
            pool.give(word)
        if shift + width > 32:
            word = next(words)
            asm("bfi", value, word, 32 - shift, shift + width - 32)
        yield value


def decode(asm: Assembly, pool: Pool, width: int, pair: Callable[[str, str], None]) -> None:
    """`pair(low, high)` turns two fields into a word, in `low`. r2 is the end of the output."""
    length = run_length(width)
    with until(asm, "r0", "r2"):
        values = fields(asm, pool, read_words(asm, pool, length * width // 32), width, length)
        for low, high in zip(values, values, strict=True):
            pair(low, high)
            asm("str", low, at("r0"), 4)
            pool.give(low, high)


def each_width(asm: Assembly, name: str) -> Iterator[int]:
    """Branches on the width in r2, and returns after each width's loop."""
    for width in WIDTHS[1:]:
        asm("cmp", "r2", width)
        asm("beq", f".L{name}_{width}")
    for width in WIDTHS:
        if width != WIDTHS[0]:
            leave(asm)
            asm.label(f".L{name}_{width}")
        yield width


def pack(asm: Assembly) -> None:
    check_offset(CANONICAL_OFFSET, CENTRED)
    with kernel(asm, "pack", 3) as pool:
        q, offset, centre = (pool.constant(asm, x) for x in (Q, CANONICAL_OFFSET % 2**16, CENTRED))

        def field(result: str, word: str, half: str) -> None:
            asm(f"smlaw{half}", result, "r2", word, offset)
            asm("smlawb", result, q, result, centre)

        encode(asm, pool, 12, field)


def compress(asm: Assembly, fraction_bits: int = FRACTION_BITS) -> None:
    """Compress_d(x) is the top d bits of the fractional part of x / q, rounded."""
    exact = Fraction(2 ** (16 + fraction_bits), Q)
    error = 1 + abs(round(exact) - exact) * HALFWORD / 2**16
    with kernel(asm, "compress", 3) as pool:
        reciprocal = pool.constant(asm, round(exact))
        for width in each_width(asm, "compress"):
            dropped = fraction_bits - width
            assert error < Fraction(2**dropped, 2 * Q), "too few bits to round correctly"
            asm("mov", "r2", 1 << dropped - 1)

            def field(result: str, word: str, half: str, width: int = width) -> None:
                asm(f"smlaw{half}", result, reciprocal, word, "r2")
                asm("ubfx", result, result, fraction_bits - width, width)

            encode(asm, pool, width, field)


def unpack(asm: Assembly) -> None:
    with kernel(asm, "unpack", 3, count=9) as pool:
        asm("add", "r2", "r0", "r2", "lsl #1")
        join = "pkhbt" if asm.core == "m4" else "orr"
        decode(asm, pool, 12, lambda low, high: asm(join, low, low, high, "lsl #16"))


def decompress(asm: Assembly) -> None:
    with kernel(asm, "decompress", 3) as pool:
        step, rounding = pool.take(), pool.constant(asm, HALFWORD)

        def pair(low: str, high: str) -> None:
            asm("mla", low, low, step, rounding)
            asm("mla", high, high, step, rounding)
            if asm.core == "m4":
                asm("pkhtb", low, high, low, "asr #16")
            else:
                asm("bfc", high, 0, 16)
                asm("orr", low, high, low, "lsr #16")

        for width in each_width(asm, "decompress"):
            asm.constant(step, Q << 16 - width)
            asm("add", "r2", "r0", 512)
            decode(asm, pool, width, pair)


def add_message(asm: Assembly) -> None:
    with kernel(asm, "add_message", 2) as pool:
        ones, half_q = pool.constant(asm, 0x00010001), pool.constant(asm, (Q + 1) // 2)
        end, bits, term, *words = (pool.take() for _ in range(7))
        asm("add", end, "r1", 32)
        with until(asm, "r1", end):
            asm("ldrh", bits, at("r1"), 2)
            for first in (0, 4):
                for index, word in enumerate(words):
                    asm("ldr", word, at("r0", 4 * index))
                if first == 0:
                    asm("pkhbt", bits, bits, bits, "lsl #15")
                for index, word in enumerate(words):
                    asm("and", term, ones, bits, right(2 * (first + index)))
                    asm("mul", term, term, half_q)
                    asm("uadd16", word, word, term)
                    asm("str", word, at("r0"), 4)


def unreduced(asm: Assembly) -> None:
    """Adds 4096 - q to every field at once. A field of q or more loses its top bit."""

    def repeated(field: int) -> list[int]:
        number = sum(field << shift for shift in range(0, 96, 12))
        return [number >> shift & 0xFFFFFFFF for shift in (0, 32, 64)]

    with kernel(asm, "unreduced", 2) as pool:
        asm("add", end := pool.take(), "r1", "r1", "lsr #1")
        asm("mov", "r1", "r0")
        asm("add", end, end, "r1")
        addends = [pool.constant(asm, word) for word in repeated(4096 - Q)]
        lost = [pool.constant(asm, 0) for _ in addends]
        with until(asm, "r1", end):
            for index, word in enumerate(read_words(asm, pool, 12)):
                asm("adcs" if index else "adds", "r0", word, addends[index % 3])
                asm("bic", word, word, "r0")
                asm("orr", lost[index % 3], lost[index % 3], word)
                pool.give(word)
        for register, tops in zip(lost, repeated(2048), strict=True):
            asm.constant("r0", tops)
            asm("and", register, register, "r0")
        asm("orr", "r0", lost[0], lost[1])
        asm("orr", "r0", "r0", lost[2])


def outputs() -> dict[str, str]:
    asm = Assembly()
    for write in (pack, unpack, unreduced, compress, decompress, add_message):
        write(asm)
    return {"kernels/cortex_m4/q3329_pack.S": asm.text()}
