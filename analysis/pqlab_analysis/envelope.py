"""Reduce any number of t-values to a plottable envelope."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.moments import CERTAIN, Floats
from pqlab_analysis.result import Envelope

_DETAIL_BINS = 1 << 17


class EnvelopeBuilder:
    """Collects the extremes of t over the cycles start <= cycle < end, in at most `bins` bins.

    If `detailed`, it also collects them in far finer bins, for a plot that can be zoomed.
    """

    def __init__(self, start: int, end: int, bins: int = 2000, *, detailed: bool = False) -> None:
        if end < start:
            raise ValueError(f"the envelope ends at cycle {end}, before its start at {start}")
        if bins < 1:
            raise ValueError(f"an envelope needs at least one bin, not {bins}")
        self._start, self._end = int(start), int(end)
        span = max(self._end - self._start, 1)
        self._width = -(-span // bins)
        # Row 0 is over all samples, row 1 over those whose |t| is below CERTAIN.
        self._low = np.full((2, -(-span // self._width)), np.inf)
        self._high = -self._low
        self._detail = EnvelopeBuilder(start, end, _DETAIL_BINS) if detailed else None

    def add(self, cycles: NDArray[np.integer[Any]], t: Floats) -> None:
        """Add samples with their cycles, which must not decrease within one call."""
        if cycles.ndim != 1 or cycles.shape != t.shape:
            raise ValueError(f"cycles of shape {cycles.shape} do not match t of shape {t.shape}")
        if not len(t):
            return
        if np.any(cycles[1:] < cycles[:-1]):
            raise ValueError("cycles must not decrease")
        first, last = int(cycles[0]), int(cycles[-1])
        if first < self._start or last >= self._end:
            raise ValueError(
                f"cycles {first} to {last} are not all in the window {self._start}:{self._end}"
            )
        bins = np.arange(
            (first - self._start) // self._width, (last - self._start) // self._width + 1
        )
        cuts = np.searchsorted(cycles, (self._start + bins * self._width).astype(cycles.dtype))
        occupied = np.diff(cuts, append=len(t)) > 0
        bins, cuts = bins[occupied], cuts[occupied]

        low, high = np.minimum.reduceat(t, cuts), np.maximum.reduceat(t, cuts)
        self._widen(0, bins, low, high)
        if low.min() <= -CERTAIN or high.max() >= CERTAIN:
            certain = np.abs(t) >= CERTAIN
            low = np.minimum.reduceat(np.where(certain, np.inf, t), cuts)
            high = np.maximum.reduceat(np.where(certain, -np.inf, t), cuts)
        self._widen(1, bins, low, high)
        if self._detail:
            self._detail.add(cycles, t)

    def finish(self) -> Envelope:
        """The envelope so far. A bin without samples holds 0."""
        low, high = (np.where(np.isinf(side), 0.0, side) for side in (self._low, self._high))
        return Envelope(self._start, self._width, low[0], high[0], (low[1], high[1]))

    def detail(self) -> Envelope | None:
        """The finer envelope so far, if there is one."""
        return self._detail.finish() if self._detail else None

    def _widen(self, row: int, bins: NDArray[Any], low: Floats, high: Floats) -> None:
        self._low[row, bins] = np.minimum(self._low[row, bins], low)
        self._high[row, bins] = np.maximum(self._high[row, bins], high)
