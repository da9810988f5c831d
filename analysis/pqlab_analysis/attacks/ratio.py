"""The streaming signal-to-noise ratio on arrays of traces."""

import math
import mmap
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pqlab_analysis import _native
from pqlab_analysis.central import is_native, offsets, portable, require_finite
from pqlab_analysis.errors import InputError
from pqlab_analysis.moments import CERTAIN, Floats
from pqlab_analysis.segments import strips
from pqlab_analysis.ttest import as_array
from pqlab_analysis.workers import available_cores

MOST_CLASSES = 1 << 16

_TILE = _native.CLASS_COLUMNS
_NARROW_TRACES = 1 << 15  # whose differences of 16-bit values sum to less than 2^31
_THREAD_VALUES = 1 << 20  # the least work that is worth a thread
_CONVERTED_ROWS, _CONVERTED_TILES = 4096, 8  # of a type that the native loops cannot read


def ratio(between: Floats, total: Floats) -> Floats:
    """From sums of squares to the SNR. It is 0 for a constant sample, and at most `CERTAIN`."""
    within = np.maximum(total - between, between / CERTAIN)
    return np.divide(between, within, out=np.zeros(within.shape), where=within > 0)


def _zeros(shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
    """Aligned, and with all pages mapped at once: one at a time, they cost as much as the sums."""
    count, flags = math.prod(shape), mmap.MAP_PRIVATE | getattr(mmap, "MAP_POPULATE", 0)
    pages = mmap.mmap(-1, max(count * np.dtype(dtype).itemsize, 1), flags=flags)
    return np.frombuffer(pages, dtype, count).reshape(shape)


class SNR:
    """The signal-to-noise ratio of one or more values at each sample, in one pass.

    Traces with the same value form a class. With the size n_c and the mean m_c of each class, and
    the mean m of all traces x::

        SNR = sum of n_c (m_c - m)^2 over classes / sum of (x - m_c)^2 over traces

    Noise alone gives about (classes - 1) / (traces - classes). A constant sample gives 0, and one
    without noise 1e9. Memory is at most 8 bytes for each value, class and sample.

    Args:
        classes: The labels are 0 to this less 1. At most 65,536.
        jobs: Threads for large batches; by default one for each core. No result depends on it.

    Example:
        >>> from pqlab import SNR
        >>> snr = SNR(2)
        >>> snr.update([[1, 10, 7], [2, 20, 7], [3, 12, 7], [2, 22, 7]], labels=[0, 1, 0, 1])
        >>> snr.values().tolist()
        [[0.0, 25.0, 0.0]]
    """

    def __init__(self, classes: int, *, jobs: int | None = None) -> None:
        if not 1 <= classes <= MOST_CLASSES:
            raise ValueError(f"the classes must be 1 to {MOST_CLASSES:,}, not {classes}")
        if jobs is not None and jobs < 1:
            raise ValueError(f"the jobs must be at least 1, not {jobs}")
        self._classes, self._jobs = int(classes), jobs
        self._begin(np.zeros(0), 0)

    def _begin(self, origin: NDArray[Any], parts: int) -> None:
        """Sums are about `origin`, the first trace, and lie in tiles as native/classes.h says.

        Those of small integers take half the memory, for as long as they are sure to fit.
        """
        narrow = origin.dtype.kind in "iu" and origin.itemsize <= 2
        tiles, self._samples = -(-len(origin) // _TILE), len(origin)
        self._origin = np.pad(origin.astype(np.float64), (0, -len(origin) % _TILE)).reshape(
            -1, _TILE
        )
        self._counts = np.zeros((parts, self._classes), np.int64)
        self._sums = _zeros((tiles, parts, self._classes, _TILE), "i4" if narrow else "f8")
        self._type = origin.dtype
        self._spread = np.tile([[0], [np.inf], [-np.inf]], (tiles, 1, _TILE))

    @property
    def counts(self) -> NDArray[np.int64]:
        """The traces so far, of shape (values, classes)."""
        return self._counts.copy()

    def _require_alike(self, samples: int, parts: int) -> None:
        if (samples, parts) != (self._samples, len(self._counts)):
            raise ValueError(
                f"these traces have {samples} samples and {parts} labels each, but earlier ones "
                f"had {self._samples} and {len(self._counts)}"
            )

    def _as_labels(self, labels: ArrayLike, traces: int) -> NDArray[np.uint16]:
        found = np.asarray(labels)
        if found.ndim not in (1, 2) or len(found) != traces or 0 in found.shape[1:]:
            raise ValueError(
                f"labels must have a row for each of {traces} traces, not {found.shape}"
            )
        if found.size and (
            found.dtype.kind not in "biu" or found.min() < 0 or found.max() >= self._classes
        ):
            raise ValueError(f"labels must be integers from 0 to {self._classes - 1}")
        return np.ascontiguousarray(np.atleast_2d(found.T), np.uint16)

    def _in_threads(self, work: Callable[[slice], None], size: int) -> None:
        tiles = len(self._sums)
        jobs = max(min(self._jobs or available_cores(), size // _THREAD_VALUES, tiles), 1)
        shares = [slice(s.start, s.stop) for s in strips(range(tiles), -(-tiles // jobs))]
        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(work, shares) if jobs > 1 else map(work, shares))

    def update(self, traces: ArrayLike, labels: ArrayLike) -> None:
        """Add a batch of traces.

        Args:
            traces: Shape (traces, samples), of any integer or floating-point type. It may be a
                memory map: it is never copied whole.
            labels: Each trace's class: shape (traces,), or (traces, values) for several values.

        Raises:
            ValueError: A shape, type, label or value is wrong. Nothing has been added.
        """
        values = as_array(traces)
        dealt = self._as_labels(labels, len(values))
        require_finite(values)
        if not len(values):
            return
        if not self._samples:
            self._begin(values[0], len(dealt))
        self._require_alike(values.shape[1], len(dealt))
        self._counts += [np.bincount(row, minlength=self._classes) for row in dealt]
        if (
            self._counts.max() > _NARROW_TRACES
            or values.dtype != self._type
            or not is_native(values)
        ):
            self._sums = self._sums.astype(np.float64, copy=False)
        self._in_threads(lambda tiles: self._add(values, dealt, tiles), values.size)

    def _add(self, traces: NDArray[Any], labels: NDArray[np.uint16], tiles: slice) -> None:
        def add(block: NDArray[Any], some: slice, origin: Floats, rows: slice) -> None:
            dealt, every = np.ascontiguousarray(labels[:, rows]), np.arange(len(block), dtype="i8")
            sums, spread = self._sums[some], self._spread[some]
            _native.add_classes(sums, spread, origin, dealt, block, every, portable())

        if is_native(traces):
            block = traces[:, tiles.start * _TILE : tiles.stop * _TILE]
            add(block, tiles, self._origin[tiles].ravel(), slice(None))
            return
        for first in range(tiles.start, tiles.stop, _CONVERTED_TILES):
            some = slice(first, min(first + _CONVERTED_TILES, tiles.stop))
            origin = self._origin[some].ravel()
            for top in range(0, len(traces), _CONVERTED_ROWS):
                rows = slice(top, top + _CONVERTED_ROWS)
                block = traces[rows, some.start * _TILE : some.stop * _TILE]
                add(offsets(block, origin[: block.shape[1]]), some, np.zeros(len(origin)), rows)

    def merge(self, other: "SNR") -> None:
        """Add all the traces that `other`, which has as many classes, has seen. It is unchanged."""
        if not isinstance(other, SNR):
            raise TypeError(f"an SNR merges with another SNR, not with {type(other).__name__}")
        if other._classes != self._classes:
            raise ValueError(f"this has {self._classes} classes, but the other {other._classes}")
        if not other._samples:
            return
        if not self._samples:
            self._begin(other._origin.ravel()[: other._samples], len(other._counts))
        self._require_alike(other._samples, len(other._counts))
        self._sums = self._sums.astype(np.float64, copy=False)
        with np.errstate(over="ignore", invalid="ignore"):
            shift, (squares, least, greatest) = other._origin - self._origin, other._spreads()
            ours, sums = self._spreads(), other._sums[:, 0].sum(axis=1)
            ours[0] += squares + shift * (2 * sums + other._counts[0].sum() * shift)
            np.minimum(ours[1], least + shift, out=ours[1])
            np.maximum(ours[2], greatest + shift, out=ours[2])
            for tile, step in enumerate(shift):
                self._sums[tile] += other._sums[tile] + other._counts[:, :, None] * step
        self._counts += other._counts

    def _spreads(self) -> Floats:
        return self._spread.swapaxes(0, 1)

    def _squares(self) -> tuple[Floats, Floats, Floats]:
        """For each sample: the sum of squares between the classes, for each value; the total sum
        of squares; and the square of the greatest distance from the mean."""
        if not self._samples:
            raise ValueError("there are no traces yet")
        traces, (tiles, parts, *_) = self._counts[0].sum(), self._sums.shape
        squares, least, greatest = self._spreads().reshape(3, -1)[:, : self._samples]
        if not np.isfinite(squares * traces).all():
            raise InputError("a variance overflows: scale the traces down")
        weights, between = 1 / np.maximum(self._counts, 1), np.empty((tiles, parts, _TILE))
        self._in_threads(
            lambda some: _native.weigh(between[some], self._sums[some], weights, portable()),
            self._sums.size,
        )
        sums = self._sums[:, 0].sum(axis=1, dtype=np.float64).ravel()[: self._samples]
        mean = sums / traces
        total = np.maximum(squares - sums * mean, 0)
        explained = np.clip(np.hstack(list(between))[:, : self._samples] - sums * mean, 0, total)
        return explained, total, np.maximum(greatest - mean, mean - least) ** 2

    def values(self) -> Floats:
        """The SNR, as float64 of shape (values, samples).

        Raises:
            ValueError: There are no traces, or their variance overflows.
        """
        return ratio(*self._squares()[:2])

    def least_values(self) -> Floats:
        """As `values`, less what stray traces in small classes could add, for a verdict.

        It is the lesser of two values. One leaves out what the farthest trace would add in the
        smallest class. The other shrinks the excess over chance by how much more that scatters
        if the noise has the heaviest tails that its farthest value allows.
        """
        between, total, farthest = self._squares()
        traces, present = int(self._counts[0].sum()), self._counts > 0
        shares = present / np.maximum(self._counts, 1)
        classes, others = present.sum(axis=1, keepdims=True), max(traces - 1, 1)
        stray = farthest * (shares.max(axis=1, keepdims=True) - 1 / traces) * (traces / others) ** 2
        rest = np.where(between - stray > total / CERTAIN, between - stray, 0)
        kurtosis = np.maximum(traces * farthest / np.where(total > 0, total, np.inf) - 3, 0)
        uneven = np.maximum(shares.sum(axis=1, keepdims=True) - classes**2 / traces, 0)
        normal = np.maximum(2 * (classes - 1) * (1 - classes / traces), 1)
        by_chance = total * (classes - 1) / others
        shrunk = by_chance + (between - by_chance) / np.sqrt(1 + kurtosis * uneven / normal)
        return np.minimum(ratio(rest, total - stray), ratio(shrunk, total))

    def varying(self) -> NDArray[np.bool_]:
        """Which samples are not constant."""
        _, least, greatest = self._spreads().reshape(3, -1)[:, : self._samples]
        return np.asarray(least < greatest)
