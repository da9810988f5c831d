"""Arithmetic on 16-bit residues for the Cortex-M3, by Plantard's multiplication.

With factor = round(2^32 w / q), the word x factor is the fractional part of x w / q. Its top half,
plus a small offset, times q has x w mod q in its own top half, centred. The last shift is left to
the instruction that takes the product, so a butterfly costs five cycles.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby

from codegen.common.asm import Assembly, at
from codegen.common.listing import Roles
from codegen.cortex_m3.sweep import DATA, TABLE, Group, Ring, sweep
from codegen.cortex_m3.sweep import ROLES as SWEEP_ROLES

MODULUS, OFFSET, SPARE = "r3", "r12", "lr"
TWIDDLES = ("r4", "r5", "r6")
VALUES = ("r7", "r8", "r9", "r10", "r11")
HALFWORD = 2**15
HIGH = "asr #16"

CONSTANT_ROLES: Roles = {MODULUS: "q", OFFSET: "the offset that rounds a fraction"}
ROLES: Roles = {
    **SWEEP_ROLES,
    **CONSTANT_ROLES,
    TWIDDLES: "a group's twiddles w, as 2^32 w / q",
    VALUES: "in turn: a group of four coefficients, and one that waits to be stored",
    SPARE: "the quotient of a reduction",
}

Layers = Callable[[Assembly, Sequence[str]], None]


def factor(value: int, q: int) -> int:
    return (value % q * 2**32 + q // 2) // q


def scale(q: int) -> int:
    """F = -1 / 2^32 mod q. Its factor is so exact that it also reduces sums of products."""
    return -pow(2**32, -1, q) % q


def offset(q: int) -> int:
    """The middle of the range of fractions that give one residue."""
    return (2**16 // q + 2) // 2


def check_product(q: int, limit: int, error: Fraction = Fraction(1, 2)) -> None:
    """Products of up to `limit` with a factor that errs by `error` come out right and centred."""
    noise = limit * error / 2**16
    assert 1 + noise <= offset(q) < Fraction(2**16, q) - noise, "it rounds wrongly"
    assert 1 + noise < Fraction(2**15, q), "the fraction wraps"


def check_sum(q: int, limit: int) -> None:
    """The same for the reduction of a sum of products."""
    check_product(q, limit, Fraction(1, q))


def set_modulus(asm: Assembly, q: int) -> None:
    asm("movw", MODULUS, q)
    asm("mov", OFFSET, offset(q))


def residue(asm: Assembly, fraction: str) -> None:
    """Turns a fraction into its residue, in the top half."""
    asm("add", fraction, OFFSET, fraction, HIGH)
    asm("mul", fraction, fraction, MODULUS)


def multiply(asm: Assembly, x: str, twiddle: str) -> None:
    """The whole product, in place."""
    asm("mul", x, x, twiddle)
    residue(asm, x)
    asm("asr", x, x, 16)


def butterfly(asm: Assembly, x: str, y: str, twiddle: str | None) -> None:
    """None stands for a twiddle of 1, and takes no reduction."""
    if twiddle:
        asm("mul", y, y, twiddle)
        residue(asm, y)
    asm("sub", y, x, y, *[HIGH] * bool(twiddle))
    asm("rsb", x, y, x, "lsl #1")


def one_layer(asm: Assembly, x: Sequence[str]) -> None:
    butterfly(asm, x[0], x[2], TWIDDLES[0])
    butterfly(asm, x[1], x[3], TWIDDLES[0])


def two_layers(asm: Assembly, x: Sequence[str]) -> None:
    one_layer(asm, x)
    butterfly(asm, x[0], x[1], TWIDDLES[1])
    butterfly(asm, x[2], x[3], TWIDDLES[2])


@dataclass(frozen=True)
class Layout:
    """Coefficient i is the halfword at `stride` i + `read`, and goes to `stride` i + `write`."""

    stride: int = 2
    read: int = 0
    write: int = 0


def write_pass(
    asm: Assembly,
    ring: Ring,
    name: str,
    groups: Sequence[Group],
    layers: Layers,
    layout: Layout,
    per_turn: int = 4,
) -> list[int]:
    """Returns the words that the pass takes from TABLE."""
    asm.comment(f"{name}, mod {ring.q}: Cooley-Tukey butterflies with Plantard's products.")
    count = len(groups[0].twiddles)

    def load_twiddles(run: int = 0) -> None:
        for index in range(count):
            asm("ldr", TWIDDLES[index], at(TABLE, 4 * (count * run + index)))

    def turn(groups: Sequence[Group], held: bool) -> None:
        """The last store of a group waits for the next one's loads, after which it is free."""
        free = list(VALUES)
        waiting: list[tuple[str, str]] = []
        for run, (_, sharing) in enumerate(groupby(groups, lambda group: group.twiddles)):
            if not held:
                load_twiddles(run)
            for group in sharing:
                asm.comment(group.comment)
                x = free[:4]
                for register, place in zip(x, group.places, strict=True):
                    asm("ldrsh", register, at(DATA, layout.stride * place + layout.read))
                for store in waiting:
                    asm("strh", *store)
                layers(asm, x)
                stores = [
                    (register, at(DATA, layout.stride * place + layout.write))
                    for register, place in zip(x, group.places, strict=True)
                ]
                for store in stores[:3]:
                    asm("strh", *store)
                waiting = stores[3:]
                free = [register for register in VALUES if register != x[3]]
        asm("strh", *waiting[0])

    twiddles = sweep(
        asm, groups, turn, hold=load_twiddles, per_turn=per_turn, coefficient_bytes=layout.stride
    )
    return [factor(twiddle, ring.q) for twiddle in twiddles]
