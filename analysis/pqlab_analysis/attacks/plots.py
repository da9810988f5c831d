"""The plots of `cpa` and `snr`, as PNG."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from pqlab_analysis import figures
from pqlab_analysis.attacks.result import Assessment, CpaResult, SnrResult
from pqlab_analysis.figures import FOOT, HEAD, INK, LEAK, STAGE, TRACE
from pqlab_analysis.moments import Floats
from pqlab_analysis.plots import PAGE

_HEIGHT, _LEFT, _LEGEND = 2.0, 0.68, 0.08  # inches
_MOST_POINTS = 2000
_MOST_LABELS = 32


@contextmanager
def _frame(result: Assessment, width: float, subtitle: str) -> Iterator[tuple[Figure, Axes]]:
    height = HEAD + _LEGEND + _HEIGHT + FOOT
    source = {True: " (simulated)", False: " (measured)", None: ""}[result.simulated]
    name = figures.shorten(f"{result.name}: {result.intermediate.name}", int(width * 14) - 12)
    with figures.style():
        figure = Figure((width, height), dpi=170)
        figure.text(0.06 / width, 1 - 0.17 / height, name + source, fontweight="bold")
        figure.text(0.06 / width, 1 - 0.32 / height, subtitle)
        yield figure, figures.place_axes(figure, _LEFT, FOOT, _HEIGHT)


def _lines(axes: Axes, x: object, rows: Sequence[object], label: str, colour: str) -> None:
    opacity = 1 if len(rows) < 4 else 0.6
    for number, row in enumerate(rows):
        axes.plot(x, row, color=colour, lw=0.9, alpha=opacity, label=None if number else label)  # type: ignore[arg-type]


def _logarithmic(axes: Axes, which: str, span: float) -> None:
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 500 else (1,)))
    axis.set_major_formatter(FuncFormatter(figures.tick))
    axis.set_minor_locator(NullLocator())


def _against_traces(axes: Axes, result: CpaResult) -> None:
    history = result.parts[0].history
    first = history.traces[history.thresholds < 1].min(initial=result.traces - 1)
    _logarithmic(axes, "x", result.traces / first)
    axes.set(xlabel="Traces", xlim=(first, result.traces))


def _defined(result: CpaResult, name: str) -> list[Floats]:
    """A series of each part's history, with gaps where the traces were too few to have an r."""
    histories = (part.history for part in result.parts)
    return [np.where(each.thresholds < 1, getattr(each, name), np.nan) for each in histories]


def correlation_plot(result: CpaResult, width: float = PAGE) -> bytes:
    """Each part's right guess and its strongest rival, against the number of traces."""
    histories = [part.history for part in result.parts]
    known, traces = result.parts[0].right is not None, histories[0].traces
    with _frame(result, width, "Peak correlation as traces are added") as (figure, axes):
        rival = "Best wrong guess" if known else "Best of the others"
        _lines(axes, traces, _defined(result, "wrong"), rival, STAGE)
        followed = "Right value" if known else "Highest at the end"
        _lines(axes, traces, _defined(result, "right"), followed, LEAK if known else TRACE)
        limit = np.max([each.thresholds for each in histories], axis=0)
        axes.plot(traces, limit, "--", color=INK, lw=0.9, label="Limit of chance")
        _against_traces(axes, result)
        axes.set(ylabel="|r|", ylim=(0, 1.02))
        if (highest := max(result.threshold, *(part.peak for part in result.parts))) < 0.15:
            axes.set(yscale="log", ylim=(min(highest, result.threshold) / 5, 1.1))
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axes.yaxis.set_minor_locator(NullLocator())
        return figures.to_png(figure, axes)


def rank_plot(result: CpaResult, width: float = PAGE) -> bytes:
    """The rank of each right value against the number of traces. The key must be known."""
    ranks, guesses = _defined(result, "ranks"), len(result.parts[0].guesses)
    with _frame(result, width, f"Rank of the right value among {guesses:,}") as (figure, axes):
        traces, each = result.parts[0].history.traces, f"Each {result.intermediate.noun}"
        _lines(axes, traces, ranks, each, TRACE)
        axes.axhline((guesses + 1) / 2, ls="--", color=INK, lw=0.9, label="A blind guess")
        _against_traces(axes, result)
        _logarithmic(axes, "y", guesses)
        axes.set(ylabel="Rank", ylim=(0.85, guesses * 1.1))
        return figures.to_png(figure, axes)


def _against_samples(
    axes: Axes, result: Assessment, curves: dict[int, Floats], above: set[int], threshold: float
) -> None:
    """Of the samples that share a point of the plot, the highest is drawn."""
    samples = result.samples
    edges = np.arange(0, len(samples), -(-len(samples) // _MOST_POINTS))
    drawn = {part: np.maximum.reduceat(curve, edges) for part, curve in curves.items()}
    for label, colour, parts in (
        ("Within chance", STAGE, sorted(curves.keys() - above)),
        ("Above chance", TRACE, sorted(above)),
    ):
        _lines(
            axes,
            samples.start + edges,
            [drawn[p] for p in parts],
            label,
            colour,
        )
    top = max(curve.max() for curve in curves.values())
    if np.isfinite(threshold):
        axes.axhline(threshold, ls="--", color=INK, lw=0.9, label="Limit of chance")
        top = max(top, threshold)
    for part in above if len(above) <= _MOST_LABELS else ():
        peak = (samples[int(curves[part].argmax())], curves[part].max())
        axes.plot(*peak, ".", color=TRACE, ms=3)
        axes.annotate(str(part), peak, (0, 3), textcoords="offset points", ha="center", size=6)
    axes.set(xlabel="Sample", xlim=(samples.start - 0.5, samples.stop - 0.5))
    axes.set_ylim(0, 1.12 * top or 1)
    axes.xaxis.set_major_formatter(FuncFormatter(figures.tick))
    axes.locator_params("x", integer=True)


def samples_plot(result: CpaResult, width: float = PAGE) -> bytes:
    """Where in the trace each part correlates."""
    with _frame(result, width, "Highest correlation of any guess") as (figure, axes):
        curves = {part.part: part.curve for part in result.parts}
        above = {part.part for part in result.parts if part.peak > part.threshold}
        _against_samples(axes, result, curves, above, result.threshold)
        axes.set_ylabel("|r|")
        return figures.to_png(figure, axes)


def snr_plot(result: SnrResult, width: float = PAGE) -> bytes:
    """Each part's SNR against the sample."""
    with _frame(result, width, result.headline) as (figure, axes):
        curves = {part.part: part.snr for part in result.parts}
        above = {part.part for part in result.parts if part.leaking_samples}
        thresholds = [part.threshold for part in result.parts if np.isfinite(part.threshold)]
        _against_samples(axes, result, curves, above, max(thresholds, default=np.inf))
        axes.set_ylabel("SNR")
        if axes.get_ylim()[1] > 1000:
            axes.set_yscale("symlog", linthresh=1)
            axes.set_ylim(0, 3 * axes.get_ylim()[1])
        return figures.to_png(figure, axes)
