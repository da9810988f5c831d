"""The options of `analyze` and `export`, as commands and as functions."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pqlab.options import shared, values
from pqlab.options.declaration import Option, PathName, Typed
from pqlab.options.values import Window
from pqlab_analysis.defaults import ALPHA, MAX_SHIFT

if TYPE_CHECKING:
    from pqlab_analysis.traces.opening import GroupsLike, TracesLike

TRACES = Option(
    "A campaign, or a file or folder of NumPy, HDF5, MATLAB, TRS, ChipWhisperer, ot-sca, "
    "LeCroy or CSV traces.",
    "PATH",
    in_python="In Python also a `TraceSet`, or a pair of any of these, (fixed, random).",
    is_argument=True,
    typed=Typed(Path),
)
GROUPS = Option(
    "A label for each trace: text, CSV or an array.",
    "FILE",
    in_python="In Python, a file or an array, of 0 and 1 or of two words.",
    typed=shared.PATH,
    spell=lambda groups: groups if isinstance(groups, str | os.PathLike) else "FILE",
)
GROUP_BY = Option(
    "Group 1 has this field's fixed value. A part will do: key[0:4], or key[3]&0x80.",
    "FIELD[=VALUE]",
)
DATASET = Option("The array or channel, if there are several.", "NAME")
DECIMAL = Option("The decimal mark of a CSV file.", ".|,")
TRACES_IN = Option("Where the traces lie, if that is in doubt.", "rows|columns")
THREADS = replace(shared.JOBS, help="Threads; by default one for each core, up to 8.")


def window(flag: str, text: str) -> Option:
    """An option that takes START:END."""
    typed = Typed(str | None, partial(values.parse_window, flag))
    return Option(text, "START:END", flags=[flag], typed=typed, spell=values.spell_window)


@dataclass(frozen=True)
class AnalyzeOptions:
    """In the order of the function's parameters."""

    SPELT_LAST = ("out",)

    traces: Annotated["TracesLike", TRACES]
    groups: Annotated["GroupsLike", GROUPS] = None
    _: KW_ONLY
    out: Annotated[
        PathName | None, Option("Where the report and t.npy go.", "DIR", typed=shared.PATH)
    ] = None
    group_by: Annotated[str | None, GROUP_BY] = None
    dataset: Annotated[str | None, DATASET] = None
    decimal: Annotated[str | None, DECIMAL] = None
    traces_in: Annotated[str | None, TRACES_IN] = None
    order: Annotated[int, Option("Run the t-tests up to this order: 1, 2 or 3.")] = 1
    chi_square: Annotated[bool, Option("Run the chi-square test too.")] = False
    bivariate: Annotated[
        Sequence[int | Window] | Window,
        Option(
            "Test all pairs of these, such as 100:200,350.",
            "SAMPLES",
            in_python="In Python, a window, or a list of samples and windows.",
            typed=Typed(str | None, values.parse_points),
        ),
    ] = ()
    samples: Annotated[Window | None, window("--samples", "Test only these samples.")] = None
    trace_range: Annotated[Window | None, window("--traces", "Test only these traces.")] = None
    align: Annotated[
        Window | None, window("--align", "Shift each trace to match a feature here.")
    ] = None
    max_shift: Annotated[
        int,
        Option(
            f"With --align: the largest shift; {MAX_SHIFT} samples by default.",
            typed=Typed(int | None),
        ),
    ] = MAX_SHIFT
    stages: Annotated[
        Sequence[tuple[str, Window]] | Mapping[str, Window],
        Option(
            "Name some samples in the report.",
            "NAME=START:END",
            in_python="In Python, a window for each name.",
            flags=["--stage"],
            typed=Typed(list[str] | None, values.parse_stages),
        ),
    ] = ()
    alpha: Annotated[float, shared.ALPHA] = ALPHA
    threshold: Annotated[float | None, shared.THRESHOLD] = None
    notes: Annotated[
        Mapping[str, str] | None,
        Option(
            "Add a line to the report's set-up.",
            "LABEL=TEXT",
            in_python="In Python, a text for each label.",
            flags=["--note"],
            typed=Typed(list[str] | None, values.parse_notes),
            spell=lambda notes: [f"{label}={text}" for label, text in notes.items()],
        ),
    ] = None
    jobs: Annotated[int | None, THREADS] = None
    scheduler: Annotated[str | None, shared.SCHEDULER] = None
    progress: Annotated[
        Callable[[str, float], None] | None,
        Option(None, in_python="Called with the phase, and the share of it that is done."),
    ] = None


@dataclass(frozen=True)
class ExportOptions:
    """In the order of the function's parameters."""

    traces: Annotated["TracesLike", TRACES]
    to: Annotated[
        PathName, Option("The new file: .npy or .trs.", "FILE", is_argument=True, typed=Typed(Path))
    ]
    groups: Annotated["GroupsLike", GROUPS] = None
    _: KW_ONLY
    group_by: Annotated[str | None, GROUP_BY] = None
    dataset: Annotated[str | None, DATASET] = None
    decimal: Annotated[str | None, DECIMAL] = None
    traces_in: Annotated[str | None, TRACES_IN] = None
    force: Annotated[bool, Option("Replace FILE if it exists.")] = False
    progress: Annotated[
        Callable[[float], None] | None,
        Option(None, in_python="Called with the share of the traces that is written."),
    ] = None
