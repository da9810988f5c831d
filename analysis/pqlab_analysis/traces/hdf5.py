"""HDF5 files, such as eShard's ETS: a dataset of traces, and others that describe them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.naming import choose_traces
from pqlab_analysis.traces.table import Block, Table
from pqlab_analysis.traces.trace_set import Fields, Origin, TraceSet

_TEXT = np.dtype("S4096")  # what strings of any length are read as
_LARGEST_CHUNK = 256 << 20
_MOST_BLOCK_BYTES = 32 << 20


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except InputError:
        raise
    except (OSError, KeyError, RuntimeError, ValueError, TypeError) as error:
        raise InputError(f"{path} is a damaged or truncated HDF5 file ({error})") from None


class _Dataset(Table):
    """A dataset of one or two dimensions, or one `member` of a dataset of records."""

    def __init__(self, path: Path, dataset: Any, member: str | None = None) -> None:
        self._path, self._name, self._member = path.absolute(), dataset.name, member
        stored = dataset.dtype[member] if member else dataset.dtype
        if stored.kind == "O" and not member and h5py.check_string_dtype(stored):
            stored = _TEXT
        shape = (*dataset.shape, *stored.shape)
        if len(shape) > 2 or stored.base.kind not in "biufS":
            raise InputError(
                f"{self._name} in {path} has the shape {shape} and the type {stored.base}, "
                "not rows of numbers of one length"
            )
        self.shape, self.dtype = (shape[0], math.prod(shape[1:])), stored.base.newbyteorder("=")
        self.files = (self._path,)
        self._require_stored(dataset)
        if dataset.chunks:
            self.chunk_rows = dataset.chunks[0]
            row_bytes = _MOST_BLOCK_BYTES // self.chunk_rows
            self.strip = min(max(row_bytes // self.dtype.itemsize, 1), self.strip)

    def _require_stored(self, dataset: Any) -> None:
        """HDF5 reads what was never written as zeros, however much of it a header claims."""
        where = f"{self._name} in {self._path}"
        if dataset.is_virtual or dataset.external:
            raise InputError(f"{where} lies in other files; copy it into one with h5repack")
        if dataset.chunks is None:
            held, needed = dataset.id.get_storage_size(), math.prod(dataset.shape)
            needed *= dataset.dtype.itemsize
            held = min(held, self._path.stat().st_size)
        elif math.prod(dataset.chunks) * dataset.dtype.itemsize > _LARGEST_CHUNK:
            raise InputError(f"{where} has chunks of over 256 MB; split them with h5repack")
        else:
            sizes = zip(dataset.shape, dataset.chunks, strict=True)
            held, needed = dataset.id.get_num_chunks(), math.prod(-(-a // b) for a, b in sizes)
        if held < needed:
            raise InputError(
                f"{where} is incomplete: it claims the shape {dataset.shape}, but only "
                f"{100 * held // needed}% of that was written"
            )

    def read(self, rows: range, columns: range) -> Block:
        """Adjacent rows and columns."""
        down, across = slice(rows.start, rows.stop), slice(columns.start, columns.stop)
        with _opened(self._path) as file:
            dataset = file[self._name]
            source = dataset.fields(self._member) if self._member else dataset
            if dataset.ndim == 2:
                return np.ascontiguousarray(source[down, across], self.dtype)
            return np.ascontiguousarray(source[down].reshape(len(rows), -1)[:, across], self.dtype)


def open_hdf5(path: Path, dataset: str | None) -> TraceSet:
    """The fields are the datasets beside the traces or below them, with as many rows."""
    with _opened(path) as file:
        names: list[str] = []
        file.visit(names.append)  # follows no link to another file
        found = {
            name: item
            for name in names
            if isinstance(item := file[name], h5py.Dataset) and item.shape
        }
        candidates = [
            name
            for name, item in found.items()
            if item.ndim > 1 or isinstance(h5py.check_vlen_dtype(item.dtype), np.dtype)
        ]
        chosen = choose_traces(path, candidates, dataset)
        traces = found.pop(chosen)
        if traces.ndim != 2:
            raise InputError(
                f"{chosen} in {path} has the shape {traces.shape}, not (traces, samples); "
                "its rows may be ragged"
            )
        table, fields = _Dataset(path, traces), {}
        folder = chosen[: chosen.rfind("/") + 1]
        for name, item in found.items():
            if name.startswith(folder) and len(item) == len(traces) and item.size:
                for member in item.dtype.names or [None]:
                    short = member or name.removeprefix(folder).removeprefix("metadata/")
                    with suppress(InputError):  # What is no field is not needed.
                        fields[short] = _Dataset(path, item, member)
    return TraceSet(path, "HDF5", table, Fields(fields), origin=Origin({"Array": chosen}))
