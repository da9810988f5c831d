"""A measured campaign's sums, whose samples belong to cycles and stages."""

import bisect
from collections.abc import Iterator

import numpy as np

from pqlab_analysis.moments import Floats
from pqlab_analysis.result import NOWHERE, Divergence, Leak, StageRun
from pqlab_analysis.scan import Criteria, Found, Scan
from pqlab_capture.campaign.assessment import Evidence, Halves, Indices
from pqlab_capture.campaign.measured.review import Review
from pqlab_capture.campaign.measured.sums import PIECE, Sums

_LEAST_FOR_JITTER = 16  # in fewer traces, its three lengths can part the classes by chance


class MeasuredEvidence(Evidence):
    """Has a test for each sample and, if it varies, one for the trigger's length.

    `captured` has all the traces. Those that the `review` sets aside are not tested.
    """

    def __init__(self, captured: Sums, review: Review | None = None) -> None:
        self.faults = captured.faults
        self.review = review or Review(captured)
        self._sums = sums = self.review.sums
        self._coverage = coverage = captured.calibration.coverage
        self._stage_starts = [span.start for span in coverage.stages]
        self._t = np.empty(sums.samples)
        self._leaking = np.empty(sums.samples, bool)
        self._lengths: list[Divergence] = []
        length_varies = any(sums.faults.mismatches) or (
            sums.length_varies and sums.traces >= _LEAST_FOR_JITTER
        )
        self.samples = sums.samples
        self.span = range(coverage.start, coverage.end)
        self.other_tests = int(length_varies)
        self.cycles = len(self.span)
        self.class_traces = sums.class_traces
        self.history = sums.history

    @property
    def leaks_otherwise(self) -> bool:
        return self.review.leak

    @property
    def sound(self) -> bool:
        return self.review.sound and not self.faults.defects()

    def pieces(self) -> Iterator[tuple[int, Halves]]:
        moments = self._sums.moments
        for start in range(0, self.samples, PIECE):
            yield start, [[moments(start, k), moments(start, k + 2)] for k in (0, 1)]

    def note(self, start: int, found: Found) -> tuple[Indices, Floats]:
        piece = np.arange(start, start + len(found.t))
        self._t[piece], self._leaking[piece] = found.t, found.leaking
        return self.span.start + piece // self._coverage.samples_per_cycle, found.t

    def add_leak(self, sample: int, t: float) -> None:
        self._leaking[sample] = True

    def test_divergences(self, criteria: Criteria, tests: int) -> list[Divergence]:
        if self.other_tests:
            sums = self._sums
            found = Scan(criteria, tests).add(0, (sums.lengths[0::2], sums.lengths[1::2]))
            length = Divergence(NOWHERE, "length", float(found.t[0]), bool(found.leaking[0]))
            if length.leak or any(sums.faults.mismatches):
                self._lengths = [length]
        return self._lengths

    def cycle_of(self, sample: int) -> int:
        return self.span.start + sample // self._coverage.samples_per_cycle

    def cycles_covered(self) -> int:
        return self.cycles if min(self.faults.class_traces) > 1 else 0

    def leaks(self) -> list[Leak]:
        """One row for each leaking cycle, and one for a length that leaks."""
        coverage = self._coverage
        leaking = self._leaking.reshape(-1, coverage.samples_per_cycle)
        rows = np.flatnonzero(leaking.any(axis=1))
        t = self._t.reshape(leaking.shape)[rows] * leaking[rows]
        strongest = t[np.arange(len(rows)), np.abs(t).argmax(axis=1)]
        columns = (strongest, rows + coverage.start, leaking[rows].sum(axis=1))
        leaks = [
            Leak(NOWHERE, "power", peak, cycle, self._stage_at(cycle), samples)
            for peak, cycle, samples in zip(*(column.tolist() for column in columns), strict=True)
        ]
        leaks += [
            Leak(NOWHERE, length.kind, length.t, coverage.end - 1, "", 1)
            for length in self._lengths
            if length.leak
        ]
        return leaks

    def stages(self) -> list[StageRun]:
        runs = []
        for name, start, end in self._coverage.stages:
            edges: Indices = np.array([start, end]) - self._coverage.start
            part = slice(*edges * self._coverage.samples_per_cycle)
            peak = float(np.abs(self._t[part]).max())
            runs.append(StageRun(name, start, end, peak, bool(self._leaking[part].any())))
        return runs

    def _stage_at(self, cycle: int) -> str:
        return self._coverage.stages[bisect.bisect_right(self._stage_starts, cycle) - 1].name
