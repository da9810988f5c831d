"""Mergeable means and variances, and Welch's t-test on them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

CERTAIN = 1e9
"""The |t| of a sample that is constant in each class and differs between them. No t is larger."""

Floats = NDArray[np.float64]
Count = int | NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Moments:
    """The first two moments of each sample, over the traces of one class."""

    count: Count
    """Traces: one number, or one for each sample. It may be 0."""
    mean: Floats
    m2: Floats
    """The sum of squared deviations from the mean."""

    @classmethod
    def from_sums(cls, count: Count, total: ArrayLike, total_of_squares: ArrayLike) -> Self:
        """Convert exact integer sums of x and of x^2, without cancellation.

        The sums are moved, in integers, to the integer nearest the mean. What remains to be
        subtracted in floating point is then at most half of the sum of squares.
        Nothing overflows for up to 1e9 traces with |x| <= 4096.
        """
        sums = np.asarray(total).astype(np.int64, casting="same_kind", copy=False)
        squares = np.asarray(total_of_squares).astype(np.int64, casting="same_kind", copy=False)
        traces = np.maximum(count, 1).astype(np.int64, copy=False)
        mean = sums / traces
        pivot = np.rint(mean).astype(np.int64)
        rest = sums - pivot * traces
        m2 = (squares - pivot * (sums + rest)) - rest / traces * rest
        return cls(count, mean, m2)

    def merge(self, other: "Moments") -> "Moments":
        """The moments of both sets of traces together (Chan, Golub and LeVeque's update)."""
        count = self.count + other.count
        share = other.count / np.maximum(count, 1)
        delta = other.mean - self.mean
        step = delta * share
        mean = self.mean + step
        if not np.all(self.count):
            mean = np.where(self.count == 0, other.mean, mean)
        step *= self.count
        step *= delta
        step += self.m2
        step += other.m2
        return Moments(count, mean, step)

    def take(self, samples: NDArray[np.intp]) -> "Moments":
        """The moments of the samples at these indices."""
        count = self.count
        if isinstance(count, np.ndarray) and count.ndim:
            count = count[samples]
        return Moments(count, self.mean[samples], self.m2[samples])


def variance_of_mean(group: Moments) -> Floats:
    """The squared standard error of each sample's mean."""
    count = np.maximum(group.count, 2.0)
    variance: Floats = group.m2 * (1 / (count * (count - 1)))
    return variance


def welch(group0: Moments, group1: Moments) -> Floats:
    """Welch's t of each sample: (mean1 - mean0) / sqrt(var0 / n0 + var1 / n1).

    A sample that is constant in both groups gives 0 if the constants are equal and +-`CERTAIN`
    if they differ. A sample with fewer than two traces in a group gives 0.
    """
    error = variance_of_mean(group0)
    error += variance_of_mean(group1)
    np.sqrt(error, out=error)
    t = group1.mean - group0.mean
    error += t == 0  # Turns 0/0 into 0/1; x/0 is infinite and is clipped below.
    with np.errstate(divide="ignore", over="ignore"):
        t /= error
    np.clip(t, -CERTAIN, CERTAIN, out=t)
    too_few = np.minimum(group0.count, group1.count) < 2
    if too_few.any():
        np.copyto(t, 0.0, where=too_few)
    return t


def firmness(group0: Moments, group1: Moments) -> Floats:
    """The difference of the means, in its standard deviations over all ways to deal the traces to
    the groups. The samples must vary."""
    count = group0.count + group1.count
    between = (group1.mean - group0.mean) ** 2 * (group0.count / count * group1.count)
    return np.asarray(np.sqrt((count - 1) * between / (group0.m2 + group1.m2 + between)))


def degrees_of_freedom(group0: Moments, group1: Moments) -> Floats:
    """The Welch-Satterthwaite degrees of freedom of each sample, at least 1.

    Where both groups are constant the formula has no value; equal variances stand in.
    """
    count0, count1 = np.maximum(group0.count, 2.0), np.maximum(group1.count, 2.0)
    part0 = variance_of_mean(group0)
    total = part0 + variance_of_mean(group1)
    constant = total == 0
    share0 = (part0 + constant * (count1 / (count0 + count1))) / (total + constant)
    freedom: Floats = 1 / (share0**2 / (count0 - 1) + (1 - share0) ** 2 / (count1 - 1))
    return np.maximum(freedom, 1.0, out=freedom)
