"""Which columns of a text file are samples, and which are times or metadata."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.naming import (
    class_of,
    key_rank,
    names_groups,
    names_metadata,
    names_time,
)
from pqlab_analysis.traces.series import MOST_CHANNELS, pattern_of
from pqlab_analysis.traces.table import Columns, Memory, Table, spread_rows
from pqlab_analysis.traces.text_header import Top, is_even
from pqlab_analysis.traces.text_numbers import is_number, rough_numbers

_STEM = re.compile(r"(\D*?)[-+._ =]*\d")
_BYTE = re.compile(r"1?\d?\d|2[0-5]\d|(0x)?[0-9a-f]{2}", re.IGNORECASE)
_NO_NAME = re.compile(r"|#.*|nan|n/a|-?inf(inity)?", re.IGNORECASE)
_SAMPLE_STEMS = ("s", "sample", "samples", "point")
_LONGEST_VALUE = 64  # bytes, each in a column
_PILOTS, _FEWEST_PILOTS = 256, 16


def stem_of(name: str) -> str | None:
    """What precedes the number in a name such as s7, or None if it has no number."""
    return match[1].lower() if (match := _STEM.match(name)) else None


class Layout:
    """What each column of a sheet holds.

    Attributes:
        names: Those of the columns, or none.
        fields: The names of the columns of metadata, by their place.
        axis: The column of times, if the traces run down the others.
        in_rows: Whether the names leave no doubt that each row is a trace.
    """

    def __init__(self, path: Path, top: Top, blank_separated: bool) -> None:
        self._top, self.width = top, len(top.body[0].cells)
        self.names = [cell.strip() for cell in top.header.cells] if top.header else []
        self._stems = [None if names_metadata(name) else stem_of(name) for name in self.names]
        counts = Counter(stem for stem in self._stems if stem is not None)
        stem, most = counts.most_common(1)[0] if counts else ("", 0)
        named = sum(map(names_metadata, self.names))
        self._series = stem if most > 2 and 4 * most > len(self.names) - named else None
        self._counts = counts
        self.fields: dict[int, str] = {}
        self._align(path, blank_separated)
        self._find_fields()
        others = [
            name for name in self.fields.values() if not key_rank(name) and not names_time(name)
        ]
        self.axis = self._find_axis(wide=most > MOST_CHANNELS, others=others)
        self.fields = {n: name for n, name in self.fields.items() if n != self.axis}
        times = rough_numbers(self.names[-3:]) if self._series == "" else []
        self.in_rows = (
            self._series in _SAMPLE_STEMS
            or (len(times) > 1 and times[-1] - times[-2] != 1)
            or any(map(names_metadata, others))
            or any(name.lower().startswith("trace") for name in self.fields.values())
            or top.body[0].cells[top.margin].strip().lower().startswith("trace")
        )

    def _cells(self, column: int) -> list[str]:
        rows = (row.cells[column : column + 1] for row in self._top.body)
        return [text for cells in rows for cell in cells if (text := cell.strip())]

    def _is_text(self, column: int) -> bool:
        cells = self._cells(column)
        return 2 * sum(map(is_number, cells)) <= len(cells)

    def _align(self, path: Path, blank_separated: bool) -> None:
        """Leave a name for each column, or no names."""
        names, first = self.names, self._top.body[0]
        if len(names) > self.width:
            extra = range(self.width, len(names))
            if blank_separated and self._series is None and not any(map(self._cells, extra)):
                self.names = []  # a title of many words
            elif all(self._stems[n] is None and self._is_text(n) for n in extra):
                self.width = len(names)  # such as remarks on some rows
            self.names = self.names[: self.width]
        elif len(names) < self.width:
            labelled = self._is_text(0) or is_even(self._top.leading)
            if self._series is not None and len(names) + 1 == self.width and labelled:
                self.names, self._stems = ["", *names], [None, *self._stems]  # as R writes them
            elif self._series and self._stems[-3:] == [self._series] * 3:
                raise InputError(
                    f"the header of {path} names {len(names):,} columns, but line {first.line} "
                    f"has {self.width:,} values; check its separators"
                )
            else:
                self.names = []
                if names and names_groups(names[0]) and first.cells[0].strip() in ("0", "1"):
                    self.fields[0] = names[0]

    def _is_metadata(self, column: int) -> bool:
        name, stem = self.names[column], self._stems[column]
        if names_metadata(name) or key_rank(name):
            return True
        if self._series is None:
            numbers = column == self._top.margin and not name and any(self.names)
            return numbers or self._is_text(column)
        if column > self._top.margin and _NO_NAME.fullmatch(name) and not self._is_text(column):
            return False  # A sample whose name is lost.
        if stem is None or stem == self._series:
            first = name and name.lower() == self._series  # pandas: Ampl, Ampl.1, Ampl.2
            return stem is None and not first
        # Other numbered names are more samples, unless they are few and hold bytes.
        if self._counts[stem] > min(_LONGEST_VALUE, self._counts[self._series] - 1):
            return False
        return self._counts[stem] == 1 or all(map(_BYTE.fullmatch, self._cells(column)))

    def _default_name(self, column: int) -> str:
        cells = self._cells(column)
        if not self._is_text(column):
            return "index" if column == self._top.margin else f"column {column + 1}"
        if len(set(cells)) <= 2 and cells and class_of(cells[0]) is not None:
            return "label"
        numbered = cells and "#" in (pattern := pattern_of(cells[0])) and pattern != "#"
        return "name" if numbered and column == self._top.margin else f"column {column + 1}"

    def _find_fields(self) -> None:
        columns = range(self._top.margin, self.width)
        if self.names:
            found = set(filter(self._is_metadata, columns))
        else:  # Text is metadata at the sides, and a fault among the samples.
            found = set()
            for side in columns, reversed(columns):
                for column in side:
                    if not self._is_text(column):
                        break
                    found.add(column)
        for column in sorted(found):
            name = (self.names and self.names[column]) or self._default_name(column)
            self.fields[column] = name + "'" * (name in self.fields.values())

    def _find_axis(self, wide: bool, others: list[str]) -> int | None:
        """The first column, or the last if that is named as time."""
        first, last = self._top.margin, self.width - 1
        if first >= last or any(map(names_metadata, others)):
            return None
        if wide and self._series in (*_SAMPLE_STEMS, ""):  # A time is that of a trace's capture.
            return None
        for column in (first, last) if self.names else ():
            times = rough_numbers(self._cells(column))
            if names_time(self.names[column]) and len(times) > 2:
                return column if 3 * np.count_nonzero(np.diff(times) < 0) < len(times) else None
        times, beside = self._top.leading, rough_numbers(self._cells(last))
        numbering = self.names and key_rank(self.names[first])
        sure = len(times) >= 8 and any(time % 1 for time in times) and is_even(times)
        return first if sure and not numbering and not is_even(beside) else None


def _numbers_rows(table: Table) -> bool:
    """Whether the first column is each row's own number, in order or shuffled."""
    pilots = spread_rows(table, _PILOTS, range(2))
    if len(pilots) < 4 or (pilots[:, 0] % 1).any() or (np.diff(pilots[:, 1]) > 0).all():
        return False
    numbers = Columns(table, range(1)).load()[:, 0]
    if len(numbers) >= _FEWEST_PILOTS and (np.diff(numbers) > 0).all():
        return True
    return bool(numbers.min() in (0, 1) and (np.diff(np.sort(numbers)) == 1).all())


def split_unnamed(table: Table) -> tuple[Table, dict[str, Table]]:
    """The samples of a sheet without names, and the columns at its sides that cannot be samples.

    Those are the rows' numbers, bytes beside fractions, and 0 or 1 beside large numbers.
    """
    fields: dict[str, Table] = {}
    if table.shape[1] > 1 and _numbers_rows(table):
        fields["index"] = Memory(Columns(table, range(1)).load().astype(np.int64))
        table = Columns(table, range(1, table.shape[1]))
    height, width = table.shape
    if height < _FEWEST_PILOTS or width < 3:
        return table, fields
    rows = min(max((1 << 20) // width, _FEWEST_PILOTS), _PILOTS)
    pilots = spread_rows(table, rows, range(width))
    whole = ~(pilots % 1).any(axis=0) & (pilots.min(axis=0) >= 0)
    for largest, others in (255, (pilots % 1).any(axis=0)), (1, np.abs(pilots).max(axis=0) > 16):
        odd = whole & (pilots.max(axis=0) <= largest)
        inner = range(int(odd.argmin()), width - int(odd[::-1].argmin()))
        sides = {"leading": range(inner.start), "trailing": range(inner.stop, width)}
        varying = [np.ptp(pilots[:, side], axis=0).any() for side in sides.values() if side]
        if varying and all(varying) and others[inner.start : inner.stop].all():
            fields |= {name: Columns(table, side) for name, side in sides.items() if side}
            return Columns(table, inner), fields
    return table, fields
