"""Which rows at the top of a text file are titles, which names the columns, and which are data."""

import re
from collections import Counter

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.naming import names_metadata, names_time
from pqlab_analysis.traces.text_lines import Row, Text, is_data
from pqlab_analysis.traces.text_numbers import is_number, rough_numbers

_MOST_TITLES, _BODY_ROWS, _MOST_CELLS = 1000, 64, 1 << 18
_FEWEST_EVEN, _SURELY_EVEN, _SURELY_RISING = 4, 8, 16  # Fewer numbers do so by chance.
_UNIT = re.compile(r"[(\[]?([pnuµμm]?[sva]|seconds?|volts?|sequence|-|)[)\]]?", re.IGNORECASE)


def _rises(numbers: list[float]) -> bool:
    return len(numbers) > 1 and bool((np.diff(numbers) > 0).all())


def is_even(numbers: list[float]) -> bool:
    """Whether numbers rise in equal steps, but for rounding."""
    return _rises(numbers) and bool(np.ptp(steps := np.diff(numbers)) <= 0.2 * steps.mean())


def _numbers_columns(row: Row, following: Row | None) -> bool:
    """Whether a row is the samples' numbers or times, and the next is not like it."""
    if following is None:
        return False
    ours, theirs = (rough_numbers(cells[:1000]) for cells in (row.cells, following.cells))
    marked = not row.cells[0].strip() or any(map(names_metadata, row.cells[:1] + row.cells[-1:]))
    if len(ours) >= _SURELY_RISING and _rises(ours) and not _rises(theirs):
        return True
    if len(ours) < (2 if marked else _FEWEST_EVEN) or not is_even(ours) or is_even(theirs):
        return False
    return ours[0] in (0, 1) or len(ours) >= (_FEWEST_EVEN if marked else _SURELY_EVEN)


def _top_rows(text: Text) -> list[Row]:
    """The titles, and enough rows below them to show what the body is like."""
    rows, run, cells = list[Row](), 0, 0
    for row in text.rows():
        alike = rows and len(row.cells) == len(rows[-1].cells)
        run = run + 1 if alike and any(map(is_number, row.cells[:1] + row.cells[-2:])) else 0
        rows.append(row)
        cells += len(row.cells)
        if run >= (3 if cells > _MOST_CELLS else _BODY_ROWS) or len(rows) > _MOST_TITLES:
            break
        if cells > 8 * _MOST_CELLS and len(rows) > 3:
            break
    return rows


class Top:
    """The top of a file of traces.

    Attributes:
        titles: The rows above the data, with any header.
        header: The one that seems to name the columns.
        body: The first rows of data.
        margin: How many columns at the left hold no data.
        leading: The last numbers of the first column that does.
    """

    def __init__(self, text: Text) -> None:
        rows = _top_rows(text)
        numeric = [row for row in rows if not row.comment and is_data(row.cells, is_number)]
        widths = Counter(len(row.cells) for row in numeric)
        self._width = max(widths, key=lambda width: (widths[width], width), default=0)
        last = [row.cells for row in numeric if len(row.cells) == self._width][-_SURELY_RISING:]
        self.margin = next(n for n, cell in enumerate(last[-1]) if cell.strip()) if last else 0
        self.leading = rough_numbers([cells[self.margin] for cells in last])
        self._scaled = len(self.leading) >= _FEWEST_EVEN and is_even(self.leading)
        self.header: Row | None = None
        for number, (row, following) in enumerate(zip(rows, [*rows[1:], None], strict=False)):
            if self._begins_data(row, following):
                self.titles, self.body = rows[:number], rows[number:]
                return
            if not self._gives_units(row):
                self.header = row
        raise InputError(f"{text.path} holds no rows of numbers")

    def _names_fields(self, width: int) -> bool:
        cells = self.header.cells if self.header else []
        return len(cells) == width and any(map(names_metadata, cells))

    def _is_below_times(self, row: Row) -> bool:
        cells = self.header.cells if self.header else []
        return len(cells) == len(row.cells) == self._width and names_time(cells[0])

    def _gives_units(self, row: Row) -> bool:
        """Or in another way describes the columns that an earlier row has named."""
        if self.header is None or len(row.cells) != len(self.header.cells):
            return False
        units = all(_UNIT.fullmatch(cell.strip()) or is_number(cell) for cell in row.cells)
        units &= any(cell.strip() and not is_number(cell) for cell in row.cells)
        if names_time(self.header.cells[0]):
            return units or names_metadata(row.cells[0])
        return (units and not is_number(row.cells[-1])) or self._names_fields(len(row.cells))

    def _begins_data(self, row: Row, following: Row | None) -> bool:
        cells, below = row.cells, following.cells if following else row.cells
        if row.comment or _numbers_columns(row, following) or (len(cells) == 1 and len(below) > 2):
            return False
        whole = len(cells) == self._width
        if self._is_below_times(row) and any(map(is_number, cells)) and not self._gives_units(row):
            return True  # even with a fault, which is then named
        if not any(map(is_number, cells[self.margin : self.margin + 1])):
            # A scope's setting, or a title with some numbers in it.
            if self._scaled or 2 * len(cells) < self._width:
                return False
        elif self._scaled and whole and (self.margin or len(cells) == 2):
            return True  # Tektronix writes its settings beside the samples.
        if named := [n for n, cell in enumerate(cells) if names_metadata(cell)]:
            words = len(below) == len(cells) and not any(is_number(below[n]) for n in named)
            if not words or not is_data(cells, is_number):  # such as the label "fixed"
                return False
        if self._names_fields(len(cells)) and len(below) == len(cells):
            return any(map(is_number, cells))
        return is_data(cells, is_number) or (len(cells) > 16 and is_data(cells[-8:], is_number))
