"""Finds the trace from which on a capture changed, as when a probe came off or it was resumed."""

from dataclasses import dataclass

import numpy as np

from pqlab_analysis.moments import Floats
from pqlab_analysis.soundness.findings import Indices, is_one_sided
from pqlab_analysis.traces.trace_set import Labels

_FEWEST = 16
_LEAST_SHARE = 0.05
_CLEAR = 6.0  # standard errors of a rank sum, at the best of all places


@dataclass(frozen=True)
class Course:
    """Some traces in the order of their capture. The unit is a sample's usual deviation."""

    numbers: Indices
    labels: Labels
    level: Floats
    """The mean distance from the typical trace."""
    energy: Floats
    """The mean squared distance from it."""
    likeness: Floats | None
    """1 for a trace with the waveform of the first traces, and 0 for one without; None if they
    have none."""

    def of_class(self, label: int) -> "Course":
        """The traces of one class."""
        own = self.labels == label
        likeness = None if self.likeness is None else self.likeness[own]
        return Course(
            self.numbers[own], self.labels[own], self.level[own], self.energy[own], likeness
        )


def _split(values: Floats) -> int | None:
    """Where the values clearly change, by Pettitt's test with each place standardised."""
    count = len(values)
    if count < 2 * _FEWEST or not np.isfinite(values).all():
        return None
    before = np.arange(_FEWEST, count - _FEWEST + 1)
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[places]  # scipy.stats takes 0.4 s to load
    sums = np.cumsum(ranks - (count + 1) / 2)[before - 1]
    scores = np.abs(sums) / np.sqrt(before * (count - before) * ((count + 1) / 12))
    return int(before[scores.argmax()]) if scores.max() > _CLEAR else None


def _medians(values: Floats, at: int) -> tuple[float, float]:
    return float(np.median(values[:at])), float(np.median(values[at:]))


def _change(course: Course, least_share: float) -> tuple[int, str] | None:
    count = len(course.numbers)

    def matters(at: int) -> bool:
        return min(at, count - at) >= least_share * count

    if course.likeness is not None and (at := _split(course.likeness)):
        early, late = _medians(course.likeness, at)
        if early > 0.5 and late < early / 2 and count - at >= least_share * count:
            return at, "lack the waveform of those before: they are noise alone, or shifted"
    noise = np.maximum(course.energy - course.level**2, 0)
    if (at := _split(noise)) and matters(at):
        early, late = _medians(noise, at)
        if max(early, late) > 4 * min(early, late):
            ratio = "less than half" if late < early else "over twice"
            return at, f"vary {ratio} as much as those before"
    if (at := _split(course.level)) and matters(at):
        early, late = _medians(course.level, at)
        within = np.median(noise) + np.median(np.abs(course.level[:at] - early)) ** 2
        # The step would add this to the variance of every sample.
        if (late - early) ** 2 * at * (count - at) / count**2 > 3 * within:
            return at, "lie at another level than those before"
    return None


def changes(course: Course) -> list[str]:
    """Why a part of the capture could hide a leak that the rest would show."""
    if not (change := _change(course, _LEAST_SHARE)):
        return []
    return [_fault(int(course.numbers[change[0]]), f"{change[1]}, which hides leaks")]


def one_sided_changes(course: Course) -> list[str]:
    """Why a part of the capture could feign a leak: it differs, and one class has too much of it.

    A change counts only within a class, since that between two classes may be the leak.
    """
    for label in (0, 1):
        own = course.of_class(label)
        if change := _change(own, 0):
            first = int(own.numbers[change[0]])
            parts = np.split(course.labels, [np.searchsorted(course.numbers, first)])
            table = [np.bincount(part, minlength=2) for part in parts]
            if is_one_sided(table):
                uneven = "and the groups share them unevenly, which feigns a leak"
                return [_fault(first, f"{change[1]}, {uneven}")]
    return []


def _fault(first: int, what: str) -> str:
    return (
        f"The traces from about number {first:,} on {what}. Capture them again, or test each part "
        f"alone, as with `pqlab analyze --traces :{first}`."
    )
