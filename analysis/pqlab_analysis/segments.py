"""Cuts a set of traces into tasks. The cuts depend on the set alone, and so no result depends on
how many workers there are or where they run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pqlab_analysis.central import require_finite
from pqlab_analysis.traces.table import BLOCK_BYTES, Block, Table
from pqlab_analysis.traces.trace_set import Labels

Shifts = NDArray[np.int32]
Progress = Callable[[str, float], None]
"""Called with the phase, and the share of it that is done."""

ASIDE = 255
"""The label of a trace that is in neither class."""

TASK_VALUES = 1 << 25
_RUNS = 8
_FIRST_MILESTONE = 32
_LEAST_WIDTH = 64  # keeps the indices of narrow traces small


def _sizes(labels: Labels) -> tuple[int, int]:
    return int(np.count_nonzero(labels == 0)), int(np.count_nonzero(labels == 1))


def _widened(columns: range, shifts: Shifts) -> range:
    return range(columns.start + int(shifts.min()), columns.stop + int(shifts.max()))


def _shifted(widened: Block, shifts: Shifts) -> Block:
    windows = sliding_window_view(widened, widened.shape[1] - int(np.ptp(shifts)), axis=1)
    return np.ascontiguousarray(windows[np.arange(len(shifts)), shifts - shifts.min()])


@dataclass(frozen=True)
class Segment:
    """Some adjacent traces."""

    table: Table
    rows: range
    labels: Labels
    before: tuple[int, int]
    """The earlier traces of each class."""
    shifts: Shifts | None
    """Where each trace has the sample that is to count as its sample 0."""
    middles: tuple[int, int] | None
    """If halves are by time: the traces of each class in its early half."""

    def spans(self, width: int) -> Iterator[tuple[range, slice]]:
        """The rows in blocks, each also as a slice of `labels`."""
        for rows in self.table.spans(self.rows, max(width, _LEAST_WIDTH)):
            yield rows, slice(rows.start - self.rows.start, rows.stop - self.rows.start)

    def read(self, rows: range, columns: range) -> Block:
        """Samples, aligned and known to be finite."""
        if self.shifts is None:
            block = self.table.read(rows, columns)
            require_finite(block, rows.start, columns.start)
            return block
        shifts = self.shifts[rows.start - self.rows.start : rows.stop - self.rows.start]
        wider = _widened(columns, shifts)
        block = self.table.read(rows, wider)
        require_finite(block, rows.start, wider.start)
        return _shifted(block, shifts)

    def groups(self) -> Labels:
        """`2 * half + class`, where a class's traces go to its two halves in turn, or by time."""
        groups = self.labels.copy()
        for label, before in enumerate(self.before):
            late = slice(1 - before % 2, None, 2)
            if self.middles:
                late = slice(max(self.middles[label] - before, 0), None)
            groups[np.flatnonzero(self.labels == label)[late]] += 2
        return groups


@dataclass(frozen=True)
class Material:
    """The traces under test."""

    table: Table
    labels: Labels
    absent: int | None = None
    shifts: Shifts | None = None
    halves_by_time: bool = False

    @cached_property
    def sizes(self) -> tuple[int, int]:
        """The traces in each class."""
        return _sizes(self.labels)

    def without(self, traces: NDArray[np.intp]) -> "Material":
        """The same, with these traces set aside."""
        labels = self.labels.copy()
        labels[traces] = ASIDE
        return replace(self, labels=labels)

    def pilots(self, count: int, columns: range) -> tuple[NDArray[np.intp], Block]:
        """About `count` traces, in runs from all over the set: their numbers, and their samples,
        aligned. A value that is not finite reads as 0, since a pass says where it is."""
        kept = sum(self.sizes)
        runs = [np.arange(kept)]
        if kept > count:
            length = max(count // _RUNS, 1)
            tops = np.linspace(0, kept - length, min(_RUNS, count)).astype(np.intp)
            runs = [top + np.arange(length) for top in tops]
        if kept < len(self.labels):
            numbers = np.flatnonzero(self.labels != ASIDE)
            runs = [numbers[run] for run in runs]
        rows = np.concatenate(runs)
        size = len(self.labels) * len(columns) * self.table.dtype.itemsize
        if size <= BLOCK_BYTES and self.table.strip < Table.strip:
            runs = [rows]  # A table that lies by columns reads as much for one run.
        shifts = np.zeros(1, np.int32) if self.shifts is None else self.shifts[rows]
        wider = _widened(columns, shifts)
        block = np.concatenate([self.table.take(run, wider) for run in runs])
        if block.dtype.kind == "f":
            np.nan_to_num(block, copy=False, posinf=0, neginf=0)
        return rows, block if self.shifts is None else _shifted(block, shifts)

    def milestones(self) -> list[int]:
        """Numbers of traces at which a segment ends, whatever its width."""
        traces = len(self.labels)
        doubling = (_FIRST_MILESTONE << power for power in range(traces.bit_length()))
        return [*(count for count in doubling if count < 0.9 * traces), traces]

    def segments(self, width: int) -> Iterator[Segment]:
        """All traces in order, in tasks that suit this many samples."""
        chunk = self.table.chunk_rows
        step = max(TASK_VALUES // (max(width, _LEAST_WIDTH) * chunk), 1) * chunk
        middles = (self.sizes[0] // 2, self.sizes[1] // 2) if self.halves_by_time else None
        top, before = 0, (0, 0)
        for milestone in self.milestones():
            while top < milestone:
                bottom = min(top - top % step + step, milestone)
                labels = self.labels[top:bottom]
                shifts = None if self.shifts is None else self.shifts[top:bottom]
                yield Segment(self.table, range(top, bottom), labels, before, shifts, middles)
                zeros, ones = _sizes(labels)
                top, before = bottom, (before[0] + zeros, before[1] + ones)


def strips(columns: range, widest: int) -> list[range]:
    """`columns` in the fewest parts of equal width."""
    count = -(-len(columns) // widest)
    edges = [columns.start + len(columns) * k // count for k in range(count + 1)]
    return list(map(range, edges[:-1], edges[1:]))
