"""Two-dimensional arrays that stay on disk, and are read a block at a time.

Nothing is memory-mapped: mapped pages count as the process's memory, and a file that shrinks
would end it with a bus error. A table can be sent to another process, which opens the file itself.
"""

import os
import shutil
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.errors import InputError

Block = NDArray[Any]

BLOCK_BYTES = 8 << 20
_SHORT_GAP = 16 << 10  # bytes between rows that are quicker to read than to skip
_RUNS = 8


class Table(ABC):
    """A row for each trace."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    """In this machine's byte order."""
    files: tuple[Path, ...] = ()
    chunk_rows = 1
    """Reading one row costs as much as reading this many."""
    strip = 1 << 14
    """How many columns are best read together."""

    @abstractmethod
    def read(self, rows: range, columns: range) -> Block:
        """Adjacent rows and columns, neither empty, as a C-contiguous array."""

    def spans(self, rows: range, width: int) -> Iterator[range]:
        """`rows` in parts that, at this width, are cheap to read and to hold."""
        step = max(BLOCK_BYTES // (width * self.dtype.itemsize * self.chunk_rows), 1)
        step *= self.chunk_rows
        for top in range(rows.start - rows.start % step, rows.stop, step):
            yield range(max(top, rows.start), min(top + step, rows.stop))

    def blocks(self) -> Iterator[tuple[range, Block]]:
        """All of the table, in whole rows."""
        height, width = self.shape
        for rows in self.spans(range(height), width):
            yield rows, self.read(rows, range(width))

    def take(self, rows: NDArray[np.intp], columns: range) -> Block:
        """Any rows, in their order. What lies between them is not held."""
        block = np.empty((len(rows), len(columns)), self.dtype)
        if block.size:
            order = np.argsort(rows)
            rising = rows[order]
            for span in self.spans(range(rising[0], rising[-1] + 1), len(columns)):
                part = slice(*np.searchsorted(rising, [span.start, span.stop]))
                if len(some := rising[part]):
                    found = self.read(range(some[0], some[-1] + 1), columns)
                    block[order[part]] = found[some - some[0]]
        return block

    def load(self) -> Block:
        """All of the table, in memory."""
        return self.read(range(self.shape[0]), range(self.shape[1]))


class Memory(Table):
    """An array that is small enough to hold."""

    def __init__(self, values: Block) -> None:
        self._values = values.reshape(len(values), -1)
        self.shape = (len(values), self._values.shape[1])
        self.dtype = values.dtype

    def read(self, rows: range, columns: range) -> Block:
        """Adjacent rows and columns."""
        return self._values[rows.start : rows.stop, columns.start : columns.stop].copy()


@dataclass
class Raw(Table):
    """Rows that lie `stride` bytes apart in a file, from `offset` on."""

    path: Path
    offset: int
    stride: int
    shape: tuple[int, int]
    stored: np.dtype[Any]
    owner: object = field(default=None, repr=False)
    """Keeps a temporary file alive."""

    def __post_init__(self) -> None:
        self.path = self.path.absolute()
        self.files = (self.path,)
        self.dtype = self.stored.newbyteorder("=")

    def read(self, rows: range, columns: range) -> Block:
        """Adjacent rows and columns."""
        block = np.empty((len(rows), len(columns)), self.stored)
        data = block.view(np.uint8)
        width = data.shape[1]
        start = self.offset + rows.start * self.stride + columns.start * self.stored.itemsize
        try:
            with self.path.open("rb", buffering=0) as file:
                if width == self.stride:
                    self._fill(file.fileno(), data.reshape(-1), start)
                elif self.stride - width > _SHORT_GAP:
                    for number, row in enumerate(data):
                        self._fill(file.fileno(), row, start + number * self.stride)
                else:
                    self._fill_across_gaps(file.fileno(), data, start)
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from None
        return block.astype(self.dtype, copy=False)

    def _fill_across_gaps(self, file: int, data: NDArray[np.uint8], start: int) -> None:
        height, width = data.shape
        wide = np.empty((min(max(BLOCK_BYTES // self.stride, 1), height), self.stride), np.uint8)
        for top in range(0, height, len(wide)):
            count = min(len(wide), height - top)
            needed = wide.reshape(-1)[: (count - 1) * self.stride + width]
            self._fill(file, needed, start + top * self.stride)
            data[top : top + count] = wide[:count, :width]

    def _fill(self, file: int, data: NDArray[np.uint8], position: int) -> None:
        while len(data):
            if not (got := os.preadv(file, [data.data], position)):
                raise InputError(f"{self.path} was truncated while it was being read")
            data, position = data[got:], position + got


class Transposed(Table):
    """A table whose file holds one column after another."""

    strip = 256

    def __init__(self, columns: Table) -> None:
        self.columns = columns
        self.shape = (columns.shape[1], columns.shape[0])
        self.dtype, self.files = columns.dtype, columns.files

    def read(self, rows: range, columns: range) -> Block:
        """Adjacent rows and columns."""
        return np.ascontiguousarray(self.columns.read(columns, rows).T)


def turned(table: Table) -> Table:
    """The table with its columns as rows."""
    if isinstance(table, Transposed):
        return table.columns
    if isinstance(table, Raw) and 1 in table.shape:
        height, width = table.shape
        if height == 1 or table.stride == table.stored.itemsize:  # The values are adjacent.
            return replace(table, stride=height * table.stored.itemsize, shape=(width, height))
    return Transposed(table)


class Stacked(Table):
    """Tables of one width, each below the last."""

    def __init__(self, parts: Sequence[Table]) -> None:
        self._parts = list(parts)
        self._tops = np.cumsum([0, *(part.shape[0] for part in parts)])
        self.shape = (int(self._tops[-1]), parts[0].shape[1])
        self.files = tuple(dict.fromkeys(file for part in parts for file in part.files))
        self.strip = min(part.strip for part in parts)
        self.chunk_rows = max(part.chunk_rows for part in parts)
        self.dtype = np.result_type(*{part.dtype for part in parts})

    def read(self, rows: range, columns: range) -> Block:
        """Adjacent rows and columns."""
        first, last = np.searchsorted(self._tops, [rows.start, rows.stop - 1], "right") - 1
        blocks = []
        for number in range(first, last + 1):
            part, top = self._parts[number], int(self._tops[number])
            if inside := range(max(rows.start - top, 0), min(rows.stop - top, part.shape[0])):
                blocks.append(part.read(inside, columns))
        if len(blocks) == 1:
            return blocks[0].astype(self.dtype, copy=False)
        return np.concatenate(blocks, dtype=self.dtype)


class Flat(Table):
    """The values of a table, row after row, as one column."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.shape = (table.shape[0] * table.shape[1], 1)
        self.dtype, self.files = table.dtype, table.files

    def read(self, rows: range, columns: range) -> Block:
        """Adjacent rows of the one column."""
        width = self._table.shape[1]
        top, skipped = divmod(rows.start, width)
        block = self._table.read(range(top, -(-rows.stop // width)), range(width))
        return block.reshape(-1, 1)[skipped : skipped + len(rows), columns.start : columns.stop]


class Scratch:
    """A temporary file, which is removed with the last reference to it in this process."""

    def __init__(self) -> None:
        handle, name = tempfile.mkstemp(prefix="pqlab-traces-")
        os.close(handle)
        self.path = Path(name)
        weakref.finalize(self, self.path.unlink, missing_ok=True)

    def require_room(self, size: int, name: object) -> None:
        """Raise `InputError` unless the disk can take the `size` bytes that `name` claims."""
        if size > shutil.disk_usage(self.path).free:
            raise InputError(
                f"{name} claims {size:,} bytes, for which {self.path.parent} has no room; set "
                "TMPDIR to a larger disk"
            )


class Spool:
    """Collects rows of one width in a temporary file."""

    def __init__(self) -> None:
        self._scratch = Scratch()
        self._runs: list[Raw] = []

    def __bool__(self) -> bool:
        return bool(self._runs)

    def add(self, block: Block) -> None:
        """Append some rows, which may be of another type than the last."""
        with self._scratch.path.open("ab") as file:
            start = file.tell()
            file.write(np.ascontiguousarray(block).view(np.uint8).data)
        height, width = block.shape
        if self._runs and (run := self._runs[-1]).stored == block.dtype:
            run.shape = (run.shape[0] + height, width)
        else:
            path, stride = self._scratch.path, width * block.itemsize
            self._runs.append(Raw(path, start, stride, (height, width), block.dtype, self._scratch))

    def table(self) -> Table:
        """All rows so far, of which there must be some."""
        return self._runs[0] if len(self._runs) == 1 else Stacked(self._runs)


class Columns(Table):
    """Some adjacent columns of another table."""

    def __init__(self, table: Table, columns: range) -> None:
        self._table, self._first = table, columns.start
        self.shape = (table.shape[0], len(columns))
        self.dtype, self.files = table.dtype, table.files
        self.chunk_rows, self.strip = table.chunk_rows, table.strip

    def read(self, rows: range, columns: range) -> Block:
        """Adjacent rows and columns."""
        return self._table.read(
            rows, range(columns.start + self._first, columns.stop + self._first)
        )


def spread_rows(table: Table, count: int, columns: range) -> Block:
    """About `count` rows, in runs from all over the table; all rows if it has no more."""
    height = table.shape[0]
    if height <= count:
        return table.read(range(height), columns)
    run = max(count // _RUNS, 1)
    tops = np.linspace(0, height - run, min(_RUNS, count)).astype(np.int64)
    return np.concatenate([table.read(range(top, top + run), columns) for top in tops.tolist()])
