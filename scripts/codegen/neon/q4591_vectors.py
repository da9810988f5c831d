"""Modular arithmetic on Neon vectors, written as expressions, with a proved bound for each value.

A value is reduced only where a sum could overflow, or on request. Signs and known zeros cost no
instruction. Products by constants are Barrett's, in the accumulating forms of Hwang, Liu and Yang,
"Algorithmic Views of Vectorized Polynomial Multipliers - NTRU Prime", algorithms 2 to 4.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from codegen.neon.q4591_loops import Buffer, Constant, Loop, Numbers
from codegen.neon.steps import MULTIPLY, SIMPLE, WIDEN, Step, Timing, Value, part
from codegen.neon.vectors import Modulus

_SHAPES = {8: "16b", 16: "8h", 32: "4s", 64: "2d"}
_HALVES = {8: "8b", 16: "4h", 32: "2s"}


def _emit(
    loop: Loop,
    timing: Timing,
    mnemonic: str,
    *operands: Value | Constant,
    onto: Value | None = None,
    shapes: Sequence[str] = (),
    immediate: int | None = None,
) -> Value:
    """`shapes` are those of the result and of the operands, if not the modulus's."""
    first, other = shapes or [_SHAPES[loop.modulus.bits]] * 2
    texts, sources = [f"v{{}}.{first}"], [onto] if onto else []
    for operand in operands:
        value, lane = operand if isinstance(operand, Constant) else (operand, None)
        texts.append(f"v{{}}.{other}" if lane is None else f"v{{}}.{other[-1]}[{lane}]")
        sources.append(value)
    texts += [] if immediate is None else [f"#{immediate}"]
    result = Value()
    text = f"{mnemonic} {', '.join(texts)}"
    loop.steps.append(Step(timing, text, [result], sources, accumulates=onto is not None))
    return result


def _centred(modulus: Modulus, factor: Numbers) -> Numbers:
    return (factor + modulus.value // 2) % modulus.value - modulus.value // 2


def _largest(numbers: Numbers) -> int:
    return abs(numbers) if isinstance(numbers, int) else int(np.abs(numbers).max())


@cache
def _exact_quotient(modulus: int, bits: int, bound: int) -> tuple[int, int]:
    """A factor and a shift that give round(a / modulus) for every a within `bound`."""
    shift = modulus.bit_length() - 1
    scale = 1 << (bits - 1 + shift)
    factor = (scale + modulus // 2) // modulus
    # No a / modulus is nearer than 1 / (2 modulus) to a half.
    assert 2 * bound * abs(factor * modulus - scale) < scale, "the quotient may be off by one"
    return factor, shift


@dataclass(eq=False)
class _Cell:
    """What a vector and its negative share. A reduction replaces it for all who come later."""

    value: Value
    bound: int


@dataclass(frozen=True, eq=False)
class Vector:
    """`sign` times what a register holds. One with a bound of 0 is zero, and has no register."""

    loop: Loop
    cell: _Cell
    sign: int = 1

    @staticmethod
    def zero(loop: Loop) -> "Vector":
        return Vector(loop, _Cell(Value(), 0))

    @property
    def bound(self) -> int:
        return self.cell.bound

    def __neg__(self) -> "Vector":
        return Vector(self.loop, self.cell, -self.sign)

    def __sub__(self, other: "Vector") -> "Vector":
        return self + -other

    def __add__(self, other: "Vector") -> "Vector":
        if not self.bound or not other.bound:
            return self if self.bound else other
        limit = self.loop.modulus.limit
        for term in sorted((self, other), key=lambda vector: -vector.bound):
            if self.bound + other.bound >= limit:
                term.reduce()
        a, b = (other, self) if self.sign < other.sign else (self, other)
        mnemonic = "add" if a.sign == b.sign else "sub"
        value = _emit(self.loop, SIMPLE, mnemonic, a.cell.value, b.cell.value)
        return _vector(self.loop, value, a.bound + b.bound, a.sign)

    def __mul__(self, factor: Numbers) -> "Vector":
        return Vector.zero(self.loop).plus(self, factor)

    def plus(self, other: "Vector", factor: Numbers) -> "Vector":
        """self + other factor, in three instructions, or in one if the product is small."""
        loop, modulus = self.loop, self.loop.modulus
        factor = _centred(modulus, factor)
        if not other.bound or not _largest(factor):
            return self
        if isinstance(factor, int) and abs(factor) == 1:
            return self + other if factor == 1 else self - other
        factor = factor * other.sign * self.sign
        subtracts = bool(self.bound and np.ravel(factor)[0] < 0)  # c and -c share their constants
        factor = -factor if subtracts else factor
        growth = other.bound * _largest(factor)
        multiple = None
        if growth > modulus.value:
            error = _centred(modulus, factor * modulus.limit)
            quotient = loop.constant((factor * modulus.limit - error) // modulus.value)
            multiple = _emit(loop, MULTIPLY, "sqrdmulh", other.cell.value, quotient)
            growth = modulus.value // 2 + other.bound * _largest(error) // modulus.limit + 1
        operands = other.cell.value, loop.constant(factor)
        if self.within(modulus.limit - 1 - growth).bound:
            mnemonic = "mls" if subtracts else "mla"
            value = _emit(loop, MULTIPLY, mnemonic, *operands, onto=self.cell.value)
        else:
            value = _emit(loop, MULTIPLY, "mul", *operands)
        if multiple:
            mnemonic = "mla" if subtracts else "mls"
            value = _emit(
                loop, MULTIPLY, mnemonic, multiple, loop.constant(modulus.value), onto=value
            )
        return _vector(loop, value, self.bound + growth, self.sign)

    @part("Barrett reduction")
    def reduce(self) -> None:
        loop, modulus, cell = self.loop, self.loop.modulus, self.cell
        multiple = _emit(loop, MULTIPLY, "sqrdmulh", cell.value, loop.constant(modulus.quotient(1)))
        q = loop.constant(modulus.value)
        cell.value = _emit(loop, MULTIPLY, "mls", multiple, q, onto=cell.value)
        cell.bound = modulus.product_bound(cell.bound, 1)

    def within(self, bound: int) -> "Vector":
        """The same vector, reduced if it could exceed `bound`."""
        if self.bound > bound:
            self.reduce()
        assert self.bound <= bound, "a reduction does not reach this bound"
        return self

    @part("centre")
    def centre(self, modulus: int) -> "Vector":
        """Exactly the least residue, by any odd modulus."""
        loop, value = self.loop, self.cell.value
        factor, shift = _exact_quotient(modulus, loop.modulus.bits, self.bound)
        scaled = _emit(loop, MULTIPLY, "sqdmulh", value, loop.constant(factor))
        multiple = _emit(loop, SIMPLE, "srshr", scaled, immediate=shift)
        value = _emit(loop, MULTIPLY, "mls", multiple, loop.constant(modulus), onto=value)
        return _vector(loop, value, modulus // 2, self.sign)

    def only(self, lanes: range) -> "Vector":
        """With zeros in the other lanes."""
        keep = [-(lane in lanes) for lane in range(self.loop.modulus.lanes)]
        if all(keep) or not any(keep):
            return self if any(keep) else Vector.zero(self.loop)
        mask = self.loop.constant(np.array([keep]))
        value = _emit(self.loop, SIMPLE, "and", self.cell.value, mask, shapes=["16b"] * 2)
        return _vector(self.loop, value, self.bound, self.sign)

    def register(self, sign: int = 1) -> Value:
        """A register that holds `sign` times this."""
        if not self.bound:
            return _emit(self.loop, SIMPLE, "movi", immediate=0)
        if self.sign == sign:
            return self.cell.value
        return _emit(self.loop, SIMPLE, "neg", self.cell.value)


def _vector(loop: Loop, value: Value, bound: int, sign: int = 1) -> Vector:
    assert bound < loop.modulus.limit, "a lane may overflow"
    return Vector(loop, _Cell(value, bound), sign)


@dataclass(frozen=True)
class Wide:
    """`sign` times a sum of products, in two registers with lanes twice as wide."""

    loop: Loop
    halves: Sequence[Value | None] = (None, None)
    bound: int = 0
    sign: int = 1

    def plus(self, a: Vector, b: Vector | Numbers) -> "Wide":
        """A constant makes up for the division in `narrow`; a vector does not."""
        loop, modulus = self.loop, self.loop.modulus
        if not a.bound:
            return self
        operand: Value | Constant
        if isinstance(b, Vector):
            operand, size, sign = b.cell.value, b.bound, a.sign * b.sign
        else:
            b = _centred(modulus, b * 2 * modulus.limit)
            flip = -1 if np.ravel(b)[0] < 0 else 1
            operand, size, sign = loop.constant(b * flip), _largest(b), a.sign * flip
        if not self.bound:
            return Wide(loop, self._products("smull", a.cell.value, operand), a.bound * size, sign)
        halves = self._products("smlal" if sign == self.sign else "smlsl", a.cell.value, operand)
        return Wide(loop, halves, self.bound + a.bound * size, self.sign)

    @part("Montgomery reduction")
    def narrow(self) -> Vector:
        """Montgomery's reduction, which divides by 2^bits."""
        loop, modulus = self.loop, self.loop.modulus
        radix = 2 * modulus.limit
        low = _emit(loop, SIMPLE, "uzp1", *filter(None, self.halves))
        multiple = _emit(loop, MULTIPLY, "mul", low, loop.constant(pow(modulus.value, -1, radix)))
        halves = self._products("smlsl", multiple, loop.constant(modulus.value))
        bound = (self.bound + modulus.limit * modulus.value) // radix
        return _vector(loop, _emit(loop, SIMPLE, "uzp2", *halves), bound, self.sign)

    def _products(self, mnemonic: str, a: Value, b: Value | Constant) -> list[Value]:
        bits = self.loop.modulus.bits
        wide, (low, high) = _SHAPES[2 * bits], self.halves
        return [
            _emit(self.loop, WIDEN, mnemonic, a, b, onto=low, shapes=[wide, _HALVES[bits]]),
            _emit(self.loop, WIDEN, f"{mnemonic}2", a, b, onto=high, shapes=[wide, _SHAPES[bits]]),
        ]


def load(loop: Loop, buffer: Buffer, first: Numbers, count: int = 1) -> list[Vector]:
    """Neighbouring items. Those of fewer than 16 bytes are widened."""
    vectors = []
    for value, bound in loop.load(buffer, first, count):
        bits = loop.modulus.bits * buffer.size // 16
        while bits < loop.modulus.bits:
            value = _emit(loop, SIMPLE, "sxtl", value, shapes=[_SHAPES[2 * bits], _HALVES[bits]])
            bits *= 2
        vectors.append(_vector(loop, value, bound))
    return vectors


def store(buffer: Buffer, first: Numbers, vectors: Sequence[Vector]) -> None:
    vectors[0].loop.store(buffer, first, [(x.register(), x.bound) for x in vectors])


def window(low: Vector, high: Vector, start: int) -> Vector:
    """The lanes of both together from `start` on."""
    loop, sign = low.loop, max(low.sign, high.sign)
    bound = max(low.bound, high.bound)
    if not start or not bound:
        return low
    operands, offset = (low.register(sign), high.register(sign)), start * loop.modulus.bits // 8
    value = _emit(loop, SIMPLE, "ext", *operands, shapes=["16b"] * 2, immediate=offset)
    return _vector(loop, value, bound, sign)


def low_halves(a: Vector, b: Vector) -> Vector:
    """Of the lanes of both, in lanes half as wide."""
    shapes = [_SHAPES[a.loop.modulus.bits // 2]] * 2
    value = _emit(a.loop, SIMPLE, "uzp1", a.register(), b.register(), shapes=shapes)
    return _vector(a.loop, value, max(a.bound, b.bound))


@part("transpose")
def transpose(rows: Sequence[Vector]) -> list[Vector]:
    """Of as many vectors as there are lanes."""
    loop, bound = rows[0].loop, max(row.bound for row in rows)
    values = [row.register() for row in rows]
    for level in range(len(rows).bit_length() - 1):
        shapes, distance = [_SHAPES[loop.modulus.bits << level]] * 2, 1 << level
        for i in range(len(rows)):
            if not i & distance:
                pair = values[i], values[i + distance]
                values[i] = _emit(loop, SIMPLE, "trn1", *pair, shapes=shapes)
                values[i + distance] = _emit(loop, SIMPLE, "trn2", *pair, shapes=shapes)
    return [_vector(loop, value, bound) for value in values]
