"""The campaigns that a study asks for, and the panels that show them."""

from collections.abc import Callable
from dataclasses import dataclass

from pqlab_analysis.result import Result
from pqlab_analysis.study import Panel
from pqlab_analysis.summary import stage_totals

LIMITS = [
    "First-order masking does not stop attacks that combine both shares, single-trace attacks or "
    "faults.",
    "No board was measured. A pass says that the code does not leak in this model, at first order, "
    "with this many traces.",
]


@dataclass(frozen=True)
class Run:
    """One campaign of a study."""

    slug: str
    label: str
    experiment: str
    expected_leak: bool
    unmasked: bool = False
    masks: bool = True


Measure = Callable[[Run], Result]


def panels(measure: Measure, *runs: Run) -> list[Panel]:
    """Run each campaign, and note where its spikes are."""
    results = [(run, measure(run)) for run in runs]
    return [
        Panel(run.slug, run.label, result, run.expected_leak, _where(result))
        for run, result in results
    ]


def _where(result: Result) -> str:
    stages = [stage for stage in stage_totals(result) if stage.name != "start"]
    leaking = ", ".join(stage.name for stage in stages if stage.leaking_runs)
    quiet = ", ".join(stage.name for stage in stages if not stage.leaking_runs)
    if not leaking:
        return "No spike in any stage."
    return f"Spikes in {leaking}" + (f"; none in {quiet}." if quiet else ".")
