"""The four phases of masked/gadgets/lift.c, for the Cortex-M4. Each takes a pair at a time.

A share of a bit is only ever a bit, a factor of 3 or 5, or a multiplicand. It sets no flag.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from codegen.common.asm import Assembly, at
from codegen.common.c import only_for
from codegen.common.listing import Contract, Roles
from codegen.masked.sweep import Store, sweep

SHARE_BYTES = 512
PER_TURN = 16
BOTH = 0x10001
# The fields of pqlab_lift_constants.
MODULUS, FACTOR, OFFSET, RECIPROCAL, FOURFOLD = range(0, 20, 4)


@contextmanager
def phase(asm: Assembly, name: str, does: str, bound: str, roles: Roles) -> Iterator[None]:
    contract = Contract(
        does, ["A share is 128 aligned words. The modulus m is 2^13, or at most 2^12.", bound]
    )
    with asm.function(f"pqlab_lift_{name}_m4", contract, {**roles, "lr": "where the loop ends"}):
        asm("push", "{r4-r11, lr}")
        asm("add", "lr", "r0", SHARE_BYTES)
        yield
        asm("pop", "{r4-r11, pc}")


def load_pairs(asm: Assembly, item: int, first: str, second: str) -> None:
    asm("ldr", "r4", at(first, 4 * item))
    asm("ldr", "r5", at(second, 4 * item))


def take_off_modulus(asm: Assembly, pair: str, both_moduli: str, scratch: str) -> None:
    """Takes m off each half that has reached it."""
    asm("usub16", scratch, pair, both_moduli)
    asm("sel", pair, scratch, pair)


def hide(asm: Assembly) -> None:
    def compute(item: int) -> Store:
        asm("umull", "r4", "r6", "r4", "r8")
        asm("umull", "r4", "r7", "r4", "r8")
        asm("pkhbt", "r6", "r6", "r7", "lsl #16")
        asm("str", "r6", at("r0", SHARE_BYTES + 4 * item))
        asm("and", "r5", "r5", BOTH)
        asm("mla", "r7", "r5", "r9", "r6")
        take_off_modulus(asm, "r7", "r10", "r6")
        return "r7", at("r0", 4 * item)

    roles: Roles = {"r4-r7": "a pair's values", "r8-r10": "m, the factor, and m in both halves"}
    does = "Turns the random words into masks r, and writes factor b_0 + r."
    with phase(asm, "hide", does, "Out: 0..m-1.", roles):
        asm("ldr", "r8", at("r3", MODULUS))
        asm("ldr", "r9", at("r3", FACTOR))
        asm("pkhbt", "r10", "r8", "r8", "lsl #16")
        asm.comment("Two masks are the leading digits of a random fraction. Add the bits to them.")
        strides = {"r0": 4, "r1": 4, "r2": 4}
        sweep(asm, strides, PER_TURN, lambda item: load_pairs(asm, item, "r1", "r2"), compute)


def scale(asm: Assembly) -> None:
    def compute(item: int) -> Store:
        asm("and", "r5", "r5", BOTH)
        asm("add", "r5", "r10", "r5", "lsl #1")
        asm("smulbb", "r6", "r4", "r5")
        asm("smultt", "r7", "r4", "r5")
        for half in "r6", "r7":
            asm("mul", half, half, "r9")
            asm("umull", "r4", half, half, "r8")
        asm("pkhbt", "r7", "r6", "r7", "lsl #16")
        return "r7", at("r0", 4 * item)

    roles: Roles = {"r4-r7": "a pair's values", "r8-r10": "2 m, -2^32 / m, and 3 in both halves"}
    does = "Multiplies by -s = -3 - 2 b_1, and doubles the residue."
    with phase(asm, "scale", does, "In: 0..m-1. Out: even, and below 2 m.", roles):
        asm("ldr", "r8", at("r2", MODULUS))
        asm("ldr", "r9", at("r2", RECIPROCAL))
        asm("lsl", "r8", "r8", 1)
        asm("rsb", "r9", "r9", 1)
        asm("mov", "r10", 3 * BOTH)
        asm.comment("Reduce as the fraction of value / m, times m, with a sign and a doubling.")
        strides = {"r0": 4, "r1": 4}
        sweep(asm, strides, PER_TURN, lambda item: load_pairs(asm, item, "r0", "r1"), compute)


def finish_share0(asm: Assembly) -> None:
    def compute(item: int) -> Store:
        asm("and", "r6", "r4", BOTH)
        asm("mla", "r7", "r6", "r9", "r4")
        asm("uhadd16", "r7", "r7", "r5")
        take_off_modulus(asm, "r7", "r8", "r6")
        return "r7", at("r0", 4 * item)

    roles: Roles = {"r4-r7": "a pair's values", "r8, r9": "m in both halves, and twice fourfold"}
    does = "Writes a_0 + 4 factor b_0 + hidden / 2."
    with phase(
        asm,
        "finish_share0",
        does,
        "The sum is below 3 m, and m is taken off it at most once.",
        roles,
    ):
        asm("ldr", "r8", at("r2", MODULUS))
        asm("ldr", "r9", at("r2", FOURFOLD))
        asm("pkhbt", "r8", "r8", "r8", "lsl #16")
        asm("lsl", "r9", "r9", 1)
        asm.comment("All terms are doubled, so halving the sum drops b_0 from 2 a_0 + b_0.")
        strides = {"r0": 4, "r1": 4}
        sweep(asm, strides, PER_TURN, lambda item: load_pairs(asm, item, "r0", "r1"), compute)


def finish_share1(asm: Assembly) -> None:
    def compute(item: int) -> Store:
        asm("and", "r6", "r4", BOTH)
        asm("mla", "r7", "r6", "r11", "r12")
        asm("uhsub16", "r7", "r7", "r4")
        asm("add", "r4", "r10", "r6", "lsl #1")
        asm("smlabb", "r7", "r5", "r4", "r7")
        asm("smultt", "r5", "r5", "r4")
        asm("add", "r7", "r7", "r5", "lsl #16")
        asm("smulwb", "r4", "r9", "r7")
        asm("smulwt", "r5", "r9", "r7")
        asm("pkhtb", "r4", "r5", "r4", "asr #16")
        asm("mls", "r7", "r4", "r8", "r7")
        asm("and", "r7", "r7", "r3")
        return "r7", at("r0", 4 * item)

    roles: Roles = {
        "r4-r7": "a pair's values",
        "r8-r10": "m, 2^32 / m, and 3 in both halves",
        "r3": "the bits of a pair that count",
        "r11, r12": "twice the factor, and 2 (m - offset) + 1 in both halves",
    }
    does = "Writes s r + factor b_1 - a_1 - offset."
    with phase(asm, "finish_share1", does, "The sum is below 7 m. Out: 0..m-1.", roles):
        for register, field in (
            ("r8", MODULUS),
            ("r9", RECIPROCAL),
            ("r11", FACTOR),
            ("r12", OFFSET),
        ):
            asm("ldr", register, at("r2", field))
        asm("mov", "r10", 3 * BOTH)
        asm("lsl", "r11", "r11", 1)
        asm("sub", "r12", "r8", "r12")
        asm("lsl", "r12", "r12", 1)
        asm("add", "r12", "r12", 1)
        asm("pkhbt", "r12", "r12", "r12", "lsl #16")
        asm.comment("The quotients take halves below 2^15. A power of two needs none, but a mask.")
        asm("sub", "r3", "r8", 1)
        asm("tst", "r3", "r8")
        asm("ite", "eq")
        asm("moveq", "r9", 0)
        asm("mvnne", "r3", 0)
        asm("pkhbt", "r3", "r3", "r3", "lsl #16")
        asm.comment("Halving drops b_1 from 2 a_1 + b_1. Then add s r, and reduce.")
        strides = {"r0": 4, "r1": 4}
        sweep(asm, strides, PER_TURN, lambda item: load_pairs(asm, item, "r0", "r1"), compute)


def outputs() -> dict[str, str]:
    asm = Assembly()
    for write in hide, scale, finish_share0, finish_share1:
        write(asm)
    return {"masked/gadgets/lift_m4.S": only_for("CORTEX_M4", asm.text())}
