"""Opens traces, ours or another tool's, in whichever format they are."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from errno import ENOSPC
from pathlib import Path

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces import chipwhisperer, lecroy, npy, ot_sca
from pqlab_analysis.traces.archive import open_archive
from pqlab_analysis.traces.choices import COLUMNS, Choices
from pqlab_analysis.traces.collection import Collection, Labelled
from pqlab_analysis.traces.folder import open_folder
from pqlab_analysis.traces.magic import START_BYTES, refuse_impostor
from pqlab_analysis.traces.text import open_text_traces
from pqlab_analysis.traces.trace_set import TraceSet

_MAGICS = {
    b"PK\x03\x04": "zip",
    b"\x89HDF": "hdf5",
    b"MATLAB 7": "hdf5",
    b"MATLAB 5.0": "mat",
    npy.MAGIC: "npy",
    ot_sca.MAGIC: "db",
}
_SUFFIXES = {
    **dict.fromkeys((".ets", ".h5", ".hdf5", ".hdf"), "hdf5"),
    **{f".{kind}": kind for kind in ("mat", "npy", "cwp", "cfg", "trs", "trc")},
}


@contextmanager
def reading() -> Iterator[None]:
    """Turn the failure to read a user's file into an `InputError`."""
    try:
        yield
    except OSError as error:
        if error.errno == ENOSPC or error.filename is None:
            raise
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None


def _kind(path: Path) -> str:
    """By the first bytes where they tell, and else by the name. The file is read again later."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a pipe; give a file")
    with path.open("rb") as file:
        start, suffix = file.read(START_BYTES), path.suffix.lower()
    refuse_impostor(path, start)
    if suffix == ".npz" and start[:1] == b"P":
        return "zip"
    named = "trc" if lecroy.MAGIC in start else _SUFFIXES.get(suffix, "text")
    return next((kind for magic, kind in _MAGICS.items() if start.startswith(magic)), named)


def _collection(path: Path, kind: str) -> AbstractContextManager[Collection]:
    if kind == "hdf5":
        from pqlab_analysis.traces.hdf5 import hdf5_arrays

        return hdf5_arrays(path)
    from pqlab_analysis.traces.matlab import matlab_arrays

    return nullcontext(matlab_arrays(path))


def _open_records(path: Path, kind: str) -> TraceSet:
    """A format that has a record for each trace."""
    if kind == "trs":
        from pqlab_analysis.traces.trs import open_trs

        return open_trs(path)
    if kind == "cwp":
        return chipwhisperer.open_project(path, path)
    if kind in ("cfg", "npy"):
        return chipwhisperer.open_segments(path, [chipwhisperer.segment_of(path) or path])
    return ot_sca.open_database(path) if kind == "db" else lecroy.open_trc(path)


def open_file(path: Path, choices: Choices) -> TraceSet:
    """The traces of a file or a folder."""
    with reading():
        if path.is_dir():
            from pqlab_analysis.traces.campaign.reader import find_campaign, open_campaign

            store = find_campaign(path)
            return open_campaign(store) if store else open_folder(path, choices, open_file)
        kind = _kind(path)
        if kind == "zip":
            with open_archive(path) as archive:
                return archive.traces(choices)
        if kind in ("hdf5", "mat"):
            with _collection(path, kind) as arrays:
                return arrays.open(choices)
        if kind == "text":
            return open_text_traces(path, choices)
        if choices.dataset is not None:
            raise InputError(f"{path} holds just one array of traces; leave out --dataset")
        if kind == "npy" and not chipwhisperer.segment_of(path):
            return npy.open_npy(path, choices.traces_in)
        if choices.traces_in == COLUMNS:
            raise InputError(f"{path} has a record for each trace; leave out --traces-in")
        return _open_records(path, kind)


def stored_labels(path: Path) -> Labelled | None:
    """The array in a file of labels and those beside it, or None if the file is text."""
    kind = _kind(path)
    if kind == "zip":
        with open_archive(path) as archive:
            return archive.arrays().labels()
    if kind in ("hdf5", "mat"):
        with _collection(path, kind) as arrays:
            return arrays.labels()
    return npy.open_labels(path) if kind == "npy" else None


def stored_values(path: Path, choose: Callable[[list[str]], str]) -> Labelled | None:
    """The array that `choose` names and those beside it, or None if the file is text."""
    kind = _kind(path)
    if kind == "zip":
        with open_archive(path) as archive:
            return archive.arrays().values(choose)
    if kind in ("hdf5", "mat"):
        with _collection(path, kind) as arrays:
            return arrays.values(choose)
    if kind == "npy":
        choose([])
        return npy.open_values(path)
    if kind != "text":
        raise InputError(f"{path} holds traces; give a file of arrays, of text or of raw bytes")
    return None
