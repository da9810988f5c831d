"""Runs one call many times, each with a single injected fault."""

import enum
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pqlab_sim.machine import MAX_CYCLES, Machine, located_faults
from pqlab_sim.native import core

KINDS = ("skip", "flip", "zero")
"""An instruction is skipped, or one of its results has a bit flipped or is zeroed."""

MODEL_VERSION = 1
"""Raised whenever a fault can end differently, so that old and new outcomes never mix."""

Times = NDArray[np.uint32]
"""A time is the number of instructions of the call that have run before."""

_HAS_RESULT = 1


class Ending(enum.IntEnum):
    """How a faulted run ends."""

    RETURNED = 0
    REJOINED = 1
    """It was stopped early, as it must return what the fault-free run does."""
    CRASHED = 2
    HUNG = 3


@dataclass(frozen=True)
class Endings:
    """Of some faulted runs."""

    rows: NDArray[np.uint32]
    """For each run: its `Ending`, r0, and for each output an index into its `values`."""
    values: list[list[bytes]]
    """For each output, its distinct values. The first is the fault-free one."""


class GlitchedCall:
    """The call that `machine` has just entered. The machine itself is left as it is.

    Args:
        machine: After `Machine.enter`. No interrupt is served during the call.
        length: The instructions of the fault-free call, as `Machine.call` counts them.
        outputs: The address and size of each array in RAM that a run is judged by, besides r0.
        budget: A run that takes more instructions hangs.
    """

    def __init__(
        self,
        machine: Machine,
        length: int,
        outputs: Sequence[tuple[int, int]],
        budget: int = MAX_CYCLES,
    ) -> None:
        with located_faults(machine.image):
            self._baseline = core.Baseline(machine.native, length, outputs, budget)
        self._width = 2 + len(outputs)
        self._local = threading.local()

    @property
    def addresses(self) -> NDArray[np.uint32]:
        """Of the fault-free run's instructions, by time."""
        return self._baseline.pcs

    @property
    def is_fast(self) -> bool:
        """False if the call needs more than the core, RAM and flash. Faults then run one by one."""
        return self._baseline.suits_lanes

    def can_strike(self, kind: str) -> NDArray[np.bool_]:
        """By time, whether a fault of this kind has anything to strike."""
        if kind == "skip":
            return np.ones(len(self.addresses), bool)
        return np.asarray(self._baseline.traits & _HAS_RESULT != 0)

    def run(
        self, kind: str, times: Times, choices: Times | None = None, *, plainly: bool = False
    ) -> Endings:
        """Run the call once for each time. Threads may do so at once.

        A choice names a bit in its five low bits, and above them one of several results. With
        `plainly`, each fault runs alone on the ordinary core from the entry, with no short cut.
        """
        if not hasattr(self._local, "sweeper"):
            self._local.sweeper = core.Sweeper(self._baseline)
        times = np.ascontiguousarray(times, np.uint32)
        choices = np.zeros_like(times) if choices is None else choices.astype(np.uint32)
        rows, values = self._local.sweeper.run(KINDS.index(kind), times, choices, plainly)
        return Endings(np.frombuffer(rows, np.uint32).reshape(-1, self._width), values)
