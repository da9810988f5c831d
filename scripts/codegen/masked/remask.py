"""The remasking of packed shares in masked/gadgets/renew.h, for the Cortex-M4.

Both kernels add whole words, and never unpack a field.
"""

from collections.abc import Callable

from codegen.common.asm import Assembly, at
from codegen.common.c import only_for
from codegen.common.listing import Contract, Roles
from codegen.masked.sweep import Store, sweep

Q = 3329
OUT, IN, RANDOM, END = "r0", "r1", "r2", "lr"
SHARE = at("sp", 36)  # the fifth argument, above the saved registers

MASKS, FIELDS = ("r3", "r4", "r5"), ("r6", "r7", "r8")
SCRATCH, MODULUS, RAISED_MODULUS, LOWEST = "r9", "r10", "r11", "r12"


def pack_masks(asm: Assembly) -> None:
    asm.comment("Eight masks, the two leading digits of each of four fractions, in three words.")
    fractions = (*FIELDS, MASKS[2])
    for index, fraction in enumerate(fractions):
        asm("ldr", fraction, at(RANDOM, 4 * index))
    for index in range(8):
        word, bit = divmod(12 * index, 32)
        if index == 5:  # the last word's register is needed now
            asm("mov", FIELDS[0], MASKS[2])
        fraction = fractions[index // 2] if index < 6 else FIELDS[0]
        asm("umull", fraction, SCRATCH if index else MASKS[0], fraction, MODULUS)
        if index:
            asm("orr", MASKS[word], MASKS[word], SCRATCH, f"lsl #{bit}")
        if bit > 20:
            asm("lsr", MASKS[word + 1], SCRATCH, 32 - bit)


def negate_masks(asm: Assembly) -> None:
    asm.comment("Share 0 gains the masks: it loses q less each.")
    moduli = sum(Q << 12 * index for index in range(8))
    for word, mask in enumerate(MASKS):
        asm.constant(SCRATCH, moduli >> 32 * word)
        asm("sbcs" if word else "subs", mask, SCRATCH, mask)


def turned(word: int) -> tuple[str, ...]:
    """The shift that brings the lowest bits of this word's fields to where they are in word 0."""
    return (f"lsr #{4 * word}",) if word else ()


def subtract_masks(asm: Assembly) -> None:
    words = list(enumerate(zip(FIELDS, MASKS, strict=True)))
    asm.comment("Subtract as one number of 96 bits, and mark the fields whose difference is even.")
    for word, field in enumerate(FIELDS):
        asm("ldr", field, at(IN, 4 * word))
    for word, (field, mask) in words:
        asm("eor", SCRATCH, field, mask)
        asm("sbcs" if word else "subs", field, field, mask)
        asm("bic", mask, LOWEST, SCRATCH, *turned(word))
    asm("sbc", SCRATCH, MODULUS, MODULUS)
    asm.comment(
        "Add 1 to those. An odd difference passes no borrow on, so a field's lowest bit is now "
        "clear exactly if the field below it is negative."
    )
    for word, (field, mask) in words:
        asm("adcs" if word else "adds", mask, field, mask, f"lsl #{4 * word}")
        asm("bic", mask, LOWEST, mask, *turned(word))
    asm("adc", SCRATCH, SCRATCH, 0)
    asm.comment("Add q to each negative field: multiply those bits by q, 12 places lower.")
    asm("mls", FIELDS[2], SCRATCH, RAISED_MODULUS, FIELDS[2])
    asm("umull", SCRATCH, MASKS[0], MASKS[0], RAISED_MODULUS)
    for word in 1, 2:
        asm("lsl", MASKS[word], MASKS[word], 4 * word)
        asm("umaal", FIELDS[word - 1], MASKS[0], MASKS[word], RAISED_MODULUS)
    asm("add", FIELDS[2], FIELDS[2], MASKS[0])
    for word, field in enumerate(FIELDS):
        asm("str", field, at(OUT, 4 * word))


def loop_mod_3329(asm: Assembly, share: int) -> None:
    asm.label("1")
    pack_masks(asm)
    if share == 0:
        negate_masks(asm)
    subtract_masks(asm)
    for pointer, stride in (OUT, 12), (IN, 12), (RANDOM, 16):
        asm("add", pointer, pointer, stride)
    asm("cmp", OUT, END)
    asm("bcc", "1b")


def loop_mod_8192(asm: Assembly, share: int) -> None:
    field, mask, tops, result = FIELDS[0], MASKS[0], SCRATCH, FIELDS[1]

    def load(word: int) -> None:
        asm("ldr", field, at(IN, 4 * word))
        asm("ldr", mask, at(RANDOM, 4 * word))

    def compute(word: int) -> Store:
        top_bits = LOWEST, f"lsl #{12 - 32 * word % 13}"
        asm("eor", tops, field, mask)
        asm("bic", mask, mask, *top_bits)
        if share == 0:
            asm("bic", field, field, *top_bits)
            asm("adcs" if word else "adds", result, field, mask)
            asm("and", tops, tops, *top_bits)
        else:
            asm("orr", field, field, *top_bits)
            asm("sbcs" if word else "subs", result, field, mask)
            asm("mvn", tops, tops)
            asm("and", tops, tops, *top_bits)
        asm("eor", result, result, tops)
        return result, at(OUT, 4 * word)

    verb = ("gains", "loses")[share]
    asm.comment(f"Share {share} {verb} the masks. With its top bit set aside, no field carries.")
    sweep(asm, {OUT: 4, IN: 4, RANDOM: 4}, 13, load, compute)


def write(asm: Assembly, modulus: int, width: int, loop: Callable[[Assembly, int], None]) -> None:
    contract = Contract(
        f"Adds masks mod {modulus} to share 0, or takes them off share 1.",
        [f"All arrays are aligned to a word. bytes: a positive multiple of {4 * width}."],
    )
    roles: Roles = {
        END: "where the loop ends",
        MASKS: "packed masks, and then marks",
        (*FIELDS, SCRATCH): "packed fields, and values on the way",
        (MODULUS, RAISED_MODULUS): "q and 2^20 q",
        LOWEST: "the lowest bits of three fields",
    }
    with asm.function(f"pqlab_remask_mod_{modulus}_m4", contract, roles):
        asm("push", "{r4-r11, lr}")
        asm("ldr", SCRATCH, SHARE)
        asm("add", END, OUT, "r3")
        asm.constant(LOWEST, 1 | 1 << width | 1 << 2 * width)
        if modulus == Q:
            asm.constant(MODULUS, Q)
            asm("lsl", RAISED_MODULUS, MODULUS, 20)
        asm("cmp", SCRATCH, 0)
        asm("bne", "2f")
        loop(asm, 0)
        asm("b", "3f")
        asm.label("2")
        loop(asm, 1)
        asm.label("3")
        asm("pop", "{r4-r11, pc}")


def outputs() -> dict[str, str]:
    asm = Assembly()
    write(asm, Q, 12, loop_mod_3329)
    write(asm, 8192, 13, loop_mod_8192)
    return {"masked/gadgets/renew_m4.S": only_for("CORTEX_M4", asm.text())}
