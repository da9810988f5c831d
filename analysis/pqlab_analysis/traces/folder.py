"""A folder of traces: NumPy arrays, a file for each trace or class, or a single file."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces import chipwhisperer, npy
from pqlab_analysis.traces.choices import Choices
from pqlab_analysis.traces.collection import Collection, Item
from pqlab_analysis.traces.naming import class_pairs, listed
from pqlab_analysis.traces.series import FEWEST_IN_SERIES, MOST_CHANNELS, find_series
from pqlab_analysis.traces.table import Table
from pqlab_analysis.traces.trace_set import TraceSet

OpenFile = Callable[[Path, Choices], TraceSet]

_TEXT = dict.fromkeys((".csv", ".tsv", ".txt", ".dat"), "CSV")
_KINDS = {**_TEXT, ".npy": "NumPy", ".trc": "LeCroy", ".mat": "MATLAB", ".trs": "TRS"}
_WHOLE_SETS = (".trs", ".npz", ".csv", ".ets", ".h5", ".hdf5", ".hdf", ".mat", ".db", ".trc")


def _member(file: Path, choices: Choices, open_file: OpenFile) -> Table:
    traces = open_file(file, choices)
    if traces.format == "CSV" and choices.traces_in is None:
        few, many = sorted(traces.shape)
        if 1 < few <= MOST_CHANNELS < many and (traces.turned is None or few == traces.shape[1]):
            names = (traces.turned or traces).fields.get("name", np.array([])).ravel()
            called = [name.decode() for name in names] if len(set(names)) == few else []
            raise InputError(
                f"{file} has {few} channels; choose one with --dataset, from "
                + listed(called or [str(number + 1) for number in range(few)])
            )
    return traces.table


def _several(folder: Path, pattern: str, fewest: int = FEWEST_IN_SERIES) -> dict[str, Path]:
    """The .npy files, and others that are numbered or named for a class. No stray file counts."""
    files = {
        str(file.relative_to(folder)).removesuffix(".npy"): file
        for file in sorted(folder.glob(pattern))
        if file.suffix.lower() in _KINDS
    }
    series = (names for names in find_series(files).values() if len(names) >= fewest)
    kept = {name for names in (*series, *class_pairs(list(files))) for name in names}
    return {name: file for name, file in files.items() if name in kept or file.suffix == ".npy"}


def _open_several(
    folder: Path, files: dict[str, Path], choices: Choices, open_file: OpenFile
) -> TraceSet:
    """--dataset names some of the files, a channel in each, or both as FILES:CHANNEL."""
    which, _, channel = (choices.dataset or "").partition(":")
    suffixes = {file.suffix.lower() for file in files.values()}
    names_files = which.split(",")[0] in files or "#" in which or ".npy" in suffixes
    if not channel and not names_files:
        which, channel = "", which
    inner, items = replace(choices, dataset=channel or None), {}
    for name, file in files.items():
        if file.suffix == ".npy":
            items[name] = npy.file_item(file)
        else:
            table = partial(_member, file, inner, open_file)
            items[name] = Item(table, table, field=False)
    kind = " and ".join(sorted({_KINDS[suffix] for suffix in suffixes}))
    collection = Collection(folder, kind, items, copy=not suffixes <= {".npy", ".trc"})
    # Each file that is no .npy has been turned already.
    traces_in = choices.traces_in and (choices.traces_in if ".npy" in suffixes else "rows")
    traces = collection.open(Choices(which or None, traces_in=traces_in))
    return replace(traces, sources=tuple(f for f in files.values() if f.suffix != ".npy"))


def open_folder(path: Path, choices: Choices, open_file: OpenFile) -> TraceSet:
    """Whichever kind of folder it is. `open_file` opens a file in it."""
    projects = sorted(path.glob("*.cwp"))
    if not projects and choices.dataset is None and (configs := chipwhisperer.segments_in(path)):
        return chipwhisperer.open_segments(path, configs)
    files = projects or sorted(f for f in path.glob("[!.]*") if f.suffix.lower() in _WHOLE_SETS)
    if not projects:
        several = _several(path, "[!.]*")
        alone = len(files) == 1 and files[0].suffix.lower() not in _TEXT
        if several and (not alone or any(file.suffix == ".npy" for file in several.values())):
            return _open_several(path, several, choices, open_file)
        if not alone:
            below = _several(path, "[!.]*/[!.]*")
            if len(files) != 1 and not below:
                below = _several(path, "[!.]*", 2) or _several(path, "[!.]*/[!.]*", 2)
            if len(below) >= (FEWEST_IN_SERIES if len(files) == 1 else 2):
                return _open_several(path, below, choices, open_file)
    if len(files) != 1:
        found = listed([file.name for file in files]) or "no traces"
        raise InputError(f"the folder {path} holds {found}; name one file of traces")
    return open_file(files[0], choices)
