"""Finds the cycles that a campaign measures, and cuts them into a scope's windows."""

from collections.abc import Sequence

from pqlab_analysis.traces.campaign.calibration import Span, Window
from pqlab_capture.campaign.plan import Stage
from pqlab_capture.device import StageRun
from pqlab_capture.errors import InputError


def find_run(log: Sequence[StageRun], stage: Stage, operation: object) -> StageRun:
    """A stage's run in the log, or an `InputError` that says which there are."""
    name, number = stage
    runs = [run for run in log if run.name == name]
    if not runs:
        names = ", ".join(dict.fromkeys(run.name for run in log))
        raise InputError(f"{operation} has no stage {name!r}; choose from {names}, or all")
    if number >= len(runs):
        raise InputError(
            f"{operation} has no run {number} of stage {name!r}; choose from 0 to {len(runs) - 1}"
        )
    return runs[number]


def split(first: int, samples: int, most: int, can_stream: bool) -> list[Window]:
    """Windows of at most `most` samples, or one streamed window if they would be several."""
    if samples > most and can_stream:
        return [Window(first, samples, stream=True)]
    return [Window(first + at, min(most, samples - at)) for at in range(0, samples, most)]


def place_stages(runs: Sequence[StageRun], trigger_cycles: int, start: int, end: int) -> list[Span]:
    """The runs that the trigger surrounds, as far as they lie between `start` and `end`.

    The log leaves out the harness, whose few cycles are taken to lie half before and half after.
    """
    lead = (trigger_cycles - (runs[-1].end - runs[0].start)) // 2 - runs[0].start
    edges = [0, *(run.start + lead for run in runs[1:]), trigger_cycles]
    spans = [
        Span(run.name, max(left, start), min(right, end))
        for run, left, right in zip(runs, edges[:-1], edges[1:], strict=True)
    ]
    return [span for span in spans if span.start < span.end]
