"""Finds what each trace was made with: in a field of the traces, in a file, or in an array."""

import csv
import itertools
import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pqlab_analysis.attacks.input_text import Choose, from_sheet, from_text, hex_row, words_of
from pqlab_analysis.decoding import open_text
from pqlab_analysis.errors import InputError
from pqlab_analysis.group_join import join
from pqlab_analysis.group_labels import as_text
from pqlab_analysis.traces.collection import Labelled, fitting
from pqlab_analysis.traces.formats import reading, stored_values
from pqlab_analysis.traces.naming import listed
from pqlab_analysis.traces.table import Block, Columns, Memory, Raw, Table
from pqlab_analysis.traces.trace_set import TraceSet

Values = str | os.PathLike[str] | bytes | ArrayLike | None

_PART = re.compile(r"(.+)\[(\d{0,9}):(\d{0,9})\]")


class Decoded(Table):
    """A table whose rows are a function of another's. That must be picklable, for a cluster."""

    def __init__(self, table: Table, decode: Callable[[Block], Block]) -> None:
        self._table, self._decode = table, decode
        first = decode(table.read(range(1), range(table.shape[1])))
        self.shape, self.dtype = (table.shape[0], first.shape[1]), first.dtype
        self.files, self.chunk_rows = table.files, table.chunk_rows

    def read(self, rows: range, columns: range) -> Block:
        """Adjacent rows and columns."""
        block = self._decode(self._table.read(rows, range(self._table.shape[1])))
        return np.ascontiguousarray(block[:, columns.start : columns.stop])


class Found(NamedTuple):
    """A table of numbers."""

    table: Table
    source: str
    beside: dict[str, Table] | None = None
    """In a file of its own, the columns that may say which trace each row is of."""


def _choose(path: Path, asked: str | None, usual: Sequence[str], names: list[str]) -> str:
    """The array or column that the user names, or the only one, or one with a usual name."""
    for wanted in usual if asked is None else [asked.strip("/").removesuffix(".npy")]:
        alike = (n for n in names if wanted.lower() in (n.lower(), n.lower().rpartition("/")[2]))
        if len(found := [wanted] if wanted in names else list(alike)) == 1:
            return found[0]
    if asked is not None:
        choices = f"choose from {listed(names)}" if names else "it names none"
        raise InputError(f"{path} has no array or column {asked!r}; {choices}")
    if names[1:]:
        raise InputError(f"{path} holds {listed(names)}; name one, as in {path}:{names[0]}")
    return names[0] if names else ""


def _from_file(path: Path, choose: Choose, rows: int, whole: bool) -> Labelled:
    """Raw bytes are cut into so many `rows`. With `whole`, text gives all of its columns."""
    with reading():
        if path.suffix.lower() == ".bin":
            width, rest = divmod(path.stat().st_size, rows)
            if rest or not width:
                raise InputError(f"{path} does not hold equally many bytes for {rows:,} traces")
            choose([])
            return Raw(path, 0, width, (rows, width), np.dtype(np.uint8)), {}
        if stored := stored_values(path, choose):
            return stored
        try:
            with open_text(path) as file:
                return from_sheet(file, str(path), None if whole else choose)
        except csv.Error as error:
            raise InputError(f"{path} is no table ({error}); name raw bytes .bin") from None


def field_named(traces: TraceSet, names: Sequence[str]) -> str | None:
    """The first of these fields that the traces have, in any case."""
    fields = [*traces.fields, *(traces.turned.fields if traces.turned else ())]
    exact = (name for name in names if name in fields)
    alike = (field for name in names for field in fields if field.lower() == name.lower())
    return next(itertools.chain(exact, alike), None)


def _named(
    traces: TraceSet, text: str, option: str, usual: Sequence[str], whole: bool = False
) -> Found:
    file, _, asked = text.rpartition(":")
    rows = 1 if option == "--key" else len(traces)
    if name := field_named(traces, [text]):
        owner = traces if name in traces.fields else traces.turned or traces
        return Found(owner.fields.tables[name], f"the field {name}")
    if os.path.exists(text):  # noqa: PTH110 - Path raises on hex that is too long for a name
        choose = partial(_choose, Path(text), None, usual)
        table, beside = _from_file(Path(text), choose, rows, whole)
        return Found(table, f"the file {text}", beside)
    if os.path.isfile(file):  # noqa: PTH113
        choose = partial(_choose, Path(file), asked, usual)
        table, beside = _from_file(Path(file), choose, rows, whole=False)
        return Found(table, f"{asked} in the file {file}", beside)
    if part := _PART.fullmatch(text):
        table, source, columns = _named(traces, part[1], option, usual, whole=True)
        table = _numeric(table, source)
        start, end = int(part[2] or 0), int(part[3] or table.shape[1])
        if not start < end <= table.shape[1]:
            raise InputError(f"{text} is not within {source}, which is [0:{table.shape[1]}]")
        if start and columns is not None:
            columns = {"column 1": Columns(table, range(1)), **columns}
        return Found(Columns(table, range(start, end)), f"[{start}:{end}] of {source}", columns)
    if option == "--key" and re.fullmatch(r"(?i)(0x|[0-9a-f\s,:])+", text):
        try:
            return Found(Memory(np.array([hex_row(words_of(text))], np.uint8)), "given")
        except ValueError:
            raise InputError("--key has an odd number of digits; write two for each byte") from None
    fields = f"; the fields are {listed(list(traces.fields))}" if traces.fields else ""
    raise InputError(f"{option} {text[:80]!r} is no file, and no field of {traces.path}{fields}")


def _numeric(table: Table, source: str) -> Table:
    if table.dtype.kind in "SU":
        rows = (row for _, block in table.blocks() for row in block.tolist())
        return from_text((" ".join(map(as_text, row)) for row in rows), source)
    if table.dtype.kind not in "biuf" or not all(table.shape):
        raise InputError(f"{source} holds no numbers")
    return table


def _as_array(given: Values, option: str) -> Block:
    """NumPy would take bytes for text."""
    if isinstance(given, bytes):
        return np.frombuffer(given, np.uint8)
    if isinstance(given, list | tuple):
        given = [_as_array(row, option) if isinstance(row, bytes) else row for row in given]
    try:
        return np.asarray(given)
    except ValueError:
        raise InputError(f"the rows of {option} differ in length") from None


def find_values(traces: TraceSet, given: Values, option: str, usual: Sequence[str] = ()) -> Found:
    """Of a file with several arrays or columns, the first that has one of the `usual` names."""
    if isinstance(given, str | os.PathLike):
        found = _named(traces, os.fspath(given), option, usual)
    else:
        array = _as_array(given, option)
        if array.ndim > 2 or not array.size:
            raise InputError(f"{option} has the shape {array.shape}; give a row for each trace")
        found = Found(Memory(np.atleast_1d(array)), "an array")
    return found._replace(table=_numeric(found.table, found.source))


def in_order(traces: TraceSet, found: Found) -> tuple[Table, str]:
    """The rows, joined to the traces by an index that both have, as labels are; and the source."""
    table, source, beside = found
    if beside is None or table.shape[0] < len(traces):
        return table, source
    if (joined := join(traces, fitting(beside, table.shape[0]).tables, source, "row")) is None:
        return table, source
    places, how = joined
    if not np.array_equal(places, np.arange(table.shape[0])):
        files, table = table.files, Memory(table.take(places, range(table.shape[1])))
        table.files = files
    return table, f"{source}, {how}"


def open_values(traces: TraceSet, given: Values, option: str) -> tuple[Table, str]:
    """A table of numbers, and where it is from."""
    return in_order(traces, find_values(traces, given, option))
