"""NumPy's formats: .npy, .npz, and a folder of .npy files. Nothing is unpickled."""

import errno
import glob
import math
import shutil
import struct
import warnings
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.naming import choose_traces
from pqlab_analysis.traces.table import BLOCK_BYTES, Raw, Scratch, Table, Transposed
from pqlab_analysis.traces.trace_set import Fields, Origin, TraceSet

MAGIC = b"\x93NUMPY"

_LONGEST_HEADER = 10_000
_format: Any = np.lib.format
_Openers = Mapping[str, Callable[[], "Array"]]


class Array:
    """The .npy array that takes `size` bytes of the file `path`, from `offset` on.

    Its header is checked against that size. Messages call it `name`.
    """

    def __init__(
        self, path: Path, name: object = None, offset: int = 0, size: int | None = None
    ) -> None:
        self.name = name or path
        self.owner: object = None
        self._path = path
        with path.open("rb") as file:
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
        self.surplus = held - claimed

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
        if len(self.shape) not in (1, 2):
            raise InputError(f"{self.name} has the shape {self.shape}, not a row for each trace")
        if self._dtype.names or not self._dtype.itemsize:
            raise InputError(f"{self.name} holds records of {self._dtype}; save a plain array")
        height, width = (*self.shape, 1)[:2]
        rows, size = height if rows is None else rows, self._dtype.itemsize
        raw = partial(Raw, self._path, self._start, stored=self._dtype, owner=self.owner)
        if self._fortran:
            return Transposed(raw(height * size, (width, rows)))
        return raw(width * size, (rows, width))

    def traces(self) -> Table:
        """The array as traces."""
        if len(self.shape) != 2:
            raise InputError(f"{self.name} has the shape {self.shape}, not (traces, samples)")
        if self.surplus:
            raise InputError(
                f"{self.name} has {self.surplus:,} bytes more than its header describes, as when "
                "arrays are appended to one file; save the traces as one array"
            )
        return self.table()


def _trace_set(path: Path, traces: Array, others: _Openers, setup: dict[str, str]) -> TraceSet:
    table, fields = traces.traces(), {}
    for name, open_array in others.items():
        with suppress(InputError, OSError):  # What is no field is not needed.
            if (found := open_array().table()).shape[0] == table.shape[0] and found.shape[1]:
                fields[name] = found
    return TraceSet(path, "NumPy", table, Fields(fields), origin=Origin(setup))


def _collection(path: Path, arrays: _Openers, dataset: str | None) -> TraceSet:
    chosen = choose_traces(path, list(arrays), dataset)
    others = {name: array for name, array in arrays.items() if name != chosen}
    return _trace_set(path, arrays[chosen](), others, {"Array": chosen})


def field_path(traces: Path, name: str) -> Path:
    """Where a field lies beside a file of traces."""
    return traces.with_name(f"{traces.stem}.{name}.npy")


def field_paths(traces: Path) -> dict[str, Path]:
    """The fields that lie beside a file of traces."""
    files = sorted(traces.parent.glob(f"{glob.escape(traces.stem)}.*.npy"))
    return {file.stem[len(traces.stem) + 1 :]: file for file in files}


def open_npy(path: Path) -> TraceSet:
    """NAME.npy, with the fields NAME.FIELD.npy."""
    fields = {name: partial(Array, file) for name, file in field_paths(path).items()}
    return _trace_set(path, Array(path), fields, {})


def open_folder(path: Path, dataset: str | None) -> TraceSet:
    """One .npy file of a folder, with the others as fields."""
    files = sorted(path.glob("*.npy"))
    return _collection(path, {file.stem: partial(Array, file) for file in files}, dataset)


def open_npz(path: Path, dataset: str | None) -> TraceSet:
    """One array of an archive, with the others as fields."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {
                member.filename.removesuffix(".npy"): partial(_member, path, archive, member)
                for member in archive.infolist()
                if member.filename.endswith(".npy")
            }
            if not members or any(name.endswith(".cwp") for name in archive.namelist()):
                raise InputError(
                    f"{path} is a zip archive, but no .npz; unpack it, or if it is a spreadsheet, "
                    "save it as CSV"
                )
            return _collection(path, members, dataset)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, struct.error) as error:
        if isinstance(error, OSError) and error.errno != errno.EINVAL:  # from a seek before 0
            raise
        raise InputError(f"{path} is a damaged or truncated archive ({error})") from None


def _member(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    name = f"{member.filename} in {path}"
    if member.compress_type == zipfile.ZIP_STORED:
        with archive.open(member) as stored:
            while stored.read(BLOCK_BYTES):  # which checks the CRC at the end
                pass
        with path.open("rb") as file:
            file.seek(member.header_offset + 26)  # the lengths of its name and its extra field
            start = member.header_offset + 30 + sum(struct.unpack("<HH", file.read(4)))
        return Array(path, name, start, min(member.file_size, path.stat().st_size - start))
    scratch = Scratch()
    if member.file_size > shutil.disk_usage(scratch.path).free:
        raise InputError(
            f"{name} claims {member.file_size:,} bytes, for which {scratch.path.parent} has no "
            "room; set TMPDIR to a larger disk"
        )
    with archive.open(member) as packed, scratch.path.open("wb") as unpacked:
        shutil.copyfileobj(packed, unpacked)
    array = Array(scratch.path, name)
    array.owner = scratch
    return array
