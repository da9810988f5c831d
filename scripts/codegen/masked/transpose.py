"""The transpositions of masked/gadgets/transpose.h, for the Cortex-M4. Each sees one share."""

from collections.abc import Callable

from codegen.common.allocate import Allocator, Program
from codegen.common.asm import Assembly, at
from codegen.common.c import only_for
from codegen.common.listing import REST, Contract, Roles

ROWS = 16
BLOCKS = 8  # words in a plane
BOTH_HALVES = 0x10001


def row(number: int) -> str:
    return at("r0", 4 * BLOCKS * number)


def load(program: Program, rows: range) -> list[str]:
    return [program.compute("ldr", tail=row(number)) for number in rows]


def exchange(program: Program, words: list[str], first: int, distance: int) -> None:
    """Swap the odd fields of one row with the even fields of the row `distance` later."""
    low, high = words[first], words[first + distance]
    mask = 0xFFFFFFFF // (2**distance + 1)
    moved = program.compute("eor", high, low, tail=f"lsr #{distance}")
    moved = program.compute("and", moved, tail=f"#0x{mask:08x}")
    words[first + distance] = program.compute("eor", high, moved)
    words[first] = program.compute("eor", low, moved, tail=f"lsl #{distance}")


def transpose(
    program: Program, words: list[str], start: int, size: int, done: Callable[[int, str], None]
) -> None:
    """Depth first, so that rows finish early and free their registers."""
    if size == 1:
        done(start, words[start])
        return
    program.comment(f"Rows {start} to {start + size - 1}: exchange fields of width {size // 2}.")
    for first in range(start, start + size // 2):
        exchange(program, words, first, size // 2)
    for half in (start, start + size // 2):
        transpose(program, words, half, size // 2, done)


def whole(program: Program) -> None:
    words = [""] * ROWS
    for start in (0, 4):
        program.comment(f"Rows {start} to {start + 3} exchange bytes with those {ROWS // 2} later.")
        for offset in (start, start + ROWS // 2):
            words[offset : offset + 4] = load(program, range(offset, offset + 4))
        for first in range(start, start + 4):
            exchange(program, words, first, ROWS // 2)
    for half in (0, ROWS // 2):
        transpose(program, words, half, ROWS // 2, lambda at, word: program.store(word, row(at)))


def gather(program: Program, planes: int) -> None:
    program.comment(f"Merge the {ROWS} rows into {planes}.")
    words = load(program, range(planes))
    for start in range(planes, ROWS, 4):
        for number, word in enumerate(load(program, range(start, start + 4)), start):
            shift = f"lsl #{number - number % planes}"
            words[number % planes] = program.compute(
                "orr", words[number % planes], word, tail=shift
            )
    transpose(program, words, 0, planes, lambda at, word: program.store(word, row(at)))


def scatter(program: Program, planes: int) -> None:
    words = load(program, range(planes))
    mask = program.compute("mov", tail=f"#0x{(2**planes - 1) * BOTH_HALVES:08x}")

    def spread(number: int, word: str) -> None:
        program.comment(f"Spread row {number} over {ROWS // planes} rows.")
        for shift in range(0, ROWS, planes):
            field = program.compute("and", mask, word, tail=f"lsr #{shift}" if shift else None)
            program.store(field, row(number + shift))

    transpose(program, words, 0, planes, spread)


def join_halves(program: Program, first: str, second: str) -> tuple[str, str]:
    """The two words' low halves, and their high ones."""
    return (
        program.compute("pkhbt", first, second, tail="lsl #16"),
        program.compute("pkhtb", second, first, tail="asr #16"),
    )


def load_packed(program: Program, width: int, start: int) -> list[str]:
    """Rows `start` to `start + 3`, and those 8 later."""
    rows = [*range(start, start + 4), *range(start + 8, start + 12)]
    return [program.compute("ldr", tail=at("r1", 2 * width * number)) for number in rows]


def from_packed(program: Program, width: int) -> None:
    """A packed word has the fields of 16 / width columns b. Its halves differ in a bit of b, where
    those of a plane must differ in the coefficient's lowest bit, so a last step trades the two."""
    words = [""] * ROWS
    for start in (0, 4):
        program.comment(f"Rows {start} to {start + 3} exchange bytes with those {ROWS // 2} later.")
        loaded = load_packed(program, width, start)
        words[start : start + 4], words[start + 8 : start + 12] = loaded[:4], loaded[4:]
        for first in range(start, start + 4):
            exchange(program, words, first, 8)
            if width == 8:
                words[first], words[first + 8] = join_halves(
                    program, words[first], words[first + 8]
                )
    for half in (0, 1):
        if width == 4:
            program.comment("Exchange nibbles, and then halves.")
            for first in range(8 * half, 8 * half + 4):
                exchange(program, words, first, 4)
                words[first], words[first + 4] = join_halves(
                    program, words[first], words[first + 4]
                )
        for start in range(8 * half, 8 * half + 8, width):
            column = half + start % 8 // 2

            def done(number: int, word: str, column: int = column) -> None:
                program.store(word, at("r0", 4 * (BLOCKS * (number % width) + column)))

            transpose(program, words, start, width, done)


def write_unpack(asm: Assembly, width: int) -> None:
    program = Program()
    from_packed(program, width)
    contract = Contract(
        f"Turns 256 packed fields of {width} bits into {width} planes. A row is {2 * width} bytes, "
        "and each turn of the loop takes one word of all 16.",
        [f"share: {width} aligned planes. in: {32 * width} bytes, at any alignment."],
    )
    roles: Roles = {
        "r0, r1": "this turn's words of plane 0 and of row 0",
        "lr": "where the loop ends",
        "r2-r12": "rows, and the fields that trade places",
        REST: "spilled rows",
    }
    with asm.function(f"pqlab_planes_unpack{width}_m4", contract, roles):
        asm("push", "{r4-r11, lr}")
        asm("add", "lr", "r0", 4 * BLOCKS)
        asm.label("1")
        core = [f"r{number}" for number in range(2, 13)]
        Allocator(asm, core, [f"s{number}" for number in range(16)], {}).write(program)
        asm("add", "r0", "r0", 4 * ROWS // width)
        asm("add", "r1", "r1", 4)
        asm("cmp", "r0", "lr")
        asm("bcc", "1b")
        asm("pop", "{r4-r11, pc}")


def write(
    asm: Assembly, name: str, does: str, bound: str, build: Callable[..., None], *arguments: int
) -> None:
    program = Program()
    build(program, *arguments)
    contract = Contract(
        f"{does} Words b, b + 8, ..., b + 120 are the rows of two matrices of 16 by 16 bits, side "
        "by side, and each turn of the loop takes one b.",
        ["share: 128 aligned words, changed in place.", bound],
    )
    roles: Roles = {
        "r0": "row 0 of this turn",
        "lr": "where the loop ends",
        "r1-r12": "rows, and the fields that trade places",
        REST: "spilled rows",
    }
    with asm.function(f"pqlab_planes_{name}_m4", contract, roles):
        asm("push", "{r4-r11, lr}")
        asm("add", "lr", "r0", 4 * BLOCKS)
        asm.label("1")
        core = [f"r{number}" for number in range(1, 13)]
        Allocator(asm, core, [f"s{number}" for number in range(16)], {}).write(program)
        asm("add", "r0", "r0", 4)
        asm("cmp", "r0", "lr")
        asm("bne", "1b")
        asm("pop", "{r4-r11, pc}")


def outputs() -> dict[str, str]:
    asm = Assembly()
    does = "Turns one share's coefficients into 16 planes, or back."
    write(asm, "transpose16", does, "In and out: any bits.", whole)
    for planes in (4, 8):
        does = f"Turns one share's coefficients into {planes} planes."
        bound = f"In: coefficients below 2^{planes}. Only {planes} planes are written."
        write(asm, f"gather{planes}", does, bound, gather, planes)
        does = f"Turns {planes} planes of one share into its coefficients."
        bound = f"Only {planes} planes are read. Out: coefficients below 2^{planes}."
        write(asm, f"scatter{planes}", does, bound, scatter, planes)
        write_unpack(asm, planes)
    return {"masked/gadgets/transpose_m4.S": only_for("CORTEX_M4", asm.text())}
