"""The verdict over a family of t-tests that arrives in chunks, in constant memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis import significance
from pqlab_analysis.defaults import ALPHA
from pqlab_analysis.envelope import EnvelopeBuilder
from pqlab_analysis.moments import CERTAIN, Floats, Moments, degrees_of_freedom, firmness, welch
from pqlab_analysis.result import CLASSIC_THRESHOLD, Verdict

__all__ = ["Criteria", "EnvelopeBuilder", "Found", "Scan"]

_LEAST_ALPHA = 1e-100  # Leaves room for the Sidak level within the range of a double.
_FIRM_ENOUGH = 25.0  # for the least alpha


@dataclass(frozen=True)
class Criteria:
    """What counts as a leak."""

    alpha: float = ALPHA
    """The chance of a false alarm anywhere in the family of tests."""
    threshold: float | None = None
    """If set, a leak is any |t| above it, and `alpha` is not used."""

    def __post_init__(self) -> None:
        if not _LEAST_ALPHA <= self.alpha < 1:
            raise ValueError(f"alpha must be at least {_LEAST_ALPHA} and below 1, not {self.alpha}")
        if self.threshold is not None and not 0 < self.threshold < CERTAIN:
            raise ValueError(f"the threshold must be above 0 and below 1e9, not {self.threshold}")


@dataclass(frozen=True)
class Found:
    """The tests of one chunk, with one entry for each sample."""

    t: Floats
    leaking: NDArray[np.bool_]
    classic: NDArray[np.int8]
    """The sign of t where both halves pass 4.5 with that sign; elsewhere 0."""


class Scan:
    """Tests samples chunk by chunk and keeps only what the verdict needs.

    `tests` is the size of the whole family, which sets the Sidak level.
    """

    def __init__(self, criteria: Criteria, tests: int) -> None:
        if tests < 0:
            raise ValueError(f"the number of tests must not be negative, but is {tests}")
        self._criteria = criteria
        self._tests = int(tests)
        self._level = significance.sidak_level(criteria.alpha, self._tests)
        self._peak = 0.0
        self._peak_index = 0
        self._peak_freedom: float | None = None
        self._leaking = 0
        self._classic = 0
        self._firmness = 0.0

    def add(self, first_index: int, halves: Sequence[Sequence[Moments]]) -> Found:
        """Test the samples from `first_index` on, given as `halves[class][half]`."""
        (early0, late0), (early1, late1) = halves
        early0, late0, early1, late1 = map(_uniform, (early0, late0, early1, late1))
        classic = _side(welch(early0, early1))
        if classic.any():
            classic *= classic == _side(welch(late0, late1))
        self._classic += int(np.count_nonzero(classic))
        found = self.add_classes(first_index, early0.merge(late0), early1.merge(late1))
        return Found(found.t, found.leaking, classic)

    def add_classes(self, first_index: int, group0: Moments, group1: Moments) -> Found:
        """As `add`, but for whole classes, and so without the classic test."""
        t = welch(group0, group1)
        magnitude = np.abs(t)
        found = Found(t, self._leaks(magnitude, group0, group1), np.zeros(len(t), np.int8))
        self._leaking += int(np.count_nonzero(found.leaking))
        if self._firmness < _FIRM_ENOUGH and found.leaking.any():
            chosen = np.flatnonzero(found.leaking)
            firmest = firmness(group0.take(chosen), group1.take(chosen)).max()
            self._firmness = max(self._firmness, float(firmest))
        if len(t):
            at = np.array([magnitude.argmax()])
            peak, index = float(magnitude[at[0]]), int(first_index) + int(at[0])
            # Of equal peaks the first wins, in whatever order the chunks come.
            if peak > 0 and (peak, -index) > (self._peak, -self._peak_index):
                self._peak, self._peak_index = peak, index
                self._peak_freedom = float(degrees_of_freedom(group0.take(at), group1.take(at))[0])
        return found

    def verdict(self, class_traces: tuple[int, int]) -> Verdict:
        """The outcome of the chunks added so far.

        A peak of 0 or `CERTAIN` has no degrees of freedom of its own. Its threshold is the one
        for equal variances, as is the threshold behind the smallest effect.
        """
        count0, count1 = class_traces
        constant = np.zeros(1)
        freedom = float(
            degrees_of_freedom(
                Moments(count0, constant, constant), Moments(count1, constant, constant)
            )[0]
        )
        effect = math.inf
        if min(count0, count1) >= 2:
            shift = significance.detectable_shift(self._threshold(freedom), freedom)
            effect = shift * math.sqrt(1 / count0 + 1 / count1)
        return Verdict(
            leak=self._leaking > 0,
            max_abs_t=self._peak,
            peak_index=self._peak_index,
            threshold=self._threshold(self._peak_freedom or freedom),
            alpha=self._criteria.alpha if self._criteria.threshold is None else None,
            tests=self._tests,
            leaking_samples=self._leaking,
            classic_hits=self._classic,
            smallest_effect=effect,
            firmness=self._firmness if self._firmness < _FIRM_ENOUGH else math.inf,
        )

    def _threshold(self, freedom: float) -> float:
        if self._criteria.threshold is not None:
            return float(self._criteria.threshold)
        return significance.critical_t(self._level, freedom)

    def _leaks(self, magnitude: Floats, group0: Moments, group1: Moments) -> NDArray[np.bool_]:
        if self._criteria.threshold is not None:
            return magnitude > self._criteria.threshold
        leaking = magnitude > significance.least_critical_t(self._level)
        if not leaking.any():
            return leaking
        # Welch's degrees of freedom are at least those of the smaller class.
        smaller = np.minimum(group0.count, group1.count)
        fewest = int((smaller[leaking] if smaller.ndim else smaller).min())
        beyond_doubt = significance.greatest_critical_t(self._level, fewest - 1)
        doubtful = np.flatnonzero(leaking & (magnitude <= beyond_doubt))
        freedom = degrees_of_freedom(group0.take(doubtful), group1.take(doubtful))
        leaking[doubtful] = significance.significant(magnitude[doubtful], freedom, self._level)
        return leaking


def _uniform(moments: Moments) -> Moments:
    """The same moments with one count if all samples share it, which halves the arithmetic."""
    count = moments.count
    if isinstance(count, np.ndarray) and count.size and count.min() == count.max():
        return Moments(int(count.flat[0]), moments.mean, moments.m2)
    return moments


def _side(t: Floats) -> NDArray[np.int8]:
    return (t > CLASSIC_THRESHOLD).view(np.int8) - (t < -CLASSIC_THRESHOLD).view(np.int8)
