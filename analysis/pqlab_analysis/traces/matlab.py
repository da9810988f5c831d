"""MATLAB's files up to version 7. Version 7.3 is HDF5.

SciPy lists the variables, and loads structures, cells and text. It cannot read a part of a
variable, so a matrix of numbers is located by its tags, as MathWorks' "MAT-File Format" has them.
"""

import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError, matfile_version

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.collection import Collection, Item, Opener, with_vectors
from pqlab_analysis.traces.table import BLOCK_BYTES, Raw, Scratch, Spool, Table, turned

_HEADER_BYTES = 128
_COMPRESSED, _COMPLEX = 15, 0x800
_TYPES = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}
_NUMBERS = ("double", "single", "int", "uint")


@contextmanager
def _checked(path: Path) -> Iterator[None]:
    failures = (MatReadError, ValueError, TypeError, LookupError, zlib.error, struct.error, OSError)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except failures as error:
        if isinstance(error, InputError) or getattr(error, "errno", None):
            raise
        raise InputError(f"{path} is a damaged or truncated MATLAB file ({error})") from None


def _element(file: IO[bytes], order: str) -> tuple[int, int, int]:
    """The type, place and size of the data of the next element, which is then passed over."""
    start = file.tell()
    kind, size = struct.unpack(order + "II", file.read(8))
    if kind >> 16:  # Up to four bytes lie within the tag.
        return kind & 0xFFFF, start + 4, kind >> 16
    file.seek(size if kind == _COMPRESSED else size + -size % 8, 1)
    return kind, start + 8, size


def _inflated(path: Path, start: int, size: int) -> Scratch:
    scratch, inflater = Scratch(), zlib.decompressobj()
    with path.open("rb") as packed, scratch.path.open("wb") as unpacked:
        packed.seek(start)
        while not inflater.eof:
            data = inflater.unconsumed_tail or packed.read(min(size, 1 << 20))
            if not unpacked.write(inflater.decompress(data, BLOCK_BYTES)) and not data:
                raise ValueError("a variable ends early")
    return scratch


def _matrix(path: Path, number: int, name: str, shape: tuple[int, ...]) -> Table:
    """The variable with this number, which is stored column by column."""
    if len(shape) != 2:
        raise InputError(f"{name} in {path} has the shape {shape}, not (traces, samples)")
    with _checked(path):
        with path.open("rb") as file:
            order = "<" if file.read(_HEADER_BYTES).endswith(b"IM") else ">"
            kind, start, size = [_element(file, order) for _ in range(number + 1)][-1]
        source, scratch = path, None
        if kind == _COMPRESSED:
            scratch = _inflated(path, start, size)
            source, start = scratch.path, 8
        with source.open("rb") as file:
            file.seek(start + 8)
            flags, _ = struct.unpack(order + "II", file.read(8))
            _dimensions, _name, (kind, start, size) = (_element(file, order) for _ in range(3))
        if flags & _COMPLEX:
            raise InputError(f"{name} in {path} is complex; save its real part or its magnitude")
        dtype = np.dtype(order + _TYPES[kind])
        if not math.prod(shape) * dtype.itemsize == size <= source.stat().st_size - start:
            raise ValueError(f"{name} does not have the size that it claims")
    height, width = shape
    return turned(Raw(source, start, height * dtype.itemsize, (width, height), dtype, scratch))


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The arrays within structures and cells. Elements of those are numbered from 1."""
    if not isinstance(value, np.ndarray) or not value.size:
        return
    if value.dtype.names or value.dtype.hasobject:
        for number, element in enumerate(value.ravel("F"), 1):
            inner = f"{name}/{number}" if value.size > 1 else name
            for member in value.dtype.names or ():
                yield from _leaves(f"{inner}/{member}", element[member])
            if not value.dtype.names:
                yield from _leaves(inner, element)
    elif value.ndim <= 2:
        yield name, value.reshape(len(value), -1)


def _spooled(values: Any) -> Table:
    spool = Spool()
    spool.add(values)
    return spool.table()


def matlab_arrays(path: Path) -> Collection:
    """Each variable as MATLAB shows it."""
    found: dict[str, tuple[Opener, tuple[int, ...]]] = {}
    with _checked(path), path.open("rb") as file:
        tagged, others = matfile_version(file)[0] == 1, []
        for number, (name, shape, kind) in enumerate(whosmat(file)):
            if name.startswith("__"):
                continue
            if tagged and kind.startswith(_NUMBERS):
                found[name] = partial(_matrix, path, number, name, shape), shape
            else:
                others.append(name)
        variables = loadmat(file, variable_names=others) if others else {}
        for variable in others:
            for name, values in _leaves(variable, variables[variable]):
                found[name] = partial(_spooled, values), values.shape
    items = {
        name: Item(table, table if sorted(shape)[-2:][0] > 1 else None)
        for name, (table, shape) in found.items()
    }
    vectors = [name for name, (_, shape) in found.items() if math.prod(shape) > 1]
    return Collection(path, "MATLAB", with_vectors(items, vectors))
