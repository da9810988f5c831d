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
from pqlab_analysis.traces.text_runs import SAMPLE_STEMS, Runs, stem_of

_NO_NAME = re.compile(r"|#.*|nan|n/a|-?inf(inity)?", re.IGNORECASE)
_PILOTS, _FEWEST_PILOTS, _FEWEST_WITH_GAPS = 256, 16, 64


class Layout:
    """What each column of a sheet holds.

    Attributes:
        names: Those of the columns, or none.
        fields: The names of the columns of metadata, by their place.
        axis: The column of times, if the traces run down the others.
        in_rows: Whether the names leave no doubt that each row is a trace.
    """

    def __init__(self, path: Path, top: Top, blank_separated: bool, runs: str | None) -> None:
        """`runs` is the user's choice of the samples, such as s#."""
        self._top, self.width = top, len(top.body[0].cells)
        self.names = [cell.strip() for cell in top.header.cells] if top.header else []
        self._stems = [None if names_metadata(name) else stem_of(name) for name in self.names]
        counts = Counter(stem for stem in self._stems if stem is not None)
        stem, most = counts.most_common(1)[0] if counts else ("", 0)
        named = sum(map(names_metadata, self.names))
        self._series = stem if most > 2 and 4 * most > len(self.names) - named else None
        self.fields: dict[int, str] = {}
        self._align(path, blank_separated)
        self._runs = Runs(path, self.names, self._stems, self._cells)
        self._samples = self._runs.named(runs) if runs else self._runs.beside(self._series)
        if runs:
            self._series = self._samples[0]
        self._find_fields()
        others = [
            name for name in self.fields.values() if not key_rank(name) and not names_time(name)
        ]
        self.axis = self._find_axis(wide=most > MOST_CHANNELS, others=others)
        self.fields = {n: name for n, name in self.fields.items() if n != self.axis}
        if self.axis is None:  # Beside times, each column is a trace or a channel.
            self._runs.refuse_doubt()
        times = rough_numbers(self.names[-3:]) if self._series == "" else []
        self.in_rows = (
            self._series in SAMPLE_STEMS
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
        return stem not in self._samples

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
        if wide and self._series in (*SAMPLE_STEMS, ""):  # A time is that of a trace's capture.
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
    many, steps = len(numbers) >= _FEWEST_PILOTS, np.diff(np.sort(numbers))
    if many and (np.diff(numbers) > 0).all():
        return True
    if len(numbers) >= _FEWEST_WITH_GAPS and steps.all() and steps.mean() < 2:
        return True  # So many samples in so narrow a range would repeat.
    return bool((many or numbers.min() in (0, 1)) and (steps == 1).all())


def split_unnamed(path: Path, table: Table) -> tuple[Table, dict[str, Table]]:
    """The samples of a sheet without names, and the columns at its sides that cannot be samples.

    Those are the rows' numbers, whole numbers beside fractions, and 0 or 1 beside large numbers.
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
    fractions, constant = (pilots % 1).any(axis=0), np.ptp(pilots, axis=0) == 0
    flags, large = np.isin(pilots, (0, 1)).all(axis=0), np.abs(pilots).max(axis=0) > 16
    for odd, others in (~fractions, fractions), (flags, large):
        start, stop = int(odd.argmin()), width - int(odd[::-1].argmin())
        # A side that never varies may be padding, and tells no class from the other.
        inner = range(
            0 if constant[:start].all() else start, width if constant[stop:].all() else stop
        )
        if len(inner) < width and (others | constant)[start:stop].all():
            beside = np.delete(pilots, inner, axis=1)
            plausible = len(inner) >= _FEWEST_PILOTS and np.isin(beside, range(256)).all()
            if 2 * len(inner) <= width and others is fractions and not plausible:
                raise InputError(
                    f"{path} has {width - len(inner):,} columns of whole numbers beside "
                    f"{len(inner):,} of fractions, and either may be the samples; name those s0, "
                    "s1, ... in a header row, or choose one channel with --dataset"
                )
            sides = {"leading": range(inner.start), "trailing": range(inner.stop, width)}
            fields |= {name: Columns(table, side) for name, side in sides.items() if side}
            return Columns(table, inner), fields
    return table, fields
