"""The formulas of Karatsuba, Toom-3 and Toom-4, on vectors of eight numbers mod 2^16.

An odd divisor has an inverse mod 2^16. A halving has none: it spoils the highest bit that was still
right, so a layer loses as many bits as its longest chain of halvings.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from codegen.neon.steps import MULTIPLY, SIMPLE, Step, Timing, Value

FACTORS = (2, 3, 4, 5, 64, pow(3, -1, 2**16), pow(5, -1, 2**16), 8)
"""The lanes of v0."""
_THIRD, _FIFTH = FACTORS[5:7]


@dataclass(frozen=True)
class Vector:
    """Arithmetic on it appends instructions to `steps`."""

    steps: list[Step]
    value: Value

    def __add__(self, other: Self) -> Self:
        return self.combine("add", other)

    def __sub__(self, other: Self) -> Self:
        return self.combine("sub", other)

    def __lshift__(self, bits: int) -> Self:
        return self._derive(SIMPLE, f"shl v{{}}.8h, v{{}}.8h, #{bits}", self)

    def __rshift__(self, bits: int) -> Self:
        return self._derive(SIMPLE, f"ushr v{{}}.8h, v{{}}.8h, #{bits}", self)

    def __mul__(self, factor: int) -> Self:
        text = f"mul v{{}}.8h, v{{}}.8h, v0.h[{FACTORS.index(factor)}]"
        return self._derive(MULTIPLY, text, self)

    def plus(self, factor: int, other: Self) -> Self:
        """self + factor * other, in the register of self, which must have no other use."""
        name = "mla" if factor > 0 else "mls"
        text = f"{name} v{{}}.8h, v{{}}.8h, v0.h[{FACTORS.index(abs(factor))}]"
        return self._derive(MULTIPLY, text, self, other, accumulates=True)

    def half_difference(self, other: Self) -> Self:
        return self.combine("uhsub", other)

    def combine(self, name: str, other: Self) -> Self:
        return self._derive(SIMPLE, f"{name} v{{}}.8h, v{{}}.8h, v{{}}.8h", self, other)

    def _derive(self, timing: Timing, text: str, *sources: Self, accumulates: bool = False) -> Self:
        result = Value()
        self.steps.append(Step(timing, text, [result], [s.value for s in sources], accumulates))
        return type(self)(self.steps, result)


@dataclass(frozen=True)
class Layer:
    """From `ways` coefficients to 2 ways - 1 values, and from as many values to their product's."""

    ways: int
    at: str
    lost_bits: int
    evaluate: Callable[..., Sequence[Vector]]
    interpolate: Callable[..., Sequence[Vector]]

    @property
    def points(self) -> int:
        return 2 * self.ways - 1


def _evaluate2(a0: Vector, a1: Vector) -> Sequence[Vector]:
    """At 0, 1 and infinity."""
    return a0, a0 + a1, a1


def _interpolate2(c0: Vector, one: Vector, c2: Vector) -> Sequence[Vector]:
    return c0, one - c0 - c2, c2


def _evaluate3(a0: Vector, a1: Vector, a2: Vector) -> Sequence[Vector]:
    """At 0, 1, -1, 2 and infinity."""
    even = a0 + a2
    one = even + a1
    return a0, one, even - a1, (one + a1).plus(3, a2), a2


def _interpolate3(
    c0: Vector, one: Vector, minus_one: Vector, two: Vector, c4: Vector
) -> Sequence[Vector]:
    """Loses one bit."""
    odd = one.half_difference(minus_one)  # c1 + c3
    upper = one - c0  # c1 + c2 + c3 + c4
    weighted = (two - minus_one) * _THIRD  # c1 + c2 + 3 c3 + 5 c4
    c3 = weighted.half_difference(upper).plus(-2, c4)
    return c0, odd - c3, upper - odd - c4, c3, c4


def _evaluate4(a0: Vector, a1: Vector, a2: Vector, a3: Vector) -> Sequence[Vector]:
    """At 0, 1, -1, 2, -2, 1/2 (times 8) and infinity."""
    even1, odd1 = a0 + a2, a1 + a3
    even2, odd2 = a0 + (a2 << 2), (a1 + a1).plus(8, a3)
    half = (a3 + (a0 << 3)).plus(4, a1).plus(2, a2)
    return a0, even1 + odd1, even1 - odd1, even2 + odd2, even2 - odd2, half, a3


def _interpolate4(*values: Vector) -> Sequence[Vector]:
    """Loses three bits."""
    c0, one, minus_one, two, minus_two, half, c6 = values
    odd1 = one.half_difference(minus_one)  # c1 + c3 + c5
    odd2 = (two - minus_two) >> 2  # c1 + 4 c3 + 16 c5
    even1 = one - odd1 - c0 - c6  # c2 + c4
    even2 = (two.combine("uhadd", minus_two) - c0).plus(-64, c6) >> 2  # c2 + 4 c4
    c4 = (even2 - even1) * _THIRD
    c2 = even1 - c4
    # 16 c1 + 4 c3 + c5. The bits that c2 and c4 have lost are shifted up before this halving.
    odd_half = half.plus(-64, c0).plus(-4, c4 + (c2 << 2)).half_difference(c6)
    high = (odd2 - odd1) * _THIRD  # c3 + 5 c5
    low = (odd_half - odd1) * _THIRD  # 5 c1 + c3
    c3 = (odd1 * 5 - high - low) * _THIRD
    return c0, (low - c3) * _FIFTH, c2, c3, c4, (high - c3) * _FIFTH, c6


KARATSUBA = Layer(2, "0, 1 and infinity", 0, _evaluate2, _interpolate2)
TOOM3 = Layer(3, "0, 1, -1, 2 and infinity", 1, _evaluate3, _interpolate3)
TOOM4 = Layer(4, "0, 1, -1, 2, -2, 1/2 and infinity", 3, _evaluate4, _interpolate4)
