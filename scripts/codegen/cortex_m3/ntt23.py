"""The kernels of kernels/ntt23.h for the Cortex-M3, with 32-bit products alone.

A product with a constant w is Barrett's, x w - Q t mod 2^32. With h = x / 2^15 and w / Q to 30
bits, as (c1 2^15 + c0) / 2^30, the quotient t is h c1 + (x c1 + h (c0 - 2^15 c1)) / 2^15. The
bracket wraps round to (x mod 2^15) c1 + h c0, which fits, so x's low limb is never extracted.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from codegen.common import contracts
from codegen.common.asm import Assembly, at
from codegen.common.listing import Roles
from codegen.common.ntt23_ring import MAX_TERMS, PRODUCT, RESULT, SUM, TRANSFORMED, N, Q, centred
from codegen.cortex_m3.sweep import DATA, RETURN, ROLES, SAVE, TABLE, Group, Ring, advance, sweep

RING = Ring(Q, 1753, N)
MODULUS, QUOTIENT, SPARE = "r3", "r12", "lr"
CONSTANTS = ("r4", "r5", "r6")
VALUES = ("r7", "r8", "r9", "r10", "r11")
LIMB = 13  # of a product of two variables. Q = 1 mod 2^13


def constants(w: int) -> list[int]:
    """c1 is rounded up and the quotient down, which centres the product."""
    w = centred(w)
    c1 = -(-(w << 15) // Q)
    c0 = ((w << 30) + Q // 2) // Q - (c1 << 15)
    return [w, c1, c0 - (c1 << 15)]


def product_bound(limit: int) -> int:
    assert limit <= 2**30
    return Q + Q * (limit + 2**15) // 2**31 + 1


def multiply(asm: Assembly, x: str) -> None:
    w, c1, c2 = CONSTANTS
    asm("asr", QUOTIENT, x, 15)
    asm("mul", SPARE, x, c1)
    asm("mla", SPARE, QUOTIENT, c2, SPARE)
    asm("mul", QUOTIENT, QUOTIENT, c1)
    asm("add", QUOTIENT, QUOTIENT, SPARE, "asr #15")
    asm("mul", x, x, w)
    asm("mls", x, QUOTIENT, MODULUS, x)


def reduce(asm: Assembly, x: str, *, centre: bool) -> None:
    """Takes away Q for every 2^23."""
    asm.comment(f"{'Centre' if centre else 'Reduce'} {x}: take away Q for every 2^23.")
    if centre:
        asm("add", QUOTIENT, x, 2**22)
    asm("asr", QUOTIENT, QUOTIENT if centre else x, 23)
    asm("mls", x, QUOTIENT, MODULUS, x)


class Turn:
    """Writes groups. One twiddle fits the registers, and a waiting store is free after its load."""

    def __init__(self, asm: Assembly) -> None:
        self.asm = asm
        self.x: Sequence[str] = ()
        self._group = Group((), ())
        self._first = 0  # the place of the group's twiddles in the table
        self._waiting: list[tuple[str, str]] = []

    def write(self, groups: Sequence[Group], layers: Callable[["Turn"], None]) -> None:
        for number, group in enumerate(groups):
            if number and group.twiddles != self._group.twiddles:
                self._first += len(group.twiddles)
            self._group = group
            self._flush(keep=1)
            self.asm.comment(group.comment)
            self.x = [name for name in VALUES if all(name != w[0] for w in self._waiting)][:4]
            for register, place in zip(self.x, group.places, strict=True):
                self.asm("ldr", register, at(DATA, 4 * place))
            layers(self)
        self._flush(keep=0)

    def twiddle(self, index: int) -> None:
        for number, register in enumerate(CONSTANTS):
            self.asm("ldr", register, at(TABLE, 12 * (self._first + index) + 4 * number))
        self._flush(keep=0)

    def butterfly(self, low: int, high: int, *, trivial: bool = False) -> None:
        x, y = self.x[low], self.x[high]
        if not trivial:
            multiply(self.asm, y)
        self.asm("sub", y, x, y)
        self.asm("rsb", x, y, x, "lsl #1")

    def done(self, *indices: int) -> None:
        self._waiting += [(self.x[i], at(DATA, 4 * self._group.places[i])) for i in indices]

    def _flush(self, keep: int) -> None:
        while len(self._waiting) > keep:
            self.asm("str", *self._waiting.pop(0))


def two_layers(turn: Turn, *, reduced: bool = False, final: bool = True) -> None:
    turn.twiddle(0)
    if reduced:
        reduce(turn.asm, turn.x[0], centre=False)
    turn.butterfly(0, 2)
    turn.butterfly(1, 3)
    for half in (0, 1):
        turn.twiddle(1 + half)
        turn.butterfly(2 * half, 2 * half + 1)
        if final:
            turn.done(2 * half, 2 * half + 1)


def write_pass(asm: Assembly, groups: Sequence[Group], layers: Callable[[Turn], None]) -> list[int]:
    return sweep(asm, groups, lambda some, _: Turn(asm).write(some, layers), twiddle_bytes=12)


def transform(
    asm: Assembly, name: str, passes: Sequence[tuple[str, list[Group], Callable[[Turn], None]]]
) -> None:
    twiddles = []
    roles: Roles = {
        **ROLES,
        MODULUS: "Q",
        CONSTANTS: "a twiddle w, and two words that give w / Q to 30 bits",
        VALUES: "in turn: a group of four coefficients, and one that waits to be stored",
        (QUOTIENT, SPARE): "Barrett's quotient, and its low part",
    }
    with asm.function(f"pqlab_ntt23_{name}_m3", contracts.NTT23[name], roles):
        asm("push", SAVE)
        asm.constant(TABLE, f"pqlab_ntt23_{name}_twiddles_m3")
        asm.constant(MODULUS, Q)
        for title, groups, layers in passes:
            asm.comment(f"{title}: Cooley-Tukey butterflies with Barrett products.")
            twiddles += write_pass(asm, groups, layers)
        asm("pop", RETURN)
    asm.words(f"pqlab_ntt23_{name}_twiddles_m3", (c for w in twiddles for c in constants(w)))


def forward(asm: Assembly) -> None:
    """The last pass reduces x0, which is all that its four outputs inherit."""
    growth = product_bound(10 * Q)
    assert Q + 8 * growth <= 10 * Q and 2**23 + 10 * 2**13 + 2 * growth <= TRANSFORMED
    passes = [
        (f"Layers {n} and {n + 1}", RING.forward(2 ** (n - 1)), two_layers) for n in (1, 3, 5)
    ]
    last = ("Layers 7 and 8", RING.forward(64), lambda turn: two_layers(turn, reduced=True))
    transform(asm, "forward", [*passes, last])


def inverse(asm: Assembly) -> None:
    def first_layers(turn: Turn) -> None:
        turn.twiddle(2)
        for low, high in ((0, 2), (1, 3), (0, 1)):
            turn.butterfly(low, high, trivial=True)
        turn.butterfly(2, 3)
        turn.done(0, 1, 2, 3)

    def last_layers(turn: Turn) -> None:
        two_layers(turn, final=False)
        for index, x in enumerate(turn.x):
            asm.comment(f"Twist and scale {x}.")
            turn.twiddle(3 + index)
            multiply(asm, x)
            reduce(asm, x, centre=True)
            turn.done(index)

    assert 4 * SUM + 6 * product_bound(2**30) <= 2**30 and RESULT >= 2**22 + 2 * 2**13
    last = [
        replace(group, twiddles=(*group.twiddles, *(RING.twist(i, 2**32) for i in group.places)))
        for group in RING.inverse(64)
    ]
    passes: list[tuple[str, list[Group], Callable[[Turn], None]]] = [
        ("Layers 1 and 2 of a cyclic transform", RING.inverse(1), first_layers),
        ("Layers 3 and 4", RING.inverse(4), two_layers),
        ("Layers 5 and 6", RING.inverse(16), two_layers),
        ("Layers 7 and 8", last, last_layers),
    ]
    transform(asm, "inverse", passes)


OUT, A, B = "r0", "r1", "r2"
HIGH, MIDDLE, LOW = CONSTANTS
LEFT = "r12"
OPERANDS = VALUES[:4]
TURNS = VALUES[4]
REACH = 4  # polynomials that a load's offset covers
PRODUCT_ROLES: Roles = {
    MODULUS: "Q",
    HIGH: f"the sum of ah bh, where ah is a / 2^{LIMB}",
    MIDDLE: "that of ah b + a bh, mod 2^32",
    LOW: "that of a b, mod 2^32",
    OPERANDS: "operands",
    TURNS: "counts turns",
    LEFT: "a result, which waits to be stored until the next operands are loaded",
    SPARE: "a limb",
}


def add_term(asm: Assembly, a: str, b: str, *, first: bool) -> None:
    """With ah = a / 2^13, sums ah bh, ah b + a bh and a b. The last two wrap."""

    def add(total: str, x: str, y: str, fresh: bool) -> None:
        asm("mul", total, x, y) if fresh else asm("mla", total, x, y, total)

    asm("asr", SPARE, a, LIMB)
    add(LOW, a, b, first)
    add(MIDDLE, SPARE, b, first)
    asm("asr", b, b, LIMB)
    add(MIDDLE, a, b, False)
    add(HIGH, SPARE, b, first)


def reduce_limbs(asm: Assembly) -> None:
    """Leaves the sum / 2^32 in HIGH: Montgomery's steps of 13, 13 and 6 bits. 1 / 2^13 = -1023."""
    asm.comment(
        "Part the three limbs, and divide by 2^32 in Montgomery's steps of 13, 13 and 6 bits."
    )
    asm("sub", MIDDLE, MIDDLE, HIGH, f"lsl #{LIMB + 1}")
    asm("sub", LOW, LOW, MIDDLE, f"lsl #{LIMB}")
    asm("sub", LOW, LOW, HIGH, f"lsl #{2 * LIMB}")
    for lower, upper in ((LOW, MIDDLE), (MIDDLE, HIGH)):
        asm("ubfx", SPARE, lower, 0, LIMB)
        asm("add", upper, upper, lower, f"asr #{LIMB}")
        asm("add", upper, upper, SPARE)
        asm("sub", upper, upper, SPARE, "lsl #10")
    asm("sbfx", SPARE, HIGH, 0, 6)
    asm("mls", HIGH, SPARE, MODULUS, HIGH)


def check_limbs(terms: int) -> None:
    top = (TRANSFORMED >> LIMB) + 1
    middle, high = 2 * terms * top << LIMB, terms * top**2
    assert middle + Q < 2**31 and terms << 2 * LIMB < 2**31
    carry = (middle + 2 * Q >> LIMB) + 1
    assert high + carry + 32 * Q < 64 * PRODUCT and high + carry + Q + 31 * Q < 64 * PRODUCT


def product_loop(asm: Assembly, terms: int, *, accumulate: bool = False) -> None:
    """The store of a coefficient waits for the next one's loads, after which it is free."""
    check_limbs(terms)
    unroll = 4 if terms == 1 else 2
    with asm.repeat(N // unroll, TURNS):
        moved = 0
        for index in range(unroll):
            asm.comment(f"A coefficient: {terms} product{'s' * (terms > 1)}, in three sums.")
            starts = range(0, terms, 2)
            for number, start in enumerate(reversed(starts) if index % 2 else starts):
                for pointer in (B, A) * (start // REACH != moved):
                    asm("add" if start // REACH else "sub", pointer, pointer, 4 * N * REACH)
                moved = start // REACH
                pairs = list(zip(range(start, terms), OPERANDS[::2], OPERANDS[1::2], strict=False))
                for term, a, b in pairs:
                    asm("ldr", b, at(B, 4 * (N * (term % REACH) + index)))
                    asm("ldr", a, at(A, 4 * (N * (term % REACH) + index)))
                if accumulate:
                    asm("ldr", OPERANDS[2], at(OUT, 4 * bool(index)))
                if index and not number:
                    asm("str", LEFT, at(OUT), 4)
                for term, a, b in pairs:
                    add_term(asm, a, b, first=not number and term == start)
            reduce_limbs(asm)
            asm(*(("add", LEFT, OPERANDS[2]) if accumulate else ("mov", LEFT)), HIGH, "asr #6")
        asm("str", LEFT, at(OUT), 4)
        advance(asm, A, 4 * unroll)
        advance(asm, B, 4 * unroll)
    asm("pop", RETURN)


def products(asm: Assembly) -> None:
    with asm.function("pqlab_ntt23_dot_m3", contracts.NTT23["dot"], PRODUCT_ROLES):
        asm("push", SAVE)
        asm("mov", TURNS, "r3")
        asm.constant(MODULUS, Q)
        for terms in range(1, MAX_TERMS + 1):
            if terms < MAX_TERMS:
                asm("cmp", TURNS, terms)
                asm("bne", "3f")
            product_loop(asm, terms)
            asm.label("3")
    with asm.function(
        "pqlab_ntt23_multiply_add_m3", contracts.NTT23["multiply_add"], PRODUCT_ROLES
    ):
        asm("push", SAVE)
        asm.constant(MODULUS, Q)
        product_loop(asm, 1, accumulate=True)


def combine(asm: Assembly) -> None:
    a, b = [f"r{n}" for n in range(4, 8)], [f"r{n}" for n in range(8, 12)]
    roles: Roles = {
        tuple(a): "four coefficients of a",
        tuple(b): "four of b",
        SPARE: "counts turns",
    }
    with asm.function("pqlab_ntt23_combine_m3", contracts.NTT23["combine"], roles):
        asm("push", SAVE)
        with asm.repeat(N // 4, SPARE):
            asm.comment("Four coefficients.")
            for registers, pointer in ((a, "r0"), (b, "r1")):
                for index, register in enumerate(registers):
                    asm("ldr", register, at(pointer, 4 * index))
            advance(asm, "r1", 16)
            for x, y in zip(a, b, strict=True):
                asm("mul", x, x, "r2")
                asm("mla", x, y, "r3", x)
                asm("str", x, at("r0"), 4)
        asm("pop", RETURN)


def outputs() -> dict[str, str]:
    asm = Assembly("m3")
    for write in (forward, inverse, products, combine):
        write(asm)
    return {"kernels/cortex_m3/ntt23.S": asm.text()}
