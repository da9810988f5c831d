"""Parses the data of a text file once, into a temporary file."""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.moments import Floats
from pqlab_analysis.traces.table import Block, Spool
from pqlab_analysis.traces.text_columns import Layout
from pqlab_analysis.traces.text_header import Top
from pqlab_analysis.traces.text_lines import Row, Text, is_data
from pqlab_analysis.traces.text_numbers import (
    find_decimal,
    is_number,
    parse_row,
    refuse_split_decimals,
)
from pqlab_analysis.traces.text_runs import stem_of

_SUMMARY = re.compile(
    r'^[ ",;\t]*(mean|average|avg|median|total|sum|count|std|stdev|min(imum)?|max(imum)?)\b',
    re.IGNORECASE | re.MULTILINE,
)
_LONGEST_FIELD = 4096


class Body:
    """The rows below the titles.

    Attributes:
        spool: The numbers of the `columns`.
        fields: The text of each field, in parts.
        restarts: The rows at which the times go back.
        footer: The first row after the data.
    """

    def __init__(self, text: Text, top: Top, layout: Layout, columns: list[int]) -> None:
        self._text, self._top, self._layout = text, top, layout
        self._first = top.body[0]
        self._read = columns if layout.axis is None else [layout.axis, *columns]
        self._whole = self._read == list(range(layout.width))
        self._fewest = max(set(range(layout.width)) - layout.fields.keys()) + 1
        self.spool, self.restarts = Spool(), list[int]()
        self.fields: dict[int, list[Block]] = {column: [] for column in layout.fields}
        self.footer: Row | None = None

    def _is_footer(self, row: Row) -> bool:
        cells, usual = row.cells[self._top.margin :] or row.cells, self._first.cells
        start = cells[0].strip()
        if _SUMMARY.match(start):
            return True
        if len(row.cells) >= self._fewest and (self._fewest > 2 or any(map(is_number, cells))):
            return False
        if start and stem_of(start) == stem_of(usual[self._top.margin].strip()) not in ("", None):
            return False  # a named row that was cut off
        wordy = len("".join(cells).strip()) > 2 and not start.startswith("#")
        return wordy and not is_data(cells, is_number)

    def _rows(self, number: int, lines: list[str]) -> Iterator[Row]:
        """Rows of the full width, up to the footer."""
        path, margin, width = self._text.path, self._top.margin, self._layout.width
        for row in self._text.split(number, lines):
            if self._top.header and row.cells == self._top.header.cells:
                continue  # of files that were joined
            if self.footer and not self._is_footer(row):
                if not is_data(row.cells, is_number) or 2 * len(row.cells) < self._fewest:
                    continue
                raise InputError(
                    f"line {self.footer.line} of {path} has {self.footer.cells[0].strip()[:40]!r} "
                    "among the rows of numbers; remove that line"
                )
            if self.footer or self._is_footer(row):
                self.footer = self.footer or row
                continue
            if not self._fewest <= len(row.cells) <= width:
                raise InputError(
                    f"{path} has ragged rows, or is truncated: line {row.line} has "
                    f"{len(row.cells) - margin:,} values, but line {self._first.line} has "
                    f"{len(self._first.cells) - margin:,}"
                )
            if self._layout.axis is None and any(map(str.strip, row.cells[:margin])):
                raise InputError(
                    f"{path} has an empty cell in other rows where line {row.line} has a value"
                )
            row.cells.extend([""] * (width - len(row.cells)))
            yield row

    def _numbers(self, row: Row) -> Row:
        return row if self._whole else row._replace(cells=[row.cells[n] for n in self._read])

    def guess_decimal(self) -> str:
        """From the first number that leaves no doubt. A row stands for a batch without marks."""
        marks = '."' if self._text.separator == "," else ".,"

        def rows(most: int | None = None) -> Iterator[Row]:
            self.footer = None
            for number, lines in self._text.batches(self._first.line):
                marked = most or any(mark in line for line in lines for mark in marks)
                yield from map(self._numbers, self._rows(number, lines if marked else lines[:1]))

        refuse_split_decimals(self._text.path, itertools.islice(rows(200), 200))
        return find_decimal(self._text.path, rows())

    def _regular(self, lines: list[str], decimal: str) -> tuple[Floats, list[list[str]]]:
        """NumPy's parser, which raises `ValueError` for anything but regular rows."""
        separator, layout, header = self._text.separator or ";", self._layout, self._top.header
        text = "\n".join(filter(None, (line.rstrip(separator + " \t") for line in lines)))
        odd = "#" in text or (decimal == "," and ("." in text or bool(layout.fields)))
        if not text or odd or self.footer or (layout.fields and _SUMMARY.search(text)):
            raise ValueError
        if header and len(header.cells) > 2 and separator.join(header.cells) in text:
            raise ValueError
        texts: dict[int, list[str]] = {n: [] for n in (*range(self._top.margin), *layout.fields)}

        def keep(column: int, cell: str) -> float:
            texts[column].append(cell)
            return 0

        values = np.loadtxt(
            (text if decimal == "." else text.replace(",", ".")).split("\n"),
            delimiter=None if separator == " " else separator,
            converters={n: partial(keep, n) for n in texts if n < len(self._first.cells)},
            comments=None,
            quotechar='"',
            encoding="utf-8",
            ndmin=2,
        )
        margins = (cell.strip() for n in range(self._top.margin) for cell in texts[n])
        if values.shape[1] != len(self._first.cells) or (layout.axis is None and any(margins)):
            raise ValueError
        if not self._whole:
            values = values.take(self._read, axis=1)
        if not np.isfinite(values).all() or len(values) != text.count("\n") + 1:
            raise ValueError
        return values, [texts[n] or [""] * len(values) for n in layout.fields]

    def _batch(self, number: int, lines: list[str], decimal: str) -> tuple[Floats, list[list[str]]]:
        with suppress(ValueError, TypeError):
            return self._regular(lines, decimal)
        rows = list(self._rows(number, lines))
        values = np.array([parse_row(self._text.path, self._numbers(row), decimal) for row in rows])
        return values, [[row.cells[n] for row in rows] for n in self._layout.fields]

    def parse(self, decimal: str) -> None:
        """Read all rows. An error names the line."""
        self.footer, done, last = None, 0, -np.inf
        for number, lines in self._text.batches(self._first.line):
            values, fields = self._batch(number, lines, decimal)
            if not len(values):
                continue
            if self._layout.axis is not None:
                times, values = values[:, 0], np.ascontiguousarray(values[:, 1:])
                self.restarts += (done + np.flatnonzero(np.diff(times, prepend=last) < 0)).tolist()
                done, last = done + len(times), times[-1]
            self.spool.add(values)
            for parts, cells in zip(self.fields.values(), fields, strict=True):
                parts.append(np.array([cell.strip()[:_LONGEST_FIELD].encode() for cell in cells]))
        if not self.spool:
            raise InputError(f"{self._text.path} holds no rows of numbers")
