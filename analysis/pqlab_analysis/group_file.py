"""Reads a file that gives each trace's group: text, CSV, or an array."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.group_labels import Groups, flag_of, is_word, plain, table_groups, text_groups
from pqlab_analysis.traces.collection import fitting
from pqlab_analysis.traces.formats import reading, stored_labels
from pqlab_analysis.traces.naming import class_of, names_groups
from pqlab_analysis.traces.table import Block, Memory, Table, turned
from pqlab_analysis.traces.text_lines import Row, Text
from pqlab_analysis.traces.text_numbers import is_number

_FEW_VALUES = 8
_WIDEST_TABLE = 256
_MOST_TITLES, _BATCH_ROWS, _LONGEST_CELL = 1000, 1 << 14, 256
_RUN_TOGETHER = re.compile(r"'?([01]+|[FR]+)'?")
_END = re.compile(r"(end|total|sum|count|mean)\b|\d[\d,]* +[a-z]|[-=_*`]{3}", re.IGNORECASE)


@dataclass(frozen=True)
class GroupFile:
    """The labels in the file's order, and the columns that may say which trace each is for."""

    groups: Groups
    columns: dict[str, Table] = field(default_factory=dict)


def _could_be_label(cell: str) -> bool:
    return flag_of(cell) is not None or is_number(cell) or class_of(cell) is not None


def _encoded(cells: list[str]) -> Block:
    return np.array([cell.strip()[:_LONGEST_CELL].encode() for cell in cells], "S")


class _Sheet:
    """Text with a list of labels, or with a table that has a column of them."""

    def __init__(self, path: Path) -> None:
        self._path, self._text = path, Text(path, _could_be_label)
        top = list(itertools.islice(self._text.rows(), _MOST_TITLES))
        cells = Counter(plain(cell) for row in top if not row.comment for cell in row.cells[:1000])
        self._words = {c for c, n in cells.items() if n > max(len(top) // 10, 1) and is_word(c)}
        if any(class_of(word) is not None for word in self._words):
            self._words |= {"fixed", "random"}
        self._names: list[str] = []
        for row, following in itertools.zip_longest(top, top[1:]):
            headed = len(self._names) > 1 and any(map(names_groups, self._names))
            if headed and any(map(self._is_value, row.cells)) and not row.comment:
                break
            if not self._is_title(row, following):
                break
            self._names = [cell.strip() for cell in row.cells]
        else:
            found = f": line {top[-1].line} has {top[-1].cells[0].strip()[:40]!r}" if top else ""
            raise InputError(f"{path} holds no labels{found}; give 0 or 1 for each trace")
        self._first = row

    def _is_value(self, cell: str) -> bool:
        word = plain(cell)
        letters = len(word) > 3 and _RUN_TOGETHER.fullmatch(cell.strip())
        return word in self._words or flag_of(cell) is not None or is_number(cell) or bool(letters)

    def _is_title(self, row: Row, following: Row | None) -> bool:
        """Whether a row at the top has text, or nothing, where the next row has a value."""
        if row.comment or not any(map(self._is_value, row.cells)):
            return True
        if following is None:
            return False
        if row.cells == ["0"] and len(following.cells) == 2:  # pandas' header, between blanks
            return True
        if len(row.cells) != len(following.cells):
            return not all(self._is_value(cell) for cell in row.cells if cell.strip())
        pairs = zip(row.cells, following.cells, strict=True)
        return any(self._is_value(theirs) and not self._is_value(ours) for ours, theirs in pairs)

    def _rows(self) -> Iterator[Row]:
        """Up to a footer, which is text that no label follows."""
        held: list[Row] = []
        for row in self._text.rows():
            if row.line < self._first.line:
                continue
            start = row.cells[0].strip()
            if held or not start.isdecimal() or len(row.cells) != len(self._first.cells):
                prose = " " in start and not any(map(_could_be_label, row.cells))
                if _END.match(" ".join(row.cells).strip()) or (prose and not self._is_value(start)):
                    held.append(row)
                    continue
            yield from held
            yield row
            held = []

    def _groups(self, cells: Block, lines: Block) -> Groups:
        def refuse(place: int, cell: str) -> InputError:
            return InputError(
                f"groups must be 0 or 1, or two words, but line {lines[place]} of {self._path} has "
                + (repr(cell) if cell else "an empty cell")
            )

        return text_groups(cells, f"the file {self._path}", refuse)

    def _cells(self) -> tuple[Block, Block, Block]:
        """All cells in order; and of each row, its line and how many it has."""
        parts, rows = list[tuple[Block, ...]](), self._rows()
        while batch := list(itertools.islice(rows, _BATCH_ROWS)):
            lines, widths = np.array([(row.line, len(row.cells)) for row in batch], np.uint32).T
            parts.append((_encoded([cell for row in batch for cell in row.cells]), lines, widths))
        if not parts:
            raise InputError(f"{self._path} holds no labels; give 0 or 1 for each trace")
        cells, lines, widths = map(np.concatenate, zip(*parts, strict=True))
        return cells, lines, widths

    def _run_together(self, counts: Collection[int]) -> Groups | None:
        """Labels without anything between them, on one line or wrapped."""
        first = [cell.strip() for cell in self._first.cells]
        if len(first[0]) < 2 or not all(map(_RUN_TOGETHER.fullmatch, first)):
            return None
        words = [(row.line, cell.strip("' ")) for row in self._rows() for cell in row.cells]
        if len(words) in counts or not all(_RUN_TOGETHER.fullmatch(word) for _, word in words):
            return None
        cells = np.frombuffer("".join(word for _, word in words).encode(), "S1")
        lines, lengths = np.array([(line, len(word)) for line, word in words], np.uint32).T
        return self._groups(cells, np.repeat(lines, lengths))

    def read(self, counts: Collection[int]) -> GroupFile:
        """A list if that gives one of these `counts` of labels, or if it can be nothing else."""
        if groups := self._run_together(counts):
            return GroupFile(groups)
        cells, lines, widths = self._cells()
        width, named = len(self._first.cells), list(map(names_groups, self._names))
        if len(named) + 1 == width and any(named) and len(lines) > 1:  # as R writes row names
            self._names, named = ["", *self._names], [False, *named]
        if len(named) > 1 and len(named) >= width and any(named):
            return self._table(cells, lines, widths, len(named), named.index(True))
        start = self._first.cells[0]
        # A word that names a list on its line; or pandas' header 0, above labels spelt otherwise.
        skip = names_groups(start) and not self._is_value(start)
        skip |= len(cells) - 1 in counts and start.strip() == "0" and b"0" not in cells[1:]
        fractions = width == 2 and np.isin(cells[1::2], (b"0", b"00")).all()  # 1,0 and 0,0
        fits = len(cells) - skip in counts and not fractions
        if len(lines) == 1 or widths.max() == 1 or (width > 1 and fits and self._are_few(cells)):
            return GroupFile(self._groups(cells[skip:], np.repeat(lines, widths)[skip:]))
        return self._table(cells, lines, widths, width, None)

    @staticmethod
    def _are_few(cells: Block) -> bool:
        return len(np.unique(cells)) <= min(_FEW_VALUES, max(len(cells) // 2, 2))

    def _table(
        self, cells: Block, lines: Block, widths: Block, width: int, chosen: int | None
    ) -> GroupFile:
        path = self._path
        if len(odd := np.flatnonzero(widths != width if chosen is None else widths > width)):
            raise InputError(
                f"{path} has ragged rows: line {lines[odd[0]]} has {widths[odd[0]]} values, but "
                f"line {self._first.line} has {len(self._first.cells)}"
            )
        several = InputError(
            f"{path} has {len(lines):,} rows and several columns that could be the labels; keep "
            "one, or name it `group` in a header row"
        )
        if width > _WIDEST_TABLE:
            raise several
        table = np.zeros((len(lines), width), cells.dtype)
        table[np.arange(width) < widths[:, None]] = cells
        if chosen is None:
            kinds = [len(set(np.unique(column)[:99]) - {b""}) for column in table.T]
            rivals = [n for n in range(width) if kinds[n] > 1 and self._are_few(table[:, n])]
            if len(rivals) > 1:
                raise several
            flags = np.isin(table, (b"0", b"1")).sum(axis=0)
            chosen = rivals[0] if rivals else int(flags.argmax())
        names = self._names if len(self._names) == width else [""] * width
        if any(names) and not names[0] and table[0, 0].isdigit():  # as pandas writes it
            names = ["index", *names[1:]]
        others: dict[str, Table] = {}
        for place, (name, column) in enumerate(zip(names, table.T, strict=True)):
            if place != chosen:
                name = name or f"column {place + 1}"
                others[name + "'" * (name in others)] = Memory(column)
        return GroupFile(self._groups(table[:, chosen], lines), others)


def read_groups(path: Path, counts: Collection[int]) -> GroupFile:
    """`counts` has the numbers of traces that there may be, which tell a list from a table."""
    with reading():
        if (stored := stored_labels(path)) is None:
            return _Sheet(path).read(counts)
    table, beside = stored
    if 1 not in table.shape or 0 in table.shape:
        raise InputError(f"{path} has the shape {table.shape}; give one label for each trace")
    column = table if table.shape[1] == 1 else turned(table)
    return GroupFile(
        table_groups(column, f"the file {path}"), fitting(beside, column.shape[0]).tables
    )
