"""The same runs twice: as the simulator saw them, and as a scope did.

Every array here has a column for each trace. A **slot** is an instruction, or one word of a
multiple transfer: what the model puts into one cycle. A **signal** is one term of one slot.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Rows = NDArray[np.float32]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Activity:
    """The signals that differ from trace to trace, in the order of their slots."""

    names: tuple[str, ...]
    """Of the terms."""
    plain: Floats
    """Each term's weight in the `power` model without a profile."""
    cycles: Indices
    """The modelled cycle of each slot."""
    addresses: Indices
    """The address of each slot's instruction."""
    slots: Indices
    """By signal."""
    terms: Indices
    """By signal."""
    known: Flags
    """By signal: whether the inputs decide it, and no random word that the chip drew itself."""
    values: NDArray[np.uint8]

    def only(self, signals: Flags) -> "Activity":
        """The same slots, with some of the signals."""
        if signals.all():
            return self
        columns = ("slots", "terms", "known", "values")
        return replace(self, **{name: getattr(self, name)[signals] for name in columns})

    def of_slots(self, start: int, stop: int) -> slice:
        """The signals of some slots."""
        return slice(*np.searchsorted(self.slots, [start, stop]).tolist())


@dataclass(frozen=True)
class Paired:
    """Some of the traces. Their rows come centred, within each class if `classes` are given."""

    activity: Activity
    measured: Rows
    """A row for each phase of each of the chip's cycles."""
    phases: int
    traces: range
    classes: NDArray[np.uint8] | None = None

    @property
    def count(self) -> int:
        """The number of traces."""
        return len(self.traces)

    @property
    def cycles(self) -> int:
        """The chip's cycles in a trace."""
        return len(self.measured) // self.phases

    def centred(self, rows: NDArray[Any]) -> Rows:
        """These traces' part of any rows, less their means."""
        part = rows[:, self.traces.start : self.traces.stop].astype(np.float32)
        part -= part.mean(axis=1, keepdims=True)
        if self._contrast is not None:
            part -= np.outer(part @ self._contrast, self._contrast)
        return part

    def signals(self, which: slice | Indices) -> Rows:
        """Some of the simulated signals."""
        return self.centred(self.activity.values[which])

    def samples(self, start: int, stop: int) -> Rows:
        """The samples of some of the chip's cycles. Outside the trace they are zero."""
        rows = np.zeros(((stop - start) * self.phases, self.count), np.float32)
        first, end = (min(max(cycle, 0), self.cycles) * self.phases for cycle in (start, stop))
        if first < end:
            skipped = start * self.phases
            rows[first - skipped : end - skipped] = self._samples[first:end]
        return rows

    @cached_property
    def _samples(self) -> Rows:
        return self.centred(self.measured)

    @cached_property
    def _contrast(self) -> Rows | None:
        if self.classes is None:
            return None
        labels = self.classes[None, self.traces.start : self.traces.stop].astype(np.float32)
        return np.asarray(unit(labels - labels.mean())[0])


def unit(rows: Rows) -> Rows:
    """Each row at length 1, so that products of centred rows are correlations. Zeros stay."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.divide(rows, lengths, out=np.zeros_like(rows), where=lengths > 0)


def correlations(first: Rows, second: Rows) -> Rows:
    """Of each centred row with the same row of the other."""
    return np.asarray(np.einsum("ij,ij->i", unit(first), unit(second)))


def summed(rows: Rows, weights: Floats, into: Indices, count: int) -> Rows:
    """Row i times its weight is added to row `into[i]` of `count` rows, if there is one."""
    from scipy.sparse import csr_array

    kept = np.flatnonzero((into >= 0) & (into < count))
    entries = (weights[kept].astype(np.float32), (into[kept], kept))
    return np.asarray(csr_array(entries, shape=(count, len(rows))) @ rows)
