"""The statistics of a measured campaign. Their size depends on a trace's length alone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.moments import Moments, welch
from pqlab_analysis.traces.campaign.bench import Faults
from pqlab_analysis.traces.campaign.calibration import Calibration
from pqlab_capture.campaign.measured.waveform import Samples
from pqlab_capture.draws import GROUPS

PIECE = 1 << 14
"""Samples whose temporaries fit in the cache."""

_FIRST_MILESTONE = 16


@dataclass(frozen=True)
class Trace:
    """One trace: its windows end to end."""

    samples: Samples
    klass: int
    trigger_samples: NDArray[np.int64]
    """How long the trigger was high, in each window's execution."""
    clipped: bool
    faint: bool


class Sums:
    """Exact sums for the four groups of `draws`. Add the traces in the order of their capture."""

    def __init__(self, calibration: Calibration) -> None:
        self.calibration = calibration
        self.faults = Faults(calibration)
        self.samples = calibration.coverage.samples
        self._counts = [0 for _ in GROUPS]
        self._sums = np.zeros((len(GROUPS), 2, self.samples), np.int64)
        self.lengths = [Moments(0, np.zeros(1), np.zeros(1)) for _ in GROUPS]
        """For each group: by how many samples the trigger is longer, over a trace's windows.

        Jitter is left in: it could otherwise hide a cycle by which the classes differ."""
        self.length_varies = False
        self.faint_in_a_row = 0
        self.history: list[tuple[int, float]] = []
        self._milestone = _FIRST_MILESTONE

    @property
    def class_traces(self) -> tuple[int, int]:
        """Traces in each class."""
        a, b, c, d = self._counts
        return a + c, b + d

    @property
    def traces(self) -> int:
        """Traces of both classes."""
        return sum(self._counts)

    def add(self, trace: Trace) -> None:
        """Add the next trace."""
        group = 2 * (self.class_traces[trace.klass] % 2) + trace.klass
        values = trace.samples.astype(np.int32)
        self._sums[group, 0] += values
        self._sums[group, 1] += values * values
        self._counts[group] += 1
        longer = trace.trigger_samples - self.calibration.trigger_samples
        self.length_varies |= bool(longer.any())
        one = Moments(1, longer.sum(keepdims=True, dtype=np.float64), np.zeros(1))
        self.lengths[group] = self.lengths[group].merge(one)
        self.faults.add(np.array([trace.klass], np.uint8), trace.trigger_samples[None])
        self.faults.clipped += trace.clipped
        self.faults.faint += trace.faint
        self.faint_in_a_row = self.faint_in_a_row + 1 if trace.faint else 0
        if self.traces == self._milestone:
            self.history.append((self.traces, self.peak()))
            self._milestone += self._milestone // 2

    def moments(self, start: int, *groups: int) -> Moments:
        """The moments of these groups together, for `PIECE` samples from `start`."""
        count = sum(self._counts[group] for group in groups)
        return Moments.from_sums(count, *self._sums[groups, :, start : start + PIECE].sum(axis=0))

    def peak(self) -> float:
        """The greatest |t| so far."""
        return max(
            float(np.abs(welch(self.moments(start, 0, 2), self.moments(start, 1, 3))).max())
            for start in range(0, self.samples, PIECE)
        )
