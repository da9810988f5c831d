"""The attack of the study `attack`, and the rule by which it names a coefficient.

The rule never sees the key. That only ranks the right guesses, and marks the answers afterwards.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pqlab.attacks import cpa
from pqlab.results import InconclusiveError
from pqlab.studies.attack_traces import Capture, Halfwords
from pqlab_analysis.attacks.intermediates import Integers
from pqlab_analysis.attacks.result import CpaPart, CpaResult
from pqlab_analysis.traces.table import Memory
from pqlab_analysis.traces.trace_set import Origin, TraceSet

ALPHA = 1e-3
"""The chance that the rule names any coefficient in traces that show nothing of the key."""


@dataclass(frozen=True)
class Answer:
    """What the attack says of one coefficient."""

    part: CpaPart
    named: tuple[int, ...]
    """One value; several, if they tie; or none."""
    share: int
    """In whose cycles the best guess peaks."""

    @property
    def recovered(self) -> bool:
        """Whether the right value is named, and no other."""
        return self.named == (self.part.right,)


def _correlate(name: str, samples: Halfwords, *intermediate: Any, **options: Any) -> CpaResult:
    traces = TraceSet(Path(name), "simulated", Memory(samples), origin=Origin(simulated=True))
    try:
        return cpa(traces, *intermediate, **options)
    except InconclusiveError as error:  # by its own rule, which is stricter than this study's
        assert isinstance(error.result, CpaResult)
        return error.result


def _break_ties(capture: Capture, pair: int, share: int, parts: list[CpaPart]) -> list[int]:
    """Choose among the pairs of guesses that tie, which differ by factors of 2.

    The pair's first instruction writes s0 u1 + s1 u0 back right after a word of the next
    polynomial of u. The distance between those two changes if s is doubled.
    """
    choices = list(itertools.product(*(part.ties for part in parts)))

    def distance(u: Integers, guess: int, _part: int) -> Integers:
        (s0, s1), (u0, u1, low, high) = choices[guess], u.T
        return np.asarray(((s0 * u1 + s1 * u0) ^ (high << 16 | low & 0xFFFF)) & 0xFFFF_FFFF)

    if not choices[1:]:
        return list(choices[0])
    first = sum(starts[pair + 1] - starts[pair] for starts in capture.starts[:share])
    inputs = capture.operands[:, :, 2 * pair : 2 * pair + 2].reshape(-1, 4)
    options = {"inputs": inputs, "guesses": len(choices), "parts": [0], "jobs": 1}
    found = _correlate("ties", capture.samples[pair][:, first : first + 1], distance, **options)
    return list(choices[found.parts[0].peaks.argmax()])


def _answers(capture: Capture, pair: int, parts: list[CpaPart]) -> list[Answer]:
    first_share = capture.starts[0][pair + 1] - capture.starts[0][pair]
    shares = [int(part.peak_sample >= first_share) for part in parts]
    named = [part.ties if part.above_chance else () for part in parts]
    if all(named):
        named = [(value,) for value in _break_ties(capture, pair, shares[0], parts)]
    return list(map(Answer, parts, named, shares))


def recover(
    name: str, capture: Capture, jobs: int, progress: Callable[[float], None]
) -> tuple[list[Answer], CpaResult]:
    """The answer for each coefficient, and all correlations as one result, for its plots."""
    answers, pairs = [], len(capture.samples)
    for pair, samples in enumerate(capture.samples):
        result = _correlate(
            name,
            samples,
            "mlkem-product",
            inputs=capture.operands[:, 0],
            key=capture.key,
            parts=(2 * pair, 2 * pair + 2),
            alpha=ALPHA / pairs,
            jobs=jobs,
            progress=lambda share, done=pair: progress((done + share) / pairs),
        )
        answers += _answers(capture, pair, list(result.parts))
    return answers, replace(result, parts=tuple(answer.part for answer in answers))
