"""The `size` profile's Keccak-f[1600] for the Cortex-M3: the M4's round, spilled to the stack."""

from codegen.common.asm import Assembly, at
from codegen.common.listing import Roles
from codegen.cortex_m3.keccak import StackAllocator
from codegen.cortex_m4.keccak_small import (
    CONTRACT,
    FIRST,
    POINTER,
    ROLES,
    SECOND,
    Round,
    first_parities,
    until_the_last_round,
)

# Any order is correct, and this one was fastest in a search.
ROWS = [
    *[(3, 1, "012"), (2, 1, "034"), (4, 1, "430"), (1, 1, "034"), (0, 1, "210")],
    *[(2, 0, "140"), (3, 0, "012"), (1, 0, "304"), (0, 0, "432"), (4, 0, "104")],
]
FRAME = [at("sp", 4 * index) for index in range(27)]
SPILL_SPACE, IOTA, TABLE = FRAME[:-3], FRAME[-3:-1], FRAME[-1]


def outputs() -> dict[str, str]:
    asm = Assembly("m3")
    roles: Roles = {
        **ROLES,
        "sp": f"{len(SPILL_SPACE)} spilled words, iota's constant, and the address of the next",
    }
    with asm.function("pqlab_keccak_f1600_small_m3", CONTRACT, roles):
        asm("push", "{r4-r11, lr}")
        asm("sub.n", "sp", 4 * len(FRAME))
        first_parities(asm)
        asm.label("2")
        asm.comment("A round. Copy iota's constant to the frame.")
        asm("ldm.n", f"{POINTER}!", f"{{{FIRST}, {SECOND}}}")
        for register, slot in zip((FIRST, SECOND, POINTER), (*IOTA, TABLE), strict=True):
            asm("str.n", register, slot)
        Round(ROWS).write(asm, StackAllocator, SPILL_SPACE, IOTA)
        asm("ldr", POINTER, TABLE)
        until_the_last_round(asm)
        asm.comment("Overwrite the frame on leaving it.")
        asm("movs.n", POINTER, len(FRAME))
        asm.label("3")
        asm("str", POINTER, at("sp"), 4)
        asm("subs.n", POINTER, 1)
        asm("bne.n", "3b")
        asm("pop", "{r4-r11, pc}")
    return {"kernels/cortex_m3/keccak_small.S": asm.text()}
