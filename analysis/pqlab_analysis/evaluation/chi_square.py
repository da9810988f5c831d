"""The chi-square test of whether a sample has one distribution in both classes.

It follows Moradi, Richter, Schneider and Standaert, "Leakage detection with the chi-square test"
(TCHES 2018), with bins that are chosen and pooled without regard to the classes.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from pqlab_analysis import _native
from pqlab_analysis.central import Rows, is_native
from pqlab_analysis.moments import Floats
from pqlab_analysis.traces.table import Block

BINS = 32
PILOTS = 256
FEWEST_EXPECTED = 10
"""Adjacent bins are pooled until the smaller class expects this many traces in each."""
LARGEST_SCORE = 300.0

_TAIL = 10  # the share of the pilots, at each end, that may be strays

Counts = NDArray[np.uint32]


@dataclass(frozen=True)
class Bins:
    """For each sample, equal bins over the pilots' range, and one beyond each end."""

    low: Floats
    scale: Floats

    @classmethod
    def of(cls, pilots: Block) -> Self:
        """Where the pilots are whole numbers, each bin holds equally many of those."""
        inner = BINS - 2
        # A few stray traces must not squeeze all others into one bin.
        tail = len(pilots) // _TAIL
        ranked = np.sort(pilots, axis=0)[[0, tail, -1 - tail, -1]].astype(np.float64)
        least, lower, upper, most = ranked
        reach = np.where(upper > lower, (upper - lower) / 2, np.inf)
        low, high = np.maximum(least, lower - reach), np.minimum(most, upper + reach)
        whole = np.ones(len(low), bool) if pilots.dtype.kind != "f" else ~(pilots % 1).any(axis=0)
        low, high = np.where(whole, np.floor(low), low), np.where(whole, np.ceil(high), high)
        span = high - low
        steps = np.ceil((span + 1) / inner)
        finest = np.maximum(np.abs(low) * 1e-12, 1e-300)
        width = np.where(whole, steps, np.maximum(span / (inner - 1), finest))
        margin = np.where(whole, (inner * steps - span - 1) // 2 + 0.5, width / 2)
        return cls(low - margin, 1 / width)

    def count(self, counts: Counts, block: Block, rows: Rows) -> None:
        """Add `block[rows]` to `counts`, of shape (samples, BINS)."""
        values = block if is_native(block) else block.astype(np.float64)
        _native.count(counts, self.low, self.scale, values, rows)


def _pool(counts: Counts) -> Floats:
    """The counts by class, pooled bin and sample. Bins that are not needed stay empty."""
    by_bin = counts.transpose(0, 2, 1).astype(np.float64, order="C")
    sizes = by_bin.sum(axis=1)
    left = sizes.sum(axis=0)
    needed = FEWEST_EXPECTED * left / np.maximum(sizes.min(axis=0), 1)
    running = np.zeros_like(sizes)
    for number in range(BINS):
        running += by_bin[:, number]
        left -= by_bin[:, number].sum(axis=0)
        ends = ((running.sum(axis=0) >= needed) & (left >= needed)) | (number == BINS - 1)
        by_bin[:, number] = running * ends
        running *= ~ends
    return by_bin


def scores(counts: Counts) -> Floats:
    """-log10 p of each sample, from counts of shape (2, samples, BINS).

    With classes of unequal size, Pearson's statistic has a far heavier tail than the chi-square
    distribution at the levels used here. The likelihood-ratio statistic has not, and is never
    the smaller one for classes of equal size, so the smaller of the two is taken.
    """
    observed = _pool(counts)
    totals, sizes = observed.sum(axis=0), observed.sum(axis=1)
    pearson, ratio = np.zeros((2, totals.shape[1]))
    for seen, size in zip(observed, sizes, strict=True):
        expected = totals * (size / np.maximum(sizes.sum(axis=0), 1))
        divisor = np.where(expected > 0, expected, 1)
        pearson += ((seen - expected) ** 2 / divisor).sum(axis=0)
        ratio += 2 * special.xlogy(seen, seen / divisor).sum(axis=0)
    freedom = np.count_nonzero(totals, axis=0) - 1
    p = special.chdtrc(np.maximum(freedom, 1), np.clip(ratio, 0, pearson))
    return np.where(freedom > 0, np.abs(np.log10(np.maximum(p, 10**-LARGEST_SCORE))), 0.0)
