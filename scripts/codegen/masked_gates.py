"""The gates of masked/gadgets/gates.h, for the Cortex-M4.

With a fresh word r and w = (y0 ^ r) ^ y1, share i of x & y is (x_i & w) ^ (~x_i & r). An adder's
carry is x ^ ((x ^ y) & (x ^ carry)). The writer puts a clearing instruction wherever two values
would otherwise meet against the rule of `masked_isolation`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

from codegen.asm import Assembly, at
from codegen.masked_emit import emit
from codegen.masked_isolation import fresh, given, isolated
from codegen.masked_program import Cell, Program, Value, Word

WORDS = 8  # in a plane
SHARE_BYTES = 512
REGISTERS = [f"r{number}" for number in range(4, 12)] + ["lr"]
PUBLIC, HOME = "r12", Cell("sp", 0)


class Gate:
    """One word of each operand. They are in r0 and up, and the fresh word comes last."""

    def __init__(self, program: Program, operands: int, word: int) -> None:
        self._program, self._word = program, word
        self._fresh = Cell(f"r{operands}", 4 * word)
        self.xor = partial(program.logic, "eor")

    def load(self, share: int, *operands: int) -> list[Word]:
        return [self._program.load(cell(operand, share, self._word)) for operand in operands]

    def store(self, share: int, operand: int, word: Word) -> None:
        self._program.store(cell(operand, share, self._word), word)

    def load_fresh(self) -> Word:
        return self._program.load(self._fresh)

    def unless(self, x: Word, r: Word) -> Word:
        return self._program.logic("bic", r, x)

    def finish(
        self, operand: int, x: Sequence[Word], hidden_y0: Word, y1: Word, rest: Sequence[Word]
    ) -> None:
        """Store (x_i & w) ^ rest_i. Share 0 goes last, since the next word starts with it."""
        w = self.xor(hidden_y0, y1)
        for share in (1, 0):
            self.store(
                share, operand, self.xor(self._program.logic("and", x[share], w), rest[share])
            )


def cell(operand: int, share: int, word: int) -> Cell:
    return Cell(f"r{operand}", SHARE_BYTES * share + 4 * word)


def conjunction(gate: Gate) -> None:
    (x0, y0), r = gate.load(0, 0, 1), gate.load_fresh()
    rest0, hidden = gate.unless(x0, r), gate.xor(y0, r)
    x1, y1 = gate.load(1, 0, 1)
    gate.finish(0, (x0, x1), hidden, y1, (rest0, gate.unless(x1, r)))


def adder(gate: Gate) -> None:
    (x0, carry0, y0), r = gate.load(0, 0, 1, 2), gate.load_fresh()
    either0 = gate.xor(x0, y0)
    gate.store(0, 0, gate.xor(either0, carry0))
    rest0 = gate.xor(gate.unless(either0, r), x0)
    hidden = gate.xor(gate.xor(x0, carry0), r)
    x1, carry1, y1 = gate.load(1, 0, 1, 2)
    either1 = gate.xor(x1, y1)
    rest1 = gate.xor(gate.unless(either1, r), x1)
    gate.store(1, 0, gate.xor(either1, carry1))
    gate.finish(1, (either0, either1), hidden, gate.xor(x1, carry1), (rest0, rest1))


def share_adder(gate: Gate) -> None:
    """The adder on (a, 0) and (0, b)."""
    (a, carry0), r = gate.load(0, 0, 1), gate.load_fresh()
    sum0 = gate.xor(a, carry0)
    gate.store(0, 0, sum0)
    rest0, hidden = gate.xor(gate.unless(a, r), a), gate.xor(sum0, r)
    b, carry1 = gate.load(1, 0, 1)
    rest1 = gate.unless(b, r)
    gate.store(1, 0, gate.xor(b, carry1))
    gate.finish(1, (a, b), hidden, carry1, (rest0, rest1))


def write(asm: Assembly, name: str, build: Callable[[Gate], None], operands: int) -> None:
    inputs = {Cell(f"r{operands}", 4 * word): Word(Value(fresh(word))) for word in range(WORDS)}
    for operand, share, word in product(range(operands), range(2), range(WORDS)):
        inputs[cell(operand, share, word)] = Word(Value(given(word, operand, share)))
    program = Program(inputs)
    for word in range(WORDS):
        program.comment(f"word {word}")
        build(Gate(program, operands, word))
    with asm.function(f"pqlab_masked_{name}_m4"):
        asm("push", "{r3-r11, lr}")
        asm("ldr", PUBLIC, at(*HOME))
        emit(asm, program, REGISTERS, PUBLIC, HOME, isolated)
        asm("pop", "{r3-r11, lr}")
        asm("b", "pqlab_masked_clear")


def outputs() -> dict[str, str]:
    asm = Assembly()
    write(asm, "and", conjunction, 2)
    write(asm, "add", adder, 3)
    write(asm, "add_shares", share_adder, 2)
    return {"masked/gadgets/gates_m4.S": f"#ifdef PQLAB_BACKEND_CORTEX_M4\n{asm.text()}#endif\n"}
