"""What checks a re-encryption mod 3329, for the Cortex-M4 and M3: weighted sums, and comparison."""

from collections.abc import Iterator
from fractions import Fraction

from codegen.common.asm import Assembly, at, for_both_cores
from codegen.common.listing import REST, Roles
from codegen.common.q3329 import CENTRED, Q, factor
from codegen.cortex_m4.q3329_frame import Cursor, Pool, kernel, until
from codegen.cortex_m4.q3329_pack import FRACTION_BITS, each_width, read_words

WIDTHS = (10, 4, 11, 5)


def weigh(asm: Assembly) -> None:
    load, size, multiply = ("ldr", 4, "smlad") if asm.core == "m4" else ("ldrsh", 2, "mla")
    with kernel(asm, "weigh", 2, {REST: "coefficients of a and of b in turn"}) as pool:
        total = pool.constant(asm, 0, "the sum")
        asm("add", end := pool.take(), "r0", 512)
        asm.role(end, "the end of a")
        pairs = [(pool.take(), pool.take()) for _ in range(4)]
        with until(asm, "r0", end):
            for first in range(0, 64, 4 * size):
                asm.comment(f"{2 * size} products.")
                for index, (a, b) in enumerate(pairs):
                    asm(load, a, at("r0", first + size * index))
                    asm(load, b, at("r1", first + size * index))
                for a, b in pairs:
                    asm(multiply, total, a, b, total)
            asm("add", "r0", "r0", 64)
            asm("add", "r1", "r1", 64)
        asm("mov", "r0", total)


def weigh_columns(asm: Assembly) -> None:
    """A column is the 16 words, or on the M3 the 16 coefficients, that share their weights."""
    is_m4 = asm.core == "m4"
    load, size = ("ldr", 4) if is_m4 else ("ldrsh", 2)
    with kernel(asm, "weigh_columns", 2, {REST: "half a column"}) as pool:
        total = pool.constant(asm, 0, "the sum")
        end, weight, column = pool.take(), pool.take(), pool.take()
        asm.role((end, weight, column), "the end of b, a column's weight, and its sum")
        asm("add", end, "r1", 32)
        values = [pool.take() for _ in range(8)]
        with until(asm, "r1", end):
            for first in (0, 8):
                asm.comment("Eight rows of a column.")
                for row, value in enumerate(values, first):
                    asm(load, value, at("r0", 32 * row))
                if first == 0:
                    asm(load, weight, at("r1"), size)
                for row, value in enumerate(values, first):
                    if is_m4:
                        asm("smlad", total, value, weight, total)
                    elif row:
                        asm("add", column, column if row > 1 else values[0], value)
            asm("add", "r0", "r0", size)
            if not is_m4:
                asm("mla", total, column, weight, total)
        asm("mov", "r0", total)


def fractions_m4(
    asm: Assembly, pool: Pool, count: int, reciprocal: str, result: str
) -> Iterator[None]:
    """Each step leaves the next x / q in `result`, as in pqlab_q3329_compress."""
    for word in read_words(asm, pool, count // 2):
        for half in "bt":
            asm(f"smlaw{half}", result, reciprocal, word, "r2")
            yield
        pool.give(word)


def fractions_m3(
    asm: Assembly, pool: Pool, count: int, reciprocal: str, result: str
) -> Iterator[None]:
    """The same with a reciprocal of 32 bits, which is enough for small coefficients."""
    for first in range(0, count, 4):
        values = [pool.take() for _ in range(4)]
        for index, value in enumerate(values, first):
            asm("ldrsh", value, at("r1", 2 * index))
        for value in values:
            asm("mla", result, value, reciprocal, "r2")
            yield
        pool.give(*values)
    asm("add", "r1", "r1", 2 * count)


def check_rounding(width: int) -> None:
    """The Cortex-M3's fractions round as exact ones do, on all that the contract allows."""
    bound = CENTRED + 2 if width >= 10 else 2 * Q
    for x in range(-bound, bound + 1):
        exact = (x * 2 ** (width + 1) + Q) // (2 * Q)
        assert x * factor(1) + (1 << 31 - width) >> 32 - width == exact


def shifted(distance: int) -> str:
    return f"lsl #{distance}" if distance >= 0 else f"lsr #{-distance}"


def compare_field(
    asm: Assembly,
    pool: Pool,
    words: Iterator[str],
    word: str,
    value: str,
    index: int,
    width: int,
    low: int,
) -> str:
    """XORs field `index` into `value` from bit `low` up, and its neighbours into the other bits.

    Takes and returns the word that the last field ended in.
    """
    shift = index * width % 32
    if shift == 0:
        word = next(words)
    asm("eor", value, value, word, shifted(low - shift))
    if shift + width >= 32:
        pool.give(word)
    if shift + width > 32:
        word = next(words)
        asm("eor", value, value, word, shifted(low - shift + 32))
    return word


def mismatch(asm: Assembly) -> None:
    """Nothing is packed or masked: each received field is shifted to the top of its fraction."""
    is_m4 = asm.core == "m4"
    top = FRACTION_BITS if is_m4 else 32
    roles: Roles = {
        "r2": "half a unit of the field, which rounds",
        REST: "coefficients, and words of the packed fields",
    }
    with kernel(asm, "mismatch", 3, roles) as pool:
        value = round(Fraction(2 ** (16 + top), Q)) if is_m4 else factor(1)
        reciprocal = pool.constant(asm, value, f"2^{16 + top if is_m4 else top} / q")
        differs = pool.constant(asm, 0, "the differences, among bits that do not count")
        end, fraction = pool.take(), pool.take()
        asm.role((end, fraction), "the end of a, and the fractional part of x / q")
        asm("add", end, "r1", 512)
        for width in each_width(asm, "mismatch", WIDTHS):
            check_rounding(width)
            length, low = 32, top - width
            asm("mov", "r2", 1 << low - 1)
            with until(asm, "r1", end):
                steps = (fractions_m4 if is_m4 else fractions_m3)(
                    asm, pool, length, reciprocal, fraction
                )
                words, word = packed_words(asm, pool, length * width // 32), ""
                for index, _ in enumerate(steps):
                    if index % 8 == 0:
                        asm.comment(f"Compare eight fields of width {width}.")
                    word = compare_field(asm, pool, words, word, fraction, index, width, low)
                    asm("orr", differs, differs, fraction)
            asm("ubfx", "r0", differs, low, width)


def packed_words(asm: Assembly, pool: Pool, count: int) -> Iterator[str]:
    """The next `count` words at r0, two at a time. The caller gives each register back."""
    cursor = Cursor(asm, "r0", 4 * count)
    for first in range(0, count, 2):
        words = {index: pool.take() for index in range(first, min(first + 2, count))}
        for index in reversed(words):
            cursor("ldr", words[index], 4 * index)
        yield from words.values()


def kernels(asm: Assembly) -> str:
    weigh(asm)
    weigh_columns(asm)
    mismatch(asm)
    return asm.text()


def outputs() -> dict[str, str]:
    return for_both_cores("q3329_check", kernels)
