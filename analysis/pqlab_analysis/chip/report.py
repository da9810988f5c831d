"""Writes the report of a calibration, with its plots and its profile."""

import json
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from pqlab_analysis import figures
from pqlab_analysis.chip import profile
from pqlab_analysis.chip.result import Calibration
from pqlab_analysis.report import publish

COMMAND = "calibrate"

_WIDTH, _LEFT = 9.0, 0.7  # inches


def files(with_profile: bool) -> list[str]:
    """Those that `write_report` writes."""
    plots = ["alignment.png", "weights.png", "score.png"]
    return [*[profile.FILE] * with_profile, "result.json", "report.html", *plots]


def write_report(result: Calibration, directory: Path, with_profile: bool) -> Path:
    """Returns the path of report.html."""
    documents = {"result.json": result.to_json()}
    if with_profile:
        documents[profile.FILE] = result.chip.to_json()
    written = {name: json.dumps(d, indent=2).encode() + b"\n" for name, d in documents.items()}
    with figures.style():
        written["alignment.png"] = _alignment(result)
        written["weights.png"] = _weights(result)
        written["score.png"] = _score(result)
    return publish(directory, COMMAND, written, "calibration.html", result=result)


def _figure(
    result: Calibration, subtitle: str, height: float, left: float = _LEFT
) -> tuple[Figure, Axes]:
    total = figures.HEAD + height + figures.FOOT
    figure = Figure((_WIDTH, total), dpi=170)
    source = {True: " (simulated)", False: " (measured)", None: ""}[result.simulated]
    name = figures.shorten(result.name, 90) + source
    figure.text(0.06 / _WIDTH, 1 - 0.17 / total, name, fontweight="bold")
    figure.text(0.06 / _WIDTH, 1 - 0.32 / total, subtitle)
    return figure, figures.place_axes(figure, left, figures.FOOT, height)


def _alignment(result: Calibration) -> bytes:
    figure, axes = _figure(result, "The chip's cycles against the model's", 1.5)
    lag = result.aligned - result.modelled
    axes.axhline(0, color=figures.STAGE, lw=0.6, ls="--", label="the model's timing")
    axes.step(
        result.modelled, lag - lag[0], color=figures.TRACE, lw=0.9, where="post", label="aligned"
    )
    axes.set(xlabel="Modelled cycle", ylabel="Extra cycles so far")
    axes.margins(x=0)
    axes.locator_params(integer=True, min_n_ticks=1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(figures.tick))
    return figures.to_png(figure, axes)


def _weights(result: Calibration) -> bytes:
    from matplotlib import colormaps

    names, terms = zip(*result.chip.strongest_first(), strict=True)
    phases, rows = result.chip.phases, np.arange(len(names))
    figure, axes = _figure(result, "What one bit adds to a sample", 0.5 + 0.17 * len(names), 1.3)
    for phase, colour in enumerate(colormaps["Blues"](np.linspace(0.95, 0.4, phases))):
        places = rows + 0.8 * ((phase + 0.5) / phases - 0.5)
        weights = [term.weights[phase] for term in terms]
        axes.barh(places, weights, 0.8 / phases, color=colour, label=f"phase {phase}")
    axes.axvline(0, color=figures.MUTED, lw=0.6)
    axes.set_yticks(rows, names)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel="Weight, in the traces' unit")
    return figures.to_png(figure, axes, columns=phases)


def _score(result: Calibration) -> bytes:
    figure, axes = _figure(result, "Correlation with the held-out traces", 1.9)
    score = result.score
    shares = 100 * (np.arange(len(score.cycles)) + 0.5) / max(len(score.cycles), 1)
    for values, colour, dashes, label in (
        (score.plain, figures.STAGE, "-", "equal weights"),
        (score.profile, figures.TRACE, "-", "the chip's weights"),
        (score.free, figures.INK, ":", "free weights in each cycle"),
    ):
        axes.plot(shares, np.sort(values), color=colour, ls=dashes, lw=1.1, label=label)
    axes.axvline(50, color=figures.RULE, lw=0.8, zorder=0)
    axes.set(xlim=(0, 100), xlabel="% of the scored cycles, sorted", ylabel="Correlation")
    return figures.to_png(figure, axes)
