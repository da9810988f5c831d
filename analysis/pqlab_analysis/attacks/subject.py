"""The traces under attack, with their inputs and what is known of the key."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.attacks.intermediates import Integers, Intermediate
from pqlab_analysis.central import require_finite
from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.table import Block, Table

_BLOCK_VALUES = 1 << 22
_LEAST_WIDTH = 256


class Known(NamedTuple):
    """Of some traces."""

    inputs: Integers
    keys: Integers | None
    """A row for each trace, or one for all."""


def _integers(table: Table, rows: range, what: str, limits: tuple[int, int]) -> Integers:
    block = table.read(rows, range(table.shape[1]))
    if block.dtype == np.int8 and limits == (0, 255):  # as Java and TRS files hold bytes
        block = block.view(np.uint8)
    with np.errstate(invalid="ignore"):
        whole = block.astype(np.int64)
    wrong = (whole != block) | (whole < limits[0]) | (whole > limits[1])
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        span = "" if limits == Intermediate.limits else " from {:,} to {:,}".format(*limits)
        raise InputError(
            f"the {what} must be integers{span}, but element {column} of trace {rows[row]:,} is "
            f"{block[row, column]}"
        )
    return whole


@dataclass(frozen=True, eq=False)
class Subject:
    """Some rows and columns of a set of traces. It can be sent to another process."""

    intermediate: Intermediate
    table: Table
    inputs: Table
    keys: Table | None
    """A row for each trace, or one for all."""
    rows: range
    columns: range
    kept: NDArray[np.bool_] | None = None
    """Which of the `rows` count, if not all."""
    absent: int | None = None
    """The value of a sample that its trace did not reach."""
    repeats: float = 1
    """How many traces share an input. They are not independent."""

    def __len__(self) -> int:
        return len(self._places)

    @cached_property
    def _places(self) -> range | NDArray[np.intp]:
        return range(len(self.rows)) if self.kept is None else np.flatnonzero(self.kept)

    def _row(self, trace: int) -> int:
        return self.rows[self._places[trace]] if trace < len(self) else self.rows.stop

    def traces(self, start: int, stop: int) -> "Subject":
        """Some of the traces that count."""
        rows = range(self._row(start), self._row(stop))
        return replace(self, rows=rows, kept=self._kept(rows))

    def _kept(self, rows: range) -> NDArray[np.bool_] | None:
        first = self.rows.start
        return None if self.kept is None else self.kept[rows.start - first : rows.stop - first]

    def _spans(self, width: int) -> Iterator[tuple[range, NDArray[np.bool_] | slice]]:
        chunk = self.table.chunk_rows
        width = max(width, self.inputs.shape[1], _LEAST_WIDTH)
        step = max(_BLOCK_VALUES // (width * chunk), 1) * chunk
        for top in range(self.rows.start - self.rows.start % step, self.rows.stop, step):
            rows = range(max(top, self.rows.start), min(top + step, self.rows.stop))
            if (kept := self._kept(rows)) is None:
                yield rows, slice(None)
            elif kept.any():
                yield rows, kept

    def _known(self, rows: range, kept: NDArray[np.bool_] | slice) -> Known:
        inputs = _integers(self.inputs, rows, "inputs", self.intermediate.limits)[kept]
        if self.keys is None:
            return Known(inputs, None)
        if self.keys.shape[0] == 1:
            rows, kept = range(1), slice(None)
        return Known(inputs, _integers(self.keys, rows, "key", self.intermediate.limits)[kept])

    def known(self) -> Iterator[Known]:
        """The inputs and keys, a block at a time. No sample is read."""
        return (self._known(rows, kept) for rows, kept in self._spans(0))

    def blocks(self) -> Iterator[tuple[Known, Block]]:
        """The same with the samples, which are finite."""
        for rows, kept in self._spans(len(self.columns)):
            block = self.table.read(rows, self.columns)
            if block.dtype.kind == "f" and not isinstance(kept, slice):
                block[~kept] = 0
            require_finite(block, rows.start, self.columns.start)
            yield self._known(rows, kept), block[kept]

    def first(self) -> tuple[Known, Block]:
        """The first trace. Sums are taken about it, so that no offset costs precision."""
        return next(self.traces(0, 1).blocks())

    def lacking(self, block: Block) -> NDArray[np.bool_]:
        """The samples that one of these traces did not reach."""
        if self.absent is None:
            return np.zeros(block.shape[1], bool)
        return np.asarray((block == self.absent).any(axis=0))
