"""A Toom split of a Toeplitz matrix-vector product, one column at a time.

It is the transpose of Toom-Cook multiplication. The vector's blocks are evaluated at each point.
The matrix's blocks are weighted by the numerator of that point's Lagrange polynomial. Block i of
the result is the sum of the products times point^i, each over its Lagrange denominator.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from math import gcd

from codegen.cortex_m4.toeplitz_columns import Column

Point = tuple[int, int]  # a numerator and a denominator
Polynomial = tuple[int, ...]  # from the constant term up
Term = tuple[int, str]
ZERO, INFINITY = (0, 1), (1, 0)


class Arithmetic(ABC):
    """Sums of small multiples of values. One coefficient must be 1."""

    def __init__(self, column: Column) -> None:
        self.column = column

    def combine(self, terms: Sequence[Term]) -> str:
        rest = [term for term in terms if term[0]]
        _, total = rest.pop([coefficient for coefficient, _ in rest].index(1))
        for coefficient, value in rest:
            total = self.add_multiple(total, coefficient, value)
        return total

    @abstractmethod
    def add_multiple(self, total: str, coefficient: int, value: str) -> str: ...


class Halfwords(Arithmetic):
    """Two lanes mod 2^16. Coefficients are powers of two, of either sign."""

    def __init__(self, column: Column) -> None:
        super().__init__(column)
        self._multiples: dict[Term, str] = {}
        self._lane_mask = cache(lambda: column.compute("mvn", tail=3 << 16))

    def add_multiple(self, total: str, coefficient: int, value: str) -> str:
        mnemonic = "uadd16" if coefficient > 0 else "usub16"
        return self.column.compute(mnemonic, total, self._multiple(abs(coefficient), value))

    def _multiple(self, factor: int, value: str) -> str:
        assert factor.bit_count() == 1
        if factor == 1:
            return value
        if (factor, value) not in self._multiples:
            if factor == 2:
                result = self.column.compute("uadd16", value, value)
            else:
                quarter = self._multiple(factor // 4, value)
                result = self.column.compute("and", self._lane_mask(), quarter, tail="lsl #2")
            self._multiples[factor, value] = result
        return self._multiples[factor, value]


class Words(Arithmetic):
    """Integers mod 2^32."""

    NEARBY = 12  # steps; an older constant is loaded again rather than kept in a register

    def __init__(self, column: Column) -> None:
        super().__init__(column)
        self._constants: dict[int, tuple[str, int]] = {}

    def constant(self, number: int) -> str:
        now = len(self.column.steps)
        value, used = self._constants.get(number, ("", -self.NEARBY))
        if now - used >= self.NEARBY:
            value = self.column.constant(number)
        self._constants[number] = value, now
        return value

    def add_multiple(self, total: str, coefficient: int, value: str) -> str:
        size = abs(coefficient)
        if size.bit_count() == 1:
            shift = f"lsl #{size.bit_length() - 1}"
            return self.column.compute(
                "add" if coefficient > 0 else "sub", total, value, tail=shift
            )
        mnemonic = "mla" if coefficient > 0 else "mls"
        return self.column.compute(mnemonic, value, self.constant(size), total)


def named(point: Point) -> str:
    return "infinity" if point == INFINITY else str(Fraction(*point))


def opposite(point: Point) -> Point:
    """Minus the point, with the sign placed so that one of its powers is still 1."""
    top, bottom = point
    return (-top, bottom) if bottom == 1 else (top, -bottom)


def vanishing(point: Point, degree: int = 1) -> Polynomial:
    """Zero at the point and, for degree 2, at its opposite. One coefficient is 1."""
    top, bottom = (part**degree for part in point)
    gap = (0,) * (degree - 1)
    return (-top, *gap, 1) if bottom == 1 else (1, *gap, -bottom)


def powers(point: Point, count: int) -> list[int]:
    return [point[0] ** index * point[1] ** (count - 1 - index) for index in range(count)]


def all_but(points: Sequence[Point], omitted: Point) -> list[Point]:
    """The other points, in an order that shares long prefixes between choices of `omitted`."""
    if len(points) == 1:
        return []
    near, far = points[: len(points) // 2], points[len(points) // 2 :]
    if omitted in far:
        near, far = far, near
    return [*far, *all_but(near, omitted)]


@dataclass(frozen=True)
class Toom:
    """The points are 0, infinity, `single`, and `pairs` with their opposites.

    Each is an integer or the inverse of one.
    """

    pairs: tuple[Point, ...]
    single: Point

    @property
    def ways(self) -> int:
        return len(self.pairs) + 2

    @property
    def points(self) -> list[Point]:
        paired = [point for pair in self.pairs for point in (pair, opposite(pair))]
        return [ZERO, INFINITY, *paired, self.single]

    def factors(self, point: Point) -> tuple[Polynomial, ...]:
        """Of the Lagrange numerator, in the order in which they are applied."""
        linear = [other for other in (self.single, ZERO) if other != point]
        pair = abs(point[0]), abs(point[1])
        if pair in self.pairs:
            quadratic = all_but(self.pairs, pair)
            linear.insert(1, opposite(point))
        else:
            quadratic = [*all_but(self.pairs, self.pairs[0]), self.pairs[0]]
        return *(vanishing(other, 2) for other in quadratic), *map(vanishing, linear)

    def numerator(self, point: Point) -> list[int]:
        result = [1] + [0] * (2 * self.ways - 2)
        for factor in self.factors(point):
            result = [
                sum(c * result[index - k] for k, c in enumerate(factor) if k <= index)
                for index in range(len(result))
            ]
        return result

    def denominator(self, point: Point) -> int:
        weights = powers(point, 2 * self.ways - 1)
        return sum(c * weight for c, weight in zip(self.numerator(point), weights, strict=True))

    def matrix_block(self, point: Point) -> int:
        """Where a point's two blocks start. Those of 0 and infinity have one in common."""
        return max(0, 2 * self.points.index(point) - 1)

    @property
    def matrix_blocks(self) -> int:
        return self.matrix_block(self.single) + 2

    def split_matrix(
        self, arithmetic: Arithmetic, read: Callable[[int], str]
    ) -> Iterator[tuple[int, str]]:
        """The `matrix_blocks` blocks with their indices, from 2 `ways` blocks of the matrix."""

        @cache
        def entry(factors: tuple[Polynomial, ...], block: int) -> str:
            if not factors:
                return read(block)
            terms = [(c, entry(factors[:-1], block + k)) for k, c in enumerate(factors[-1]) if c]
            return arithmetic.combine(terms)

        done = set()
        for point in self.points:
            for half in range(2):
                block = self.matrix_block(point) + half
                if block not in done:
                    done.add(block)
                    yield block, entry(self.factors(point), half)

    def split_vector(
        self, arithmetic: Arithmetic, blocks: Sequence[str]
    ) -> Iterator[tuple[Point, str]]:
        """The values at the points but 0 and infinity, where they are the first and last block."""
        for pair in self.pairs:
            terms = list(zip(powers(pair, self.ways), blocks, strict=True))
            halves = []
            for half in (terms[0::2], terms[1::2]):
                common = gcd(*(weight for weight, _ in half))
                halves.append((common, arithmetic.combine([(w // common, v) for w, v in half])))
            (_, plain), (weight, scaled) = sorted(halves)
            yield pair, arithmetic.add_multiple(plain, weight, scaled)
            yield opposite(pair), arithmetic.add_multiple(plain, -weight, scaled)
        terms = list(zip(powers(self.single, self.ways), blocks, strict=True))
        yield self.single, arithmetic.combine(terms)

    def join(
        self, arithmetic: Arithmetic, product: Callable[[Point], str], scales: Mapping[Point, int]
    ) -> Iterator[str]:
        """The result's blocks. `scales` has further factors for the products at 0 and infinity."""
        product = cache(product)
        both = {}
        for pair in self.pairs:
            plus, minus = product(pair), product(opposite(pair))
            both[pair] = {sign: arithmetic.add_multiple(plus, sign, minus) for sign in (1, -1)}
        for index in range(self.ways):
            terms = []
            for pair in self.pairs:
                weight = powers(pair, self.ways)[index]
                terms.append(
                    (weight, both[pair][powers(opposite(pair), self.ways)[index] // weight])
                )
            for point in (self.single, ZERO, INFINITY):
                if weight := powers(point, self.ways)[index]:
                    terms.append((weight * scales.get(point, 1), product(point)))
            yield arithmetic.combine(terms)
