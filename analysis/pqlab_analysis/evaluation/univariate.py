"""The sums and histograms of each sample, a strip of samples at a time."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.central import CentralSums
from pqlab_analysis.evaluation import chi_square
from pqlab_analysis.moments import Floats, Moments, welch
from pqlab_analysis.segments import ASIDE, Material, Progress, Segment, strips
from pqlab_analysis.soundness.survey import Survey
from pqlab_analysis.soundness.typical import Compared, Typical
from pqlab_analysis.workers import Workers, in_order


@dataclass
class Strip:
    """The totals of some samples, over the traces above `bottom`."""

    columns: range
    bottom: int
    groups: list[CentralSums]
    """By `2 * half + class`."""
    counts: chi_square.Counts | None
    absent: NDArray[np.bool_]
    """The samples that some trace did not reach. They are not tested."""
    excess: Floats
    """The squared distances of each sample's far values, summed."""
    compared: list[tuple[range, Compared]]
    """What a task found of each of its traces."""

    def merge(self, later: "Strip") -> None:
        """Add the next traces."""
        for ours, theirs in zip(self.groups, later.groups, strict=True):
            ours.merge(theirs)
        if self.counts is not None and later.counts is not None:
            self.counts += later.counts
        self.bottom = later.bottom
        self.absent |= later.absent
        self.excess += later.excess
        if self.absent.any():
            for group in self.groups:
                group.origin = np.where(self.absent, 0, group.origin)
                group.values[:, self.absent] = 0
            if self.counts is not None:
                self.counts[:, self.absent] = 0

    def halves(self) -> list[list[Moments]]:
        """The first-order moments, by class and half."""
        origin = next(group.origin for group in self.groups if group.count)
        return [[self.groups[k + half].moments(1, origin) for half in (0, 2)] for k in (0, 1)]

    def means(self) -> tuple[Moments, Moments]:
        """The first-order moments of each class, with the means as they are."""
        origin = next(group.origin for group in self.groups if group.count)
        first, second = (early.merge(late) for early, late in self.halves())
        return replace(first, mean=first.mean + origin), replace(second, mean=second.mean + origin)

    def classes(self) -> list[CentralSums]:
        """The sums of each class."""
        merged = [group.copy() for group in self.groups[:2]]
        for ours, theirs in zip(merged, self.groups[2:], strict=True):
            ours.merge(theirs)
            ours.require_finite(self.columns.start)
        return merged


def _empty(columns: range, order: int, histograms: bool) -> Strip:
    groups = [CentralSums.empty(order, len(columns)) for _ in range(4)]
    counts = np.zeros((2, len(columns), chi_square.BINS), np.uint32) if histograms else None
    return Strip(
        columns, 0, groups, counts, np.zeros(len(columns), bool), np.zeros(len(columns)), []
    )


@dataclass(frozen=True)
class _Job:
    """What to do with each segment of one strip."""

    columns: range
    order: int
    bins: chi_square.Bins | None
    absent: int | None
    typical: Typical | None
    winsorise: bool


def _sum_segment(segment: Segment, job: _Job) -> Strip:
    columns, bins, absent, typical = job.columns, job.bins, job.absent, job.typical
    strip, groups = _empty(columns, job.order, bins is not None), segment.groups()
    for rows, part in segment.spans(len(columns)):
        block = segment.read(rows, columns)
        if typical and job.winsorise:
            block = typical.winsorised(block)
        elif typical:
            kept = np.flatnonzero(groups[part] != ASIDE)
            strip.compared.append((rows, typical.compare(block, kept, strip.excess)))
        for number, sums in enumerate(strip.groups):
            sums.add(block, np.flatnonzero(groups[part] == number))
        if bins is not None and strip.counts is not None:
            for label, counts in enumerate(strip.counts):
                bins.count(counts, block, np.flatnonzero(segment.labels[part] == label))
        if absent is not None:
            strip.absent |= (block == absent).any(axis=0)
    strip.bottom = segment.rows.stop
    return strip


class Univariate:
    """One pass over the traces, which fills `survey`. With `winsorise` it instead holds each
    value near its sample's median.

    Attributes:
        history: The peak of first-order |t| by number of traces, over the strips so far.
    """

    def __init__(
        self,
        material: Material,
        order: int,
        histograms: bool,
        survey: Survey | None,
        winsorise: bool = False,
    ) -> None:
        self._survey = survey
        self._winsorise = winsorise
        self._material = material
        self._order = order
        self._histograms = histograms
        self.history: dict[int, float] = {}

    def _tasks(self, parts: Sequence[range]) -> Iterator[Callable[[], Strip]]:
        material = self._material
        for columns in parts:
            bins = None
            if self._histograms:
                bins = chi_square.Bins.of(material.pilots(chi_square.PILOTS, columns)[1])
            typical = self._survey.begin(columns) if self._survey else None
            job = _Job(columns, self._order, bins, material.absent, typical, self._winsorise)
            for segment in material.segments(len(columns)):
                yield partial(_sum_segment, segment, job)

    def run(self, columns: range, workers: Workers, progress: Progress) -> Iterator[Strip]:
        """The finished strips, from left to right."""
        milestones = self._material.milestones()
        widest = self._material.table.strip
        parts = strips(columns, min(widest, 1 << 14) if self._histograms else widest)
        results = in_order(workers, self._tasks(parts))
        for number, (part, pieces) in enumerate(itertools.groupby(results, lambda s: s.columns)):
            total = _empty(part, self._order, self._histograms)
            for piece in pieces:
                total.merge(piece)
                for rows, compared in piece.compared:
                    assert self._survey
                    self._survey.add(rows, compared)
                progress("testing", (number + total.bottom / milestones[-1]) / len(parts))
                for group in total.groups:
                    group.require_finite(part.start)
                if total.bottom in milestones and any(group.count for group in total.groups):
                    self._note_peak(total)
            if self._survey:
                self._survey.end(part, total.means(), total.excess)
            yield total

    def _note_peak(self, strip: Strip) -> None:
        classes = [early.merge(late) for early, late in strip.halves()]
        if all(np.all(group.count >= 2) for group in classes):
            peak = float(np.abs(welch(*classes)).max())
            traces = sum(group.count for group in strip.groups)
            self.history[traces] = max(self.history.get(traces, 0), peak)
