"""The SQLite trace library of OpenTitan's ot-sca: a row for each trace, with its wave as a blob."""

import pickletools
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.table import Block, Memory, Table, spread_rows
from pqlab_analysis.traces.trace_set import Fields, TraceSet

MAGIC = b"SQLite format 3\0"

_PILOTS = 64


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            yield database
    except sqlite3.Error as error:
        raise InputError(f"{path} is a damaged, truncated or locked database ({error})") from None


class _Blobs(Table):
    """A column of blobs of one size, in the rows with these ids."""

    def __init__(
        self, path: Path, column: str, ids: range | NDArray[np.int64], size: int, dtype: str
    ) -> None:
        self._path, self._column, self._ids = path.absolute(), column, ids
        self._stored = np.dtype(dtype)
        self.shape = (len(ids), size // self._stored.itemsize)
        self.dtype, self.files = self._stored.newbyteorder("="), (self._path,)

    def read(self, rows: range, columns: range) -> Block:
        """Adjacent rows and columns."""
        block = np.empty((len(rows), len(columns)), self._stored)
        with _connected(self._path) as database:
            database.execute("BEGIN")  # so that the file is locked once, not for each blob
            for row, number in zip(block, self._ids[rows.start : rows.stop], strict=True):
                with database.blobopen("traces", self._column, int(number), readonly=True) as blob:
                    blob.seek(columns.start * block.itemsize)
                    row[:] = np.frombuffer(blob.read(row.nbytes), self._stored)
        return block.astype(self.dtype, copy=False)


def _recorded_samples(database: sqlite3.Connection) -> int | None:
    """`num_samples` in the metadata, a pickle within a pickle, whose opcodes are only listed."""
    found = None
    with suppress(sqlite3.Error, ValueError, TypeError, StopIteration):
        (outer,) = database.execute("SELECT data FROM metadata").fetchone()
        inner = next(value for _, value, _ in pickletools.genops(outer) if isinstance(value, str))
        memo: list[object] = []
        last: Any = None
        for opcode, value, _ in pickletools.genops(inner.encode("latin-1")):
            if opcode.name == "MEMOIZE":
                memo.append(last)
            elif opcode.name.endswith("GET"):
                last = memo[value] if isinstance(value, int) and value < len(memo) else None
            elif opcode.name != "FRAME" and not opcode.name.endswith("PUT"):
                if last == "num_samples" and isinstance(value, int):
                    found = value
                last = value
    return found


def _waves(path: Path, ids: range | NDArray[np.int64], size: int, samples: int | None) -> Table:
    """The file does not record their type: a Husky's are uint16, a WaveRunner's int8 or int16."""
    if samples == size or size % 2:
        return _Blobs(path, "wave", ids, size, "i1")
    if samples and 2 * samples < size and not size % (4 * samples):
        raise InputError(
            f"{path} has {size // samples} bytes for each sample, where ot-sca's scopes give 1 or "
            "2; save the waves with numpy.save"
        )
    unsigned = _Blobs(path, "wave", ids, size, "<u2")
    pilots = spread_rows(unsigned, _PILOTS, range(min(unsigned.shape[1], unsigned.strip)))
    # The wrong sign tears the values apart where they wrap around.
    signed = pilots.view(np.int16).std() < pilots.std()
    return _Blobs(path, "wave", ids, size, "<i2") if signed else unsigned


def open_database(path: Path) -> TraceSet:
    """In the order of `trace_id`. The other columns are fields, if every trace has them."""
    with _connected(path) as database:
        columns = [name for _, name, *_ in database.execute("PRAGMA table_info(traces)")]
        if path.stat().st_size % database.execute("PRAGMA page_size").fetchone()[0]:
            raise InputError(f"{path} is truncated within a page; copy it again")  # read as zeros
        if not {"trace_id", "wave"} <= set(columns):
            raise InputError(
                f"{path} is a SQLite database, but not ot-sca's, which has a table `traces` with "
                "`trace_id` and `wave`; save the traces with numpy.save"
            )

        def numbers(column: str) -> NDArray[np.int64]:
            rows = database.execute(f"SELECT {column} FROM traces ORDER BY trace_id")
            return np.fromiter((number for (number,) in rows), np.int64)

        rowids, sizes = numbers("rowid"), numbers("ifnull(length(wave), 0)")
        if not sizes.any():
            raise InputError(f"{path} holds no traces")
        if len(odd := np.flatnonzero(sizes != sizes[0])):
            raise InputError(
                f"trace {odd[0]} of {path} has {sizes[odd[0]]:,} bytes, but trace 0 has "
                f"{sizes[0]:,}; capture traces of one length into a new database"
            )
        ids = range(rowids[0], rowids[-1] + 1) if (np.diff(rowids) == 1).all() else rowids
        fields: dict[str, Table] = {}
        for name in (name for name in columns if name != "wave"):
            quoted = '"{}"'.format(name.replace('"', '""'))
            size = f"iif(typeof({quoted}) = 'blob', length({quoted}), 0)"
            query = f"SELECT DISTINCT typeof({quoted}), {size} FROM traces LIMIT 2"
            match database.execute(query).fetchall():
                case [("integer", _)]:
                    fields[name] = Memory(numbers(quoted))
                case [("blob", width)] if width:
                    fields[name] = _Blobs(path, name, ids, width, "u1")
        table = _waves(path, ids, int(sizes[0]), _recorded_samples(database))
    return TraceSet(path, "ot-sca", table, Fields(fields))
