"""One call that is to be faulted, and how its runs are judged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from pqlab_analysis.faults.result import Outcome
from pqlab_sim import Image, Machine


class Verdict(NamedTuple):
    """On one run."""

    outcome: Outcome
    effect: str
    is_noted: bool = False
    """The report says where it happens, even if it is not dangerous."""
    secrets: frozenset[bytes] = frozenset()
    """Parts of the result that must be different in a call with other coins."""
    suspicions: frozenset[tuple[str, int]] = frozenset()
    """Dangerous effects, each with a number, that would explain the result. So might chance."""

    @property
    def is_located(self) -> bool:
        """Whether the report says where it happens."""
        return self.is_noted or self.outcome == Outcome.DANGEROUS


UNCHANGED = Verdict(Outcome.NO_EFFECT, "the result is the fault-free one")
CRASHED = Verdict(Outcome.CRASH, "the chip faults")
HUNG = Verdict(Outcome.CRASH, "the call hangs")
WRONG = Verdict(Outcome.HARMLESS, "the result is different")

_UNBOOTED = partial(Machine, boot=False)

Judge = Callable[[int, Sequence[bytes]], Verdict]
"""Gets r0 and the outputs of a run that returned."""


def dangerous(effect: str) -> Verdict:
    """The verdict on a run that meets the goal."""
    return Verdict(Outcome.DANGEROUS, effect)


@dataclass(frozen=True, kw_only=True)
class Case:
    """It can be pickled, for a cluster."""

    name: str
    description: str
    function: str
    arguments: Sequence[int | str]
    memory: Sequence[tuple[int | str, bytes]]
    """What is written before the call, at an address or a symbol."""
    outputs: Mapping[str, tuple[int, int]]
    """The address and size of each, by name."""
    judge: Judge
    twins: "Sequence[Case]" = ()
    """The same call with other coins, which gets the same faults. The first shows which `secrets`
    are repeated, and a suspicion stands if all share it."""
    chip: Callable[[Image], Machine] = _UNBOOTED
    """Makes the chip that `memory` is written to."""

    def enter(self, image: Image) -> Machine:
        """A chip that is at the call's first instruction."""
        machine = self.chip(image)
        for where, data in self.memory:
            machine.write(where, data)
        machine.enter(self.function, *self.arguments)
        return machine


@dataclass(frozen=True)
class Goal:
    """What no fault may bring about, and the calls on which that is tried."""

    text: str
    cases: Sequence[Case]
    patience: int = 2
    """By default a run hangs if it takes about this many times as long as the longest case."""
    shares_sample: bool = False
    """The cases are long and run the same code, so a sample is spread over them."""
