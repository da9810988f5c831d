"""Cuts a set of traces into tasks. The cuts depend on the set alone, and so no result depends on
how many workers there are or where they run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pqlab_analysis.central import require_finite
from pqlab_analysis.traces.table import Block, Table
from pqlab_analysis.traces.trace_set import Labels

Shifts = NDArray[np.int32]
Progress = Callable[[str, float], None]
"""Called with the phase, and the share of it that is done."""

TASK_VALUES = 1 << 25
_FIRST_MILESTONE = 32
_LEAST_WIDTH = 64  # keeps the indices of narrow traces small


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
        wider = range(columns.start + int(shifts.min()), columns.stop + int(shifts.max()))
        block = self.table.read(rows, wider)
        require_finite(block, rows.start, wider.start)
        windows = sliding_window_view(block, len(columns), axis=1)
        return np.ascontiguousarray(windows[np.arange(len(rows)), shifts - shifts.min()])

    def groups(self) -> Labels:
        """`2 * half + class`, where a class's traces go to its two halves in turn."""
        groups = self.labels.copy()
        for label, before in enumerate(self.before):
            groups[np.flatnonzero(self.labels == label)[1 - before % 2 :: 2]] += 2
        return groups


@dataclass(frozen=True)
class Material:
    """The traces under test."""

    table: Table
    labels: Labels
    absent: int | None = None
    shifts: Shifts | None = None

    def milestones(self) -> list[int]:
        """Numbers of traces at which a segment ends, whatever its width."""
        traces = len(self.labels)
        doubling = (_FIRST_MILESTONE << power for power in range(traces.bit_length()))
        return [*(count for count in doubling if count < 0.9 * traces), traces]

    def segments(self, width: int) -> Iterator[Segment]:
        """All traces in order, in tasks that suit this many samples."""
        chunk = self.table.chunk_rows
        step = max(TASK_VALUES // (max(width, _LEAST_WIDTH) * chunk), 1) * chunk
        top = ones = 0
        for milestone in self.milestones():
            while top < milestone:
                bottom = min(top - top % step + step, milestone)
                labels = self.labels[top:bottom]
                shifts = None if self.shifts is None else self.shifts[top:bottom]
                yield Segment(self.table, range(top, bottom), labels, (top - ones, ones), shifts)
                top, ones = bottom, ones + int(np.count_nonzero(labels))


def strips(columns: range, widest: int) -> list[range]:
    """`columns` in the fewest parts of equal width."""
    count = -(-len(columns) // widest)
    edges = [columns.start + len(columns) * k // count for k in range(count + 1)]
    return list(map(range, edges[:-1], edges[1:]))
