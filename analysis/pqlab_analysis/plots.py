"""The t-plot and the plot of peak |t| against the number of traces, as PNG."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import NDArray

from pqlab_analysis.figures import (
    FOOT,
    HEAD,
    INK,
    LEAK,
    OFF_SCALE,
    RIGHT,
    RULE,
    STAGE,
    TRACE,
    new_figure,
    place_axes,
    shorten,
    style,
    tick,
    to_png,
)
from pqlab_analysis.moments import CERTAIN, Floats
from pqlab_analysis.result import CLASSIC_THRESHOLD, Envelope, FurtherTest, Result, StageRun
from pqlab_analysis.significance import critical_t, sidak_level
from pqlab_analysis.summary import TEST_TITLES, headline, stage_totals

PAGE, HALF, THIRD = 9.0, 5.2, 4.2
"""Figure widths in inches, at which text stays legible across a page or a part of it."""

_LANE = 0.155  # inches
_LETTER = 0.066  # inches, in a tick label
_LINEAR = 10  # An axis that must reach past 3 times this is logarithmic beyond it.
_MOST_LANES = 14
_MOST_BOUNDARIES = 12
_MOST_MARKERS = 110
_MOST_RINGS = 8  # So few spikes are easy to overlook, and get a ring each.
_LONGEST_NAME = 24


def reach(results: Sequence[Result]) -> float:
    """The greatest |t| that plots of these results must show. Samples at 1e9 do not count."""
    values = [CLASSIC_THRESHOLD]
    for result in results:
        values.append(result.verdict.threshold)
        values.extend(np.abs(side).max(initial=0) for side in _on_scale(result.envelope))
    return float(max(values))


def t_plot(result: Result, width: float = PAGE, limit: float | None = None) -> bytes:
    """t against cycles, over one lane for each stage. `limit` is a `reach` shared with others."""
    return _series_plot(result, _subtitle(result), "t", width, limit)


def further_plot(result: Result, test: FurtherTest) -> bytes:
    """The same plot for a test beyond the first order."""
    assert test.envelope is not None
    verdict = replace(result.verdict, threshold=test.threshold)
    shown = replace(result, verdict=verdict, envelope=test.envelope, stages=test.stages)
    return _series_plot(shown, TEST_TITLES[test.name], test.statistic, PAGE, None)


def _subtitle(result: Result) -> str:
    return "First-order t-test" if result.further and not result.inconclusive else headline(result)


def _series_plot(
    result: Result, subtitle: str, statistic: str, width: float, limit: float | None
) -> bytes:
    lanes = _lanes(result)
    left = max([0.72, *(0.16 + _LETTER * len(name) for name, _ in lanes)])
    below = FOOT + (len(lanes) * _LANE + 0.06 if lanes else 0)
    height = 2.5 if width >= PAGE else 2.0
    envelope = result.envelope
    edges = envelope.start + envelope.width * np.arange(len(envelope.low) + 1, dtype=np.float64)
    margin = max(edges[-1] - edges[0], 1) * 0.006  # Keeps the first and last bins off the frame.

    with style():
        figure = new_figure(result, width, HEAD + height + below, subtitle)
        axes = lowest = place_axes(figure, left, below, height)
        top = _scale_t(axes, limit or reach([result]), statistic, signed=statistic == "t")
        _draw_envelope(axes, result, edges, top)
        _draw_thresholds(axes, result.verdict.threshold, statistic == "t")
        if lanes:
            axes.set_xticks([])
            axes.set_xlim(edges[0] - margin, edges[-1] + margin)
            lowest = place_axes(figure, left, FOOT, len(lanes) * _LANE)
            _draw_lanes(lowest, lanes)
            if len(result.stages) <= _MOST_BOUNDARIES:
                cycles = sorted({cycle for run in result.stages for cycle in (run.start, run.end)})
                axes.vlines(cycles, -top, top, colors=STAGE, linewidths=0.4, zorder=1.5)
        lowest.set_xlim(edges[0] - margin, edges[-1] + margin)
        room = int((width - left - RIGHT) / (0.15 + _LETTER * len(tick(edges[-1]))))
        lowest.xaxis.set_major_locator(MaxNLocator(max(room, 3), integer=True, steps=[1, 2, 5]))
        lowest.xaxis.set_major_formatter(FuncFormatter(tick))
        cycle = "cycle (modelled)" if result.simulated else "cycle (measured)"
        lowest.set_xlabel(cycle if result.unit == "cycle" else result.unit)
        return to_png(figure, axes)


def history_plot(result: Result, width: float = PAGE) -> bytes:
    """The peak |t| against the number of traces."""
    history = result.history or [(result.traces, result.verdict.max_abs_t)]
    traces, peaks = np.array(history, dtype=np.float64).T
    traces = np.maximum(traces, 1)
    certain = peaks >= CERTAIN
    height = 1.6 if width >= PAGE else 1.35

    with style():
        figure = new_figure(result, width, HEAD + height + FOOT, _subtitle(result))
        axes = place_axes(figure, 0.72, FOOT, height)
        needed = max(result.verdict.threshold, peaks[~certain].max(initial=CLASSIC_THRESHOLD))
        needed *= 1.5 if certain.any() else 1  # Keeps the marks well clear of the threshold.
        top = _scale_t(axes, needed, "peak |t|", signed=False)
        span = traces.min() / 1.3, traces.max() * 1.3
        axes.set_xscale("log")
        axes.set_xlim(*span)
        if span[1] / span[0] < 4:
            axes.set_xticks(traces[[0, -1]])
        else:
            steps = (1, 2, 5) if span[1] / span[0] < 10 ** (width / 3) else (1,)
            axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=12))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(tick))
        axes.set_xlabel("traces")

        grid = np.geomspace(*span, 48)
        axes.plot(grid, _threshold_curve(result, grid), "--", c=INK, lw=0.8, label="threshold")
        axes.axhline(CLASSIC_THRESHOLD, ls=":", c=INK, lw=0.8, label=f"{CLASSIC_THRESHOLD}")
        colour = LEAK if result.verdict.leak else TRACE
        axes.plot(traces, np.where(certain, np.nan, peaks), "o-", c=colour, lw=1.2, ms=3)
        if certain.any():
            axes.vlines(traces[certain], 0, top, colors=OFF_SCALE, linewidths=2, zorder=1)
            _mark_off_scale(axes, traces[certain], top, "1e9, off the scale")
        return to_png(figure, axes)


def _scale_t(axes: Axes, needed: float, name: str, *, signed: bool) -> float:
    """Give the axis room for `needed`, and above that for off-scale marks. Returns its top."""
    if needed <= 3 * _LINEAR:
        top = needed * 1.25
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5]))
        axes.set_ylabel(name)
    else:
        decades = math.log10(needed / _LINEAR)
        top = needed * 10 ** (0.15 + 0.15 * decades)
        axes.set_yscale("symlog", linthresh=_LINEAR, linscale=max(1, decades / 2))
        ticks = [10.0**power for power in range(1, int(math.log10(top)) + 1, 1 + int(decades) // 4)]
        axes.set_yticks([*(-value for value in ticks if signed), 0, *ticks])
        axes.yaxis.set_minor_locator(NullLocator())
        axes.set_ylabel(f"{name}, log beyond {_LINEAR}")
    axes.yaxis.set_major_formatter(
        FuncFormatter(lambda t, _: tick(t) if abs(t) < 1e4 else f"{t:.0e}".replace("+0", ""))
    )
    axes.set_ylim(-top if signed else 0, top)
    axes.grid(axis="y", color=RULE, linewidth=0.5)
    axes.set_axisbelow(True)
    return float(top)


def _on_scale(envelope: Envelope) -> tuple[Floats, Floats]:
    low, high = envelope.on_scale or (envelope.low, envelope.high)
    return np.where(np.abs(low) < CERTAIN, low, 0), np.where(np.abs(high) < CERTAIN, high, 0)


def _draw_envelope(axes: Axes, result: Result, edges: Floats, top: float) -> None:
    low, high = _on_scale(result.envelope)
    threshold = result.verdict.threshold
    centres = (edges[:-1] + edges[1:]) / 2
    label: str | None = "±1e9, off the scale"
    for sign, shown, extreme in ((1, high, result.envelope.high), (-1, low, result.envelope.low)):
        extent = np.maximum(sign * shown, 0)
        _bars(axes, edges, extent > 0, 0, sign * np.minimum(extent, threshold), TRACE, 2)
        _bars(axes, edges, extent > threshold, sign * threshold, sign * extent, LEAK, 2.1)
        above = np.flatnonzero(extent > threshold)
        if len(above) <= _MOST_RINGS:
            axes.plot(centres[above], shown[above], "o", c=LEAK, mfc="none", ms=5.5, mew=0.7)
        certain = sign * extreme >= CERTAIN
        if certain.any():
            _bars(axes, edges, certain, 0, np.full_like(extent, sign * top), OFF_SCALE, 1)
            where = np.flatnonzero(certain)
            _, spaced = np.unique(where * _MOST_MARKERS // len(certain), return_index=True)
            _mark_off_scale(axes, centres[where[spaced]], sign * top, label)
            label = None


def _bars(
    axes: Axes,
    edges: Floats,
    drawn: NDArray[np.bool_],
    base: float,
    tips: Floats,
    colour: str,
    layer: float,
) -> None:
    """A bar for each drawn bin. Its outline keeps it visible when a bin is less than a pixel."""
    runs = np.flatnonzero(np.diff(drawn, prepend=False, append=False)).reshape(-1, 2)
    outlines = [
        np.column_stack(
            (
                np.repeat(edges[first : last + 1], 2),
                np.concatenate(([base], np.repeat(tips[first:last], 2), [base])),
            )
        )
        for first, last in runs
    ]
    _fill(axes, outlines, colour, layer)


def _fill(axes: Axes, outlines: Sequence[Floats], colour: str, layer: float) -> None:
    shapes = PolyCollection(outlines, color=colour, linewidth=0.85, zorder=layer, snap=False)
    axes.add_collection(shapes, autolim=False)


def _mark_off_scale(axes: Axes, positions: Floats, edge: float, label: str | None) -> None:
    axes.plot(
        positions,
        np.full_like(positions, 0.975 if edge > 0 else 0.025),
        "^" if edge > 0 else "v",
        transform=axes.get_xaxis_transform(),
        color=LEAK,
        markersize=4,
        markeredgewidth=0,
        label=label,
        zorder=4,
    )


def _draw_thresholds(axes: Axes, threshold: float, is_t: bool) -> None:
    size = f"{threshold:.2f}" if threshold < 1000 else f"{threshold:,.0f}"
    if not is_t:
        axes.axhline(threshold, ls="--", c=INK, lw=0.8, zorder=3, label=f"threshold {size}")
        return
    for level, line, label in (
        (threshold, "--", f"threshold ±{size}"),
        (CLASSIC_THRESHOLD, ":", f"±{CLASSIC_THRESHOLD}"),
    ):
        axes.axhline(level, ls=line, c=INK, lw=0.8, zorder=3, label=label)
        axes.axhline(-level, ls=line, c=INK, lw=0.8, zorder=3)


def _threshold_curve(result: Result, traces: Floats) -> list[float]:
    """The criterion at each number of traces, for classes of equal size and variance."""
    verdict = result.verdict
    if verdict.alpha is None:
        return [verdict.threshold] * len(traces)
    level = sidak_level(verdict.alpha, verdict.tests)
    return [critical_t(level, max(count - 2, 1)) for count in traces]


def _lanes(result: Result) -> list[tuple[str, list[StageRun]]]:
    """The runs of each stage name. Of too many names, the weakest share the last lane."""
    totals = stage_totals(result)
    if len(totals) > _MOST_LANES:
        ranked = sorted(totals, key=lambda total: (-total.leaking_runs, -total.cycles))
        totals = [total for total in totals if total in ranked[: _MOST_LANES - 1]]
    runs: dict[str, list[StageRun]] = {total.name: [] for total in totals}
    others: list[StageRun] = []
    for run in result.stages:
        runs.get(run.name, others).append(run)
    lanes = [(shorten(name, _LONGEST_NAME), group) for name, group in runs.items()]
    return [*lanes, ("other stages", others)] if others else lanes


def _draw_lanes(axes: Axes, lanes: list[tuple[str, list[StageRun]]]) -> None:
    for leak, colour in ((False, STAGE), (True, LEAK)):
        boxes = [
            np.column_stack(
                (np.repeat([run.start, run.end], 2), row + np.array([-0.27, 0.27, 0.27, -0.27]))
            )
            for row, (_, runs) in enumerate(lanes)
            for run in runs
            if run.leak == leak
        ]
        _fill(axes, boxes, colour, 2)
    axes.set_ylim(len(lanes) - 0.4, -0.5)
    axes.set_yticks(range(len(lanes)), [name for name, _ in lanes], color=INK)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", color=RULE, linewidth=0.5)
    axes.set_axisbelow(True)
    axes.spines["left"].set_visible(False)
