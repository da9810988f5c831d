"""Wiping, copying and modular addition of one share, for the Cortex-M4."""

from codegen.common.asm import Assembly, at
from codegen.common.c import only_for
from codegen.common.listing import Contract, Roles
from codegen.masked.lift import SHARE_BYTES, load_pairs, take_off_modulus
from codegen.masked.sweep import Store, sweep

PER_TURN = 8


def zero(asm: Assembly, count: int) -> None:
    for offset in range(0, count, 4):
        asm("str.n", "r2", at("r0", offset))
    asm("add", "r0", "r0", count)


def wipe(asm: Assembly) -> None:
    contract = Contract("Zeroes memory, upwards.", ["Any length, and any alignment."])
    with asm.function("pqlab_wipe_m4", contract, {"r2": "zero"}):
        asm("movs.n", "r2", 0)
        asm.comment("128 bytes at a time.")
        asm("subs.n", "r1", 128)
        asm("bcc.n", "2f")
        asm.label("1")
        zero(asm, 128)
        asm("subs.n", "r1", 128)
        asm("bge.n", "1b")
        asm.label("2")
        asm.comment("The rest, by the bits of its length: a shift puts two of them in C and N.")
        for shift, size in (26, 64), (2, 16):
            asm("lsls.n", "r1", "r1", shift)
            for condition, count in ("cc", size), ("pl", size // 2):
                asm(f"b{condition}.n", "3f")
                zero(asm, count)
                asm.label("3")
            if size == 64:
                asm("lsls.n", "r2", "r1", 1)
                asm("beq.n", "5f")
                asm("movs.n", "r2", 0)
        asm("lsls.n", "r1", "r1", 1)
        asm("lsrs.n", "r1", "r1", 29)
        asm("beq.n", "5f")
        asm.label("4")
        asm("strb", "r2", "[r0], #1")
        asm("subs.n", "r1", 1)
        asm("bgt.n", "4b")
        asm.label("5")
        asm("bx", "lr")


def copy_while_below(asm: Assembly, limit: str, words: str, done: str) -> None:
    asm("cmp", "r0", limit)
    asm("bcs", done)
    asm("vldm", "r1!", words)
    asm("cmp", "r0", limit)
    asm("bcs", done)
    asm("vstm", "r0!", words)


def copy(asm: Assembly) -> None:
    contract = Contract(
        "Copies planes, upwards. It rewrites keys, so it has no frame, and no one skipped "
        "instruction makes it pass the end.",
        ["out, in: aligned to a word."],
    )
    roles: Roles = {"r2, r3": "the last plane's place, and the end", "s0-s15": "two planes"}
    with asm.function("pqlab_planes_copy_m4", contract, roles):
        asm("mov", "r3", "r0")
        asm("add", "r3", "r0", "r2", "lsl #5")
        asm("sub", "r2", "r3", 32)
        asm.comment("Two planes at a time, and then an odd one. Each test is made twice.")
        asm.label("1")
        copy_while_below(asm, "r2", "{s0-s15}", "2f")
        asm("b", "1b")
        asm.label("2")
        copy_while_below(asm, "r3", "{s0-s7}", "3f")
        asm.label("3")
        for _ in range(2):
            asm("bx", "lr")


def add(asm: Assembly, with_masks: bool) -> None:
    def compute(item: int) -> Store:
        if with_masks:
            asm("umull", "r5", "r3", "r5", "r2")
            asm("umull", "r6", "r5", "r5", "r2")
            asm("pkhbt", "r5", "r3", "r5", "lsl #16")
            asm("sub", "r3", "r12", "r5")
            asm("str", "r3", at("r1", 4 * item))
        asm("add", "r3", "r4", "r5")
        take_off_modulus(asm, "r3", "r12", "r4")
        return "r3", at("r0", 4 * item)

    contract = Contract(
        "Adds masks to a share, and negates them." if with_masks else "Adds two shares.",
        ["A share is 128 aligned words. The modulus m is at most 2^13. Out: 0..m-1."],
    )
    roles: Roles = {"r3-r6": "a pair's values", "r12": "m in both halves", "lr": "the loop's end"}
    with asm.function(f"pqlab_share_add{'_masks' * with_masks}_m4", contract, roles):
        asm("push", "{r4-r6, lr}")
        asm("add", "lr", "r0", SHARE_BYTES)
        asm("pkhbt", "r12", "r2", "r2", "lsl #16")
        asm.comment("Add, and reduce.")
        strides = {"r0": 4, "r1": 4}
        sweep(asm, strides, PER_TURN, lambda item: load_pairs(asm, item, "r0", "r1"), compute)
        asm("pop", "{r4-r6, pc}")


def outputs() -> dict[str, str]:
    asm = Assembly()
    wipe(asm)
    copy(asm)
    add(asm, with_masks=False)
    add(asm, with_masks=True)
    return {"masked/gadgets/shares_m4.S": only_for("CORTEX_M4", asm.text())}
