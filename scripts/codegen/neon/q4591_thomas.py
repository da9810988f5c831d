"""Good-Thomas: NTRU Prime's product on Neon, over the integers modulo x^1536 - 1 (section 4.2).

A product by a small polynomial fits a prime of 23 bits with roots of unity of order 384. With
y = x^4, a vector is a chunk, and Good and Thomas make the transform of size 384 into those of sizes
128 and 3. That leaves 384 products modulo x^4 - r.
"""

from collections.abc import Sequence

import numpy as np

from codegen.neon import q4591_rings as rings
from codegen.neon.q4591_loops import Buffer, Function, Numbers
from codegen.neon.q4591_rings import Polynomial, with_room
from codegen.neon.q4591_vectors import Vector, load, store, transpose
from codegen.neon.vectors import Modulus

PRIME = 7047169
"""1 modulo 384, and a little over twice the largest coefficient in the field, 1522 times 2295."""
MODULUS = Modulus(PRIME, 32)
CHUNKS = 384
INPUT_CHUNKS = rings.LENGTH // MODULUS.lanes
ROOT128, ROOT3 = rings.root_of_unity(128, PRIME), rings.root_of_unity(3, PRIME)
SCALE = pow(2, 32, PRIME) * pow(CHUNKS, -1, PRIME) % PRIME
"""Undoes Montgomery's reduction, and the factors that the inverse transforms leave."""


def place(by3: Numbers, by128: Numbers) -> Numbers:
    return 128 * by3 + by128


def twiddle(exponent: Numbers) -> Numbers:
    return rings.power(ROOT128, exponent, PRIME)


def evaluate(a: Polynomial, exponent: Numbers) -> list[Vector]:
    """From modulo w^len(a) - twiddle(exponent) to the values at the roots of that."""
    if len(a) == 1:
        return list(a)
    plus, minus = rings.split(a, twiddle(exponent // 2))
    return evaluate(plus, exponent // 2) + evaluate(minus, exponent // 2 + 64)


def interpolate(values: Polynomial, exponent: Numbers) -> list[Vector]:
    """len(values) times the inverse of `evaluate`."""
    half = len(values) // 2
    if not half:
        return list(values)
    plus = interpolate(values[:half], exponent // 2)
    minus = interpolate(values[half:], exponent // 2 + 64)
    return rings.join(plus, minus, twiddle(exponent // 2))


def exponents(size: int) -> list[int]:
    """Those that remain when `evaluate` has split w^128 - 1 into `size` factors."""
    if size == 1:
        return [0]
    return [parent // 2 + half for parent in exponents(size // 2) for half in (0, 64)]


def forward(function: Function, buffers: Sequence[Buffer]) -> None:
    sources = list(zip(rings.operands(MODULUS), buffers, strict=True))
    for start in (0, 16, 32):
        with function.loop(f"Size 128: three layers, from chunk {start} on.", 16) as loop:
            for source, buffer in sources:
                a = [Vector.zero(loop)] * 8
                for chunk in range(start, INPUT_CHUNKS, 48):
                    [a[chunk % 128 // 16]] = load(loop, source, chunk + loop.turn)
                for block, value in enumerate(evaluate(a, 0)):
                    store(buffer, place((start + loop.turn) % 3, 16 * block + loop.turn), [value])
    with function.loop("Size 128: four layers.", 24) as loop:
        exponent = np.take(exponents(8), loop.turn % 8)
        for buffer in buffers:
            store(
                buffer, 16 * loop.turn, evaluate(load(loop, buffer, 16 * loop.turn, 16), exponent)
            )


def products(function: Function, big: Buffer, small: Buffer) -> None:
    """Into `big`, with a ring in each lane."""
    with function.loop("Size 3, products in twelve rings, and size 3 backwards.", 32) as loop:
        firsts = [place(by3, 4 * loop.turn) for by3 in range(3)]
        a, b = (
            rings.radix3([load(loop, x, first, 4) for first in firsts], ROOT3) for x in (big, small)
        )
        w = twiddle(np.take(exponents(128), 4 * loop.turn + np.arange(4)))
        rows = []
        for by3 in range(3):
            r = w * pow(ROOT3, by3, PRIME) % PRIME
            rows.append(transpose(rings.multiply(transpose(a[by3]), transpose(b[by3]), 0, -r)))
        for first, row in zip(firsts, rings.radix3(rows, pow(ROOT3, -1, PRIME)), strict=True):
            store(big, first, row)


def inverse(function: Function, source: Buffer, product: Buffer) -> None:
    with function.loop("Size 128, backwards: four layers.", 24) as loop:
        exponent = np.take(exponents(8), loop.turn % 8)
        a = interpolate(load(loop, source, 16 * loop.turn, 16), exponent)
        store(source, 16 * loop.turn, with_room(a, 8 * 3))
    for start in (0, 16, 32):
        with function.loop(
            f"Size 128, backwards: three layers, from chunk {start} on.", 16
        ) as loop:
            first = place((start + loop.turn) % 3, loop.turn)
            a = interpolate([x for k in range(8) for x in load(loop, source, first + 16 * k)], 0)
            for chunk in range(start, CHUNKS, 48):
                store(product, chunk + loop.turn, [a[chunk % 128 // 16]])


def outputs() -> dict[str, str]:
    function = Function(
        "pqlab_q4591_good_thomas_neon",
        f"It works mod x^1536 - 1 and {PRIME}, by transforms of sizes 128 and 3.",
        MODULUS,
    )
    big, small = function.scratch(CHUNKS), function.scratch(CHUNKS)
    forward(function, [big, small])
    products(function, big, small)
    inverse(function, big, small)
    rings.reduce_into_field(function, small, SCALE)
    return {"kernels/neon/q4591_good_thomas.S": function.text()}
