"""The first step of ML-KEM's masked compression, on one share, for the Cortex-M4."""

from codegen.common.asm import Assembly, at
from codegen.common.c import only_for
from codegen.common.listing import Contract, Roles
from codegen.masked.lift import SHARE_BYTES, load_pairs
from codegen.masked.sweep import Store, sweep

PER_TURN = 16
FACTOR, OFFSET, UPPER_MASK = "r6", "r7", "r12"


def outputs() -> dict[str, str]:
    asm = Assembly()

    def compute(item: int) -> Store:
        asm("uadd16", "r5", "r4", "r5")
        asm("smlawb", "r4", FACTOR, "r5", OFFSET)
        asm("smlawt", "r5", FACTOR, "r5", OFFSET)
        asm("pkhbt", "r3", "r4", "r5", "lsl #16")
        asm("str", "r3", at("r0", 4 * item))
        asm("pkhtb", "r3", "r5", "r4", "asr #16")
        asm("and", "r3", "r3", UPPER_MASK)
        return "r3", at("r1", 4 * item)

    contract = Contract(
        "Takes each coefficient a of share + addend to offset + floor(factor a / 2^16). The lower "
        "16 bits go to `share`, and the wanted ones of the rest to `upper`.",
        ["A share is 128 aligned words. The sums fit in 16 signed bits. `addend` may be `upper`."],
    )
    roles: Roles = {
        "r3-r5": "a pair's values",
        (FACTOR, OFFSET, UPPER_MASK): "the constants, in their order",
        "lr": "the loop's end",
    }
    with asm.function("pqlab_share_scale_m4", contract, roles):
        asm("push", "{r4-r7, lr}")
        asm("add", "lr", "r0", SHARE_BYTES)
        asm("ldm", "r3", f"{{{FACTOR}, {OFFSET}, {UPPER_MASK}}}")
        asm.comment("Add, multiply, and part the halves.")
        strides = dict.fromkeys(("r0", "r1", "r2"), 4)
        sweep(asm, strides, PER_TURN, lambda item: load_pairs(asm, item, "r0", "r2"), compute)
        asm("pop", "{r4-r7, pc}")
    return {"masked/gadgets/scale_m4.S": only_for("CORTEX_M4", asm.text())}
