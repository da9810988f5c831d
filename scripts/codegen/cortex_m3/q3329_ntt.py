"""The transforms and products of kernels/q3329.h for the Cortex-M3."""

from collections.abc import Sequence

from codegen.common import contracts
from codegen.common.asm import Assembly, at
from codegen.common.listing import Roles
from codegen.common.q3329 import CENTRED, OPERAND, ROOT, SCALE, Q
from codegen.cortex_m3.plantard import (
    CONSTANT_ROLES,
    HALFWORD,
    ROLES,
    TWIDDLES,
    Layers,
    Layout,
    butterfly,
    check_product,
    check_sum,
    factor,
    multiply,
    one_layer,
    set_modulus,
    two_layers,
    write_pass,
)
from codegen.cortex_m3.sweep import RETURN, SAVE, TABLE, Group, Ring, advance

RING = Ring(Q, ROOT, 128)
ROOTS = "pqlab_q3329_roots_m3"

SUM, A, B, ROOT_AT = "r0", "r1", "r2", "lr"
Q_INVERSE, CONSTANT, LINEAR, SQUARE = "r4", "r5", "r6", "r7"
A0, A1, B0, B1 = "r8", "r9", "r10", "r11"
WEIGHT, END = at("sp"), at("sp", 4)

PRODUCT_ROLES: Roles = {
    **CONSTANT_ROLES,
    Q_INVERSE: "1 / q mod 2^32",
    CONSTANT: "the sum of a0 b0",
    LINEAR: "that of a0 b1 + a1 b0",
    SQUARE: "that of a1 b1",
    (A0, A1, B0, B1): "a0, a1, b0 and b1; after the products, the root w and the end of the sum",
    ROOT_AT: "the next root",
    "sp": "the weight, and the end of the sum",
}


def halves(twiddles: Sequence[tuple[int, ...]]) -> list[Group]:
    """The layer that joins the two halves, a point at a time."""
    places = ((2 * i, 2 * i + 1, 2 * i + 128, 2 * i + 129) for i in range(64))
    return [Group(*pair) for pair in zip(places, twiddles, strict=True)]


def transform(asm: Assembly, name: str, passes: Sequence[tuple[str, list[Group], Layers]]) -> None:
    with asm.function(f"pqlab_q3329_{name}_m3", contracts.Q3329[name], ROLES):
        asm("push", SAVE)
        asm.constant(TABLE, f"pqlab_q3329_{name}_twiddles_m3")
        set_modulus(asm, Q)
        table = [word for each in passes for word in write_pass(asm, RING, *each, Layout())]
        asm("pop", RETURN)
    asm.words(f"pqlab_q3329_{name}_twiddles_m3", table)


def forward(asm: Assembly) -> None:
    assert OPERAND + 7 * CENTRED < HALFWORD
    first = halves([(RING.zeta(1),)] * 64)
    later = [(f"Layers {n} and {n + 1}", RING.forward(2 ** (n - 1)), two_layers) for n in (2, 4, 6)]
    transform(asm, "forward", [("Layer 1", first, one_layer), *later])


def inverse(asm: Assembly) -> None:
    def first_layers(asm: Assembly, x: Sequence[str]) -> None:
        for low, high in ((0, 2), (1, 3), (0, 1)):
            butterfly(asm, x[low], x[high], None)
        butterfly(asm, x[2], x[3], TWIDDLES[2])

    def last_layer(asm: Assembly, x: Sequence[str]) -> None:
        one_layer(asm, x)
        for index, register in enumerate(x):
            multiply(asm, register, TWIDDLES[1 + index // 2])

    assert (4 + 5) * CENTRED < HALFWORD
    unscale = pow(SCALE, -1, Q)
    last = halves(
        [
            (RING.omega(i, 64), RING.twist(i, unscale), RING.twist(i + 64, unscale))
            for i in range(64)
        ]
    )
    passes = [
        ("Layers 1 and 2 of a cyclic transform", RING.inverse(1), first_layers),
        ("Layers 3 and 4", RING.inverse(4), two_layers),
        ("Layers 5 and 6", RING.inverse(16), two_layers),
        ("Layer 7, then the twist and the scale", last, last_layer),
    ]
    transform(asm, "inverse", passes)


def product_pair(asm: Assembly, rank: int, second: bool, weighted: bool) -> None:
    """A pair of coefficients. The second of every two takes the negative of the first's root."""
    asm.comment(
        f"A pair mod x^2 {'+' if second else '-'} w: the three sums, at rank "
        f"{rank}{', from weight sum' * weighted}."
    )
    place = 4 * second
    for term in range(rank):
        for register, pointer, index in ((A0, A, 0), (A1, A, 2), (B0, B, 0), (B1, B, 2)):
            asm("ldrsh", register, at(pointer, 512 * term + place + index))
        fresh = {SQUARE} if weighted else {CONSTANT, LINEAR, SQUARE}
        if term == 0 and weighted:
            asm("ldrsh", CONSTANT, at(SUM, place))
            asm("ldrsh", LINEAR, at(SUM, place + 2))
            asm("ldr", SQUARE, WEIGHT)
            asm("mul", CONSTANT, CONSTANT, SQUARE)
            asm("mul", LINEAR, LINEAR, SQUARE)
        for total, a, b in (
            (CONSTANT, A0, B0),
            (LINEAR, A0, B1),
            (LINEAR, A1, B0),
            (SQUARE, A1, B1),
        ):
            if term == 0 and total in fresh:
                asm("mul", total, a, b)
                fresh.remove(total)
            else:
                asm("mla", total, a, b, total)
    asm.comment(
        "Reduce the sum of a1 b1, and multiply it by w. Then reduce the pair, which multiplies "
        "it by F."
    )
    asm("ldr", A0, at(ROOT_AT))
    if second:
        asm("ldr", A1, END)
    multiply(asm, SQUARE, Q_INVERSE)
    asm("mls" if second else "mla", CONSTANT, SQUARE, A0, CONSTANT)
    for index, total in enumerate((CONSTANT, LINEAR)):
        multiply(asm, total, Q_INVERSE)
        asm("strh", total, at(SUM, place + 2 * index))


def product_loops(asm: Assembly, rank: int) -> None:
    """Takes the flags of the weight, and returns."""
    check_sum(Q, (2 * rank * OPERAND + CENTRED) * HALFWORD)
    asm.comment("One loop for a weight of 0, and one for any other.")
    asm("bne", "2f")
    for weighted in (False, True):
        asm.label("2" if weighted else "1")
        product_pair(asm, rank, False, weighted)
        product_pair(asm, rank, True, weighted)
        for pointer, distance in ((A, 8), (B, 8), (ROOT_AT, 4), (SUM, 8)):
            advance(asm, pointer, distance)
        asm("cmp", SUM, A1)
        asm("bne", "2b" if weighted else "1b")
        asm("add", "sp", "sp", 8)
        asm("pop", RETURN)


def start_product(asm: Assembly) -> None:
    """Takes the end of the sum in A1 and the weight in r3, whose flags it leaves."""
    asm("push", f"{{r3, {A1}}}")
    asm("cmp", "r3", 0)
    set_modulus(asm, Q)
    asm.constant(Q_INVERSE, factor(SCALE, Q))


def products(asm: Assembly) -> None:
    with asm.function("pqlab_q3329_multiply_m3", contracts.Q3329["multiply"], PRODUCT_ROLES):
        asm("push", SAVE)
        asm("ldrd", A0, A1, at("sp", 36))
        asm.constant(ROOT_AT, ROOTS)
        asm("add", ROOT_AT, ROOT_AT, A0)
        asm("add", SUM, SUM, A0, "lsl #1")
        asm("add", B, B, A0, "lsl #1")
        asm("add", A1, SUM, A1, "lsl #1")
        start_product(asm)
        product_loops(asm, 1)
    with asm.function("pqlab_q3329_dot_m3", contracts.Q3329["dot"], PRODUCT_ROLES):
        asm("push", SAVE)
        asm("ldr", A0, at("sp", 36))
        asm.constant(ROOT_AT, ROOTS)
        asm("add", A1, SUM, 512)
        for rank in (2, 3, 4):
            if rank < 4:
                asm("cmp", A0, rank)
                asm("bne", "3f")
            start_product(asm)
            product_loops(asm, rank)
            asm.label("3")
    roots = (RING.zeta(64 + index) * pow(SCALE, -1, Q) for index in range(64))
    asm.words(ROOTS, ((root + CENTRED) % Q - CENTRED for root in roots))


def outputs() -> dict[str, str]:
    check_product(Q, HALFWORD)
    asm = Assembly("m3")
    for write in (forward, inverse, products):
        write(asm)
    return {"kernels/cortex_m3/q3329_ntt.S": asm.text()}
