"""The picture of a bivariate test."""

import numpy as np
from matplotlib.colors import ListedColormap, Normalize, to_rgb
from matplotlib.ticker import FuncFormatter, MaxNLocator

from pqlab_analysis import figures
from pqlab_analysis.moments import CERTAIN
from pqlab_analysis.result import FurtherTest, PairMap, Result
from pqlab_analysis.summary import TEST_TITLES, peak_place

_SIDE, _LEFT, _BAR = 4.0, 0.85, 1.0  # inches
_SHADES = 256
_MOST_RINGS = 16


def _colours(threshold: float, top: float) -> ListedColormap:
    """From white to grey-blue below the threshold, and reds above it."""
    levels = np.linspace(0, top, _SHADES)[:, None]
    white, quiet, leak = (np.array(to_rgb(c)) for c in ("white", figures.STAGE, figures.LEAK))
    below = white + (quiet - white) * levels / threshold
    above = leak * (1.25 - 0.75 * (levels - threshold) / (top - threshold))
    return ListedColormap(np.clip(np.where(levels > threshold, above, below), 0, 1))


def pair_plot(result: Result, test: FurtherTest, pairs: PairMap) -> bytes:
    """|t| of each pair of samples, as PNG."""
    cells, count = pairs.cells, len(pairs.samples)
    top = max(1.25 * test.threshold, cells[cells < CERTAIN].max(initial=0))
    width, height = _LEFT + _SIDE + _BAR, figures.FOOT + _SIDE + figures.HEAD
    with figures.style():
        figure = figures.new_figure(result, width, height, TEST_TITLES[test.name])
        axes, bar = (figures.place_axes(figure, _LEFT, figures.FOOT, _SIDE) for _ in range(2))
        for own, left, across in ((axes, _LEFT, _SIDE), (bar, _LEFT + _SIDE + 0.2, 0.14)):
            own.set_position((left / width, figures.FOOT / height, across / width, _SIDE / height))
        colours, norm = _colours(test.threshold, top), Normalize(0, top)
        image = axes.imshow(cells, colours, norm, interpolation="nearest", origin="lower")
        figure.colorbar(image, bar, label=f"|t|, red beyond {test.threshold:.2f}")
        leaking = np.argwhere(cells > test.threshold)
        if len(leaking) <= _MOST_RINGS:
            axes.plot(*leaking.T, "o", c=figures.LEAK, mfc="none", ms=8, mew=0.7)
        peak = np.searchsorted(pairs.samples, test.peak_samples, "right") - 1
        label = f"peak, at {peak_place(test)}"
        axes.plot(*peak, "s", c=figures.INK, mfc="none", ms=10, mew=0.8, label=label)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
            axis.set_major_formatter(
                FuncFormatter(lambda at, _: figures.tick(pairs.samples[round(at) % count]))
            )
            axis.set_label_text("sample")
        return figures.to_png(figure, axes)
