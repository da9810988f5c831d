"""Reads a campaign's arrays and attributes, and proves that they hold what was written.

Zarr's CRC-32C codec guards the bytes of each chunk. It cannot notice a chunk that is lost, out of
date or in another's place, nor metadata that gives the bytes another meaning. So a campaign also
keeps CRC-32s of the decoded values, away from the chunks.
"""

import itertools
import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray

from pqlab_analysis.traces.campaign.seeds import classes

Array = zarr.Array[Any]

PIECE = 1 << 13
"""Samples of a trace that share one checksum."""


class Damage(Exception):
    """Says which part of a campaign is not as it was written."""


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Blame the file `name` for whatever Zarr raises, which for wrong bytes can be anything."""
    try:
        yield
    except (FileNotFoundError, KeyError) as error:
        raise Damage(f"{name} is missing or incomplete") from error
    except (OSError, MemoryError, Damage):
        raise
    except Exception as error:
        first_sentence = str(error).split(". ")[0][:100]
        raise Damage(f"{name} cannot be decoded: {first_sentence}") from error


def open_array(root: zarr.Group, name: str) -> Array:
    """One of a campaign's arrays."""
    with decoding(f"{name}/zarr.json"):
        if not isinstance(array := root[name], zarr.Array):
            raise KeyError(name)
        if not 1 <= array.ndim <= 2 or not all(array.chunks):
            raise ValueError(f"its chunks have the shape {array.chunks}")
        return array


def chunk_name(array: Array, *index: int) -> str:
    """The file of the chunk that holds this element."""
    place = (str(at // size) for at, size in zip(index, array.chunks, strict=False))
    return "/".join([array.basename, "c", *place])


def read_block(array: Array, rows: range, columns: range) -> NDArray[Any]:
    """Adjacent rows and columns. An array of one dimension is one column."""
    spans = (rows, columns)[: array.ndim]
    try:
        with decoding(array.basename):
            block = np.asarray(array[tuple(slice(span.start, span.stop) for span in spans)])
    except Damage:
        starts = (
            range(span.start - span.start % size, span.stop, size)
            for span, size in zip(spans, array.chunks, strict=True)
        )
        for index in itertools.product(*starts):
            with decoding(chunk_name(array, *index)):
                array[index]
        raise
    if block.size != len(rows) * len(columns):
        raise Damage(f"{array.basename}/zarr.json has the wrong shape, {array.shape}")
    return np.ascontiguousarray(block).reshape(len(rows), len(columns))


def mismatch(array: Array, *index: int) -> Damage:
    """The error for an element that is not what its checksum says."""
    return Damage(f"{chunk_name(array, *index)} is missing, or does not match its checksum")


def values_checksum(values: NDArray[Any]) -> int:
    """The CRC-32 of the values, little-endian and in C order."""
    return zlib.crc32(np.ascontiguousarray(values, values.dtype.newbyteorder("<")).data)


def json_checksum(value: object) -> int:
    """The CRC-32 of a value as JSON, with sorted keys."""
    return zlib.crc32(json.dumps(json.loads(json.dumps(value)), sort_keys=True).encode())


def with_checksums(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes, and one more that has the checksum of each."""
    return {**attributes, "checksums": {k: json_checksum(v) for k, v in attributes.items()}}


def verify_attributes(stored: Mapping[str, Any]) -> None:
    """Check each attribute that has a checksum. A user may have added others."""
    checksums = stored.get("checksums")
    if not isinstance(checksums, dict) or "format" not in checksums:
        raise Damage("zarr.json lacks its checksums")
    for name, checksum in checksums.items():
        if name not in stored or json_checksum(stored[name]) != checksum:
            raise Damage(f"the attribute {name} in zarr.json does not match its checksum")


def verify_groups(groups: NDArray[Any], seed: int, traces: range) -> None:
    """Check these traces' classes, which need no checksum."""
    if not np.array_equal(groups, classes(seed, traces)):
        raise Damage("its groups are not those of its seed")


@dataclass
class Rows:
    """An array with a row for each trace, and each row's checksums.

    Those are in `checksums`, from `column` on: one for each `PIECE` columns of a row. Each begins
    from `salt` plus the row's number, which ties a row to its place and to its campaign.
    A campaign of format version 1 has none.
    """

    array: Array
    checksums: Array | None = None
    column: int = 0
    salt: int = 0
    _recent: tuple[range, NDArray[np.uint32]] | None = None

    @property
    def width(self) -> int:
        """The values in a row."""
        return int((*self.array.shape, 1)[1])

    @property
    def pieces(self) -> int:
        """The checksums of a row."""
        return -(-self.width // PIECE)

    def chunk_spans(self, count: int) -> Iterator[range]:
        """The first `count` rows, a chunk at a time."""
        step = self.array.chunks[0]
        return (range(top, min(top + step, count)) for top in range(0, count, step))

    def compute(self, first: int, block: NDArray[Any]) -> NDArray[np.uint32]:
        """The checksums of the rows from number `first` on, given in whole pieces."""
        stored = np.ascontiguousarray(block, self.array.dtype.newbyteorder("<"))
        stored = stored.reshape(len(block), -1)
        # zlib takes its start modulo 2^32.
        starts = range(self.salt + first, self.salt + first + len(block))
        columns = [
            np.fromiter(map(zlib.crc32, stored[:, at : at + PIECE], starts), np.uint32, len(block))
            for at in range(0, stored.shape[1], PIECE)
        ]
        return np.stack(columns, axis=1)

    def store_checksums(self, first: int, computed: NDArray[np.uint32]) -> None:
        """Save what `compute` gave for whole rows; those of the next arrays may follow it."""
        assert self.checksums is not None
        self._recent = None
        columns = slice(self.column, self.column + computed.shape[1])
        self.checksums[first : first + len(computed), columns] = computed

    def read(self, rows: range, columns: range | None = None) -> NDArray[Any]:
        """Adjacent rows and columns, by default all columns."""
        columns = columns or range(self.width)
        if self.checksums is None:
            return read_block(self.array, rows, columns)
        pieces = range(columns.start // PIECE, -(-columns.stop // PIECE))
        whole = range(pieces.start * PIECE, min(pieces.stop * PIECE, self.width))
        wanted = self._stored_checksums(rows)[:, pieces.start : pieces.stop]
        if whole == columns:
            return self._verified(rows, whole, wanted)
        block = np.empty((len(rows), len(columns)), self.array.dtype)
        # Whole pieces of a narrow block would be many times its size, so it is read in parts.
        chunk = self.array.chunks[0]
        step = chunk * max(2 * block.size // (len(whole) * chunk), 1)
        for top in range(-(rows.start % chunk), len(rows), step):
            part = slice(max(top, 0), top + step)
            values = self._verified(rows[part], whole, wanted[part])
            block[part] = values[:, columns.start - whole.start : columns.stop - whole.start]
        return block

    def _stored_checksums(self, rows: range) -> NDArray[np.uint32]:
        """A chunk of checksums serves many blocks of traces, so the last one is kept."""
        assert self.checksums is not None
        recent = self._recent
        if recent is None or rows.start not in recent[0] or rows[-1] not in recent[0]:
            chunk_end = min(
                rows.stop + -rows.stop % self.checksums.chunks[0], self.checksums.shape[0]
            )
            held = range(rows.start, max(rows.stop, chunk_end))
            columns = range(self.column, self.column + self.pieces)
            recent = self._recent = held, read_block(self.checksums, held, columns)
        return recent[1][rows.start - recent[0].start : rows.stop - recent[0].start]

    def _verified(self, rows: range, columns: range, wanted: NDArray[np.uint32]) -> NDArray[Any]:
        assert self.checksums is not None
        values = read_block(self.array, rows, columns)
        for row, piece in np.argwhere(self.compute(rows.start, values) != wanted)[:1].tolist():
            wrong = chunk_name(self.array, rows[row], columns[piece * PIECE])
            table = chunk_name(
                self.checksums, rows[row], self.column + columns.start // PIECE + piece
            )
            raise Damage(
                f"trace {rows[row]:,} in {wrong} does not match its checksum in {table}, "
                "or one of those files is missing"
            )
        return values


def checked_rows(
    root: zarr.Group, names: tuple[str, ...], checksums: Array | None
) -> dict[str, Rows]:
    """These arrays, whose checksums lie side by side in this order."""
    found, column = {}, 0
    for name in names:
        array = open_array(root, name)
        salt = json_checksum([root.attrs["settings"], name, array.dtype.name, array.shape[1:]])
        found[name] = Rows(array, checksums, column, salt)
        column += found[name].pieces
    return found
