"""Sixteen division steps mod 2 or mod 3, already decided, on eight registers of bits at a time.

kernels/cortex_m4/invert_bits.c declares them. The GE flags swap, through SEL. The carry flag shifts
F: one register hands out the bits that the tile below lost, and collects those that this one loses.
"""

from collections.abc import Callable

from codegen.common.asm import Assembly, at
from codegen.common.listing import Contract, Roles

STEPS, UNROLLED = 16, 4
CARRIES, SWAPS, FACTORS, ADDEND, FLIP, COUNTER = "r8", "r9", "r10", "r11", "r12", "lr"
TILE = [f"r{number}" for number in range(8)]


def shift(asm: Assembly, words: list[str]) -> None:
    for word in words:
        asm("adcs.n", word, word)
    asm("adcs", CARRIES, CARRIES, CARRIES)


def step_mod2(asm: Assembly) -> None:
    for f, g in zip(TILE[::2], TILE[1::2], strict=True):
        asm("and", ADDEND, f, FACTORS, "asr #31")
        asm("sel", f, g, f)
        asm("eor", g, g, ADDEND)
    asm("ror", FACTORS, FACTORS, 30)
    shift(asm, TILE[::2])


def step_mod3(asm: Assembly) -> None:
    """F may be negated, which is a factor like any other, and then it may be added to G."""
    for f_negative in TILE[1::4]:
        asm("eor", f_negative, f_negative, FACTORS, "asr #31")
    asm("ror", FACTORS, FACTORS, 31)
    for f_nonzero, f_negative, g_nonzero, g_negative in (TILE[:4], TILE[4:]):
        asm("and", ADDEND, f_nonzero, FACTORS, "asr #31")
        asm("eor", FLIP, f_negative, g_negative)
        asm("sel", f_nonzero, g_nonzero, f_nonzero)
        asm("sel", f_negative, g_negative, f_negative)
        asm("eor", FLIP, FLIP, g_nonzero)
        asm("and", FLIP, FLIP, ADDEND)
        asm("eor", g_negative, g_negative, FLIP)
        asm("eor", g_nonzero, g_nonzero, ADDEND)
        asm("orr", g_nonzero, g_nonzero, FLIP)
    asm("ror", FACTORS, FACTORS, 31)
    shift(asm, TILE[::4])
    shift(asm, TILE[1::4])


def jump(asm: Assembly, modulus: int, step: Callable[[Assembly], None]) -> None:
    pointer, end, swaps = (at("sp", offset) for offset in (0, 4, 8))
    contract = Contract(
        f"Takes {STEPS} division steps mod {modulus}, already decided, on the state from `at` to "
        "`end`.",
        [
            "The state is aligned words, taken in tiles of eight: at least one, and until `end` "
            "is reached.",
            "swaps: a bit for each step from the top down, the same in both halves.",
            "factors: two bits for each step from the top down.",
        ],
    )
    roles: Roles = {
        tuple(TILE): "a tile: "
        + (
            "words of F and G in turn"
            if modulus == 2
            else "two columns, each F's nonzero and negative bits and then G's"
        ),
        CARRIES: "the bits that F's shifts carry from one tile into the next",
        SWAPS: "swaps, whose next bit goes to the GE flags",
        FACTORS: "factors, rotated so that the next bit is on top",
        ADDEND: "what is added to G; between tiles, their address",
        FLIP: "the signs of G that change; between tiles, end" if modulus == 3 else "end",
        COUNTER: f"counts runs of {UNROLLED} steps",
    }
    with asm.function(f"pqlab_invert_mod{modulus}_jump_m4", contract, roles):
        asm("push", "{r0-r2, r4-r11, lr}")
        asm("mov", ADDEND, "r0")
        asm("mov", FACTORS, "r3")
        asm("mov", CARRIES, 0)
        asm("mov", SWAPS, "r2")
        asm.label("1")
        asm.comment("Load a tile.")
        asm("mov", COUNTER, STEPS // UNROLLED)
        asm("ldm", ADDEND, "{r0-r7}")
        asm("adds", CARRIES, CARRIES, CARRIES)
        asm.label("2")
        for _ in range(UNROLLED):
            asm.comment(
                "A step: add a multiple of F to G, take the old G for F on a swap, and move F up."
            )
            asm("uadd16", SWAPS, SWAPS, SWAPS)
            step(asm)
        asm.comment("This count leaves the carry flag alone.")
        asm("sub", COUNTER, COUNTER, 1)
        asm("teq", COUNTER, 0)
        asm("bne", "2b")
        if modulus == 2:
            asm("lsl", CARRIES, CARRIES, 32 - STEPS)
        asm.comment("Store the tile.")
        asm("ldr", ADDEND, pointer)
        asm("ldr", FLIP, end)
        asm("ldr", SWAPS, swaps)
        asm("stm", f"{ADDEND}!", "{r0-r7}")
        asm("str", ADDEND, pointer)
        asm("cmp", ADDEND, FLIP)
        asm("bcc", "1b")
        asm("pop", "{r0-r2, r4-r11, pc}")


def outputs() -> dict[str, str]:
    asm = Assembly()
    jump(asm, 2, step_mod2)
    jump(asm, 3, step_mod3)
    return {"kernels/cortex_m4/invert_bits_loops.S": asm.text()}
