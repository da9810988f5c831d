"""Writes the report of a fault campaign, with its plot."""

import json
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from pqlab_analysis import figures
from pqlab_analysis.faults.result import CaseResult, FaultResult, Outcome
from pqlab_analysis.report import publish

COMMAND = "fault"
FILES = ("result.json", "report.html", "faults.png")

_COLOURS = {
    Outcome.DANGEROUS: figures.LEAK,
    Outcome.CRASH: "#d9a441",
    Outcome.DETECTED: figures.TRACE,
    Outcome.HARMLESS: "#a9bccd",
    Outcome.NO_EFFECT: figures.RULE,
}
_WIDTH, _PANEL, _GAP, _LEFT = 9.0, 1.15, 0.55, 0.62  # inches
_MARK = 110  # where the marks of dangerous faults stand, above the bars' 100%


def write_report(result: FaultResult, directory: Path) -> Path:
    """Write `FILES`, and return the path of report.html."""
    summary = json.dumps(result.to_json(), indent=2).encode() + b"\n"
    files = {"faults.png": plot(result), "result.json": summary}
    return publish(directory, COMMAND, files, "faults.html", result=result)


def plot(result: FaultResult) -> bytes:
    """For each case, the outcomes' shares over the course of the call, as a PNG."""
    height = figures.HEAD + len(result.cases) * (_PANEL + _GAP)
    with figures.style():
        figure = Figure((_WIDTH, height), dpi=170)
        name = figures.shorten(f"{result.name}, {result.variant}", 90)
        figure.text(0.06 / _WIDTH, 1 - 0.17 / height, f"{name} (simulated)", fontweight="bold")
        figure.text(0.06 / _WIDTH, 1 - 0.32 / height, result.headline)
        panels = []
        for above, case in enumerate(result.cases):
            bottom = height - figures.HEAD - 0.1 - _PANEL - above * (_PANEL + _GAP)
            panels.append(figures.place_axes(figure, _LEFT, bottom, _PANEL))
            _draw(panels[-1], case)
        panels[-1].set_xlabel("Instructions before the fault")
        return figures.to_png(figure, panels[0], columns=len(Outcome))


def _draw(axes: Axes, case: CaseResult) -> None:
    counts = np.array([case.histogram[outcome] for outcome in _COLOURS])
    edges = np.linspace(0, case.instructions, counts.shape[1] + 1)
    tops = 100 * counts.cumsum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    bottoms = [np.zeros(counts.shape[1]), *tops[:-1]]
    for (outcome, colour), top, bottom in zip(_COLOURS.items(), tops, bottoms, strict=True):
        axes.stairs(top, edges, baseline=bottom, fill=True, color=colour, lw=0, label=outcome.value)
    marks = ((edges[:-1] + edges[1:]) / 2)[counts[0] > 0]
    axes.plot(marks, [_MARK] * len(marks), "v", color=figures.LEAK, ms=3.5, mew=0, clip_on=False)
    axes.set(xlim=(0, case.instructions), ylim=(0, 118), yticks=(0, 50, 100), ylabel="% of faults")
    axes.xaxis.set_major_formatter(FuncFormatter(figures.tick))
    axes.locator_params("x", integer=True)
    axes.set_title(figures.shorten(case.name, 40), loc="left", fontsize=8, pad=3)
