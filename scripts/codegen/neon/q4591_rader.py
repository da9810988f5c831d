"""Good-Rader-Bruun: NTRU Prime's product on Neon, in Z_4591[x]/(x^1632 - 1) (section 4.4).

With y = x^16, Good and Thomas make the transform of size 102 into those of sizes 17, 3 and 2, and
Rader makes the first a cyclic convolution. That leaves 102 rings modulo x^16 - r. Of the 51 where r
is a square, 48 split into binomials; of the others, 48 split into Bruun's trinomials. Six remain.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from codegen.neon import q4591_rings as rings
from codegen.neon.q4591_loops import Buffer, Function, Loop, Numbers
from codegen.neon.q4591_rings import FIELD, Polynomial, Q, add_and_subtract, power, with_room
from codegen.neon.q4591_vectors import Vector, Wide, load, store
from codegen.neon.steps import part

RINGS = 102
INPUT_CHUNKS = rings.LENGTH // 16
ROOT17, ROOT3 = rings.root_of_unity(17), rings.root_of_unity(3)
ORBIT = [pow(3, k, 17) for k in range(16)]  # 3 generates the units modulo 17
SCALE = pow(2, 16, Q) * pow(2 * RINGS, -1, Q) % Q
"""Undoes Montgomery's reduction, and the factors that the inverse transforms leave."""

WIDE_FROM = 8
"""So many products are cheaper summed in 32 bits than by Barrett's multiplication."""

Sum = TypeVar("Sum", Vector, Wide)


def place(by17: Numbers, by3: Numbers, by2: Numbers) -> Numbers:
    """The first of the two vectors of the chunk or ring with these indices."""
    return 2 * (51 * by2 + 3 * by17 + by3)


def toeplitz(a: Polynomial, diagonal: Callable[[int], int], zero: Sum) -> list[Sum]:
    """Entry j is the sum of a[i] diagonal(j - i). Both halves share a quarter of the products."""
    if len(a) == 1:
        return [zero.plus(a[0], diagonal(0))]
    half = len(a) // 2
    shared = toeplitz([x + y for x, y in zip(a[:half], a[half:], strict=True)], diagonal, zero)
    sums = shared * 2
    for j in range(half):
        for row, terms, shift in ((j, a[half:], -half), (j + half, a[:half], half)):
            for i, x in enumerate(terms):
                sums[row] = sums[row].plus(x, diagonal(j - i + shift) - diagonal(j - i))
    return sums


@part("Rader: negacyclic part")
def negacyclic(a: Polynomial, kernel: Sequence[int]) -> list[Vector]:
    def diagonal(i: int) -> int:
        return kernel[i] if i >= 0 else -kernel[i]

    loop = a[0].loop
    if len(a) < WIDE_FROM:
        return toeplitz(a, diagonal, Vector.zero(loop))
    return [total.narrow() for total in toeplitz(a, diagonal, Wide(loop))]


def cyclic(a: Polynomial, kernel: Sequence[int], offset: Vector) -> tuple[list[Vector], Vector]:
    """The convolution with `offset` added throughout, and the sum of `a` and `offset`."""
    if len(a) == 1:
        total = offset + a[0]
        return [offset.plus(a[0], kernel[0])], total
    half, by_two = len(a) // 2, (Q + 1) // 2
    sums, differences = add_and_subtract(a[:half], a[half:])
    pairs = list(zip(kernel[:half], kernel[half:], strict=True))
    odd = negacyclic(differences, [(x - y) * by_two % Q for x, y in pairs])
    even, total = cyclic(sums, [(x + y) * by_two % Q for x, y in pairs], offset)
    low, high = add_and_subtract(even, odd)
    return low + high, total


@part("Rader: sums and differences")
def rader(a: Polynomial, root: int) -> list[Vector]:
    """The values at the 17 powers of `root` (section 3.5)."""
    kernel = [pow(root, n, Q) for n in ORBIT]
    values, total = cyclic([a[ORBIT[-k]] for k in range(16)], kernel, a[0])
    return [total, *(values[ORBIT.index(n)] for n in range(1, 17))]


@part("size 17 of small")
def rader_small(a: Polynomial, root: int) -> list[Vector]:
    """SCALE times the same, term by term: eight products by -1, 0 or 1 need no reduction."""
    zero = Vector.zero(a[0].loop)
    values = [sum(a, zero) * SCALE]
    for j in range(1, 17):
        values.append(zero)
        for i, x in enumerate(a):
            values[j] = values[j].plus(x, SCALE * pow(root, i * j, Q))
    return values


@part("size 2")
def radix6(loop: Loop, buffer: Buffer, root: int, room: int) -> None:
    """The transforms of sizes 2 and 3, in place. A turn has one index of the 17."""
    firsts = [place(loop.turn, 0, by2) for by2 in (0, 1)]
    even, odd = (with_room(load(loop, buffer, first, 6), 2) for first in firsts)
    for first, a in zip(firsts, add_and_subtract(even, odd), strict=True):
        values = rings.radix3([a[:2], a[2:4], a[4:]], root)
        store(buffer, first, with_room([x for chunk in values for x in chunk], room))


def forward(function: Function, buffers: Sequence[Buffer]) -> None:
    sources = list(zip(rings.operands(FIELD), buffers, (rader, rader_small), strict=True))
    for residue in range(6):
        with function.loop(f"Size 17, on the chunks {residue} modulo 6.", 2) as loop:
            for source, buffer, transform in sources:
                a = [Vector.zero(loop)] * 17
                for chunk in range(residue, INPUT_CHUNKS, 6):
                    [a[chunk % 17]] = load(loop, source, 2 * chunk + loop.turn)
                for j, value in enumerate(transform(a, ROOT17)):
                    store(buffer, place(j, residue % 3, residue % 2) + loop.turn, [value])
    with function.loop("Sizes 2 and 3.", 17) as loop:
        for buffer in buffers:
            radix6(loop, buffer, ROOT3, room=1)


def by_binomials(factors: Iterable[Polynomial], r: Numbers) -> Polynomial:
    root = power(r, 26)  # r^51 = 1
    a, b = ([with_room(half, 3) for half in rings.split(x, root)] for x in factors)
    minus = rings.multiply(a[1], b[1], 0, root)
    return rings.join(rings.multiply(a[0], b[0], 0, -root), minus, root)


def by_trinomials(factors: Iterable[Polynomial], r: Numbers) -> Polynomial:
    root = power(-r, 13)  # a fourth root, since (-r)^51 = 1
    alpha, beta = rings.square_root(2) * root % Q, root * root % Q
    return with_room(rings.by_trinomials(factors, alpha, beta), 6)


def unsplit(factors: Iterable[Polynomial], r: Numbers) -> Polynomial:
    """Doubled, as the others are."""
    a, b = (with_room(x, 4) for x in factors)
    return with_room(rings.multiply([x + x for x in a], b, 0, -r), 6)


def products(function: Function, big: Buffer, small: Buffer) -> None:
    """Into `big`, with a ring in each lane."""
    for method, first, turns, width in (
        (by_binomials, 0, 6, 8),
        (unsplit, 48, 1, 6),
        (by_trinomials, 54, 6, 8),
    ):
        with function.loop(f"Products in {turns * width} rings.", turns) as loop:
            start = first + 8 * loop.turn
            ring = start + np.arange(8) % width
            r = power(ROOT17, ring % 51 // 3) * power(ROOT3, ring % 3) * power(-1, ring // 51) % Q
            firsts = [2 * (start + lane) for lane in range(width)]
            factors = (rings.load_across(loop, buffer, firsts) for buffer in (big, small))
            rings.store_across(big, firsts, method(factors, r))


def inverse(function: Function, source: Buffer, product: Buffer) -> None:
    with function.loop("Sizes 2 and 3, backwards.", 17) as loop:
        radix6(loop, source, pow(ROOT3, -1, Q), room=3)
    with function.loop("Size 17, backwards.", 12) as loop:
        residue, half = loop.turn // 2, loop.turn % 2
        first = place(0, residue % 3, residue % 2) + half
        a = [x for j in range(17) for x in load(loop, source, first + place(j, 0, 0))]
        for j, value in enumerate(rader(a, pow(ROOT17, -1, Q))):
            chunk: Numbers = (18 * j + 85 * residue) % RINGS  # j modulo 17, and `residue` modulo 6
            store(product, 2 * chunk + half, with_room([value], 3))


def outputs() -> dict[str, str]:
    function = Function(
        "pqlab_q4591_good_rader_bruun_neon",
        "It works mod x^1632 - 1, by Rader's transform of size 17, those of sizes 3 and 2, and "
        "Bruun's butterflies.",
        FIELD,
    )
    big, small = function.scratch(2 * RINGS), function.scratch(2 * RINGS)
    forward(function, [big, small])
    products(function, big, small)
    inverse(function, big, small)
    rings.reduce_into_field(function, small, 1)
    return {"kernels/neon/q4591_good_rader_bruun.S": function.text()}
