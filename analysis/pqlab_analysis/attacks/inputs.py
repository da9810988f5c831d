"""Finds what each trace was made with: in a field of the traces, in a file, or in an array."""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pqlab_analysis.decoding import open_text
from pqlab_analysis.errors import InputError
from pqlab_analysis.group_labels import as_text
from pqlab_analysis.traces import npy
from pqlab_analysis.traces.choices import ROWS, Choices
from pqlab_analysis.traces.formats import kind_of, open_file, reading
from pqlab_analysis.traces.naming import listed
from pqlab_analysis.traces.table import Block, Columns, Memory, Raw, Spool, Table
from pqlab_analysis.traces.trace_set import TraceSet

Values = str | os.PathLike[str] | bytes | ArrayLike | None

_BATCH = 4096
_WORD = re.compile(r"[^\s,;:\"'\[\]{}()\ufeff\u200b\x1a]+")
_HEX = re.compile("(0x)?[0-9a-f]+")
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?(e[-+]\d+)?")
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


def _hex_row(words: list[str]) -> list[int]:
    digits = (word[2:].zfill(2) if word.startswith("0x") else word for word in words)
    return list(bytes.fromhex(" ".join(digits)))


def _decimal_row(words: list[str]) -> list[float]:
    return [float(word) for word in words]


def _is_hex(rows: list[list[str]], source: str) -> bool:
    """Digits alone are hex too, if all words are as long as whole bytes and no number would be."""
    words = [word for row in rows for word in row]
    if not all(map(_NUMBER.fullmatch, words)):
        return True
    lengths = set(map(len, words))
    if len(lengths) > 1 or not all(map(str.isdigit, words)) or (length := lengths.pop()) % 2:
        return False
    if length == 2 and len(words) < 64 and any(int(word) > 9 for word in words):
        raise InputError(f"{source} could be decimal or hex; write hex with 0x, or without spaces")
    return length >= 8


def _rows(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """The words of each line, without comments and without a first line of titles."""
    split = (_WORD.findall(line.lower().partition("#")[0]) for line in lines)
    rows = ((number, words) for number, words in enumerate(split, 1) if words)
    top = list(itertools.islice(rows, 2))
    if top[1:] and not any(_HEX.fullmatch(w) or _NUMBER.fullmatch(w) for w in top[0][1]):
        del top[0]
    return itertools.chain(top, rows)


def from_text(lines: Iterable[str], source: str) -> Table:
    """A row for each line, of bytes in hex or of decimal numbers."""
    rows, spool, width, in_hex = _rows(lines), Spool(), 0, False
    while batch := list(itertools.islice(rows, _BATCH)):
        in_hex = in_hex if spool else _is_hex([words for _, words in batch], source)
        parsed = []
        for number, words in batch:
            try:
                parsed.append(_hex_row(words) if in_hex else _decimal_row(words))
            except ValueError:
                raise InputError(
                    f"line {number} of {source} is not {'bytes in hex' if in_hex else 'numbers'}; "
                    "give each trace a line with only its values, or name a file of raw bytes .bin"
                ) from None
            if len(parsed[-1]) != (width := width or len(parsed[-1])):
                raise InputError(
                    f"line {number} of {source} has {len(parsed[-1]):,} values, but the first has "
                    f"{width:,}"
                )
        spool.add(np.array(parsed, np.uint8 if in_hex else np.float64))
    if not spool:
        raise InputError(f"{source} holds no values")
    return spool.table()


def _from_file(path: Path, dataset: str | None, rows: int) -> Table:
    """Raw bytes are cut into so many `rows`."""
    with reading():
        if path.suffix.lower() == ".bin":
            width, rest = divmod(path.stat().st_size, rows)
            if rest or not width:
                raise InputError(f"{path} does not hold equally many bytes for {rows:,} traces")
            return Raw(path, 0, width, (rows, width), np.dtype(np.uint8))
        kind = kind_of(path)
        if kind == "npy":
            return npy.Array(path).whole()
        if kind != "text":
            return open_file(path, Choices(dataset, traces_in=ROWS)).table
        with open_text(path) as file:
            return from_text(file, str(path))


def field_named(traces: TraceSet, names: Sequence[str]) -> str | None:
    """The first of these fields that the traces have, in any case."""
    fields = [*traces.fields, *(traces.turned.fields if traces.turned else ())]
    exact = (name for name in names if name in fields)
    alike = (field for name in names for field in fields if field.lower() == name.lower())
    return next(itertools.chain(exact, alike), None)


def _named(traces: TraceSet, text: str, option: str) -> tuple[Table, str]:
    file, _, dataset = text.rpartition(":")
    rows = 1 if option == "--key" else len(traces)
    if name := field_named(traces, [text]):
        owner = traces if name in traces.fields else traces.turned or traces
        return owner.fields.tables[name], f"the field {name}"
    if os.path.exists(text):  # noqa: PTH110 - Path raises on hex that is too long for a name
        return _from_file(Path(text), None, rows), f"the file {text}"
    if os.path.isfile(file):  # noqa: PTH113
        return _from_file(Path(file), dataset, rows), f"{dataset} in the file {file}"
    if part := _PART.fullmatch(text):
        table, source = _named(traces, part[1], option)
        table = _numeric(table, source)
        start, end = int(part[2] or 0), int(part[3] or table.shape[1])
        if not start < end <= table.shape[1]:
            raise InputError(f"{text} is not within {source}, which is [0:{table.shape[1]}]")
        return Columns(table, range(start, end)), f"[{start}:{end}] of {source}"
    if option == "--key" and re.fullmatch(r"(?i)(0x|[0-9a-f\s,:])+", text):
        try:
            return Memory(np.array([_hex_row(_WORD.findall(text.lower()))], np.uint8)), "given"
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


def open_values(traces: TraceSet, given: Values, option: str) -> tuple[Table, str]:
    """A table of numbers, and where it is from."""
    if isinstance(given, str | os.PathLike):
        table, source = _named(traces, os.fspath(given), option)
    else:
        array = np.frombuffer(given, np.uint8) if isinstance(given, bytes) else np.asarray(given)
        if array.ndim > 2 or not array.size:
            raise InputError(f"{option} has the shape {array.shape}; give a row for each trace")
        table, source = Memory(np.atleast_1d(array)), "an array"
    return _numeric(table, source), source
