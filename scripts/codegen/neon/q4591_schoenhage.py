"""Good-Schoenhage-Bruun: NTRU Prime's product on Neon, in Z_4591[x]/(x^1536 - 1) (section 4.3).

Schoenhage puts each of the 96 chunks of 16 coefficients into Z_4591[x]/(x^32 + 1), where x^2 is a
root of unity of order 32 and costs no multiplication. Good and Thomas make the transform of size 96
into those of sizes 3 and 32. Two layers of Bruun's butterflies leave 384 products of length 8.
"""

from collections.abc import Sequence
from itertools import product as combinations

from codegen.neon import q4591_rings as rings
from codegen.neon.q4591_loops import Buffer, Function, Numbers
from codegen.neon.q4591_rings import FIELD, Polynomial, Q, add_and_subtract, with_room
from codegen.neon.q4591_vectors import Vector, load, store, window
from codegen.neon.steps import part

CHUNKS = 96
INPUT_CHUNKS = rings.LENGTH // 16
ROOT3 = rings.root_of_unity(3)
ALPHA = rings.square_root(2)  # x^32 + 1 has the factors x^16 +- ALPHA x^8 + 1
SCALE = pow(2, 16, Q) * pow(4 * CHUNKS, -1, Q) % Q
"""Undoes Montgomery's reduction, and the factors that the inverse transforms leave."""


def place(by3: Numbers, by32: Numbers) -> Numbers:
    """The first of the four vectors of the element with these indices."""
    return 4 * (32 * by3 + by32)


@part("times a power of x")
def rotate(a: Polynomial, exponent: int) -> list[Vector]:
    """Times x^exponent, modulo x^32 + 1."""
    vectors, lanes = divmod(-exponent, FIELD.lanes)
    around = [*a, *(-x for x in a)]
    run = [around[(vectors + i) % len(around)] for i in range(len(a) + 1)]
    return [window(run[i], run[i + 1], lanes) for i in range(len(a))]


@part("Schoenhage's butterfly")
def fourier(elements: Sequence[Polynomial], exponent: int) -> Sequence[Polynomial]:
    """The values at the powers of x^exponent, whose order is the number of elements."""
    if len(elements) == 1:
        return list(elements)
    even, odd = (fourier(elements[i::2], 2 * exponent) for i in (0, 1))
    pairs = [add_and_subtract(a, rotate(odd[i], i * exponent)) for i, a in enumerate(even)]
    return [low for low, _ in pairs] + [high for _, high in pairs]


def size3(function: Function, buffers: Sequence[Buffer]) -> None:
    """Writes the lower half of each element. A turn has the chunks of one index of the 32."""
    for start, residue in combinations((0, 16), range(3)):
        indices = range(start + residue, start + 16, 3)
        with function.loop(f"Size 3, from chunk {indices[0]} on.", len(indices)) as loop:
            for source, buffer in zip(rings.operands(FIELD), buffers, strict=True):
                chunks = [[Vector.zero(loop)] * 2] * 3
                for chunk in range(indices[0], INPUT_CHUNKS, 32):
                    chunks[chunk % 3] = load(loop, source, 2 * (chunk + 3 * loop.turn), 2)
                for by3, row in enumerate(rings.radix3(chunks, ROOT3)):
                    store(buffer, place(by3, indices[0] + 3 * loop.turn), row)


def size32(function: Function, buffers: Sequence[Buffer]) -> None:
    """Leaves the value at x^(2 k + 16 l) at index 4 k + l, modulo Bruun's first two factors."""
    for buffer in buffers:
        with function.loop("Size 32: eight elements at a time.", 12) as loop:
            firsts = [place(loop.turn // 4, loop.turn % 4 + 4 * k) for k in range(8)]
            padding = [Vector.zero(loop)] * 2
            elements = [load(loop, buffer, first, 2) + padding for first in firsts]
            for first, element in zip(firsts, fourier(elements, 8), strict=True):
                store(buffer, first, with_room(element, 4))
    for k in range(8):
        with function.loop(f"Size 32: elements {4 * k} to {4 * k + 3}, and Bruun.", 3) as loop:
            for buffer in buffers:
                firsts = [place(loop.turn, 4 * k + i) for i in range(4)]
                elements = [
                    rotate(load(loop, buffer, f, 4), 2 * i * k) for i, f in enumerate(firsts)
                ]
                for first, element in zip(firsts, fourier(elements, 16), strict=True):
                    plus, minus = rings.bruun_split(element, ALPHA, 1)
                    store(buffer, first, with_room(plus + minus, 3))


def products(function: Function, big: Buffer, small: Buffer) -> None:
    """Into `big`, with an element in each lane."""
    for half, alpha in enumerate((ALPHA, -ALPHA)):
        with function.loop("Products modulo one factor of x^32 + 1.", CHUNKS // 8) as loop:
            firsts = [place(0, 8 * loop.turn + lane) + 2 * half for lane in range(8)]
            factors = (rings.load_across(loop, buffer, firsts) for buffer in (big, small))
            product = rings.by_trinomials(factors, rings.square_root(2 - alpha), 1)
            rings.store_across(big, firsts, product)


def inverse_size32(function: Function, buffer: Buffer) -> None:
    with function.loop("Bruun and size 32, backwards: four elements at a time.", 24) as loop:
        firsts = [place(0, 4 * loop.turn + i) for i in range(4)]
        halves = (load(loop, buffer, first, 4) for first in firsts)
        elements = [with_room(rings.bruun_join(a[:2], a[2:], ALPHA, 1), 2) for a in halves]
        for first, element in zip(firsts, fourier(elements, -16), strict=True):
            store(buffer, first, with_room(element, 8))
    for i in range(4):
        with function.loop(f"Size 32, backwards: the elements {i} modulo 4.", 3) as loop:
            firsts = [place(loop.turn, i + 4 * k) for k in range(8)]
            elements = [rotate(load(loop, buffer, f, 4), -2 * i * k) for k, f in enumerate(firsts)]
            for first, element in zip(firsts, fourier(elements, -8), strict=True):
                store(buffer, first, element)


def inverse_size3(function: Function, source: Buffer, product: Buffer) -> None:
    """An element's upper half belongs to the next chunk, so it is multiplied by y first."""
    with function.loop("Chunks of 16 again, and size 3 backwards.", 32) as loop:
        rows = []
        for by3 in range(3):
            low = load(loop, source, place(by3, loop.turn), 2)
            high = load(loop, source, place(by3, (loop.turn - 1) % 32) + 2, 2)
            rows.append(
                with_room([x.plus(y, ROOT3**by3) for x, y in zip(low, high, strict=True)], 3)
            )
        for by3, row in enumerate(rings.radix3(rows, pow(ROOT3, -1, Q))):
            chunk = (64 * by3 + 33 * loop.turn) % CHUNKS  # by3 modulo 3, and the turn modulo 32
            store(product, 2 * chunk, row)


def outputs() -> dict[str, str]:
    function = Function(
        "pqlab_q4591_good_schoenhage_bruun_neon",
        "It works mod x^1536 - 1, by a transform of size 3, Schoenhage's of size 32, and Bruun's "
        "butterflies.",
        FIELD,
    )
    big, small = function.scratch(4 * CHUNKS), function.scratch(4 * CHUNKS)
    size3(function, [big, small])
    size32(function, [big, small])
    products(function, big, small)
    inverse_size32(function, big)
    inverse_size3(function, big, small)
    rings.reduce_into_field(function, small, SCALE)
    return {"kernels/neon/q4591_good_schoenhage_bruun.S": function.text()}
