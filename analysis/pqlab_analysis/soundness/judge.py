"""Turns the tests' outcome into a verdict, or into none, for traces of any origin."""

import math
from dataclasses import replace

from pqlab_analysis import significance
from pqlab_analysis.result import CLASSIC_THRESHOLD, Result, Verdict
from pqlab_analysis.soundness.findings import Findings

FEWEST = 10
"""Traces in the smaller class. With fewer, neither verdict means anything."""

_SLACK = 0.9  # The two statistics differ a little on sound data too.


def _least_firmness(verdict: Verdict, traces: int, coarse: bool) -> float:
    """The `firmness` that a leak needs.

    Welch's test trusts each class's own variance, which a small class can have far too low, above
    all where samples take few values. Classes that do not leak share one variance, so a leak must
    also pass Student's test; and with few values, the normal limit of the permutation test.
    """
    bar = verdict.threshold
    if verdict.alpha is not None:
        level = significance.sidak_level(verdict.alpha, verdict.tests)
        bar = significance.critical_t(level, math.inf if coarse else traces - 2)
    bar *= _SLACK
    if coarse and verdict.alpha is not None:
        return bar
    return bar * math.sqrt((traces - 1) / (traces - 2 + bar**2))


def _of_size(result: Result, coarse: bool) -> list[str]:
    smaller, verdict = min(result.class_traces), result.verdict
    if smaller < FEWEST:
        return [
            f"The smaller class has {smaller} trace{'s' * (smaller != 1)}, and the test needs "
            f"{FEWEST}. Use more traces."
        ]
    least = _least_firmness(verdict, result.traces, coarse)
    if least**2 >= result.traces - 1:
        return [
            f"{result.traces} traces are too few for the test, with samples that take so few "
            "values. Use more traces."
        ]
    firmness = [verdict.firmness] * verdict.leak
    firmness += [test.firmness for test in result.further if test.leaking]
    otherwise = result.classic_recurred or any(found.leak for found in result.divergences)
    if firmness and max(firmness) < least and not otherwise:
        return [
            f"The {smaller:,} traces of the smaller class are too few for this result: a variance "
            "that is low by chance would explain it. Use more traces, in classes of like size."
        ]
    return []


def judge(result: Result, findings: Findings) -> Result:
    """The result with the verdict that its data supports."""
    feigning = [*findings.feigning, *_of_size(result, findings.coarse)]
    hiding = [*result.defects, *findings.hiding]
    verdict = result.verdict
    unconfirmed = verdict.classic_hits and result.classic_recurred is None
    if unconfirmed and verdict.alpha is not None and not result.leak:
        hiding.append(
            f"The classic test alone passed {CLASSIC_THRESHOLD} in both halves, and the hit is "
            "unconfirmed. Repeat the campaign with "
            + ("a fresh seed." if result.unit == "cycle" else "more traces, or fresh ones.")
        )
    return replace(
        result,
        leak=result.leak and not feigning,
        defects=feigning + hiding,
        warnings=[*findings.notes, *result.warnings],
    )
