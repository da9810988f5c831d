"""Straight-line Neon code before it has an order and registers, and the pipes of a Cortex-A72.

Only one of the two vector pipes multiplies, and a product holds it for two cycles. So the products
of several butterflies and layers should follow each other without a gap. Both schedulers get there
with `issue`: schedule.py before it gives out registers, and schedule_spilling.py afterwards.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

_NOTE_COLUMN = 40
_part = ContextVar("part", default="")


class Timing(NamedTuple):
    """The pipe, the cycles that it is held, and those until the result."""

    pipe: str
    busy: int
    latency: int


MULTIPLY = Timing("multiply", 2, 6)
WIDEN = Timing("multiply", 1, 5)
SIMPLE = Timing("simple", 1, 3)
LOAD = Timing("load", 2, 6)
STORE = Timing("store", 2, 1)


@dataclass(eq=False)
class Value:
    """A vector that is assigned once.

    Attributes:
        bound: Limits the size of its lanes.
        register: The one that it must have.
        address: Where it can be loaded again, if it is a constant.
        low: It needs a register below 16.
    """

    bound: int = 0
    register: int | None = None
    address: str | None = None
    low: bool = False


@dataclass(frozen=True, eq=False)
class Step:
    """An instruction, whose text has {} for the register of each result and then each source.

    Attributes:
        accumulates: The result takes the register of the first source, which the text leaves out.
        run: Values that need consecutive registers.
        pointer: Steps that move the same pointer stay in order.
        memory: What a load reads or a store writes, if they may be the same.
        note: The innermost `part` in which it was made. No scheduler looks at it.
    """

    timing: Timing
    text: str
    results: Sequence[Value]
    sources: Sequence[Value] = ()
    accumulates: bool = False
    run: Sequence[Value] = ()
    pointer: str | None = None
    memory: Sequence[Hashable] = ()
    note: str = field(default_factory=_part.get)

    def line(self, *registers: int) -> str:
        return noted(self.text.format(*registers), self.note)


@contextmanager
def part(note: str) -> Iterator[None]:
    """Names the part of the algorithm that steps belong to. It also decorates a function.

    Scheduling interleaves the parts, so each instruction carries the name in a comment of its own.
    """
    token = _part.set(note)
    try:
        yield
    finally:
        _part.reset(token)


def noted(instruction: str, note: str) -> str:
    return f"{instruction:{_NOTE_COLUMN}} /* {note} */" if note else instruction


def issue(
    timings: Sequence[Timing],
    followers: Sequence[Mapping[int, int]],
    offer: Callable[[list[int], list[int]], Iterable[int]],
    width: int,
) -> list[int]:
    """An order of instructions, as their indices: cycle by cycle, idle pipes take what they can.

    Args:
        followers: For each instruction, those that must come after it, and by how many cycles.
        offer: Gives the instructions to try in a cycle, the most urgent first. It gets all that
            are left, and those of them that follow no other that is left.
        width: The most instructions in a cycle.
    """
    left = list(range(len(timings)))
    awaited, earliest = [0] * len(left), [0] * len(left)
    for after in followers:
        for later in after:
            awaited[later] += 1
    ready = [index for index in left if not awaited[index]]
    idle: dict[str, int] = defaultdict(int)
    order: list[int] = []
    cycle = 0
    while left:
        full = len(order) + width
        for index in offer(left, ready):
            pipe, busy, _ = timings[index]
            if awaited[index] or max(earliest[index], idle[pipe]) > cycle or len(order) == full:
                continue
            idle[pipe] = cycle + busy
            order.append(index)
            left.remove(index)
            ready.remove(index)
            for later, delay in followers[index].items():
                earliest[later] = max(earliest[later], cycle + delay)
                awaited[later] -= 1
                if not awaited[later]:
                    ready.append(later)
        cycle += 1
    return order
