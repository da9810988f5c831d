"""NumPy's .npy: one array, or several that were appended to one file. Nothing is unpickled."""

import glob
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.collection import Item, Labelled, fitting
from pqlab_analysis.traces.magic import START_BYTES, refuse_impostor
from pqlab_analysis.traces.orientation import oriented
from pqlab_analysis.traces.table import Flat, Raw, Stacked, Table, Transposed, turned
from pqlab_analysis.traces.trace_set import TraceSet

MAGIC = b"\x93NUMPY"

_LONGEST_HEADER = 10_000
_format: Any = np.lib.format


class Array:
    """The .npy array that takes `size` bytes of the file `path`, from `offset` on.

    Its header is checked against that size. Messages call it `name`.
    """

    def __init__(
        self,
        path: Path,
        name: object = None,
        offset: int = 0,
        size: int | None = None,
        owner: object = None,
    ) -> None:
        self.name, self._owner, self._path, self._offset = name or path, owner, path, offset
        with path.open("rb") as file:
            file.seek(offset)
            refuse_impostor(self.name, file.read(START_BYTES))
            file.seek(offset)
            self.shape, self._fortran, self._dtype = self._header(file)
            self._start = file.tell()
        if self._dtype.hasobject:
            raise InputError(
                f"{self.name} holds pickled objects, such as ragged rows, and pqlab never "
                "unpickles; save an array of numbers, with rows of one length"
            )
        held = (path.stat().st_size if size is None else offset + size) - self._start
        if (claimed := math.prod(self.shape) * self._dtype.itemsize) > held:
            raise InputError(
                f"{self.name} is truncated: its header claims the shape {self.shape}, "
                f"{claimed:,} bytes, but {held:,} follow it"
            )
        self._end, self._surplus = self._start + claimed, held - claimed

    def _header(self, file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
        try:
            major, _ = _format.read_magic(file)
            length = file.read(2 if major == 1 else 4)
            if int.from_bytes(length, "little") > _LONGEST_HEADER:
                raise ValueError("it is absurdly long")
            file.seek(-len(length), 1)
            read = _format.read_array_header_1_0 if major == 1 else _format.read_array_header_2_0
            with warnings.catch_warnings(action="ignore"):  # of files that Python 2 wrote
                shape, fortran, dtype = read(file)
            if min(shape, default=0) < 0:
                raise ValueError(f"its shape is {shape}")
        except (ValueError, TypeError, SyntaxError, TokenError, RecursionError) as error:
            raise InputError(f"{self.name} has a damaged or truncated header ({error})") from None
        return shape, fortran, dtype

    def table(self, rows: int | None = None) -> Table:
        """The array, or its first `rows`. One dimension makes one column."""
        if len(self.shape) > 2:
            raise InputError(f"{self.name} has the shape {self.shape}, not a row for each trace")
        if self._dtype.names or not self._dtype.itemsize:
            raise InputError(f"{self.name} holds records of {self._dtype}; save a plain array")
        height, width = (*self.shape, 1, 1)[:2]
        rows, size = height if rows is None else rows, self._dtype.itemsize
        raw = partial(Raw, self._path, self._start, stored=self._dtype, owner=self._owner)
        if self._fortran:
            return Transposed(raw(height * size, (width, rows)))
        return raw(width * size, (rows, width))

    def _repeats(self) -> int:
        """How many arrays in a row, from this one on, have the very same header."""
        stride, length = self._end - self._offset, self._start - self._offset
        shape = (1 + self._surplus // stride, length)
        headers = Raw(self._path, self._offset, stride, shape, np.dtype(np.uint8))
        first, done = headers.read(range(1), range(length)), 1
        while done < shape[0]:
            rows = range(done, min(2 * done, done + 4096, shape[0]))
            if len(other := np.flatnonzero((headers.read(rows, range(length)) != first).any(1))):
                return done + int(other[0])
            done = rows.stop
        return done

    def _following(self, start: int, end: int) -> "Array":
        with self._path.open("rb") as file:
            file.seek(start)
            if not MAGIC.startswith(file.read(len(MAGIC))):
                raise InputError(
                    f"{self.name} has {end - start:,} bytes more than its header describes, which "
                    "are no further array; save the traces again"
                )
        return Array(self._path, self.name, start, end - start, self._owner)

    def _parts(self) -> Iterator[tuple["Array", Table]]:
        """This array and those appended to it. Each with one dimension is a row."""
        array, end = self, self._end + self._surplus
        while True:
            part, count = array.table() if len(array.shape) > 1 else turned(array.table()), 1
            stride = array._end - array._offset
            if part.shape[0] == 1 and isinstance(part, Raw):
                count = array._repeats()
                part = replace(part, stride=stride, shape=(count, part.shape[1]))
            yield array, part
            if (start := array._offset + count * stride) == end:
                return
            array = self._following(start, end)

    def whole(self) -> Table:
        """With the arrays that were appended to it, of which each with one dimension is a row."""
        if not self._surplus:
            return self.table()
        parts = list[Table]()
        for array, part in self._parts():
            parts.append(part)
            if len({(p.shape[1], p.dtype.kind in "SU") for p in (parts[0], part)}) > 1:
                raise InputError(
                    f"{self.name} holds appended arrays of the shapes {self.shape} and "
                    f"{array.shape}; save traces of one length, and labels in a file of their own"
                )
        return parts[0] if len(parts) == 1 else Stacked(parts)

    def flat(self) -> Table:
        """With the arrays that were appended to it, as batches with one value for each trace."""
        if not self._surplus:
            return self.table()
        parts = list[Table]()
        for array, part in self._parts():
            matrix = len(array.shape) > 1 and min(array.shape) > 1
            if matrix or (part.dtype.kind in "SU") != (self._dtype.kind in "SU"):
                raise InputError(
                    f"{self.name} holds an appended array of the shape {array.shape} and the type "
                    f"{part.dtype}; save only labels in it, of one kind and one for each trace"
                )
            if all(part.shape):
                parts.append(Flat(part))
        return Stacked(parts) if parts else self.table()

    def traces(self) -> Table:
        """The whole as traces."""
        if len(self.shape) != 2 and not (len(self.shape) == 1 and self._surplus):
            raise InputError(f"{self.name} has the shape {self.shape}, not (traces, samples)")
        return self.whole()


def item(open_array: Callable[[], Array]) -> Item:
    """An array as one of a collection."""
    return Item(lambda: open_array().whole(), lambda: open_array().traces())


def file_item(path: Path) -> Item:
    """A file as one of a collection. Unlike a member of an archive, it can be appended to."""
    return item(partial(Array, path))._replace(flat=lambda: Array(path).flat())


def field_path(traces: Path, name: str) -> Path:
    """Where a field lies beside a file of traces."""
    return traces.with_name(f"{traces.stem}.{name}.npy")


def field_paths(traces: Path) -> dict[str, Path]:
    """The fields that lie beside a file of traces."""
    files = sorted(traces.parent.glob(f"{glob.escape(traces.stem)}.*.npy"))
    return {file.stem[len(traces.stem) + 1 :]: file for file in files}


def _beside(path: Path, traces: int) -> dict[str, Table]:
    tables = {}
    for name, file in field_paths(path).items():
        with suppress(InputError, OSError):  # What is no field is not needed.
            tables[name] = file_item(file).as_field(traces)
    return tables


def open_labels(path: Path) -> Labelled:
    """NAME.npy, with any index NAME.FIELD.npy."""
    table = Array(path).flat()
    return table, _beside(path, max(table.shape))


def open_values(path: Path) -> Labelled:
    """The same, with several values in a row."""
    table = Array(path).whole()
    return table, _beside(path, table.shape[0])


def open_npy(path: Path, traces_in: str | None) -> TraceSet:
    """NAME.npy, with the fields NAME.FIELD.npy."""
    table = Array(path).traces()
    beside = _beside(path, table.shape[0])
    fields, across = (fitting(beside, count) for count in table.shape)
    return oriented(TraceSet(path, "NumPy", table, fields), across, traces_in)
