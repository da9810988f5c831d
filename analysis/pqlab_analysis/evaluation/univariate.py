"""The sums and histograms of each sample, a strip of samples at a time."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.central import CentralSums
from pqlab_analysis.evaluation import chi_square
from pqlab_analysis.evaluation.segments import Material, Progress, Segment, strips
from pqlab_analysis.moments import Moments, welch
from pqlab_analysis.traces.table import spread_rows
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

    def merge(self, later: "Strip") -> None:
        """Add the next traces."""
        for ours, theirs in zip(self.groups, later.groups, strict=True):
            ours.merge(theirs)
        if self.counts is not None and later.counts is not None:
            self.counts += later.counts
        self.bottom = later.bottom
        self.absent |= later.absent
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
    return Strip(columns, 0, groups, counts, np.zeros(len(columns), bool))


def _sum_segment(
    segment: Segment, columns: range, order: int, bins: chi_square.Bins | None, absent: int | None
) -> Strip:
    strip, groups = _empty(columns, order, bins is not None), segment.groups()
    for rows, part in segment.spans(len(columns)):
        block = segment.read(rows, columns)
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
    """One pass over the traces.

    Attributes:
        history: The peak of first-order |t| by number of traces, over the strips so far.
    """

    def __init__(self, material: Material, order: int, histograms: bool) -> None:
        self._material = material
        self._order = order
        self._histograms = histograms
        self.history: dict[int, float] = {}

    def _tasks(self, parts: Sequence[range]) -> Iterator[Callable[[], Strip]]:
        material = self._material
        for columns in parts:
            bins = None
            if self._histograms:
                pilots = spread_rows(material.table, chi_square.PILOTS, columns)
                if pilots.dtype.kind == "f":  # The tasks say which trace is not finite.
                    pilots = np.nan_to_num(pilots, copy=False, posinf=0, neginf=0)
                bins = chi_square.Bins.of(pilots)
            for segment in material.segments(len(columns)):
                yield partial(_sum_segment, segment, columns, self._order, bins, material.absent)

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
                progress("testing", (number + total.bottom / milestones[-1]) / len(parts))
                for group in total.groups:
                    group.require_finite(part.start)
                if total.bottom in milestones:
                    self._note_peak(total)
            yield total

    def _note_peak(self, strip: Strip) -> None:
        classes = [early.merge(late) for early, late in strip.halves()]
        if all(np.all(group.count >= 2) for group in classes):
            peak = float(np.abs(welch(*classes)).max())
            self.history[strip.bottom] = max(self.history.get(strip.bottom, 0), peak)
