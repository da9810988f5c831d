"""The inner loops of kernels/neon/sort.c, which declares them.

They are in assembly because GCC copies every group of four vectors that it loads or stores.
"""

from codegen.common.listing import Contract, Roles
from codegen.neon.asm import Assembly

HELD_BASE, PARTNER_BASE, LENGTH, FARTHEST, NEAREST, SKIP = (f"x{number}" for number in range(6))
OFFSET, DISTANCE, HELD_AT, PARTNERS_AT, POINTER, SECOND = (f"x{number}" for number in range(6, 12))
HELD, PARTNERS, LARGER = 0, 16, 24
"""The first of eight registers."""


def quartet(first: int) -> str:
    return f"{{v{first}.4s-v{first + 3}.4s}}"


def exchange(asm: Assembly) -> None:
    asm(f"add {POINTER}, {PARTNERS_AT}, {DISTANCE}", f"add {SECOND}, {POINTER}, #64")
    halves = ((0, POINTER), (4, SECOND))
    for half, pointer in halves:
        asm(f"ld1 {quartet(PARTNERS + half)}, [{pointer}]")
    for half, pointer in halves:
        for index in range(half, half + 4):
            operands = f"v{HELD + index}.4s, v{PARTNERS + index}.4s"
            asm(f"smax v{LARGER + index}.4s, {operands}", f"smin v{HELD + index}.4s, {operands}")
        asm(f"st1 {quartet(LARGER + half)}, [{pointer}]")


def outputs() -> dict[str, str]:
    asm = Assembly()
    contract = Contract(
        "For each i that is a multiple of 32 and has the bit `skip` clear, orders the run of 32 "
        "words at held + i with those at partners + i + distance that start below `length`. The "
        "distance goes down by halves from `farthest` to `nearest`.",
        [
            "The words are signed, of any value. Lengths and distances count words.",
            "A run that starts below `length` is read and written whole.",
        ],
    )
    roles: Roles = {
        (
            LENGTH,
            FARTHEST,
            NEAREST,
            SKIP,
        ): "the arguments in bytes, with farthest taken from length",
        OFFSET: "i, in bytes",
        DISTANCE: "the distance, in bytes",
        HELD_AT: "the second half of the held run",
        PARTNERS_AT: "partners + i",
        (POINTER, SECOND): "the two halves of a run of partners",
        f"v{HELD}-v{HELD + 7}": "the held run, which keeps the smaller words",
        f"v{PARTNERS}-v{PARTNERS + 7}": "its partners",
        f"v{LARGER}-v{LARGER + 7}": "the larger words",
    }
    with asm.function("pqlab_neon_sort_meet", contract, roles):
        asm(*(f"lsl {size}, {size}, #2" for size in (LENGTH, FARTHEST, NEAREST, SKIP)))
        asm(f"mov {OFFSET}, #0", f"sub {LENGTH}, {LENGTH}, {FARTHEST}", "b 3f")
        asm.label("1")
        asm.comment("Load a run.")
        asm(f"add {HELD_AT}, {HELD_BASE}, {OFFSET}", f"ld1 {quartet(HELD)}, [{HELD_AT}], #64")
        asm(f"add {PARTNERS_AT}, {PARTNER_BASE}, {OFFSET}", f"ld1 {quartet(HELD + 4)}, [{HELD_AT}]")
        asm(f"mov {DISTANCE}, {FARTHEST}")
        asm.label("2")
        asm.comment("Order it with the run at each distance, the farthest first.")
        exchange(asm)
        asm(f"lsr {DISTANCE}, {DISTANCE}, #1", f"cmp {DISTANCE}, {NEAREST}", "b.hs 2b")
        asm.comment("Store it, and find the next.")
        asm(f"sub {POINTER}, {HELD_AT}, #64", f"st1 {quartet(HELD)}, [{POINTER}]")
        asm(f"st1 {quartet(HELD + 4)}, [{HELD_AT}]")
        asm(f"orr {OFFSET}, {OFFSET}, {SKIP}", f"add {OFFSET}, {OFFSET}, #128")
        asm(f"bic {OFFSET}, {OFFSET}, {SKIP}")
        asm.label("3")
        asm(f"cmp {OFFSET}, {LENGTH}", "b.lt 1b")
        asm.comment("The runs that are left have no partner so far away.")
        asm(f"lsr {FARTHEST}, {FARTHEST}, #1", f"add {LENGTH}, {LENGTH}, {FARTHEST}")
        asm(f"cmp {FARTHEST}, {NEAREST}", "b.hs 3b")
    return {"kernels/neon/sort_meet.S": asm.text()}
