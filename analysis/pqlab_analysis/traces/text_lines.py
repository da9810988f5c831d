"""The rows and cells of a text file, however a program, a spreadsheet or a person saved it."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pqlab_analysis.decoding import open_text
from pqlab_analysis.errors import InputError

_LONGEST_LINE = 1 << 25
_MOST_CELLS = 1 << 22
_BATCH_CHARACTERS = 1 << 18
_LINES_IN_CELL = 100
_PROBE_LINES, _PROBE_CHARACTERS = 200, 1 << 20
# Typographic minus signs, the brackets of a printed list, DOS's end of file and zero-width marks.
_PLAIN = str.maketrans("\u2212\u2013[]", "--  ", "\x1a\ufeff\u200b")
_COMMENT = re.compile(r'[ "]*#(?!N/A|NV\b|[A-Z/0]+[!?]|###)')  # not a spreadsheet's error value
_QUOTED = re.compile(r'"[^"]*"')
_OPEN_CELL = re.compile(r'(^|[,;\t])"')
_SPACED = re.compile(r"[^\s,] +[^\s,]")

IsValue = Callable[[str], bool]


class Row(NamedTuple):
    """One line that is not blank, without empty cells at its end."""

    line: int
    cells: list[str]
    plain: bool
    """Whether it is split at commas and has no quotes, so that any decimal mark is a point."""
    comment: bool
    """Whether it began with #. Only those above all other rows are kept, as one may be a header."""


def _separator(line: str) -> str | None:
    """A line's own separator: " " for any run of blanks; None for a single cell."""
    bare = _QUOTED.sub("0", line[:_PROBE_CHARACTERS]).strip(" ")
    bare = bare.removesuffix(";") if bare.count(",") > 1 else bare
    for separator in ";|\t":
        if separator in bare and not (separator == "\t" and re.search(",\t|\t,|\t$", bare)):
            return separator
    if _SPACED.search(bare.replace("\t", " ")) and not re.search(r",[^\s,]+,", bare):
        return "\t" if "\t" in bare else " "
    if ", " in bare and re.search(r"\d,\d", bare) and not re.search(r"[.]|,\d+,\S", bare):
        return ", "  # between numbers with decimal commas
    return "," if "," in bare else None


def _cells(line: str, separator: str | None) -> list[str]:
    if separator == ",":
        line = line.rstrip().removesuffix(";")
    if '"' in line and separator != ", ":
        text = line.strip() if separator == " " else line
        cells = next(csv.reader([text], delimiter=separator or ";", skipinitialspace=True))
    elif separator == " ":
        cells = re.split("[ \t]+", line.strip(), maxsplit=_MOST_CELLS)
    else:
        cells = line.split(separator or ";", _MOST_CELLS)
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def is_data(cells: list[str], is_value: IsValue) -> bool:
    """Whether a row is data, perhaps with a fault, rather than a title or the columns' names."""
    filled = [cell for cell in cells[:64] if cell.strip()]
    return 2 * sum(map(is_value, filled)) > len(filled)


def _join_quoted(lines: list[str]) -> None:
    """Put a quoted cell of several lines on its first, and leave the others blank."""
    odd = [number for number, line in enumerate(lines) if line.count('"') % 2]
    for first, last in itertools.pairwise(odd):
        if last - first <= _LINES_IN_CELL and _OPEN_CELL.search(_QUOTED.sub("", lines[first])):
            lines[first : last + 1] = [" ".join(lines[first : last + 1])] + [""] * (last - first)


def _has_cells(line: str) -> bool:
    return bool(line.strip()) and not _COMMENT.match(line)


class Text:
    """A file of cells, split at the separator that gives the most values at its top."""

    def __init__(self, path: Path, is_value: IsValue, commas_split: bool = True) -> None:
        self.path = path
        lines = (line for _, lines in self.batches() for line in lines)
        votes: Counter[str | None] = Counter()
        size, names = 0, 0
        for line in itertools.islice(filter(_has_cells, lines), _PROBE_LINES):
            own = _separator(line)
            if own == "," and not any(map(is_value, cells := line.split(",", 64))):
                names = len(cells)
            elif own == " " and line.count(",") + 1 == names and not is_value(line.split()[0]):
                own = ","  # A cell such as Wave 7, below a header with commas.
            own = None if own == "," and not commas_split and '"' not in line else own
            votes[own] += sum(map(is_value, self._cells(line[:4096], own)[:64]))
            if (size := size + len(line)) > _PROBE_CHARACTERS:
                break
        single = votes.pop(None, 0)
        self.separator = max(votes, key=votes.__getitem__, default=None)
        if self.separator is None or 2 * votes[self.separator] < single:
            self.separator = "," if commas_split else None

    def _cells(self, line: str, separator: str | None) -> list[str]:
        try:
            return _cells(line, separator)
        except csv.Error as error:
            raise InputError(f"{self.path} has a quotation that does not end ({error})") from None

    def batches(self, first: int = 1) -> Iterator[tuple[int, list[str]]]:
        """The lines from number `first` on, many at a time, with the number of the first."""
        number = 1
        with open_text(self.path) as file:
            while text := file.read(_BATCH_CHARACTERS) + (rest := file.readline(_LONGEST_LINE)):
                for _ in range(_LINES_IN_CELL if text.count('"') % 2 else 0):
                    text += (more := file.readline(_BATCH_CHARACTERS))
                    if more.count('"') % 2:
                        break
                if "\0" in text:
                    line = number + text.count("\n", 0, text.index("\0"))
                    raise InputError(
                        f"{self.path} is neither text nor a format that pqlab reads (line {line} "
                        "has a zero byte); if it is text, save it as UTF-8"
                    )
                if not text.isascii() or any(mark in text for mark in "[]\x1a"):
                    text = text.translate(_PLAIN)
                lines = text.removesuffix("\n").split("\n")
                if '"' in text:
                    _join_quoted(lines)
                if len(rest) == _LONGEST_LINE:
                    line = number + len(lines) - 1
                    raise InputError(f"line {line} of {self.path} is over 32 MB long; use NumPy")
                if (skipped := max(first - number, 0)) < len(lines):
                    yield number + skipped, lines[skipped:]
                number += len(lines)

    def split(self, first: int, lines: Iterable[str], comments: bool = False) -> Iterator[Row]:
        """The rows of some lines, of which the first has this number."""
        for number, line in enumerate(lines, first):
            if (comment := _COMMENT.match(line)) and not comments:
                continue
            cells = self._cells(line[comment.end() :] if comment else line, self.separator)
            if len(cells) > _MOST_CELLS:
                raise InputError(f"line {number} of {self.path} has over {_MOST_CELLS:,} values")
            if cells:
                comments = bool(comment)
                yield Row(number, cells, self.separator == "," and '"' not in line, comments)

    def rows(self) -> Iterator[Row]:
        """All of them."""
        return self.split(1, (line for _, lines in self.batches() for line in lines), comments=True)
