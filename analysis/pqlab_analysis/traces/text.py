"""CSV and other text, with a trace in each row. It is parsed once, into a temporary file."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.naming import listed, names_groups
from pqlab_analysis.traces.table import Memory, Raw, Scratch
from pqlab_analysis.traces.text_lines import Row, is_data, read_rows, top_rows
from pqlab_analysis.traces.text_numbers import (
    find_decimal,
    is_number,
    parse_row,
    refuse_split_decimals,
)
from pqlab_analysis.traces.trace_set import Fields, Origin, TraceSet

_NUMBERING = re.compile(r"|index|id|no\.?|nr\.?|number|row|trace([ _]?(id|no|number))?|unnamed: 0")
_METADATA = re.compile(
    r"((plain|cipher)[ _]?text|key|input|output|text(in|out)|pt|ct)(s|[ _]?\d+)?"
)
_FEWEST_NUMBERED = 4  # Fewer columns count up by chance.


def _is_field(name: str) -> bool:
    return names_groups(name) or bool(_METADATA.fullmatch(name.strip().lower()))


def _first_of_count(cells: list[str]) -> int | None:
    """The first number of a row whose numbers count up by one."""
    words = [cell.strip() for cell in cells if is_number(cell)]
    if not words or not re.fullmatch("[0-9]{1,9}", words[0]):
        return None
    first = int(words[0])
    return first if all(word == str(n) for n, word in enumerate(words, first)) else None


def _numbers_columns(row: Row, following: Row | None) -> bool:
    """Whether a row is 0, 1, 2, ... or 1, 2, 3, ..., as pandas names columns, and the next not."""
    if following is None or (len(row.cells) < _FEWEST_NUMBERED and row.cells[0].strip()):
        return False
    return _first_of_count(row.cells[:1000]) in (0, 1) and _first_of_count(following.cells) is None


def _is_series(names: list[str]) -> bool:
    """Whether the last names are like s7, s8, s9, and so are surely a header."""
    stems = {re.sub(r"\d+", "#", name.strip()) for name in names[-3:]}
    return len(names) > 2 and len(stems) == 1 and "#" in stems.pop() and not is_number(names[-1])


class _Sheet:
    """Where in a text file the traces and their fields are."""

    def __init__(self, path: Path, commas_split: bool) -> None:
        self._path, self._commas_split = path, commas_split
        self._header: list[str] = []
        self.titles = 0
        for first, following in top_rows(read_rows(path, is_number, commas_split)):
            if self._begins_data(first, following):
                break
            self.titles += 1
            if len(first.cells) != len(self._header) or not any(map(_is_field, self._header)):
                self._header = [cell.strip() for cell in first.cells]  # not a row of units
        else:
            raise InputError(f"{path} holds no rows of numbers")
        self._first = first
        self._margin = len(list(itertools.takewhile(lambda cell: not cell.strip(), first.cells)))
        self.fields: dict[int, str] = {}
        self._skipped = set(range(self._margin))
        self._width = len(first.cells)
        self._read_header()

    def _begins_data(self, row: Row, following: Row | None) -> bool:
        if row.comment or any(map(_is_field, row.cells)) or _numbers_columns(row, following):
            return False
        if following and len(row.cells) == 1 and len(following.cells) > 2:
            return False
        if len(self._header) == len(row.cells) and any(map(_is_field, self._header)):
            as_wide = following is None or len(following.cells) == len(row.cells)
            if as_wide and any(map(is_number, row.cells)):
                return True
        return is_data(row.cells, is_number)

    def _read_header(self) -> None:
        names = self._header
        longer = len(names) > self._width and not _is_series(names[: self._width])
        if longer and all(len(row.cells) <= self._width for row in self._data()):
            return  # a title of many words
        if len(names) >= self._width:
            text = self._text_columns(len(names))
            if text >= set(range(self._width, len(names))):
                self._width = len(names)
            names = names[: self._width]
            self.fields = {n: name for n, name in enumerate(names) if _is_field(name) or n in text}
            first = self._margin
            counts = re.fullmatch(r"\d+([.,]0*(e\+00)?)?", self._first.cells[first].strip())
            if counts and any(names[first + 1 :]) and _NUMBERING.fullmatch(names[first].lower()):
                self._skipped.add(first)
        elif _is_series(names):
            raise InputError(
                f"the header of {self._path} names {len(names):,} columns, but line "
                f"{self._first.line} has {self._width:,} values; check its separators"
            )
        elif names and names_groups(names[0]) and self._first.cells[0].strip() in ("0", "1"):
            self.fields = {0: names[0]}
        self.fields = {n: name for n, name in self.fields.items() if n not in self._skipped}

    def _data(self) -> Iterator[Row]:
        rows = read_rows(self._path, is_number, self._commas_split)
        return (row for row in rows if row.line >= self._first.line)

    def _text_columns(self, width: int) -> set[int]:
        """Those without a number in any row, such as one of remarks."""
        columns = set(range(width))
        for row in self._data():
            columns -= {n for n in columns if any(map(is_number, row.cells[n : n + 1]))}
            if not columns:
                break
        return columns

    def rows(self) -> Iterator[tuple[Row, list[str]]]:
        """Each trace's samples, and its fields."""
        needed = max(set(range(self._width)) - self.fields.keys(), default=0) + 1
        dropped = sorted({*self._skipped, *self.fields}, reverse=True)
        for row in self._data():
            if not needed <= len(row.cells) <= self._width:
                raise InputError(
                    f"{self._path} has ragged rows, or is truncated: line {row.line} has "
                    f"{len(row.cells) - self._margin:,} values, but line {self._first.line} has "
                    f"{len(self._first.cells) - self._margin:,}"
                )
            if any(map(str.strip, row.cells[: self._margin])):
                raise InputError(
                    f"line {self._first.line} of {self._path} has an empty cell where line "
                    f"{row.line} has a value"
                )
            row.cells.extend([""] * (self._width - len(row.cells)))
            fields = [row.cells[column].strip() for column in self.fields]
            for column in dropped:
                del row.cells[column]
            yield row, fields


def _field(values: list[str]) -> Memory:
    if set(values) <= {"0", "1"}:
        return Memory(np.array(values).astype(np.uint8))
    return Memory(np.array([value[:4096].encode() for value in values]))


def open_text_traces(path: Path, decimal: str | None) -> TraceSet:
    """Titles, a header, a column that numbers the rows and named fields are not samples."""
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    sheet = _Sheet(path, commas_split=decimal != ",")
    if decimal is None:
        refuse_split_decimals(path, (row for row, _ in itertools.islice(sheet.rows(), 200)))
    decimal = decimal or find_decimal(path, (row for row, _ in sheet.rows()))
    scratch, traces, samples = Scratch(), 0, 0
    fields: list[list[str]] = []
    counts_from = {0.0, 1.0}
    with scratch.path.open("wb") as file:
        for row, cells in sheet.rows():
            values = parse_row(path, row, decimal)
            file.write(values.data)
            counts_from &= set(values[:1] - traces)
            traces, samples = traces + 1, len(values)
            fields += [cells] if cells else []
    table = Raw(scratch.path, 0, 8 * samples, (traces, samples), np.dtype(np.float64), scratch)
    columns = zip(sheet.fields.values(), zip(*fields, strict=True), strict=True)
    warnings = []
    if counts_from and traces > 3:
        warnings.append(
            "Sample 0 counts up from row to row. If that column numbers the traces, name it "
            "`index` in a header row, and it is left out."
        )
    if unknown := [name for name in sheet.fields.values() if not _is_field(name)]:
        warnings.append(f"These columns hold no numbers, and are not tested: {listed(unknown)}.")
    setup = {"Rows before the traces": f"{sheet.titles}, skipped"} if sheet.titles else {}
    return TraceSet(
        path,
        "CSV",
        table,
        Fields({name: _field(list(values)) for name, values in columns}),
        origin=Origin(setup, warnings=tuple(warnings)),
    )
