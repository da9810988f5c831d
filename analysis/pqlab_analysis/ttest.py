"""The streaming t-test on arrays of traces."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pqlab_analysis.moments import Floats, Moments, welch

# Traces are converted to float64 one tile at a time; a tile fits the second-level cache.
_TILE_VALUES = 1 << 16
_TILE_SAMPLES = 1 << 10


@dataclass(frozen=True)
class _Group:
    """The moments of one group's traces less an origin, which is the group's first trace.

    A large offset then costs no precision, and a constant sample is exactly zero throughout.
    """

    origin: Floats
    moments: Moments

    def relative_to(self, origin: Floats) -> Moments:
        return Moments(
            self.moments.count, self.moments.mean + (self.origin - origin), self.moments.m2
        )


class TTest:
    """Welch's t-test between two groups of traces, in one pass.

    For each sample, with the mean m, unbiased variance v and number of traces n of each group::

        t = (m1 - m0) / sqrt(v0 / n0 + v1 / n1)

    A sample that is constant in both groups gives 0 if the constants are equal, and 1e9 with the
    sign of their difference if not. No |t| is larger, and none is NaN. Memory does not grow with
    the number of traces.

    Args:
        order: The highest statistical moment to compare. It must be 1, the mean.

    Example:
        Two batches of traces with three samples, of which the second leaks:

        >>> from pqlab_analysis.ttest import TTest
        >>> test = TTest()
        >>> test.update([[1, 10, 7], [2, 20, 7]], groups=[0, 1])
        >>> test.update([[3, 12, 7], [2, 22, 7]], groups=[0, 1])
        >>> test.t().round(2).tolist()
        [0.0, 7.07, 0.0]
    """

    def __init__(self, order: int = 1) -> None:
        _check_order(order)
        self._groups: list[_Group | None] = [None, None]

    @property
    def counts(self) -> tuple[int, int]:
        """The number of traces so far in group 0 and in group 1."""
        count0, count1 = (int(group.moments.count) if group else 0 for group in self._groups)
        return count0, count1

    def update(self, traces: ArrayLike, groups: ArrayLike) -> None:
        """Add a batch of traces.

        Args:
            traces: Shape (traces, samples), of any integer or floating-point type. It may be a
                memory map: it is read in small pieces and never copied whole.
            groups: Shape (traces,), 0 or 1 for each trace.

        Raises:
            ValueError: A shape, type, label or value is wrong. Nothing has been added.
        """
        values = _as_traces(traces)
        labels = _as_labels(groups, len(values))
        self._check_samples(values.shape[1])
        with np.errstate(invalid="ignore", over="ignore"):  # Both end in a ValueError.
            batch = [_measure(values, np.flatnonzero(labels == label)) for label in (0, 1)]
        self._absorb(batch)

    def merge(self, other: "TTest") -> None:
        """Add all the traces that `other` has seen. `other` is unchanged."""
        if not isinstance(other, TTest):
            raise TypeError(f"a TTest merges with another TTest, not with {type(other).__name__}")
        for group in filter(None, other._groups):
            self._check_samples(len(group.origin))
        self._absorb(other._groups)

    def t(self, order: int = 1) -> Floats:
        """The t-values, group 1 minus group 0, as float64 of shape (samples,).

        Raises:
            ValueError: A group has fewer than two traces.
        """
        _check_order(order)
        group0, group1 = self._groups
        if group0 is None or group1 is None or min(self.counts) < 2:
            raise ValueError(
                "a t-test needs at least 2 traces in each group, "
                f"but group 0 has {self.counts[0]} and group 1 has {self.counts[1]}"
            )
        return welch(group0.moments, group1.relative_to(group0.origin))

    def _check_samples(self, samples: int) -> None:
        for group in filter(None, self._groups):
            if len(group.origin) != samples:
                raise ValueError(
                    f"these traces have {samples} samples, but earlier ones had {len(group.origin)}"
                )

    def _absorb(self, groups: list[_Group | None]) -> None:
        with np.errstate(invalid="ignore", over="ignore"):
            self._groups = [_join(old, new) for old, new in zip(self._groups, groups, strict=True)]


def _check_order(order: int) -> None:
    if order != 1:
        raise ValueError(f"order {order!r} is not supported: the t-test has order 1 only")


def _as_traces(traces: ArrayLike) -> NDArray[Any]:
    try:
        values = np.asarray(traces)
    except ValueError as error:
        raise ValueError("traces must all have the same number of samples") from error
    if values.ndim != 2 or values.shape[1] == 0:
        raise ValueError(
            f"traces must have shape (traces, samples) with at least one sample, not {values.shape}"
        )
    if values.dtype.kind not in "biuf":
        raise ValueError(f"traces must be integers or floats, not {values.dtype}")
    return values


def _as_labels(groups: ArrayLike, traces: int) -> NDArray[Any]:
    labels = np.asarray(groups)
    if labels.shape != (traces,):
        raise ValueError(
            f"groups must have shape ({traces},), one label for each trace, not {labels.shape}"
        )
    if labels.dtype.kind not in "biuf":
        raise ValueError(f"groups must be the numbers 0 and 1, not of type {labels.dtype}")
    wrong = np.flatnonzero((labels != 0) & (labels != 1))
    if len(wrong):
        raise ValueError(f"groups must be 0 or 1, but trace {wrong[0]} has {labels[wrong[0]]}")
    return labels


def _measure(traces: NDArray[Any], rows: NDArray[np.intp]) -> _Group | None:
    """The moments of the traces in `rows`, by two passes over each tile."""
    if not len(rows):
        return None
    origin = traces[rows[0]].astype(np.float64)
    mean, m2 = np.empty_like(origin), np.empty_like(origin)
    height = _TILE_VALUES // min(len(origin), _TILE_SAMPLES)
    width = max(_TILE_VALUES // len(rows), _TILE_SAMPLES)
    for left in range(0, len(origin), width):
        columns = slice(left, left + width)
        nothing = np.zeros_like(origin[columns])
        strip = Moments(0, nothing, nothing)
        for top in range(0, len(rows), height):
            tile_rows = rows[top : top + height]
            tile = _offsets(traces[tile_rows, columns], origin[columns])
            tile_mean = tile.mean(axis=0)
            if not np.isfinite(tile_mean).all():
                _check_finite(traces[tile_rows, columns], tile_rows, left)
            tile -= tile_mean
            strip = strip.merge(Moments(len(tile), tile_mean, np.einsum("ij,ij->j", tile, tile)))
        mean[columns], m2[columns] = strip.mean, strip.m2
    return _Group(origin, Moments(len(rows), mean, m2))


def _offsets(tile: NDArray[Any], origin: Floats) -> Floats:
    """`tile - origin`, rounded to float64 only after the subtraction."""
    if tile.dtype.kind in "iu" and tile.dtype.itemsize == 8:
        low = tile & tile.dtype.type(0xFFFFFFFF)  # Each part of the word fits a float64.
        return np.asarray((tile - low) - origin + low, np.float64)
    return np.asarray(tile - origin, np.float64)


def _check_finite(tile: NDArray[Any], rows: NDArray[np.intp], left: int) -> None:
    wrong = np.argwhere(~np.isfinite(tile))
    if len(wrong):
        row, column = wrong[0]
        raise ValueError(
            f"traces must be finite, but sample {left + column} of trace {rows[row]} "
            f"is {'NaN' if np.isnan(tile[row, column]) else 'infinite'}"
        )


def _join(old: _Group | None, new: _Group | None) -> _Group | None:
    if new is None:
        return old
    if old is not None:
        new = _Group(old.origin, old.moments.merge(new.relative_to(old.origin)))
    overflow = np.flatnonzero(~np.isfinite(new.moments.m2))
    if len(overflow):
        raise ValueError(f"the variance of sample {overflow[0]} overflows: scale the traces down")
    return new
