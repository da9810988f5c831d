"""What chance alone gives, and which guesses the traces tell apart."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import special

from pqlab_analysis.moments import Floats

TIE = 1e-9
"""Correlations closer than this differ only by rounding."""

LEAST_FREEDOM = 12
"""With fewer degrees of freedom, samples of few values fit some guess exactly by chance."""

_ALMOST_ONE = 1 - 1e-12


def critical_correlation(level: float, freedom: int) -> float:
    """The |r| that unrelated values exceed with the chance `level`; 1 if no r is defined."""
    if freedom < 1:
        return 1.0
    return min(math.sqrt(1 - special.betaincinv(freedom / 2, 0.5, level)), _ALMOST_ONE)


def critical_snr(level: float, traces: int, classes: int) -> float:
    """The SNR that noise exceeds with the chance `level`, by the F distribution."""
    if not 1 < classes <= traces - LEAST_FREEDOM:
        return math.inf
    within = special.betaincinv((traces - classes) / 2, (classes - 1) / 2, level)
    return float(1 / within - 1) if within > 0 else math.inf


def adds_to(best: float, others: Floats, alike: Floats) -> Floats:
    """The best guess's partial correlation with a sample, given each other guess.

    `best` and `others` are correlations with that sample, and `alike` those between predictions.
    If the other guess is the right one, this is a correlation by chance.
    """
    room = np.maximum((1 - alike**2) * (1 - others**2), 0)
    return np.asarray(np.abs(best - alike * others) / np.sqrt(room + TIE))


def clearly_less(
    best: float, others: Floats, alike: Floats, freedom: int, level: float
) -> NDArray[np.bool_]:
    """Whether each other |r| is below the best one, by the one-sided test of Meng, Rosenthal and
    Rubin (Psychological Bulletin 111, 1992)."""
    best, others = min(best, _ALMOST_ONE), np.minimum(others, _ALMOST_ONE)
    apart, square = np.maximum(1 - np.abs(alike), TIE), (best**2 + others**2) / 2
    factor = (1 - np.minimum(apart / (2 * (1 - square)), 1) * square) / (1 - square)
    z = (np.arctanh(best) - np.arctanh(others)) * np.sqrt((freedom - 1) / (2 * apart * factor))
    return np.asarray(z > -special.ndtri(level))
