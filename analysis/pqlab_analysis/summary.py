"""A result in words, in totals and as JSON, without the cost of importing the plots."""

import heapq
import math
from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

from pqlab_analysis.result import Divergence, FurtherTest, Leak, Result

FEW_TRACES = 200
"""Below this many traces a result carries a warning."""
JSON_LEAKS = 100
_NINE_IN_TEN = 1.2816  # the normal distribution's quantile
TEST_TITLES = {
    "order-2": "Second-order t-test",
    "order-3": "Third-order t-test",
    "chi-square": "Chi-square test",
    "bivariate": "Bivariate second-order t-test",
    "shift": "t-test on the alignment's shifts",
    "winsorised": "t-test with far values pulled in",
    "winsorised-order-2": "Second-order t-test with far values pulled in",
    "winsorised-order-3": "Third-order t-test with far values pulled in",
    "winsorised-bivariate": "Bivariate t-test with far values pulled in",
}


@dataclass(frozen=True)
class StageTotal:
    """All runs of one stage."""

    name: str
    runs: int
    leaking_runs: int
    cycles: int
    max_abs_t: float


@dataclass(frozen=True)
class FunctionTotal:
    """All leaks of one function."""

    function: str
    instructions: int
    samples: int
    terms: list[str]
    max_abs_t: float


def headline(result: Result) -> str:
    """The verdict in one line, without a full stop."""
    if result.leak:
        return "Leakage detected"
    if result.inconclusive:
        seen = result.verdict.leak or any(test.leaking for test in result.further)
        return f"No verdict: the traces could {'feign' if seen else 'hide'} a leak"
    return f"No leakage detected with {result.traces:,} traces"


def peak_place(test: FurtherTest) -> str:
    """Such as "samples 5 and 17"; empty for a test of whole traces."""
    samples = " and ".join(f"{sample:,}" for sample in test.peak_samples)
    return samples and f"sample{'s' * (len(test.peak_samples) > 1)} {samples}"


def sensitivity(result: Result) -> str:
    """A sentence that gives the smallest effect the campaign could have seen."""
    effect = result.verdict.smallest_effect
    if not math.isfinite(effect):
        return "With so few traces no difference between the classes could have been found."
    size = f"{effect:.3g}" if effect < 100 else f"{effect:,.0f}"
    return (
        f"A difference of means of {size} standard deviations at one sample "
        "would be found 9 times out of 10; a smaller one may go unseen."
    )


def traces_needed(result: Result, leak: Leak) -> int | None:
    """The traces with which a calibrated chip would show this leak 9 times out of 10.

    t grows with their square root. None without such a chip, or if the leak is not in its samples.
    """
    if not result.chip or leak.term != "power":
        return None
    needed = result.traces * ((result.verdict.threshold + _NINE_IN_TEN) / leak.t) ** 2
    return max(math.ceil(float(f"{needed:.2g}")), FEW_TRACES)


def estimate(result: Result) -> str:
    """A sentence on the traces that a leak needs on a calibrated chip; empty without one."""
    start = f"Rough estimate for the chip of {result.chip}:"
    if result.chip and result.passed:
        return (
            f"{start} a leak of the model's terms needs more than about {result.traces:,} traces. "
            "The chip itself may leak sooner."
        )
    needed = min(filter(None, (traces_needed(result, leak) for leak in result.leaks)), default=0)
    if not needed or not result.leak:
        return ""
    about = "at most" if needed == FEW_TRACES else "about"
    return f"{start} {about} {needed:,} traces show the strongest leak 9 times out of 10."


def warnings_for(result: Result) -> list[str]:
    """The result's own defects and warnings, then those that follow from its figures."""
    warnings = [*result.defects, *result.warnings]
    if result.traces < FEW_TRACES:
        warnings.append(
            f"Only {result.traces} traces: below {FEW_TRACES} the test misses all but gross leaks "
            "and its false alarm rate is not reliable. Use more traces."
        )
    return warnings


def strongest_leaks(result: Result, count: int) -> list[Leak]:
    """The `count` leaks of greatest |t|; equals keep their order."""
    return heapq.nlargest(count, result.leaks, key=lambda leak: abs(leak.t))


def stage_totals(result: Result) -> list[StageTotal]:
    """One total for each stage name, in order of first run."""
    runs = defaultdict(list)
    for run in sorted(result.stages, key=lambda run: (run.start, -run.end)):
        runs[run.name].append(run)
    return [
        StageTotal(
            name,
            runs=len(group),
            leaking_runs=sum(bool(run.leak) for run in group),
            cycles=sum(run.end - run.start for run in group),
            max_abs_t=max(run.max_abs_t for run in group),
        )
        for name, group in runs.items()
    ]


def function_totals(result: Result) -> list[FunctionTotal]:
    """One total for each function that leaks, strongest first."""
    leaks = defaultdict(list)
    for leak in result.leaks:
        leaks[leak.place.function].append(leak)
    totals = [
        FunctionTotal(
            function,
            instructions=len({leak.place.address for leak in group}),
            samples=sum(leak.samples for leak in group),
            terms=sorted({leak.term for leak in group}),
            max_abs_t=max(abs(leak.t) for leak in group),
        )
        for function, group in leaks.items()
    ]
    return sorted(totals, key=lambda total: (-total.max_abs_t, -total.samples))


def to_json(result: Result) -> dict[str, Any]:
    """The result as plain Python values that strict JSON can hold."""
    verdict = result.verdict
    document: dict[str, Any] = _plain(
        {
            "experiment": result.experiment,
            "variant": result.variant,
            "model": result.model,
            "simulated": result.simulated,
            "leak": None if result.inconclusive else result.leak,
            "passed": result.passed,
            "headline": headline(result),
            "traces": result.traces,
            "set_aside": {reason: len(traces) for reason, traces in result.set_aside.items()},
            "class_names": result.class_names,
            "class_traces": result.class_traces,
            "cycles": result.cycles,
            "cycles_covered": result.cycles_covered,
            "max_abs_t": verdict.max_abs_t,
            "peak_index": verdict.peak_index,
            "peak_cycle": result.peak_cycle,
            "threshold": verdict.threshold,
            "alpha": verdict.alpha,
            "tests": verdict.tests,
            "leaking_samples": verdict.leaking_samples,
            "classic_hits": verdict.classic_hits,
            "classic_recurred": result.classic_recurred,
            "smallest_effect": verdict.smallest_effect,
            "leak_count": len(result.leaks),
            "leaks": [_flat(leak) for leak in strongest_leaks(result, JSON_LEAKS)],
            "divergences": [_flat(divergence) for divergence in result.divergences],
            "stages": [asdict(run) for run in result.stages],
            "history": [{"traces": traces, "max_abs_t": t} for traces, t in result.history],
            "setup": result.setup,
            "command": result.command,
            "warnings": warnings_for(result),
        }
    )
    if result.chip:
        for row, leak in zip(document["leaks"], strongest_leaks(result, JSON_LEAKS), strict=True):
            row["traces_needed"] = traces_needed(result, leak)
    if result.unit == "sample" or result.further:
        document["further"] = _plain({test.name: _further(test) for test in result.further})
    if result.unit == "sample":
        del document["peak_cycle"]
        document["samples"] = document.pop("cycles")
        document["samples_covered"] = document.pop("cycles_covered")
        for leak in document["leaks"]:
            leak["sample"] = leak.pop("cycle")
    return document


def _further(test: FurtherTest) -> dict[str, Any]:
    keys = ("statistic", "tests", "leaking", "peak", "peak_samples", "threshold")
    stages = [
        {"name": r.name, "start": r.start, "end": r.end, "peak": r.max_abs_t, "leak": r.leak}
        for r in test.stages
    ]
    return {"leak": test.leaking > 0, **{key: getattr(test, key) for key in keys}, "stages": stages}


def _flat(finding: Leak | Divergence) -> dict[str, Any]:
    fields = asdict(finding)
    return {**fields.pop("place"), **fields}


def _plain(value: Any) -> Any:
    """`value` with NumPy scalars as Python's, tuples as lists, and infinity as None."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "item"):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
