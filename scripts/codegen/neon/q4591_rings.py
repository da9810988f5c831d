"""What the three multipliers for Z_4591[x]/(x^761 - x - 1) share: butterflies, products in small
rings, and the reduction into the field.

Sections are those of Hwang, Liu and Yang, "Algorithmic Views of Vectorized Polynomial Multipliers -
NTRU Prime". A polynomial is a list of vectors, the lowest coefficient first.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count

import numpy as np

from codegen.neon.q4591_loops import Buffer, Function, Loop, Numbers
from codegen.neon.q4591_vectors import Vector, Wide, load, low_halves, store, transpose, window
from codegen.neon.steps import part
from codegen.neon.vectors import Modulus

Q = 4591
DEGREE = 761
LENGTH = 768
FIELD = Modulus(Q, 16)

Polynomial = Sequence[Vector]


def root_of_unity(order: int, modulus: int = Q) -> int:
    """One of exactly this order."""
    assert (modulus - 1) % order == 0
    roots = (pow(base, (modulus - 1) // order, modulus) for base in count(2))
    return next(r for r in roots if all(pow(r, n, modulus) != 1 for n in range(1, order)))


def square_root(square: int) -> int:
    root = pow(square, (Q + 1) // 4, Q)
    assert (root * root - square) % Q == 0
    return root


def power(base: Numbers, exponent: Numbers, modulus: int = Q) -> Numbers:
    if isinstance(base, int) and isinstance(exponent, int):
        return pow(base, exponent, modulus)
    each = np.frompyfunc(lambda b, e: pow(int(b), int(e), modulus), 2, 1)
    return np.asarray(each(base, exponent), np.int64)


def operands(modulus: Modulus) -> tuple[Buffer, Buffer]:
    """The big and the small argument, in items of a vector's coefficients."""
    lanes = modulus.lanes
    items = range(LENGTH // lanes)
    return (
        Buffer("x1", size=2 * lanes, bounds=dict.fromkeys(items, Q // 2)),
        Buffer("x2", size=lanes, bounds=dict.fromkeys(items, 1)),
    )


def with_room(a: Polynomial, terms: int) -> list[Vector]:
    """Reduces those of which so many could not be added. It only saves later reductions."""
    return [x.within((x.loop.modulus.limit - 1) // terms) for x in a]


def add_and_subtract(a: Polynomial, b: Iterable[Vector]) -> tuple[list[Vector], list[Vector]]:
    pairs = [(x + y, x - y) for x, y in zip(a, b, strict=True)]
    return [total for total, _ in pairs], [difference for _, difference in pairs]


@part("size 3")
def radix3(rows: Sequence[Polynomial], root: int) -> list[Polynomial]:
    """The values at 1, root and root^2, with one product for each coefficient (section 4.3)."""
    columns = []
    for a, b, c in zip(*rows, strict=True):
        product = (b - c) * root
        columns.append((a + b + c, a - c + product, a - b - product))
    return list(zip(*columns, strict=True))


@part("Cooley-Tukey butterfly")
def split(a: Polynomial, root: Numbers) -> tuple[list[Vector], list[Vector]]:
    """Cooley and Tukey's: from z^2 - root^2 to z - root and z + root."""
    half = len(a) // 2
    return add_and_subtract(a[:half], (x * root for x in a[half:]))


@part("Gentleman-Sande butterfly")
def join(plus: Polynomial, minus: Polynomial, root: Numbers) -> list[Vector]:
    """Twice the inverse of `split`."""
    inverse = power(root, -1, plus[0].loop.modulus.value)
    pairs = [(x + y, (x - y) * inverse) for x, y in zip(plus, minus, strict=True)]
    return [low for low, _ in pairs] + [high for _, high in pairs]


@part("Bruun's butterfly")
def bruun_split(a: Polynomial, alpha: Numbers, beta: Numbers) -> tuple[list[Vector], list[Vector]]:
    """From their product to z^2 + alpha z + beta and z^2 - alpha z + beta (section 3.3)."""
    quarter = len(a) // 4
    plus, minus = list(a[: 2 * quarter]), list(a[: 2 * quarter])
    for i in range(quarter):
        a0, a1, a2, a3 = a[i::quarter]
        even = [a0.plus(a2, -beta), a1.plus(a3, alpha * alpha - beta)]
        odd = [a3 * (alpha * beta), -(a2 * alpha)]
        plus[i::quarter], minus[i::quarter] = add_and_subtract(even, odd)
    return plus, minus


@part("Bruun's butterfly, backwards")
def bruun_join(plus: Polynomial, minus: Polynomial, alpha: Numbers, beta: Numbers) -> list[Vector]:
    """Twice the inverse of `bruun_split`."""
    quarter = len(plus) // 2
    by_alpha, by_both = power(alpha, -1), power(alpha * beta, -1)
    a = [*plus, *minus]
    for i in range(quarter):
        even, odd = add_and_subtract(plus[i::quarter], minus[i::quarter])
        a2, a3 = -odd[1] * by_alpha, odd[0] * by_both
        a[i::quarter] = even[0].plus(a2, beta), even[1].plus(a3, beta - alpha * alpha), a2, a3
    return a


@part("schoolbook product")
def multiply(a: Polynomial, b: Polynomial, alpha: Numbers, beta: Numbers) -> list[Vector]:
    """a b / 2^bits modulo z^2 + alpha z + beta, where z is x to half their length.

    Each half of x^i b is a window on one sequence, which is that half of b continued downwards.
    So every coefficient is one sum of products, and is reduced once.
    """
    half = len(a) // 2

    @cache
    def low(i: int) -> Vector:
        return b[i] if i >= 0 else high(i + half) * -beta

    @cache
    def high(i: int) -> Vector:
        return b[half + i] if i >= 0 else low(i + half).plus(high(i + half), -alpha)

    product = []
    for sequence in (high, low):
        for j in reversed(range(half)):
            total = Wide(a[0].loop)
            for x, y in [(x, sequence(j - i)) for i, x in enumerate(a)]:
                total = total.plus(x, y)
            product.append(total.narrow())
    return product[::-1]


def by_trinomials(factors: Iterable[Polynomial], alpha: Numbers, beta: Numbers) -> list[Vector]:
    """Twice the product / 2^bits, modulo both of Bruun's trinomials together."""
    a, b = (bruun_split(factor, alpha, beta) for factor in factors)
    minus = multiply(a[1], b[1], -alpha, beta)
    return bruun_join(multiply(a[0], b[0], alpha, beta), minus, alpha, beta)


def load_across(loop: Loop, buffer: Buffer, firsts: Sequence[Numbers]) -> list[Vector]:
    """Polynomials of two vectors each, so that each has a lane. Spare lanes repeat the first."""
    rows = [load(loop, buffer, first, 2) for first in firsts]
    rows += rows[:1] * (loop.modulus.lanes - len(rows))
    return [x for column in zip(*rows, strict=True) for x in transpose(column)]


def store_across(buffer: Buffer, firsts: Sequence[Numbers], a: Polynomial) -> None:
    half = len(a) // 2
    for first, *row in zip(firsts, transpose(a[:half]), transpose(a[half:]), strict=False):
        store(buffer, first, row)


@part("mod x^761 - x - 1")
def _fold(loop: Loop, product: Buffer, first: Numbers, length: int) -> list[Vector]:
    """`length` vectors of the product modulo x^761 - x - 1, from vector `first` on."""
    lanes = loop.modulus.lanes
    low = load(loop, product, first, length)
    high = load(loop, product, first + (DEGREE - 1) // lanes, length + 1)
    folded = []
    for i in range(length):
        if loop.turns > 1:
            folded.append(low[i] + high[i] + window(high[i], high[i + 1], 1))
            continue
        # At the ends: coefficient 760 stays where it is, and the padding is zero.
        start = lanes * (int(first) + i)
        total = low[i] + high[i].only(range(1 - start, lanes)) + window(high[i], high[i + 1], 1)
        folded.append(total.only(range(DEGREE - start)))
    return folded


@part("scale")
def _finish(a: Vector, scale: int) -> Vector:
    modulus = a.loop.modulus.value
    a = a * scale
    if modulus != Q:
        # Up to 2 DEGREE products make a coefficient. Only it is so near to zero and congruent.
        assert a.bound + 2 * DEGREE * (Q // 2) < modulus, "the residue may not be the integer"
    return a.centre(Q) if a.bound else a


def reduce_into_field(function: Function, product: Buffer, scale: int) -> None:
    """Writes the result: `scale` times the product, modulo x^761 - x - 1 and centred."""
    out, lanes = Buffer("x0"), function.modulus.lanes
    length = 8
    groups = LENGTH // lanes // length
    for group, turns in ((0, 1), (1, groups - 2), (groups - 1, 1)):
        with function.loop("Into the field.", turns) as loop:
            first = length * (group + loop.turn if turns > 1 else group)
            a = [_finish(x, scale) for x in _fold(loop, product, first, length)]
            if lanes < FIELD.lanes:
                a = [low_halves(x, y) for x, y in zip(a[::2], a[1::2], strict=True)]
            store(out, first * lanes // FIELD.lanes, a)
