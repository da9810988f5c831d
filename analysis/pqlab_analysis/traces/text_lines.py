"""The rows and cells of a text file, however a program, a spreadsheet or a person saved it."""

import csv
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from pqlab_analysis.decoding import open_text
from pqlab_analysis.errors import InputError

_LONGEST_LINE = 1 << 25
_MOST_CELLS = 1 << 22
_MOST_TITLES = 1000
_PROBE_LINES, _PROBE_CHARACTERS = 200, 1 << 20
# Typographic minus signs, the brackets of a printed list, DOS's end of file and zero-width marks.
_PLAIN = str.maketrans("\u2212\u2013[]", "--  ", "\x1a\ufeff\u200b")
_FANCY = re.compile("[\u2212\u2013\\[\\]\x1a\ufeff\u200b]")
_COMMENT = re.compile(r'[ "]*#(?!N/A|NV\b|[A-Z/0]+[!?]|###)')  # not a spreadsheet's error value
_QUOTED = re.compile(r'"[^"]*"')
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


def _lines(path: Path) -> Iterator[tuple[int, str, bool]]:
    at_top = True
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
            if "\0" in line:
                raise InputError(
                    f"{path} is neither text nor a format that pqlab reads (line {number} has a "
                    "zero byte); if it is text, save it as UTF-8"
                )
            if len(line) == _LONGEST_LINE:
                raise InputError(f"line {number} of {path} is over 32 MB long; use NumPy's format")
            if not line.isascii() or _FANCY.search(line):
                line = line.translate(_PLAIN)
            if comment := _COMMENT.match(line):
                if at_top:
                    yield number, line[comment.end() :], True
            elif line.strip():
                at_top = False
                yield number, line, False


def _separator(line: str) -> str | None:
    """A line's own separator: " " for any run of blanks; None for a single cell."""
    bare = _QUOTED.sub("0", line[:_PROBE_CHARACTERS]).strip(" \n")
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
        text = line.strip() if separator == " " else line.rstrip("\n")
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


def top_rows(rows: Iterator[Row]) -> Iterator[tuple[Row, Row | None]]:
    """The rows that could be titles, each with the next one."""
    ours, following = itertools.tee(itertools.islice(rows, _MOST_TITLES))
    next(following, None)
    return itertools.zip_longest(ours, following)


def read_rows(path: Path, is_value: IsValue, commas_split: bool = True) -> Iterator[Row]:
    """The rows, split at the separator that gives the most values at the top of the file."""
    lines, probe, size = _lines(path), [], 0
    for number, line, comment in lines:
        if not comment or number <= _PROBE_LINES // 2:
            probe.append((number, line, comment))
            size += 0 if comment else len(line)
        if len(probe) == _PROBE_LINES or size > _PROBE_CHARACTERS:
            break
    try:
        votes: dict[str | None, int] = {}
        for line in (line for _, line, comment in probe if not comment):
            own = _separator(line)
            own = None if own == "," and not commas_split and '"' not in line else own
            votes[own] = votes.get(own, 0) + sum(map(is_value, _cells(line[:4096], own)[:64]))
        single = votes.pop(None, 0)
        separator = max(votes, key=votes.__getitem__, default=None)
        if separator is None or 2 * votes[separator] < single:
            separator = "," if commas_split else None
        for number, line, comment in itertools.chain(probe, lines):
            if len(cells := _cells(line, separator)) > _MOST_CELLS:
                raise InputError(f"line {number} of {path} has over {_MOST_CELLS:,} values")
            if cells:
                yield Row(number, cells, separator == "," and '"' not in line, comment)
    except csv.Error as error:
        raise InputError(f"{path} has a quotation that does not end ({error})") from None
