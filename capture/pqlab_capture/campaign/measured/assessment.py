"""Tests every sample of a measured campaign, and names the stage and cycle of each leak."""

import bisect

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.envelope import DETAIL_BINS
from pqlab_analysis.result import NOWHERE, Divergence, Leak, StageRun
from pqlab_analysis.scan import Criteria, EnvelopeBuilder, Scan
from pqlab_capture.campaign.measured.coverage import Coverage
from pqlab_capture.campaign.measured.sums import PIECE, Sums

_LEAST_FOR_JITTER = 16  # in fewer traces, its three lengths can part the classes by chance


class Assessment:
    """All tests of one campaign: one for each sample and, if it varies, the trigger's length."""

    def __init__(self, sums: Sums, coverage: Coverage, criteria: Criteria) -> None:
        self.sums = sums
        self._coverage = coverage
        self._stage_starts = [span.start for span in coverage.stages]
        length_varies = any(sums.mismatches) or (
            sums.length_varies and sums.traces >= _LEAST_FOR_JITTER
        )
        tests = sums.samples + length_varies
        scan = Scan(criteria, tests)
        envelope = EnvelopeBuilder(coverage.start, coverage.end)
        detail = EnvelopeBuilder(coverage.start, coverage.end, DETAIL_BINS)
        self.t = np.empty(sums.samples)
        self._leaking = np.empty(sums.samples, bool)
        self._classic = np.empty(sums.samples, np.int8)
        for start in range(0, sums.samples, PIECE):
            halves = [[sums.moments(start, k), sums.moments(start, k + 2)] for k in (0, 1)]
            found = scan.add(start, halves)
            piece = np.arange(start, start + len(found.t))
            self.t[piece], self._leaking[piece] = found.t, found.leaking
            self._classic[piece] = found.classic
            for builder in (envelope, detail):
                builder.add(coverage.start + piece // coverage.samples_per_cycle, found.t)
        self.verdict = scan.verdict(sums.class_traces)
        self.envelope, self.detail = envelope.finish(), detail.finish()
        self.peak_cycle = coverage.start + self.verdict.peak_index // coverage.samples_per_cycle
        self.divergences: list[Divergence] = []
        if length_varies:
            found = Scan(criteria, tests).add(0, (sums.lengths[0::2], sums.lengths[1::2]))
            length = Divergence(NOWHERE, "length", float(found.t[0]), bool(found.leaking[0]))
            if length.leak or any(sums.mismatches):
                self.divergences.append(length)

    @property
    def leak(self) -> bool:
        """Whether a sample or the trigger's length tells the classes apart."""
        return bool(self._leaking.any()) or any(length.leak for length in self.divergences)

    def add_recurring(self, again: "Assessment") -> bool:
        """Count as leaks the classic hits that a campaign with a fresh seed has too."""
        recurring = self._classic * again._classic > 0
        self._leaking |= recurring
        return bool(recurring.any())

    def leaks(self) -> list[Leak]:
        """One row for each leaking cycle, and one for a length that leaks; strongest first."""
        coverage = self._coverage
        leaking = self._leaking.reshape(-1, coverage.samples_per_cycle)
        rows = np.flatnonzero(leaking.any(axis=1))
        t = self.t.reshape(leaking.shape)[rows] * leaking[rows]
        strongest = t[np.arange(len(rows)), np.abs(t).argmax(axis=1)]
        columns = (strongest, rows + coverage.start, leaking[rows].sum(axis=1))
        leaks = [
            Leak(NOWHERE, "power", peak, cycle, self._stage_at(cycle), samples)
            for peak, cycle, samples in zip(*(column.tolist() for column in columns), strict=True)
        ]
        leaks += [
            Leak(NOWHERE, length.kind, length.t, coverage.end - 1, "", 1)
            for length in self.divergences
            if length.leak
        ]
        return sorted(leaks, key=lambda leak: -abs(leak.t))

    def stages(self) -> list[StageRun]:
        """The runs of the stages, each with its peak."""
        runs = []
        for name, start, end in self._coverage.stages:
            edges: NDArray[np.int64] = np.array([start, end]) - self._coverage.start
            part = slice(*edges * self._coverage.samples_per_cycle)
            peak = float(np.abs(self.t[part]).max())
            runs.append(StageRun(name, start, end, peak, bool(self._leaking[part].any())))
        return runs

    def _stage_at(self, cycle: int) -> str:
        return self._coverage.stages[bisect.bisect_right(self._stage_starts, cycle) - 1].name
