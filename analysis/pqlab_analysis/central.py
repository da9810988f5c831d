"""One-pass, mergeable central moments of one group of traces."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis import _native
from pqlab_analysis.errors import InputError
from pqlab_analysis.moments import Floats, Moments

ORDERS = (1, 2, 3)
Rows = NDArray[np.int64]

_NATIVE_TYPES = {np.dtype(name) for name in ("i1", "u1", "i2", "u2", "f4", "f8")}
_TILE_ROWS, _TILE_COLUMNS = 256, 2048  # of other types, converted at a time
_THREAD_VALUES, _THREAD_COLUMNS = 1 << 20, 256  # the least work that is worth a thread
_ROUNDING = 1e-13


@dataclass
class CentralSums:
    """For each sample: the mean less an origin, then the sums of (x - mean)^p up to 2 * order.

    The origin is the first trace. A large offset then costs no precision, and a constant sample
    is exactly zero throughout.
    """

    count: int
    origin: Floats
    values: Floats

    @classmethod
    def empty(cls, order: int, samples: int) -> Self:
        """The sums of no traces."""
        return cls(0, np.zeros(samples), np.zeros((2 * order, samples)))

    def copy(self) -> Self:
        """The same sums, which can change without these."""
        return replace(self, values=self.values.copy())

    def add(self, traces: NDArray[Any], rows: Rows, jobs: int = 1) -> None:
        """Add `traces[rows]`. The result does not depend on `jobs`."""
        if not len(rows):
            return
        if not self.count:
            self.origin = traces[rows[0]].astype(np.float64)
        samples = len(self.origin)
        jobs = max(min(jobs, len(rows) * samples // _THREAD_VALUES, samples // _THREAD_COLUMNS), 1)
        parts = [slice(samples * k // jobs, samples * (k + 1) // jobs) for k in range(jobs)]
        if jobs == 1:
            self._add_columns(traces, rows, parts[0])
        else:
            with ThreadPoolExecutor(jobs) as pool:
                list(pool.map(lambda part: self._add_columns(traces, rows, part), parts))
        self.count += len(rows)

    def _add_columns(self, traces: NDArray[Any], rows: Rows, columns: slice) -> None:
        values, origin, traces = self.values[:, columns], self.origin[columns], traces[:, columns]
        if is_native(traces):
            _native.add(values, self.count, origin, traces, rows, portable())
            return
        for left in range(0, len(origin), _TILE_COLUMNS):
            part = slice(left, left + _TILE_COLUMNS)
            for top in range(0, len(rows), _TILE_ROWS):
                tile = offsets(traces[rows[top : top + _TILE_ROWS], part], origin[part])
                zeros, every = np.zeros(tile.shape[1]), np.arange(len(tile), dtype=np.int64)
                _native.add(values[:, part], self.count + top, zeros, tile, every, portable())

    def merge(self, other: "CentralSums") -> None:
        """Add the traces of `other`, which is unchanged."""
        if not self.count:
            self.origin, self.values = other.origin, other.values.copy()
        elif other.count:
            with np.errstate(invalid="ignore", over="ignore"):
                shift = other.origin - self.origin
            # A cluster hands back arrays that are read-only.
            _native.merge(self.values, self.count, other.values.copy(), other.count, shift)
        self.count += other.count

    def require_finite(self, first_sample: int = 0) -> None:
        """Raise `InputError` if a sum has overflowed."""
        if len(wrong := np.flatnonzero(~np.isfinite(self.values[-1]))):
            raise InputError(
                f"the variance of sample {first_sample + wrong[0]} overflows: scale the traces down"
            )

    def moments(self, order: int, origin: Floats) -> Moments:
        """The mean and spread of what a t-test of this order compares.

        That is x - `origin`, (x - mean)^2, or ((x - mean) / deviation)^3, with the group's own
        mean and standard deviation (Schneider and Moradi, CHES 2015).
        """
        values, count = self.values, max(self.count, 1)
        if order == 1:
            return Moments(self.count, values[0] + (self.origin - origin), values[1])
        total, squares = values[order - 1], values[2 * order - 1]
        if order == 3:
            cubed = (values[1] / count) ** 1.5
            cubed[cubed == 0] = 1
            total, squares = total / cubed, squares / cubed / cubed
        return moments_of_sums(self.count, total, squares)


def moments_of_sums(count: int, total: Floats, squares: Floats) -> Moments:
    """From rounded sums of y and y^2. A spread within their rounding is taken to be that large,
    so that means which differ only by rounding are not certain to differ."""
    mean = total / max(count, 1)
    return Moments(count, mean, np.maximum(squares - mean * total, _ROUNDING * squares))


def portable() -> bool:
    """Whether the native loops are to do without AVX2 and AVX-512."""
    return os.environ.get("PQLAB_PORTABLE", "0") not in ("", "0")


def is_native(traces: NDArray[Any]) -> bool:
    """Whether the native loops can read these traces in place."""
    return (
        traces.dtype in _NATIVE_TYPES
        and traces.flags.aligned
        and traces.strides[1] == traces.itemsize
    )


def offsets(tile: NDArray[Any], origin: Floats) -> Floats:
    """`tile - origin`, rounded to float64 only after the subtraction."""
    with np.errstate(invalid="ignore", over="ignore"):
        if tile.dtype.kind in "iu" and tile.dtype.itemsize == 8:
            low = tile & tile.dtype.type(0xFFFFFFFF)  # Each part of the word fits a float64.
            return np.ascontiguousarray((tile - low) - origin + low, np.float64)
        return np.ascontiguousarray(tile - origin, np.float64)


def require_finite(traces: NDArray[Any], first_trace: int = 0, first_sample: int = 0) -> None:
    """Raise `InputError` at the first NaN or infinity."""
    if traces.dtype.kind != "f":
        return
    step = max(_THREAD_VALUES // traces.shape[1], 1)
    for top in range(0, len(traces), step):
        finite = np.isfinite(traces[top : top + step])
        if not finite.all():
            row, column = divmod(int(finite.argmin()), traces.shape[1])
            raise InputError(
                f"traces must be finite, but sample {first_sample + column} of trace "
                f"{first_trace + top + row} is "
                + ("NaN" if np.isnan(traces[top + row, column]) else "infinite")
            )
