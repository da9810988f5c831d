"""The typical trace, from a few traces of both classes, and how each trace compares with it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis import _native
from pqlab_analysis.central import is_native, portable
from pqlab_analysis.moments import Floats
from pqlab_analysis.soundness.findings import Indices, Mask
from pqlab_analysis.traces.table import Block

PILOTS = 48
FENCE = 8.0
"""A value is far if it is more than so many robust standard deviations from the median."""
WINSORISED = 3.0
"""The winsorised test holds each value within so many."""
OVER_RANGE = 1e30
"""No measurement is so large. Instruments mark one that failed with 9.9e37 or the like."""

ENERGY, LEVEL, LIKENESS, FARTHEST, FLAT = range(5)
"""The columns of `Compared.facts`, which native/survey.h defines."""

_NORMAL_IQR = 1.349
_LANES = 8
_SUMMED = 256  # samples that suffice for a trace's sums, up to one in `_SPARSEST`
_SPARSEST = 16
_STEP_COLUMNS = 512
_QUIET_STEPS = 4  # With less noise than this, several values are often equal by chance.
_MARKED = 6  # of the pilots. Winsorising makes up for fewer.


@dataclass(frozen=True)
class Compared:
    """Some traces beside the typical one."""

    facts: NDArray[np.float32]
    prints: NDArray[np.uint64]


@dataclass(frozen=True)
class Quartiles:
    """How the values of each sample lie, in the pilots."""

    least: Floats
    lower: Floats
    centre: Floats
    upper: Floats
    greatest: Floats
    step: float
    """The least difference between two values: that of the converter, if there is one."""
    marker: Floats
    """A value that many traces share, far from all others; NaN where there is none."""

    @classmethod
    def of(cls, pilots: Block) -> Self:
        """From a few traces."""
        count = len(pilots)
        order = np.array(pilots.T, np.result_type(pilots, np.float32), order="C")
        order.sort(axis=1)
        places = (0, (count - 1) // 4, count // 2, count - 1 - (count - 1) // 4, count - 1)
        least, lower, centre, upper, greatest = (order[:, k].astype(np.float64) for k in places)
        gaps = np.diff(np.unique(order[:: -(-len(order) // _STEP_COLUMNS)]).astype(np.float64))
        step = float(gaps.min()) if len(gaps) else 0.0
        usual = float(np.median(upper - lower)) / _NORMAL_IQR
        marker = np.fmin(*(_marker(side, step, usual) for side in (order, order[:, ::-1])))
        return cls(least, lower, centre, upper, greatest, step, marker)

    @property
    def piled(self) -> Mask:
        """Where half of the values or more are equal, with none beyond them on one side."""
        return np.asarray((self.centre == self.least) | (self.centre == self.greatest))

    def scale(self) -> Floats:
        """A standard deviation that no outlier moves. So few pilots can put it far too low, so
        it is at least that of the median sample, and one step."""
        own = (self.upper - self.lower) / _NORMAL_IQR
        return np.maximum(own, max(float(np.median(own)), self.step) or 1.0)


@dataclass(frozen=True)
class Typical:
    """What the native loop needs of some adjacent samples."""

    low: Block
    high: Block
    centre: Block
    inverse: Block
    weight: NDArray[np.float32]
    stride: int
    summed: int
    """The samples that enter a trace's sums."""
    power: float
    """A trace's `LIKENESS` is `power` less if it lacks the first traces' waveform than if it
    has it. It is 0 if they have none."""
    base: float
    """The `LIKENESS` of a trace that lacks the waveform."""

    @classmethod
    def of(cls, pilots: Block, quartiles: Quartiles) -> Self:
        """From the pilots, in the order of their capture."""
        dtype = pilots.dtype if is_native(pilots) else np.dtype(np.float64)
        real = np.float64 if dtype == np.float64 else np.float32
        centre = np.where(np.abs(quartiles.centre) < OVER_RANGE, quartiles.centre, 0)
        scale = np.clip(quartiles.scale(), 1 / OVER_RANGE, OVER_RANGE / 100)
        width = len(centre)
        stride = _LANES * min(max(width // _SUMMED, 1), _SPARSEST)
        summed = (np.arange(0, width - _LANES + 1, stride)[:, None] + np.arange(_LANES)).ravel()
        waveform = np.zeros(width)
        waveform[summed], signal = _waveform(pilots[: max(len(pilots) // 8, 4), summed])
        # In units of the usual scale, so that the sums fit a float whatever the traces' unit.
        unit = float(np.median(scale))
        return cls(
            _as_bound(np.ceil, centre - FENCE * scale, dtype),
            _as_bound(np.floor, centre + FENCE * scale, dtype),
            centre.astype(real),
            (1 / scale).astype(real),
            np.clip(waveform / unit * (scale / unit), -OVER_RANGE, OVER_RANGE).astype(np.float32),
            stride,
            len(summed),
            power=signal * float(np.sum((waveform / unit) ** 2)),
            base=-float(np.sum(waveform / unit * (centre / unit))),
        )

    def winsorised(self, block: Block) -> Block:
        """The samples, each held near its median."""
        reach = WINSORISED / self.inverse
        return np.asarray(np.clip(block, self.centre - reach, self.centre + reach))

    def compare(self, block: Block, rows: Indices, excess: Floats) -> Compared:
        """Compare `block[rows]`. The squared distances of far values are added to `excess`."""
        found = Compared(np.zeros((len(block), 5), np.float32), np.zeros(len(block), np.uint64))
        _native.survey(
            found.facts,
            found.prints,
            excess,
            np.require(block, self.low.dtype, ["C", "A"]),
            rows.astype(np.int64, copy=False),
            self.low,
            self.high,
            self.centre,
            self.inverse,
            self.weight,
            FENCE**2,
            self.stride,
            portable(),
        )
        return found


def _marker(order: Block, step: float, usual: float) -> Floats:
    """The first value of each sorted row, if several share it, far from the rest.

    In a sample with little noise a rare value of the data looks so too. So it must also be far
    by the `usual` deviation, unless there are markers enough to have raised that.
    """
    found, count = np.full(len(order), np.nan), order.shape[1]
    if count < 2 * _MARKED:
        return found
    rows = np.flatnonzero((order[:, 0] == order[:, _MARKED - 1]) & (order[:, 0] != order[:, -1]))
    values = order[rows].astype(np.float64)
    marked = np.count_nonzero(values == values[:, :1], axis=1)
    quarter = (count - marked) // 4
    places = np.stack([marked, marked + quarter, count - 1 - quarter], axis=1)
    nearest, near, far = np.take_along_axis(values, places, axis=1).T
    scale = np.maximum(np.abs(far - near) / _NORMAL_IQR, _QUIET_STEPS * step)
    gap = np.abs(nearest - values[:, 0])
    apart = (gap > FENCE * scale) & (marked <= count - _MARKED)
    if np.count_nonzero(apart) < len(order) / 4:
        apart &= gap > FENCE * usual
    found[rows[apart]] = values[apart, 0]
    return found


def _as_bound(rounded: np.ufunc, values: Floats, dtype: np.dtype[Any]) -> Block:
    if dtype.kind == "f":
        return values.astype(dtype)
    return np.asarray(np.clip(rounded(values), np.iinfo(dtype).min, np.iinfo(dtype).max), dtype)


def _waveform(traces: Block) -> tuple[Floats, float]:
    """The traces' mean about its own mean, and the share of its power that is not their noise.

    Both are zero if it does not stand out from that.
    """
    values = np.where(np.abs(traces) < OVER_RANGE, traces, 0).astype(np.float64)
    if not values.size:
        return np.zeros(0), 0
    values -= values.mean(axis=1, keepdims=True)
    mean: Floats = values.mean(axis=0)
    noise = values.var(axis=0).mean() / max(len(values) - 1, 1)
    power = np.mean(mean**2)
    return (mean, float(1 - noise / power)) if power > 2 * noise else (np.zeros(len(mean)), 0)
