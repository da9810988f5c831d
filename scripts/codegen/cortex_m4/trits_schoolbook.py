"""The leaves of the Cortex-M4's product mod 3: schoolbook products of digits 0..2 in bytes.

One UMLAL adds 16 products to seven neighbouring bytes. A byte holds 63 of them, so no carry ever
leaves it. A row multiplies six words of one factor by all of the other, which waits in the FPU.
That takes all 14 registers, so the sums lie at sp, which moves down by a row at a time.
"""

from codegen.common.asm import Assembly, at

REGISTERS = (*(f"r{number}" for number in range(13)), "lr")
WIDTH = 6
NEXT_ROW, LAST_ROW, RETURN = "s26", "s27", "s28"
TERMS_IN_A_BYTE, LARGEST_PRODUCT, LARGEST_REDUCED = 63, 4, 30
ROWS_AFTER_REDUCTION = 2


def register_list(registers: tuple[str, ...]) -> str:
    return f"{{{', '.join(registers)}}}"


def add_nibbles(asm: Assembly, word: str, spare: str, low_nibbles: str, fifteen: str) -> None:
    """Brings each byte to at most LARGEST_REDUCED: 16 is 1 mod 3."""
    asm("and", spare, low_nibbles, word, "lsr #4")
    asm("mls", word, spare, fifteen, word)


def row(asm: Assembly, words: int, width: int, fresh: int) -> None:
    """Adds the first `width` registers times the FPU's words to the sums at sp.

    The first `fresh` sums start from zero, and take no instruction for it: a column that UMULL
    begins leaves two high halves, and the next one takes both in with UMAAL. Elsewhere each store
    follows a load, which makes it free.
    """
    free = list(REGISTERS[width:])
    window: dict[int, str] = {}
    carried: list[str] = []
    columns = words + width - 1
    for column in range(columns):
        if column % 8 == 0:
            asm.comment(
                f"Columns {column} to {min(column + 8, columns) - 1} of a row of {width} words."
            )
        if column < words:
            window[column] = free.pop()
            asm("vmov", window[column], f"s{column}")
        terms = [(REGISTERS[column - index], register) for index, register in window.items()]
        if column >= width - 1:
            free.append(window.pop(column - width + 1))  # only the first term still reads it
        if column + 1 >= fresh:
            low, *carried = carried
        elif len(carried) == 2:
            asm("umaal", *carried, *terms.pop(0))
            low, *carried = carried
        else:
            low, high = free.pop(), free.pop()
            asm("umull", low, high, *terms.pop(0))
            if carried and terms:
                asm("umaal", low, *carried, *terms.pop(0))
            elif carried:
                asm("add", low, low, carried.pop())
            carried.append(high)
        for term in terms:
            asm("umlal", low, carried[0], *term)
        if fresh <= column + 2 <= columns:
            (high,) = carried
            carried = [high, free.pop()]
            asm("ldr", carried[1], at("sp", 4 * (column + 2)))
        asm("str", low, at("sp", 4 * column))
        free.append(low)
    (top,) = carried
    asm("str", top, at("sp", 4 * columns))


def reduce_middle(asm: Assembly, words: int) -> None:
    """Makes room for the last rows, in those sums that have too many terms for a byte."""
    done = WIDTH * ROWS_AFTER_REDUCTION
    assert 4 * (words - done) <= TERMS_IN_A_BYTE
    assert LARGEST_REDUCED + 4 * done * LARGEST_PRODUCT <= 255
    crowded = range(TERMS_IN_A_BYTE // 4, (8 * words - 2 - TERMS_IN_A_BYTE) // 4 + 1)
    offsets = [4 * (word - done) for word in crowded]
    *sums, spare, low_nibbles, fifteen = REGISTERS
    asm.comment(f"Make room in the crowded sums: bring each byte to at most {LARGEST_REDUCED}.")
    asm("mov", low_nibbles, 0x0F0F0F0F)
    asm("mov", fifteen, 15)
    for start in range(0, len(offsets), len(sums)):
        batch = tuple(sums[: len(offsets) - start])
        asm("add", spare, "sp", offsets[start])
        asm("ldm", spare, register_list(batch))
        for register in batch:
            add_nibbles(asm, register, spare, low_nibbles, fifteen)
        asm("add", spare, "sp", offsets[start])
        asm("stm", spare, register_list(batch))


def schoolbook(asm: Assembly, words: int) -> None:
    """Pushes the product of the `words` words at r0 and at r1, as any bytes mod 3, and returns."""
    first = words % WIDTH or WIDTH
    asm.comment(f"A leaf: the schoolbook product of {4 * words} digits, 16 products to a UMLAL.")
    asm("vldm", "r1", f"{{s0-s{words - 1}}}")
    asm("vmov", RETURN, "lr")
    asm("vmov", LAST_ROW, "r0")
    asm("add", "r12", "r0", 4 * (words - first))
    asm("sub", "sp", "sp", 4 * (words + first))
    asm("vmov", NEXT_ROW, "r12")
    asm("ldm", "r12", register_list(REGISTERS[:first]))
    row(asm, words, first, fresh=words + first)
    asm("b", "2f")
    asm.label("1")
    asm("bne", "2f")
    reduce_middle(asm, words)
    asm.label("2")
    asm("vmov", "r12", NEXT_ROW)
    asm("vmov", "lr", LAST_ROW)
    asm("ldmdb", "r12!", register_list(REGISTERS[:WIDTH]))
    asm("vmov", NEXT_ROW, "r12")
    asm("sub", "sp", "sp", 4 * WIDTH)
    asm.comment("The flags outlast the row: C if more rows follow, Z if it is time to reduce.")
    asm("sub", "r12", "r12", "lr")
    asm("cmp", "r12", 1)
    asm("teq", "r12", 4 * WIDTH * ROWS_AFTER_REDUCTION)
    row(asm, words, WIDTH, fresh=WIDTH)
    asm("bcs", "1b")
    asm("vmov", "lr", RETURN)
    asm("bx", "lr")
