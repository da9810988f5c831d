"""pqlab_wipe_frames of kernels/ct.h, for the Cortex-M4 and M3."""

from codegen.common.asm import Assembly, at, for_both_cores
from codegen.common.listing import Contract, Roles


def kernel(asm: Assembly) -> str:
    contract = Contract(
        "Zeroes the stack just below the caller's frame.",
        ["bytes is 1 to 512, and is rounded up to a multiple of 16."],
    )
    roles: Roles = {"r0": "the bytes that are left", "r1": "zero", "r12": "the caller's sp"}
    with asm.function(f"pqlab_wipe_frames_{asm.core}", contract, roles):
        asm("mov.n", "r12", "sp")
        asm("movs.n", "r1", 0)
        asm.comment("The stack pointer moves with the stores, so that a stack guard sees them.")
        asm.label("1")
        asm("str", "r1", at("sp", -16) + "!")
        for offset in (4, 8, 12):
            asm("str.n", "r1", at("sp", offset))
        asm("subs.n", "r0", 16)
        asm("bhi.n", "1b")
        asm("mov.n", "sp", "r12")
        asm("bx", "lr")
    return asm.text()


def outputs() -> dict[str, str]:
    return for_both_cores("wipe_stack", kernel)
