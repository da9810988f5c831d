"""Saber's products for the Cortex-M3: two 16-bit NTTs, and the Chinese remainder theorem.

Each word of a transform or a sum holds a residue mod 3329 in its low half and one mod 7681 in its
high half (Abdulrahman et al., "Multi-moduli NTTs for Saber on Cortex-M3 and Cortex-M4", 4.3).
"""

from collections.abc import Sequence
from dataclasses import replace

from codegen.common import contracts
from codegen.common.asm import Assembly, at
from codegen.common.listing import Contract, Roles
from codegen.common.ntt32_rings import MAX_TERMS, NTT25
from codegen.cortex_m3.plantard import (
    CONSTANT_ROLES,
    HALFWORD,
    HIGH,
    MODULUS,
    ROLES,
    SPARE,
    Layers,
    Layout,
    check_product,
    check_sum,
    factor,
    multiply,
    offset,
    residue,
    scale,
    set_modulus,
    two_layers,
    write_pass,
)
from codegen.cortex_m3.sweep import COUNT, DATA, RETURN, SAVE, TABLE, Ring, advance

SMALL, LARGE = RINGS = [Ring(q, NTT25.root % q, 64) for q in (3329, 7681)]
PLACE = {SMALL: 0, LARGE: 2}  # within a word
QUARTER_BYTES = 256
PER_TURN = 8
LAST_LAYERS = "pqlab_ntt25_m3_last_layers"

FORM = (
    f"A transform is 256 aligned words, and a quarter is 64. Each has a residue mod {SMALL.q} in "
    f"its low half and one mod {LARGE.q} in its high half."
)


def in_place(ring: Ring) -> Layout:
    return Layout(4, PLACE[ring], PLACE[ring])


def last_layers(ring: Ring, limit: int) -> tuple[Layers, int]:
    """The last two layers for inputs up to `limit`, and the bound on their outputs.

    All that the four outputs inherit is x0. For 7681, x0 - q floor(x0 / 2^13) makes room.
    """
    assert limit < HALFWORD
    if ring == SMALL:
        return two_layers, limit + ring.q

    def layers(asm: Assembly, x: Sequence[str]) -> None:
        asm.comment("Make room: take away q for every 2^13.")
        asm("asr", SPARE, x[0], 13)
        asm("mls", x[0], SPARE, MODULUS, x[0])
        two_layers(asm, x)

    return layers, 2**13 + 3 * (2**13 - ring.q) + ring.q


def transformed_bound(ring: Ring) -> int:
    return last_layers(ring, NTT25.input_bound + 2 * ring.q)[1]


def contract_of(kernel: str, *bounds: str) -> Contract:
    """This core has the header's inputs and results, but a form of its own in between."""
    return Contract(contracts.ntt32(NTT25)[kernel].does, [FORM, *bounds])


def transformed_bounds() -> str:
    return f"within {transformed_bound(SMALL)} and {transformed_bound(LARGE)}"


def product_bounds() -> list[str]:
    return [
        f"In: the residues of a and b are {transformed_bounds()}.",
        f"Out: those of sum have changed by at most {SMALL.q // 2} and {LARGE.q // 2}.",
    ]


def finish_quarter(asm: Assembly, quarter: int) -> list[int]:
    """Layers 3 to 6. Every quarter has the same code, and its own twiddles."""
    table = []
    for ring in RINGS:
        set_modulus(asm, ring.q)
        last, _ = last_layers(ring, NTT25.input_bound + 2 * ring.q)
        for name, blocks, layers in (
            ("Layers 3 and 4", 4, two_layers),
            ("Layers 5 and 6", 16, last),
        ):
            groups = ring.forward(blocks)
            moved = [
                replace(first, twiddles=own.twiddles)
                for first, own in zip(groups[:16], groups[16 * quarter :], strict=False)
            ]
            table += write_pass(asm, ring, name, moved, layers, in_place(ring), PER_TURN)
    return table


def first_layers_of_nibbles(asm: Assembly, quarter: int) -> list[int]:
    """Coefficient i of a quarter is the sum of nibble k of halfword i, times z^k."""
    source, fraction, nibble = "lr", "r10", "r11"
    powers, halfwords = ["r4", "r5", "r6", "r7"], ["r8", "r9"]
    asm.role(source, "the next words of small")
    asm.role(tuple(powers), "the powers z^0 to z^3 of the quarter's root, as 2^32 z^k / q")
    asm.role(tuple(halfwords), "the nibbles of four coefficients")
    asm.role((fraction, nibble), "a sum of products, and a nibble")
    table = []
    for ring in RINGS:
        set_modulus(asm, ring.q)
        asm.comment(f"Layers 1 and 2, mod {ring.q}: set x^64 to z.")
        asm("ldm", f"{TABLE}!", f"{{{powers[0]}-{powers[-1]}}}")
        z = ring.zeta(2 + quarter // 2) * (-1) ** quarter
        table += [factor(z**k, ring.q) for k in range(4)]
        with asm.repeat(16, COUNT):
            asm("ldm", f"{source}!", f"{{{halfwords[0]}-{halfwords[1]}}}")
            for index in range(4):
                for k, power in enumerate(powers):
                    asm("sbfx", nibble, halfwords[index // 2], 16 * (index % 2) + 4 * k, 4)
                    asm("mla" if k else "mul", fraction, nibble, power, *[fraction] * bool(k))
                residue(asm, fraction)
                asm("asr", fraction, fraction, 16)
                asm("strh", fraction, at(DATA, 4 * index + PLACE[ring]))
            advance(asm, DATA, 16)
        advance(asm, DATA, -QUARTER_BYTES)
        advance(asm, source, -128)
    return table


def forward(asm: Assembly) -> None:
    """The table holds, for each quarter, the powers for its nibbles and then its twiddles."""
    quarters = "pqlab_ntt25_quarter_twiddles_m3"
    powers = [first_layers_of_nibbles(Assembly("m3"), quarter) for quarter in range(4)]
    rows = [powers[quarter] + finish_quarter(Assembly("m3"), quarter) for quarter in range(4)]
    asm.words(quarters, [word for row in rows for word in row])
    contract = Contract(
        "Layers 3 to 6 of one quarter of the NTT, for both moduli.",
        [FORM, f"In: within {NTT25.input_bound} + 2 q. Out: {transformed_bounds()}."],
        entry=f"{DATA} = the quarter, which it keeps, and {TABLE} = its twiddles, which it passes.",
    )
    with asm.function(LAST_LAYERS, contract, ROLES, exported=False):
        asm("str", "lr", at("sp", -4) + "!")
        finish_quarter(asm, 0)
        asm("ldr", "pc", at("sp"), 4)

    small = "In: coefficient i + 64 k is -8 to 7, in nibble k of halfword i. quarter is 0 to 3."
    contract = contract_of("forward_quarter", small, f"Out: {transformed_bounds()}.")
    roles: Roles = {
        DATA: "the next coefficients",
        TABLE: "the next twiddles",
        COUNT: "counts turns",
        **CONSTANT_ROLES,
    }
    with asm.function("pqlab_ntt25_forward_quarter_m3", contract, roles):
        asm("push", SAVE)
        asm("mov", "lr", "r1")
        asm("mov", "r3", 4 * len(rows[0]))
        asm.constant(TABLE, quarters)
        asm("mla", TABLE, "r2", "r3", TABLE)
        first_layers_of_nibbles(asm, 0)
        asm.comment("Layers 3 to 6.")
        asm("bl", LAST_LAYERS)
        asm("pop", RETURN)

    first = []
    contract = contract_of(
        "forward", f"In: |a| <= {NTT25.input_bound}. Out: {transformed_bounds()}."
    )
    with asm.function("pqlab_ntt25_forward_m3", contract, ROLES):
        asm("push", SAVE)
        asm.constant(TABLE, "pqlab_ntt25_first_twiddles_m3")
        for ring in (LARGE, SMALL):  # the second overwrites the input
            set_modulus(asm, ring.q)
            first += write_pass(
                asm,
                ring,
                "Layers 1 and 2",
                ring.forward(1),
                two_layers,
                Layout(4, 0, PLACE[ring]),
                PER_TURN,
            )
        asm.comment("Layers 3 to 6, a quarter at a time.")
        asm.constant(TABLE, quarters)
        for _ in range(4):
            advance(asm, TABLE, 4 * len(powers[0]))
            asm("bl", LAST_LAYERS)
            advance(asm, DATA, QUARTER_BYTES)
        asm("pop", RETURN)
    asm.words("pqlab_ntt25_first_twiddles_m3", first)


def multiply_block(asm: Assembly, ring: Ring) -> None:
    """One block of the sum at r0. Takes its operands' and its roots' distances in r1, r2 and lr.

    Each word of `a` is first multiplied by 1 / q, so that a sum of products is a fraction. The
    coefficients then come from the top down, and each wraps one more word of `b` round.
    """
    check_sum(ring.q, 4 * transformed_bound(ring) ** 2)
    total, old, root = "r1", "r2", "lr"
    a, b = [f"r{n}" for n in range(4, 8)], [f"r{n}" for n in range(8, 12)]
    place = PLACE[ring]
    asm.comment(f"A block mod {ring.q}: load it, and multiply the words of a by 1 / q.")
    for pointer in (total, old, root):
        asm("add", pointer, pointer, DATA)
    for registers, pointer in ((a, total), (b, old)):
        for index, register in enumerate(registers):
            asm("ldrsh", register, at(pointer, 4 * index + place))
    asm("ldrh", old, at(DATA, 12 + place))
    asm("ldr", total, at(root, 4 * place))
    asm("ldr", root, at(root, 4 * place + 4))
    for register in a:
        asm("mul", register, register, total)
    for k in (3, 2, 1, 0):
        wrap = f", then b[{k}] times zeta" * bool(k)
        asm.comment(f"Coefficient {k}: four products and a reduction{wrap}.")
        asm("mul", total, a[0], b[k])
        for i in (1, 2, 3):
            asm("mla", total, a[i], b[(k - i) % 4], total)
        residue(asm, total)
        asm("add", total, old, total, HIGH)
        if k:
            multiply(asm, b[k], root)
            asm("ldrh", old, at(DATA, 4 * (k - 1) + place))
            asm("strh", total, at(DATA, 4 * k + place))
    asm("mov", a[0], total)
    for index, register in enumerate((total, old, root, a[1])):
        asm("ldr", register, at("sp", 4 * index))
    asm("strh", a[0], at(DATA, place))


def multiply_add(asm: Assembly) -> None:
    """The table has a row as long as a block, so one pointer walks all four arrays."""
    roots = "pqlab_ntt25_block_roots_m3"
    does = "sum += F a b on {}, where F is -1 / 2^32 mod each modulus q."
    bounds = [FORM, *product_bounds()]
    ends: Roles = {"r3": "the first quarter", "r5": "the end of the sum"}
    contract = Contract(does.format("transforms"), bounds)
    with asm.function("pqlab_ntt25_multiply_add_m3", contract, ends):
        asm("push", SAVE)
        asm.comment("All 64 blocks.")
        asm("mov", "r3", 0)
        asm("add", "r5", DATA, 4 * QUARTER_BYTES)
        asm("b", "pqlab_ntt25_m3_multiply_blocks")
    contract = Contract(
        does.format("one quarter of each transform"), [*bounds, "quarter is 0 to 3."]
    )
    with asm.function("pqlab_ntt25_multiply_add_quarter_m3", contract, ends):
        asm("push", SAVE)
        asm.comment("The 16 blocks of the quarter.")
        asm("add", "r5", DATA, QUARTER_BYTES)
        asm("b", "pqlab_ntt25_m3_multiply_blocks")
    contract = Contract(
        does.format("blocks mod x^4 - zeta"),
        bounds,
        entry=(
            "r0 = sum, r1 = a, r2 = b, r3 = the first quarter, r5 = the end of the sum. r4-r11 "
            "and lr are pushed."
        ),
    )
    roles: Roles = {
        DATA: "this block of the sum",
        "r1": "a's distance from it; in a block, a sum of products",
        "r2": "b's distance; in a block, the old coefficient",
        "lr": "the roots' distance; in a block, zeta",
        **CONSTANT_ROLES,
        "r4-r7": "a block of a; between blocks, r5 is the end of the sum",
        "r8-r11": "a block of b",
        "sp": "the three distances, the end of the sum, and its start",
    }
    with asm.function("pqlab_ntt25_m3_multiply_blocks", contract, roles, exported=False):
        asm.constant("r4", roots)
        asm("add", "r4", "r4", "r3", "lsl #8")
        for pointer in ("r1", "r2", "r4"):
            asm("sub", pointer, pointer, DATA)
        asm("str", DATA, at("sp", -4) + "!")
        asm("push", "{r1, r2, r4, r5}")
        asm("mov", "lr", "r4")
        for ring in RINGS:
            asm("ldr", DATA, at("sp", 16))
            set_modulus(asm, ring.q)
            asm.label("1")
            multiply_block(asm, ring)
            advance(asm, DATA, 16)
            asm("cmp", DATA, "r5")
            asm("bne", "1b")
        asm("add", "sp", "sp", 20)
        asm("pop", RETURN)
    asm.words(
        roots,
        (
            factor(value, ring.q)
            for block in range(64)
            for ring in RINGS
            for value in (scale(ring.q), ring.zeta(32 + block // 2) * (-1) ** block)
        ),
    )


def combine(asm: Assembly) -> list[int]:
    """With u the result mod 3329 and v = (result - u) / 3329 mod 7681, it is u + 3329 v.

    Takes the output pointer from the stack. Both twists, and the scale, are in the factors.
    """
    out, large, large_offset, step = "r4", "r5", "r6", "r7"
    small_twist, large_twist = "r8", "r9"
    u, v = "r10", "r11"
    inverse = pow(SMALL.q, -1, LARGE.q)
    check_product(LARGE.q, HALFWORD + SMALL.q)
    asm.comment(f"Twist and scale both residues, and join them as u + {SMALL.q} v.")
    asm.role(out, "in the last loop: the next output")
    asm.role(
        (large, large_offset, step), f"there, {LARGE.q}, its offset, and the factor 1 / {SMALL.q}"
    )
    asm.role((small_twist, large_twist), "there, a block's two twists")
    asm.role((u, v, SPARE), "there, u, v and the result")
    asm("ldr", out, at("sp"), 4)
    set_modulus(asm, SMALL.q)
    asm("movw", large, LARGE.q)
    asm("mov", large_offset, offset(LARGE.q))
    asm.constant(step, factor(inverse, LARGE.q))

    def loop(store: str, size: int) -> None:
        with asm.repeat(64, COUNT):
            asm("ldr", small_twist, at(TABLE))
            asm("ldr", large_twist, at(TABLE, 4))
            for index in range(4):
                asm("ldrsh", u, at(DATA, 4 * index))
                asm("ldrsh", v, at(DATA, 4 * index + 2))
                if index:
                    asm(store, SPARE, at(out), size)
                multiply(asm, u, small_twist)
                asm("mul", v, v, large_twist)
                asm("mls", v, u, step, v)
                asm("add", v, large_offset, v, HIGH)
                asm("mul", v, v, large)
                asm("asr", v, v, 16)
                asm("mla", SPARE, v, MODULUS, u)
            asm(store, SPARE, at(out), size)
            advance(asm, DATA, 16)
            advance(asm, TABLE, 8)

    asm("cmp", out, 0)
    asm("bne", "2f")
    asm.comment("Without `out`, store whole words in place.")
    asm("mov", out, DATA)
    loop("str", 4)
    asm("pop", RETURN)
    asm.label("2")
    loop("strh", 2)
    return [
        factor(ring.twist(point, extra * pow(scale(ring.q), -1, ring.q)), ring.q)
        for point in range(64)
        for ring, extra in ((SMALL, 1), (LARGE, inverse))
    ]


def inverse(asm: Assembly) -> None:
    table = []
    contract = contract_of("inverse", *contracts.ntt32(NTT25)["inverse"].bounds[1:])
    with asm.function("pqlab_ntt25_inverse_m3", contract, ROLES):
        asm("push", "{r0, r4-r11, lr}")
        asm("mov", DATA, "r1")
        asm.constant(TABLE, "pqlab_ntt25_inverse_twiddles_m3")
        for ring in RINGS:
            set_modulus(asm, ring.q)
            last, _ = last_layers(ring, (MAX_TERMS + 4) * (ring.q // 2))
            for half, layers in ((1, two_layers), (4, two_layers), (16, last)):
                name = (
                    f"Layers {half.bit_length()} and {half.bit_length() + 1} of a cyclic transform"
                )
                table += write_pass(
                    asm, ring, name, ring.inverse(half), layers, in_place(ring), PER_TURN
                )
        table += combine(asm)
        asm("pop", RETURN)
    asm.words("pqlab_ntt25_inverse_twiddles_m3", table)


def outputs() -> dict[str, str]:
    asm = Assembly("m3")
    for ring in RINGS:
        check_product(ring.q, HALFWORD + ring.q)
    for write in (forward, multiply_add, inverse):
        write(asm)
    return {"kernels/cortex_m3/ntt25.S": asm.text()}
