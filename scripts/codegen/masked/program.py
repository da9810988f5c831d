"""Straight-line bitwise code on shares, before registers are chosen.

Rotations are lazy. Logic instructions rotate their second operand for free, so a word carries the
rotation that it is still owed, and a result inherits the debt of its first operand.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from codegen.masked.signals import PUBLIC, Signal

_LOGIC: dict[str, Callable[[Signal, Signal], Signal]] = {
    "eor": lambda a, b: a ^ b,
    "and": lambda a, b: a & b,
    "bic": lambda a, b: a & ~b,
    "orn": lambda a, b: a | ~b,
}


@dataclass(frozen=True, eq=False)
class Value:
    """The contents of a register or cell. Two values are equal only if they are one object."""

    signal: Signal


class Word(NamedTuple):
    """`value` rotated right by `debt`."""

    value: Value
    debt: int = 0

    def rotated_left(self, bits: int) -> "Word":
        return Word(self.value, (self.debt - bits) % 32)


class Cell(NamedTuple):
    """A word of memory, `offset` bytes past a named register."""

    base: str
    offset: int


@dataclass(frozen=True, eq=False)
class Step:
    """One instruction. A load without a cell reads `amount` bytes past its source."""

    mnemonic: str
    result: Value | None
    sources: tuple[Value, ...] = ()
    amount: int = 0
    cell: Cell | None = None
    comment: str = ""


@dataclass
class Program:
    """Steps in their final order. `inputs` is what memory holds before the first."""

    inputs: dict[Cell, Word]
    steps: list[Step] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.memory = dict(self.inputs)
        self._comment = ""

    def comment(self, text: str) -> None:
        self._comment = text

    def load(self, cell: Cell) -> Word:
        word = self.memory[cell]
        self._add("ldr", word.value, cell=cell)
        return word

    def load_public(self, pointer: Word, offset: int) -> Word:
        word = Word(Value(PUBLIC))
        self._add("ldr", word.value, pointer.value, amount=offset)
        return word

    def store(self, cell: Cell, word: Word) -> None:
        self.memory[cell] = word
        self._add("str", None, word.value, cell=cell)

    def logic(self, mnemonic: str, first: Word, second: Word, name: Signal | None = None) -> Word:
        """`name` says what the result is when the operands belong to different groups."""
        result = Value(name or _LOGIC[mnemonic](first.value.signal, second.value.signal))
        rotation = (second.debt - first.debt) % 32
        self._add(mnemonic, result, first.value, second.value, amount=rotation)
        return Word(result, first.debt)

    def settle(self, word: Word) -> Word:
        """The same word, owed no rotation."""
        if not word.debt:
            return word
        result = Value(word.value.signal)
        self._add("ror", result, word.value, amount=word.debt)
        return Word(result)

    def _add(
        self,
        mnemonic: str,
        result: Value | None,
        *sources: Value,
        amount: int = 0,
        cell: Cell | None = None,
    ) -> None:
        self.steps.append(Step(mnemonic, result, sources, amount, cell, self._comment))
        self._comment = ""
