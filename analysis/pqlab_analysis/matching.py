"""Finds where in each trace a pattern fits, by Pearson's correlation."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from pqlab_analysis.moments import Floats
from pqlab_analysis.segments import Shifts
from pqlab_analysis.traces.table import Block


def correlations(block: Block, pattern: Floats) -> Floats:
    """Pearson's correlation of the pattern with each row, at each place where it fits."""
    length, places = len(pattern), block.shape[1] - len(pattern) + 1
    rows = block - block.mean(axis=1, keepdims=True, dtype=np.float64)
    pattern = pattern - pattern.mean()
    size = fft.next_fast_len(block.shape[1], real=True)
    spectrum = fft.rfft(rows, size) * fft.rfft(pattern, size).conj()
    products = fft.irfft(spectrum, size)[:, :places]

    def windowed(values: Floats) -> Floats:
        running = np.cumsum(np.pad(values, ((0, 0), (1, 0))), axis=1)
        return np.asarray(running[:, length:] - running[:, :places])

    squares = windowed(rows**2)
    spread = squares - windowed(rows) ** 2 / length
    flat = spread <= 1e-12 * squares.max(axis=1, keepdims=True)
    return np.asarray(products / np.sqrt(np.where(flat, np.inf, spread)) / np.linalg.norm(pattern))


def best_places(block: Block, pattern: Floats) -> tuple[Shifts, Floats]:
    """Where in each row the pattern fits best, and the correlation there."""
    scores = correlations(block, pattern)
    return scores.argmax(axis=1).astype(np.int32), scores.max(axis=1)


def mean_pattern(pilots: Block, limit: int) -> Floats | None:
    """The mean of the pilots, aligned with one another and placed where the median one is.
    It lacks `limit` samples at each end. None if the pilots are flat."""
    values = pilots.astype(np.float64)
    windows = sliding_window_view(values, values.shape[1] - 2 * limit, axis=1)
    varying = np.flatnonzero(np.ptp(windows[:, limit], axis=1))
    if not len(varying):
        return None
    pattern = windows[varying[0], limit]
    for _ in range(3):
        places = best_places(values, pattern)[0]
        places = np.clip(places - int(np.median(places)) + limit, 0, 2 * limit)
        mean = windows[np.arange(len(values)), places].mean(axis=0)
        pattern = mean if np.ptp(mean) else pattern
    return np.array(pattern)
