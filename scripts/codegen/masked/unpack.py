"""pqlab_share_unpack of masked/gadgets/poly.h, for the Cortex-M4. It makes a pair at a time."""

from math import gcd

from codegen.common.asm import Assembly, at
from codegen.common.c import only_for
from codegen.common.listing import Contract, Roles

WIDTHS = (10, 1, 13, 12, 11, 3, 4, 5, 6, 8)  # the most used are found first
OUT, IN, WANTED, END = "r0", "r1", "r2", "lr"
WORDS, SPREAD, PAIR = ("r3", "r4"), "r12", "r5"
BOTH = 0x10001


def unpack(asm: Assembly, width: int) -> None:
    """A turn takes whole words. One spread word serves as many pairs as its lower half holds."""
    pairs = max(8, 16 // gcd(16, width))
    sharing = max(1, 8 // width)
    asm.comment(f"Width {width}: put each field's successor 16 bits above it, and cut out both.")
    asm.constant(WANTED, (2**width - 1) * BOTH)
    asm.label("1")
    loaded = 0
    for pair in range(pairs):
        word, bit = divmod(2 * width * pair, 32)
        end = bit + 2 * width * sharing
        starts_spread = pair % sharing == 0
        while starts_spread and 32 * loaded < 32 * word + end:
            asm("ldr", WORDS[loaded % 2], at(IN, 4 * loaded))
            loaded += 1
        if pair:
            asm("str", PAIR, at(OUT, 4 * pair - 4))
        if starts_spread:
            bits = WORDS[word % 2]
            if bit:
                asm("lsr", SPREAD, bits, bit)
                bits = SPREAD
            if end > 32:
                asm("orr", SPREAD, SPREAD, WORDS[(word + 1) % 2], f"lsl #{32 - bit}")
            asm("pkhbt", SPREAD, bits, bits, f"lsl #{16 - width}")
        shift = 2 * width * (pair % sharing)
        asm("and", PAIR, WANTED, SPREAD, *[f"lsr #{shift}"] * bool(shift))
    asm("str", PAIR, at(OUT, 4 * pairs - 4))
    asm("add", IN, IN, width * pairs // 4)
    asm("add", OUT, OUT, 4 * pairs)
    asm("cmp", OUT, END)
    asm("bcc", "1b")


def outputs() -> dict[str, str]:
    asm = Assembly()
    contract = Contract(
        "Unpacks 256 fields to 16 bits each.",
        ["out: 128 aligned words. in: any alignment.", f"width: one of {sorted(WIDTHS)}."],
    )
    roles: Roles = {
        WANTED: "the width, and then the bits of a pair that count",
        WORDS: "packed words",
        (SPREAD, PAIR): "fields on their way, and a pair",
        END: "where the loop ends",
    }
    with asm.function("pqlab_share_unpack_m4", contract, roles):
        asm("push", "{r4, r5, lr}")
        asm("add", END, OUT, 512)
        for width in WIDTHS:
            asm("cmp", WANTED, width)
            asm("bne", "2f")
            unpack(asm, width)
            asm("pop", "{r4, r5, pc}")
            asm.label("2")
        asm("pop", "{r4, r5, pc}")
    return {"masked/gadgets/unpack_m4.S": only_for("CORTEX_M4", asm.text())}
