"""The comparisons of masked/gadgets/masks.h, for the Cortex-M4.

Two blocks are equal if the distances between their bytes add up to zero. USADA8 adds four of them
at once, and a sum that starts at -1 stays negative only then.
"""

from codegen.common.asm import Assembly, at
from codegen.common.c import only_for
from codegen.common.listing import Contract, Roles

Block = tuple[str, str]

BLOCK_BYTES = 8
NOTE_EVERY_BYTES = 1024
# The fields of pqlab_mask_history.
FIRST, NOTED, PREVIOUS_START, PREVIOUS_END, SINCE_NOTED, HAS_DRAWN = 0, 8, 16, 24, 32, 34

HISTORY, MASKS, LEFT, FOUND, SUM, MINUS_ONE = "r0", "r1", "r2", "r3", "r12", "lr"
KNOWN = ("r4", "r5"), ("r6", "r7")
THIS, OTHER = ("r8", "r9"), ("r10", "r11")


def load(asm: Assembly, block: Block, base: str, offset: int = 0) -> None:
    for index, register in enumerate(block):
        asm("ldr", register, at(base, offset + 4 * index))


def store(asm: Assembly, block: Block, field: int) -> None:
    for index, register in enumerate(block):
        asm("str", register, at(HISTORY, field + 4 * index))


def compare(asm: Assembly, block: Block, *others: Block) -> None:
    for other in others:
        asm("usada8", SUM, block[0], other[0], MINUS_ONE)
        asm("usada8", SUM, block[1], other[1], SUM)
        asm("orr", FOUND, FOUND, SUM)


def compare_run(asm: Assembly, count: int) -> None:
    """The next `count` blocks after the one at MASKS, with the first and the noted one."""
    for start in range(0, count, 2):
        blocks = (THIS, OTHER)[: count - start]
        for index, block in enumerate(blocks, start + 1):
            load(asm, block, MASKS, BLOCK_BYTES * index)
        for block in blocks:
            compare(asm, block, *KNOWN)
    asm("add", MASKS, MASKS, BLOCK_BYTES * count)


def compare_start(asm: Assembly) -> None:
    asm.comment("The first block, with all four that are remembered.")
    asm("ldrh", SUM, at(HISTORY, HAS_DRAWN))
    load(asm, THIS, MASKS)
    load(asm, KNOWN[0], HISTORY, PREVIOUS_START)
    load(asm, KNOWN[1], HISTORY, PREVIOUS_END)
    store(asm, THIS, PREVIOUS_START)
    asm("cmp", SUM, 0)
    asm("beq", "8f")
    compare(asm, THIS, *KNOWN)
    load(asm, KNOWN[0], HISTORY, FIRST)
    load(asm, KNOWN[1], HISTORY, NOTED)
    compare(asm, THIS, *KNOWN)
    asm.label("1")


def begin_history(asm: Assembly) -> None:
    asm.label("8")
    asm.comment("The operation's first draw has nothing before it.")
    for block, field in zip(KNOWN, (FIRST, NOTED), strict=True):
        store(asm, THIS, field)
        for register, word in zip(block, THIS, strict=True):
            asm("mov", register, word)
    asm("strh", MINUS_ONE, at(HISTORY, HAS_DRAWN))
    asm("b", "1b")


def compare_end(asm: Assembly) -> None:
    asm.comment("Remember the last block, and once a kilobyte note it for later draws.")
    asm("add", OTHER[1], MASKS, LEFT)
    asm("ldrh", SUM, at(HISTORY, SINCE_NOTED))
    load(asm, THIS, OTHER[1], -BLOCK_BYTES)
    store(asm, THIS, PREVIOUS_END)
    asm("add", SUM, SUM, LEFT)
    asm("cmp", SUM, NOTE_EVERY_BYTES)
    asm("bcc", "2f")
    store(asm, THIS, NOTED)
    asm("mov", SUM, 0)
    asm.label("2")
    asm("strh", SUM, at(HISTORY, SINCE_NOTED))
    asm("subs", LEFT, LEFT, BLOCK_BYTES)
    asm("beq", "7f")
    asm.comment("Compare it with the one before, and the one at the largest power of two.")
    asm("clz", SUM, LEFT)
    asm("mov", HISTORY, 1 << 31)
    asm("lsr", HISTORY, HISTORY, SUM)
    asm("sub", HISTORY, OTHER[1], HISTORY)
    load(asm, OTHER, OTHER[1], -2 * BLOCK_BYTES)
    compare(asm, THIS, OTHER)
    load(asm, OTHER, HISTORY, -BLOCK_BYTES)
    compare(asm, THIS, OTHER)


def compare_rest(asm: Assembly) -> None:
    asm.comment("Every block after the first, with the first and the noted one: four at a time.")
    asm("subs", LEFT, LEFT, 4 * BLOCK_BYTES)
    asm("bcc", "4f")
    asm.label("3")
    compare_run(asm, 4)
    asm("subs", LEFT, LEFT, 4 * BLOCK_BYTES)
    asm("bge", "3b")
    asm.label("4")
    asm.comment("Then one at a time.")
    asm("adds", LEFT, LEFT, 4 * BLOCK_BYTES)
    asm("ble", "7f")
    asm.label("5")
    compare_run(asm, 1)
    asm("subs", LEFT, LEFT, BLOCK_BYTES)
    asm("bgt", "5b")
    asm.label("7")


def outputs() -> dict[str, str]:
    asm = Assembly()
    contract = Contract(
        "Gives 1 if a draw repeats a block that it is compared with, and else 0.",
        ["length: a multiple of 8, from 8 to 200. masks: any alignment."],
    )
    roles: Roles = {
        HISTORY: "the history, and then the place of an earlier block",
        LEFT: "bytes that are left",
        FOUND: "negative once two blocks were equal",
        (*KNOWN[0], *KNOWN[1]): "two remembered blocks",
        (*THIS, *OTHER): "two blocks of the draw",
        SUM: "a sum of distances, or a count",
        MINUS_ONE: "-1",
    }
    with asm.function("pqlab_mask_repeats_m4", contract, roles):
        asm("push", "{r4-r11, lr}")
        asm("mov", FOUND, 0)
        asm("mvn", MINUS_ONE, 0)
        compare_start(asm)
        compare_end(asm)
        compare_rest(asm)
        asm("lsr", "r0", FOUND, 31)
        asm("pop", "{r4-r11, pc}")
        begin_history(asm)
    return {"masked/gadgets/masks_m4.S": only_for("CORTEX_M4", asm.text())}
