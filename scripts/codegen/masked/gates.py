"""The gates of masked/gadgets/gates.h, for the Cortex-M4.

With a fresh word r and w = (y_i ^ r) ^ y_j, share i of x & y is (x_i & w) ^ (~x_i & r). An adder's
carry is x ^ ((x ^ y) & (x ^ carry)). Values may meet by the rule of isolation.py.

Each change from one share to the other costs clearing. So the work goes in turns, each on one
share, and three words are under way at once: a turn makes w for one word, finishes this share of
that word and of the one before, and starts the next.
"""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from codegen.common.asm import Assembly, at
from codegen.common.c import only_for
from codegen.common.declarations import declaration
from codegen.common.listing import Contract, Roles
from codegen.masked.emit import clear_core, emit
from codegen.masked.isolation import fresh, given, isolated
from codegen.masked.program import Cell, Program, Value, Word

WORDS = 8  # in a plane
SHARE_BYTES = 512
# The low bits of an offset name these four registers, so they hold the pointers.
POINTERS = ("r0", "r4", "r8", "r12")
SCRATCH = ("r1", "r2", "r3")
REGISTERS = (*SCRATCH, "r5", "r6", "r7", "r9", "r10", "r11", "lr")
HOME, INTERRUPT_STATE = Cell("sp", 0), Cell("sp", 4)


class Terms(NamedTuple):
    """One share of a word of the result x & y ^ rest. A rest of None is zero."""

    x: Word
    y: Word
    rest: Word | None = None
    sum: Word | None = None  # an adder's other result


class Gate(NamedTuple):
    """`memories` has a name for each argument but the fresh plane, which comes last. `terms` takes
    the share's number and its word of each argument. The product goes to argument `output`."""

    does: str
    memories: tuple[str, ...]
    terms: Callable[[Program, int, Sequence[Word]], Terms]
    output: int


def conjunction(_program: Program, _share: int, words: Sequence[Word]) -> Terms:
    return Terms(*words)


def adder(program: Program, _share: int, words: Sequence[Word]) -> Terms:
    x, carry, y = words
    differs = program.logic("eor", x, carry)
    total = program.logic("eor", differs, y)
    return Terms(program.logic("eor", x, y), differs, x, total)


def share_adder(program: Program, share: int, words: Sequence[Word]) -> Terms:
    """The adder on (a, 0) and (0, b)."""
    x, carry = words
    total = program.logic("eor", x, carry)
    return Terms(x, carry, None, total) if share else Terms(x, total, x, total)


GATES = {
    "and": Gate(
        "x &= y, on shared planes. x and y lie in one polynomial.", ("x", "x"), conjunction, 0
    ),
    "add": Gate(
        "A full adder on shared planes: x + y + carry, with the sum in x and the carry out in "
        "`carry`. y lies in the polynomial of `carry`.",
        ("x", "carry", "carry"),
        adder,
        1,
    ),
    "add_shares": Gate(
        "A full adder whose addends are the two shares of x, with the shared sum in x and the "
        "carry out in `carry`.",
        ("x", "carry"),
        share_adder,
        1,
    ),
}


def cell(argument: int, share: int, word: int) -> Cell:
    return Cell(POINTERS[argument], SHARE_BYTES * share + 4 * word)


def build(gate: Gate) -> Program:
    count = len(gate.memories)
    inputs = {cell(count, 0, word): Word(Value(fresh(word))) for word in range(WORDS)}
    for argument, share, word in product(range(count), range(2), range(WORDS)):
        inputs[cell(argument, share, word)] = Word(Value(given(word, argument, share)))
    program = Program(inputs)
    waiting: dict[tuple[int, int], tuple[Word, Word, Word | None]] = {}
    hidden: dict[int, Word] = {}  # y_i ^ r, and then w

    def prepare(share: int, word: int) -> Word:
        """Returns y."""
        goal = "add its v to w" if word in hidden else "start w = v ^ r"
        program.comment(f"Share {share} of word {word}: load it, make ~u & r, and {goal}.")
        words = [program.load(cell(argument, share, word)) for argument in range(count)]
        r = program.load(cell(count, 0, word))
        terms = gate.terms(program, share, words)
        rest = program.logic("bic", r, terms.x)
        if terms.rest:
            rest = program.logic("eor", rest, terms.rest)
        waiting[share, word] = terms.x, rest, terms.sum
        return terms.y if word in hidden else program.logic("eor", terms.y, r)

    def finish(share: int, word: int) -> None:
        """The sum has waited too, as the writer clears a bus through a cell that is idle."""
        program.comment(f"Share {share} of word {word}: finish with u & w, and store.")
        x, rest, total = waiting[share, word]
        if total:
            program.store(cell(0, share, word), total)
        result = program.logic("eor", program.logic("and", x, hidden[word]), rest)
        program.store(cell(gate.output, share, word), result)

    for turn in range(WORDS + 2):
        share = turn % 2
        if turn >= 2:
            finish(share, turn - 2)
        if 1 <= turn <= WORDS:
            hidden[turn - 1] = program.logic("eor", hidden[turn - 1], prepare(share, turn - 1))
            finish(share, turn - 1)
        if turn < WORDS:
            hidden[turn] = prepare(share, turn)
    return program


def write(asm: Assembly, name: str, gate: Gate) -> None:
    memories = dict(zip(POINTERS, (*gate.memories, "fresh"), strict=False))
    contract = Contract(
        f"{gate.does} The gate has one product u & v. With a fresh word r and w = (v_i ^ r) ^ "
        "v_j, its share i is (u_i & w) ^ (~u_i & r).",
        [
            f"A plane is {WORDS} aligned words. An argument points to share 0, and share 1 lies "
            f"{SHARE_BYTES} bytes further on.",
            "fresh is one plane of random bits that nothing else uses.",
        ],
    )
    roles: Roles = {
        **dict(zip(POINTERS, declaration(f"pqlab_masked_{name}_m4").names, strict=False)),
        REGISTERS: "words of shares, placed so that two shares never meet in the core",
        "sp": "a public word for clearing the buses, and the caller's PRIMASK",
    }
    with asm.function(f"pqlab_masked_{name}_m4", contract, roles):
        asm.comment("Keep the caller's PRIMASK, move the pointers, and hold interrupts off.")
        asm.role("r12", "at the start and the end, the caller's PRIMASK")
        asm("mrs", "r12", "primask")
        asm("push", "{r4-r11, lr}")
        asm("push", "{r0, r12}")
        for number, pointer in enumerate(list(memories)[1:], 1):
            asm("mov", pointer, f"r{number}")
        asm("cpsid", "i")
        asm("nop.n")
        emit(asm, build(gate), REGISTERS, memories | {"sp": "stack"}, HOME, isolated)
        clear_core(asm, SCRATCH, HOME)
        asm("ldr", "r12", at(*INTERRUPT_STATE))
        asm("add", "sp", "sp", 8)
        asm("pop", "{r4-r11, lr}")
        asm("msr", "primask", "r12")
        asm("isb")
        asm("bx", "lr")


def outputs() -> dict[str, str]:
    asm = Assembly()
    for name, gate in GATES.items():
        write(asm, name, gate)
    return {"masked/gadgets/gates_m4.S": only_for("CORTEX_M4", asm.text())}
