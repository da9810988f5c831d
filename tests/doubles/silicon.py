"""A chip that leaks otherwise than the power model does, for a calibration to find out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pqlab_sim.chip_power import ChipPower
from pqlab_sim.lockstep import Lockstep, Recording


@dataclass(frozen=True)
class Silicon:
    weights: dict[str, tuple[float, ...]]
    """By term: the bit flips that one of its bits counts for, in each phase of the clock."""
    late: tuple[str, ...] = ()
    """The terms that show a cycle after their instruction's."""
    stall_every: int = 2**32
    """The chip waits for a cycle after so many."""
    stray: Callable[[dict[str, bytes]], tuple[int, float]] | None = None
    """From a run's inputs to a cycle of the chip and what it gains: leakage of no term."""

    @property
    def phases(self):
        return len(next(iter(self.weights.values())))

    def copies(self, machine, cycles):
        """For each delay, a traced copy of the chip as it is now."""
        copies = {}
        for delay in {int(term in self.late) for term in self.weights}:
            weights = {t: w for t, w in self.weights.items() if (t in self.late) == delay}
            chip = ChipPower(weights, (0,) * self.phases)
            recording = Recording("power", window=(0, cycles), chip=chip)
            copies[delay] = Lockstep(machine, [], is_call=False, recording=recording)
        return copies

    def power(self, copies, seed, number, inputs, cycles):
        """A row for each of the chip's first `cycles`, with a column for each phase."""
        power = np.zeros((cycles, self.phases))
        numbers, no_inputs = np.array([number], np.uint64), np.empty((1, 0), np.uint8)
        for delay, copy in copies.items():
            copy.survey(seed, numbers, no_inputs)
            trace = copy.run(seed, numbers, no_inputs, lanes=1, keep_traces=True).traces
            rows = trace.reshape(-1, self.phases) / copy.recording.chip.gain
            places = np.arange(len(rows)) + np.arange(len(rows)) // self.stall_every + delay
            power[places[places < cycles]] += rows[places < cycles]
        if self.stray:
            cycle, amount = self.stray(inputs)
            power[cycle : cycle + 1] += amount
        return power
