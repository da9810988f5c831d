"""Finds traces that are copies of earlier ones. A copy adds to t as if it were evidence."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import special

from pqlab_analysis.soundness.findings import Mask

Prints = NDArray[np.uint64]

_CHANCE = 1e-9
_ODD = np.uint64(0x9E3779B97F4A7C15)


def copies(prints: Prints) -> Mask:
    """Every trace that equals an earlier one."""
    rising = np.sort(prints)
    found = np.zeros(len(prints), bool)
    if (rising[1:] == rising[:-1]).any():
        found[:] = True
        found[np.unique(prints, return_index=True)[1]] = False
    return found


def copies_beyond_chance(prints: Prints) -> Mask:
    """For one class of traces that may well be equal by chance: the runs of traces that come a
    second time, and the traces that follow their equal, if that happens too often."""
    count = len(prints)
    found = np.zeros(count, bool)
    sizes = np.unique(prints, return_counts=True)[1].astype(np.float64)
    if len(sizes) in (0, 1, count):
        return found
    rate = float(sizes @ (sizes - 1)) / (count * (count - 1))
    follows = prints[1:] == prints[:-1]
    if follows.any() and special.bdtrc(int(follows.sum()) - 1, count - 1, rate) < _CHANCE:
        found[1:] = follows
    # Independent traces agree in `length` places in a row with the chance rate^length.
    length, windows = 1, prints
    while length * math.log(rate) > math.log(_CHANCE / count**2):
        if 2 * length >= count:
            return found
        early = windows[:-length] * _ODD
        windows, length = (early ^ early >> np.uint64(29)) * _ODD + windows[length:], 2 * length
    starts = np.cumsum(np.concatenate([np.zeros(length, bool), copies(windows)]))
    starts = np.pad(starts, (0, length - 1), "edge")
    return np.asarray(found | (starts[length:] > starts[:-length]))
