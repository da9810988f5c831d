"""Opens another tool's traces, in whichever format they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from errno import ENOSPC
from pathlib import Path

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces import chipwhisperer, npy
from pqlab_analysis.traces.naming import listed
from pqlab_analysis.traces.text import open_text_traces
from pqlab_analysis.traces.trace_set import TraceSet

_HDF5_SUFFIXES = (".ets", ".h5", ".hdf5", ".hdf")
_HDF5_MAGIC = b"\x89HDF"
_REFUSED = {
    b"\x80": "a pickle, and pqlab never unpickles; save the array with numpy.save",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
    b"MATLAB 5": "in MATLAB's own format; save it with -v7.3, which is HDF5, or as CSV",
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


def first_bytes(path: Path) -> bytes:
    """The start of a file, which must be one that can be read twice and hold no pickle."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a pipe; give a file")
    with path.open("rb") as file:
        start = file.read(8)
    if not start:
        raise InputError(f"{path} is empty")
    for magic, what in _REFUSED.items():
        if start.startswith(magic):
            raise InputError(f"{path} is {what}")
    return start


def _open_folder(path: Path, dataset: str | None, decimal: str | None) -> TraceSet:
    projects = sorted(path.glob("*.cwp"))
    if not projects and dataset is None and (configs := chipwhisperer.segments_in(path)):
        return chipwhisperer.open_segments(path, configs)
    if not projects and any(path.glob("*.npy")):
        return npy.open_folder(path, dataset)
    suffixes = (".trs", ".npz", ".csv", *_HDF5_SUFFIXES)
    files = projects or sorted(file for file in path.iterdir() if file.suffix.lower() in suffixes)
    if len(files) != 1:
        found = listed([file.name for file in files]) or "no traces"
        raise InputError(f"the folder {path} holds {found}; name one file of traces")
    return open_file(files[0], dataset, decimal)


def open_file(path: Path, dataset: str | None = None, decimal: str | None = None) -> TraceSet:
    """The format is told by the first bytes where they can, and else by the name."""
    with reading():
        if path.is_dir():
            return _open_folder(path, dataset, decimal)
        start, suffix = first_bytes(path), path.suffix.lower()
        if start.startswith(b"PK\x03\x04") or (suffix == ".npz" and start[:1] == b"P"):
            return npy.open_npz(path, dataset)
        if start.startswith((_HDF5_MAGIC, b"MATLAB 7")) or suffix in _HDF5_SUFFIXES:
            from pqlab_analysis.traces.hdf5 import open_hdf5

            return open_hdf5(path, dataset)
        if dataset is not None:
            raise InputError(f"{path} holds just one array of traces; leave out --dataset")
        if start.startswith(npy.MAGIC) or suffix == ".npy":
            config = chipwhisperer.segment_of(path)
            return chipwhisperer.open_segments(path, [config]) if config else npy.open_npy(path)
        if suffix == ".cwp":
            return chipwhisperer.open_project(path)
        if suffix == ".cfg":
            return chipwhisperer.open_segments(path, [path])
        if suffix == ".trs":
            from pqlab_analysis.traces.trs import open_trs

            return open_trs(path)
        return open_text_traces(path, decimal)
