"""What all plots share: colours, style, heading and frame."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from pqlab_analysis.result import Result

TRACE = "#33587a"
LEAK = "#b3261e"
OFF_SCALE = "#f3cdc9"
STAGE = "#8b9aa8"
INK = "#1d2329"
MUTED = "#5b6670"
RULE = "#dde1e5"

HEAD, FOOT, RIGHT = 0.56, 0.46, 0.32  # inches

_DPI = 170


@contextmanager
def style() -> Iterator[None]:
    """Our own style, whatever the user's matplotlibrc says, with all text taken literally."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
        matplotlib.rcdefaults()
        matplotlib.rc("text", parse_math=False, color=INK)
        matplotlib.rc("font", size=8)
        matplotlib.rc("axes", edgecolor=MUTED, labelcolor=MUTED, linewidth=0.6)
        matplotlib.rc("axes.spines", top=False, right=False)
        yield


def new_figure(result: Result, width: float, height: float, subtitle: str) -> Figure:
    """A figure that says what was tested, and whether it was simulated."""
    figure = Figure((width, height), dpi=_DPI)
    source = {True: " (simulated)", False: " (measured)", None: ""}[result.simulated]
    name = shorten(f"{result.experiment}, {result.variant}", int(width * 14) - 12)
    figure.text(0.06 / width, 1 - 0.17 / height, name + source, fontweight="bold")
    figure.text(0.06 / width, 1 - 0.32 / height, subtitle)
    return figure


def place_axes(figure: Figure, left: float, bottom: float, height: float) -> Axes:
    """Axes placed in inches; Matplotlib's layout engines would double the time to draw."""
    across, down = figure.get_size_inches()
    axes = figure.add_axes(
        (left / across, bottom / down, (across - left - RIGHT) / across, height / down)
    )
    axes.tick_params(colors=MUTED, labelsize=7.5, width=0.6, length=2.5)
    return axes


def to_png(figure: Figure, axes: Axes, columns: int = 3) -> bytes:
    """Add the legend of `axes`, and draw."""
    axes.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=columns,
        handlelength=1.6,
        frameon=False,
        fontsize=7.5,
        borderaxespad=0.2,
        borderpad=0.1,
        columnspacing=1.2,
        handletextpad=0.5,
    )
    file = io.BytesIO()
    FigureCanvasAgg(figure).print_png(file, metadata={"Software": None})  # type: ignore[no-untyped-call]
    return file.getvalue()


def shorten(text: str, longest: int) -> str:
    """Printable, and with its middle left out if it is too long."""
    text = "".join(character if character.isprintable() else "?" for character in text)
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]}\N{HORIZONTAL ELLIPSIS}{text[1 - longest // 2 :]}"


def tick(value: float, _position: int | None = None) -> str:
    """A whole number on an axis."""
    return f"{round(value):,}".replace("-", "\N{MINUS SIGN}")
