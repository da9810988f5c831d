"""HDF5 files, such as eShard's ETS and MATLAB 7.3: datasets of traces and their fields."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from errno import ENOSPC
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.collection import Collection, Item, with_vectors
from pqlab_analysis.traces.table import Block, Memory, Table, turned

_TEXT = np.dtype("S4096")  # what strings of any length are read as
_LARGEST_CHUNK = 256 << 20
_MOST_BLOCK_BYTES = 32 << 20
_SMALL = 1 << 20  # values


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except InputError:
        raise
    except (OSError, KeyError, RuntimeError, ValueError, TypeError) as error:
        if getattr(error, "errno", None) == ENOSPC:  # of a temporary file
            raise
        raise InputError(f"{path} is a damaged or truncated HDF5 file ({error})") from None


class _Dataset(Table):
    """A dataset of one or two dimensions, or one `member` of a dataset of records."""

    def __init__(self, path: Path, dataset: Any, member: str | None = None) -> None:
        self._path, self._name, self._member = path.absolute(), dataset.name, member
        stored = dataset.dtype[member] if member else dataset.dtype
        if stored.kind == "O" and not member and h5py.check_string_dtype(stored):
            stored = _TEXT
        shape = (*dataset.shape, *stored.shape)
        if len(shape) not in (1, 2) or stored.base.kind not in "biufS":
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


def _held(value: Any) -> Table:
    """An attribute, or a dataset's value. One dimension makes one column."""
    values = np.atleast_1d(value.encode(errors="replace") if isinstance(value, str) else value)
    if values.dtype.kind == "V" and not values.dtype.names:  # opaque bytes
        values = values.view(np.uint8)
    if values.dtype.kind not in "biufS" or values.ndim > 2 or not values.size:
        raise InputError("an attribute holds neither numbers nor text")
    return Memory(values)


class _Listing:
    """The arrays of an open file, by name. No link to another file is followed."""

    def __init__(self, path: Path, file: Any) -> None:
        self._path, self._file = path, file
        self.items: dict[str, Item] = {}
        self.vectors: list[str] = []
        with path.open("rb") as raw:
            self.matlab = raw.read(6) == b"MATLAB"
        file.visititems(self._visit)

    def _visit(self, name: str, node: Any) -> None:
        if self.matlab and name.startswith("#"):  # what cells and objects refer to
            return
        if isinstance(node, h5py.Dataset) and node.shape is not None:
            self._add(name, node)
        if not self.matlab and re.search(r"\d", name):  # It may be one trace of many.
            for key in node.attrs:
                self.items[f"{name}/{key}"] = Item(partial(self._attribute, name, key))

    def _add(self, name: str, node: Any) -> None:
        if self.matlab and h5py.check_ref_dtype(node.dtype):  # a cell array
            for number, reference in enumerate(node[()].ravel(), 1):
                self.items[f"{name}/{number}"] = Item(partial(self._table, reference, True))
        elif node.dtype.names:
            for member in node.dtype.names:
                table = partial(self._table, name, False, member)
                self.items[name[: name.rfind("/") + 1] + member] = Item(table)
        else:
            ragged = isinstance(h5py.check_vlen_dtype(node.dtype), np.dtype)
            matrix = ragged or (node.ndim > 1 and not (self.matlab and 1 in node.shape))
            table = partial(self._table, name, bool(re.search(r"\d", name)))
            self.items[name] = Item(table, partial(self._traces, name) if matrix else None)
            if self.matlab and node.size > 1:
                self.vectors.append(name)

    def _attribute(self, name: str, key: str) -> Table:
        return _held(self._file[name].attrs[key])

    def _table(self, name: Any, numbered: bool, member: str | None = None) -> Table:
        """One vector of many is read now, as each read of a `_Dataset` opens the file."""
        node = self._file[name]
        if not isinstance(node, h5py.Dataset) or node.attrs.get("MATLAB_empty"):
            raise InputError(f"{node.name} in {self._path} holds no numbers")
        if not node.shape:
            return _held(node[()])
        table: Table = _Dataset(self._path, node, member)
        if self.matlab and node.attrs.get("MATLAB_class") == b"char":
            return Memory(np.array(["".join(map(chr, row)) for row in node[()].T]))
        if numbered and 1 in table.shape and 0 < node.size <= _SMALL:
            table = Memory(node[()].astype(table.dtype))
        return turned(table) if self.matlab else table  # MATLAB stores column by column

    def _traces(self, name: str) -> Table:
        if len(shape := self._file[name].shape) != 2:
            raise InputError(
                f"{name} in {self._path} has the shape {shape}, not (traces, samples); its rows "
                "may be ragged"
            )
        return self._table(name, False)


@contextmanager
def hdf5_arrays(path: Path) -> Iterator[Collection]:
    """The tables that come from the collection can be read after it is closed."""
    with _opened(path) as file:
        found = _Listing(path, file)
        kind = "MATLAB" if found.matlab else "HDF5"
        yield Collection(path, kind, with_vectors(found.items, found.vectors))
