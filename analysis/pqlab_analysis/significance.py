"""Significance levels, critical values and power of two-sided t-tests."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from pqlab_analysis.moments import CERTAIN, Floats

POWER = 0.9
"""The chance of detection at which the smallest effect is stated."""

_STEPS_PER_OCTAVE = 128
_OCTAVES = 20
_MARGIN = 1e-6  # Wider than the error of SciPy's quantiles, so no verdict rests on that error.


def sidak_level(alpha: float, tests: int) -> float:
    """The level of each test, 1 - (1 - alpha)^(1 / tests), for a family-wise rate of `alpha`."""
    return -math.expm1(math.log1p(-alpha) / max(tests, 1))


def critical_t(level: float, freedom: float) -> float:
    """The |t| whose two-sided p-value is `level`; at most `CERTAIN`."""
    return float(np.fmin(abs(special.stdtrit(freedom, level / 2)), CERTAIN))


def least_critical_t(level: float) -> float:
    """A bound below `critical_t` at any degrees of freedom."""
    return -float(special.ndtri(level / 2)) * (1 - _MARGIN)


def greatest_critical_t(level: float, freedom: float) -> float:
    """A bound above `critical_t` at `freedom` or more degrees of freedom."""
    return critical_t(level, freedom) * (1 + _MARGIN)


@lru_cache(maxsize=8)
def _brackets(level: float) -> tuple[Floats, Floats]:
    """Bounds of the critical |t| between neighbours on a geometric grid of degrees of freedom."""
    freedom = np.exp2(np.arange(_OCTAVES * _STEPS_PER_OCTAVE + 1) / _STEPS_PER_OCTAVE)
    critical = np.fmin(np.abs(special.stdtrit(freedom, level / 2)), CERTAIN)
    low = np.append(critical[1:] * (1 - _MARGIN), least_critical_t(level))
    return low, critical * (1 + _MARGIN)


def significant(magnitude: Floats, freedom: Floats, level: float) -> NDArray[np.bool_]:
    """Whether each |t| has a two-sided p-value below `level`. `CERTAIN` always has.

    A p-value costs as much as hundreds of comparisons. The critical value falls as the degrees
    of freedom rise, so a table settles all but the samples within a hair of it.
    """
    low, high = _brackets(level)
    row = np.minimum((np.log2(freedom) * _STEPS_PER_OCTAVE).astype(np.intp), len(low) - 1)
    passed: NDArray[np.bool_] = (magnitude > high[row]) | (magnitude >= CERTAIN)
    close = np.flatnonzero((magnitude >= low[row]) & ~passed)
    passed[close] = 2 * special.stdtr(freedom[close], -magnitude[close]) < level
    return passed


def detectable_shift(critical: float, freedom: float) -> float:
    """The noncentrality d at which t exceeds `critical` with probability `POWER`.

    With t = (Z + d) / S, the power is the mean of Phi(d - critical * S) over S, taken here over
    quantiles of S. SciPy's own inverse gives up at the critical values of very small campaigns.
    """
    points = 1000
    hurdles = critical * np.sqrt(
        special.chdtri(freedom, (np.arange(points) + 0.5) / points) / freedom
    )
    low, high = 0.0, float(hurdles.max() + special.ndtri(POWER))
    for _ in range(40):
        middle = (low + high) / 2
        if special.ndtr(middle - hurdles).mean() < POWER:
            low = middle
        else:
            high = middle
    return high
