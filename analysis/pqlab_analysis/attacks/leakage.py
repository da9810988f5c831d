"""From an intermediate value to the power that it is expected to draw."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis import _native
from pqlab_analysis.central import portable
from pqlab_analysis.errors import InputError
from pqlab_analysis.moments import Floats


def bits(values: NDArray[Any], count: int) -> NDArray[np.int64]:
    """The lowest bits of each value, along a new last axis."""
    return np.asarray(values.astype(np.int64)[..., None] >> np.arange(count) & 1)


def _of_words(values: NDArray[Any], added: bool) -> Floats:
    words = values.view(np.uint32) if values.dtype == np.int32 else values.astype(np.uint32)
    power = np.empty(values.shape)
    _native.predict(power.ravel(), words.ravel(), added, portable())
    return power


def weight(values: NDArray[Any]) -> Floats:
    """The Hamming weight. A negative value counts as a word of 32 bits, or of 64 if it needs."""
    if values.dtype.kind == "f":
        raise InputError(
            "fractions have no Hamming weight; return integers, or use --leakage value"
        )
    power = _of_words(values, added=False)
    if values.dtype.itemsize == 8 and (wide := (values >> 31) + (values < 0) != 0).any():
        power[wide] += _of_words(values[wide] >> 32, added=False)
    return power


def flips_of_addition(values: NDArray[Any]) -> Floats:
    """How many bits of a uniformly random word of 32 bits change, on average, if a value is added.

    The chance of bit i is twice the distance of value / 2^(i + 1) from the nearest integer.
    """
    return _of_words(values, added=True)
