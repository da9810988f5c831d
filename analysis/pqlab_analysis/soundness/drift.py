"""Tells a leak from drift, where one class was captured mostly before the other."""

from collections.abc import Sequence

import numpy as np

from pqlab_analysis.moments import Floats, Moments, variance_of_mean
from pqlab_analysis.soundness.findings import Findings, Mask
from pqlab_analysis.traces.trace_set import Labels

_FEWEST = 20
_MOST_LOOKED_AT = 1 << 16


def _times(labels: Labels) -> list[Floats]:
    step = -(-len(labels) // _MOST_LOOKED_AT) | 1
    return [np.flatnonzero(labels[::step] == label).astype(np.float64) for label in (0, 1)]


def in_blocks(labels: Labels) -> bool:
    """Whether a trace's place in the set tells much of its class."""
    first, second = _times(labels)
    if min(len(first), len(second)) < _FEWEST // 2:
        return False
    gap = abs(first.mean() - second.mean()) / np.concatenate([first, second]).std()
    return bool(gap > max(0.5, 3.5 * np.sqrt(1 / len(first) + 1 / len(second))))


class Drift:
    """Compares each class's early half with its late half, and carries that on in a line."""

    def __init__(self, labels: Labels) -> None:
        times = _times(labels)
        halves = [np.array_split(own, 2) for own in times]
        self._spans = [late.mean() - early.mean() for early, late in halves]
        self._gap = abs(times[0].mean() - times[1].mean())
        self._squares, self._samples, self._greatest = 0.0, 0, 0.0
        self._left = 0.0

    def add(self, halves: Sequence[Sequence[Moments]], t: Floats, leaking: Mask) -> None:
        """The next samples, as `halves[class][half]`."""
        spans = np.array(self._spans)
        rises = [late.mean - early.mean for early, late in halves]
        errors = [variance_of_mean(early) + variance_of_mean(late) for early, late in halves]
        weights = spans * [early.count for early, _ in halves]
        weights /= weights @ spans
        slope, error = np.abs(weights @ rises), np.sqrt(weights**2 @ errors)
        score = np.divide(slope, error, out=np.zeros(len(t)), where=error > 0)
        self._squares, self._samples = self._squares + score @ score, self._samples + len(t)
        if leaking.any():
            first, second = (early.merge(late).mean[leaking] for early, late in halves)
            difference = np.abs(second - first)
            doubt = np.hypot(difference / t[leaking], error[leaking] * self._gap)
            left = (difference - slope[leaking] * self._gap) / doubt
            self._left = max(self._left, float(left.max()))
            self._greatest = max(self._greatest, float(score[leaking].max()))

    def findings(self, leak: bool, threshold: float) -> Findings:
        """Whether drift explains the first-order leak, if there is one."""
        if not leak:
            return Findings()
        cause = "The traces of one group mostly come before the other's"
        if self._left <= threshold and (self._squares > 2 * self._samples or self._greatest > 3.5):
            return Findings(
                feigning=[
                    f"{cause}, and they drift within each group by enough to explain the "
                    "difference. Capture the groups in random order."
                ]
            )
        return Findings(
            notes=[
                f"{cause}. Drift within the groups does not explain the leak, but a change of the "
                "set-up between them would look the same."
            ]
        )
