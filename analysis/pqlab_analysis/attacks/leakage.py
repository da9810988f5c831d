"""From an intermediate value to the power that it is expected to draw."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.errors import InputError
from pqlab_analysis.moments import Floats

_HALF = 1 << 16


def bits(values: NDArray[Any], count: int) -> NDArray[np.int64]:
    """The lowest bits of each value, along a new last axis."""
    return np.asarray(values.astype(np.int64)[..., None] >> np.arange(count) & 1)


@cache
def _weights() -> NDArray[np.uint8]:
    return np.asarray(bits(np.arange(_HALF), 16).sum(axis=1), np.uint8)


def weight(values: NDArray[Any]) -> Floats:
    """The Hamming weight. A negative value counts as a word of 32 bits, or of 64 if it needs."""
    if values.dtype.kind == "f":
        raise InputError(
            "fractions have no Hamming weight; return integers, or use --leakage value"
        )
    if values.dtype.itemsize < 8:
        words = values.astype(np.uint32)
    else:
        words = np.where((values < 0) & (values >= -(2**31)), values % 2**32, values)
    halves = np.ascontiguousarray(words)[..., None].view(np.uint16)
    return np.asarray(sum(_weights()[half] for half in np.moveaxis(halves, -1, 0)), np.float64)


@cache
def _flips() -> Floats:
    """`flips_of_addition` in words of 16 bits, for 0 to 2^16."""
    shares = np.arange(_HALF + 1)[:, None] / 2.0 ** np.arange(1, 17)
    return np.asarray(2 * np.abs(shares - np.rint(shares)).sum(axis=1))


def flips_of_addition(values: NDArray[Any]) -> Floats:
    """How many bits of a uniformly random word of 32 bits change, on average, if a value is added.

    Bit i changes with twice the distance of value / 2^(i + 1) from the nearest integer as its
    chance. For the upper 16 bits, that is linear between the multiples of 2^16.
    """
    words = values.astype(np.uint32)
    low, high, table = words & 0xFFFF, words >> 16, _flips()
    return np.asarray(table[low] + table[high] + np.diff(table)[high] * (low / _HALF))
