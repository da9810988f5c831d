"""Signing's attempts: where they start, and the mean for as many of them as are expected."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from pqlab_capture.device import Device, Operation
from pqlab_capture.schemes.families import SETS
from pqlab_sim import Event, Machine
from pqlab_sim.machine import MAX_CYCLES

STAGE = "attempt"

EXPECTED = {name: each.expected_attempts for name, each in SETS.items() if each.expected_attempts}
"""Attempts for one signature, on average, by scheme."""


@dataclass(frozen=True)
class Cost:
    """A stretch of a run. A board counts no instructions."""

    cycles: float
    instructions: float = 0


def watch_rejections(device: Device, machine: Machine) -> list[Cost]:
    """Run until the trigger falls, and return the cost of each attempt that another follows."""
    marker = device.stages.index(STAGE).to_bytes(4, "little")
    machine.watch_stages(device.marker_address)
    starts = []
    while machine.run(MAX_CYCLES, Event.STAGE_MARKED | Event.TRIGGER_FELL) == Event.STAGE_MARKED:
        if machine.read(device.marker_address, 4) == marker:
            starts.append((machine.cycles, machine.instructions))
    return [Cost(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(starts)]


def log_rejections(device: Device, operation: Operation) -> list[Cost]:
    """The same from the stage log, for a board. It repeats the last run, with the same coins."""
    device.prepare(operation, log_stages=True)
    device.start()
    device.finish()
    starts = [stage.start for stage in device.stage_log() if stage.name == STAGE]
    return [Cost(end - start) for start, end in pairwise(starts)]


def corrected_mean(totals: Sequence[float], rejected: Sequence[float], expected: float) -> float:
    """The mean of `totals`, had they taken `expected` attempts each.

    `rejected` has the cost of every rejected attempt in them, so there must be one.

    >>> corrected_mean([100, 160], [30, 30], 4)
    190.0
    """
    attempts = 1 + len(rejected) / len(totals)
    return fmean(totals) + (expected - attempts) * fmean(rejected)
