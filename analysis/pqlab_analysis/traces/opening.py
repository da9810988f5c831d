"""Takes traces as a caller may give them: by their path, already open, or a class at a time."""

import os
from pathlib import Path

from numpy.typing import ArrayLike

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.choices import Choices
from pqlab_analysis.traces.classes import join_classes
from pqlab_analysis.traces.formats import open_file
from pqlab_analysis.traces.trace_set import TraceSet

Source = str | os.PathLike[str] | TraceSet
TracesLike = Source | tuple[Source, Source]
GroupsLike = str | os.PathLike[str] | ArrayLike | None


def paths_of(traces: TracesLike) -> list[Path]:
    """One path, or one for each class."""
    parts = traces if isinstance(traces, tuple | list) else [traces]
    return [part.path if isinstance(part, TraceSet) else Path(part) for part in parts]


def as_traces(traces: TracesLike, choices: Choices) -> TraceSet:
    """One set. A pair is (fixed, random)."""
    if isinstance(traces, TraceSet):
        return traces
    if isinstance(traces, tuple | list):
        if len(traces) != 2:
            raise InputError(f"give one set of traces or two, fixed and random, not {len(traces)}")
        fixed, random = (as_traces(part, choices) for part in traces)
        if fixed.path.samefile(random.path) and fixed.origin.setup == random.origin.setup:
            raise InputError(f"{fixed.path} is given for both classes; give one file for each")
        return join_classes(fixed, random, (str(fixed.path), str(random.path)))
    return open_file(Path(traces), choices)
