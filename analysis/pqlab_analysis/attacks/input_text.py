"""Inputs and keys as text: a line for each trace, of bytes in hex or of decimal numbers."""

import csv
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.collection import Labelled
from pqlab_analysis.traces.naming import key_rank
from pqlab_analysis.traces.table import Memory, Spool, Table

Row = tuple[int, list[str]]
"""A line's number and its words."""

Choose = Callable[[list[str]], str]
"""Picks one of several names."""

_BATCH, _MOST_TITLES = 4096, 16
_WORD = re.compile(r"[^\s,;:\"'\[\]{}()\ufeff\u200b\x1a]+")
_HEX = re.compile("(0x)?[0-9a-f]+")
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?(e[-+]\d+)?")
_NUMBERED = re.compile(r"[\W_]*(?:byte[\W_]*)?(\d{1,9})\W*$")


def words_of(text: str) -> list[str]:
    """In lower case, without a comment."""
    return _WORD.findall(text.lower().partition("#")[0])


def hex_row(words: list[str]) -> list[int]:
    """The bytes of these words. Raises `ValueError`."""
    digits = (word[2:].zfill(2) if word.startswith("0x") else word for word in words)
    return list(bytes.fromhex(" ".join(digits)))


def _is_hex(rows: list[list[str]], source: str) -> bool:
    """Digits alone are hex too, if all words are as long as whole bytes and no number would be."""
    words = [word for row in rows for word in row]
    if not all(map(_NUMBER.fullmatch, words)):
        return any(_HEX.fullmatch(word) and not word.isdigit() for word in words)
    lengths = set(map(len, words))
    if len(lengths) > 1 or not all(map(str.isdigit, words)) or (length := lengths.pop()) % 2:
        return False
    if length == 2 and len(words) < 64 and any(int(word) > 9 for word in words):
        raise InputError(f"{source} could be decimal or hex; write hex with 0x, or without spaces")
    return length >= 8


def _table(rows: Iterator[Row], source: str) -> Table:
    spool, width, in_hex = Spool(), 0, False
    while batch := list(itertools.islice(rows, _BATCH)):
        in_hex = in_hex if spool else _is_hex([words for _, words in batch], source)
        parsed: list[Sequence[float]] = []
        for number, words in batch:
            try:
                parsed.append(hex_row(words) if in_hex else list(map(float, words)))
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


def _rows(lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
    return ((number, words) for number, line in lines if (words := words_of(line)))


def from_text(lines: Iterable[str], source: str) -> Table:
    """Of lines that have only values."""
    return _table(_rows(enumerate(lines, 1)), source)


def _prose(words: list[str]) -> int:
    return sum(not (_HEX.fullmatch(word) or _NUMBER.fullmatch(word)) for word in words)


def _are_titles(words: list[str], below: list[str]) -> bool:
    """Most are no values; or they count, as b0, b1, b2 do, or 0, 1, 2 beside pandas' index."""
    if _prose(words) > _prose(below):
        return 2 * _prose(words) >= len(words)
    letter = words[0].rstrip("01")
    run = [f"{letter}{number}" for number in range(len(words) + 1)]
    counts = set(words) in (set(run[:-1]), set(run[1:]))
    return counts and (len(words) > 3 if letter.isalpha() else len(words) + 1 == len(below))


def _cells(line: str, mark: str) -> list[str]:
    cells = next(csv.reader([line.strip("\ufeff \r\n")], delimiter=mark, skipinitialspace=True))
    return [cell.strip().lower() for cell in cells]


def _header(titles: list[str], first: str) -> tuple[list[str], str]:
    """Of the titles with a cell for each column, the most telling; and the mark between cells."""
    for mark in "\t;, ":
        values = _cells(first, mark)
        fit = [cells for title in titles if len(cells := _cells(title, mark)) == len(values) > 1]
        if fit:
            cells = max(reversed(fit), key=lambda cells: len(set(cells) - {""}))
            cells[0] = cells[0] or "index" * values[0].isdigit()  # as pandas writes it
            unnamed = ["unnamed" * bool(value) for value in values]
            return [cell or name for cell, name in zip(cells, unnamed, strict=True)], mark
    return [], ""


def _named(cell: str) -> tuple[str, int]:
    """Such as "pt" and 3, for pt_3."""
    match = _NUMBERED.search(cell)
    if not match or key_rank(cell):
        return cell, 0
    return cell[: match.start()] or "values", int(match[1])


def from_sheet(lines: Iterable[str], source: str, choose: Choose | None) -> Labelled:
    """Under titles, the columns of one name, by their numbers; and any index.

    Without `choose`, all values as they stand.
    """
    numbered = ((number, line) for number, line in enumerate(lines, 1) if words_of(line))
    top, titles = list(itertools.islice(numbered, _MOST_TITLES)), []
    while top[1:] and _are_titles(words_of(top[0][1]), words_of(top[-1][1])):
        titles.append(top.pop(0)[1])
    body = itertools.chain(top, numbered)
    if choose is None:
        return _table(_rows(body), source), {}
    header, mark = _header(titles, top[0][1]) if titles else ([], "")
    if not header:
        choose([_named(title.strip('\ufeff" \r\n').lower())[0] for title in titles[-1:]])
        return _table(_rows(body), source), {}
    names = list(map(_named, header))
    wanted = choose(list(dict.fromkeys(name for name, _ in names if name and not key_rank(name))))
    places = sorted((number, place) for place, (name, number) in enumerate(names) if name == wanted)
    indices = {place: list[str]() for place, name in enumerate(header) if key_rank(name)}

    def chosen(numbered_line: tuple[int, str]) -> Row:
        number, cells = numbered_line[0], _cells(numbered_line[1], mark)
        words = [words_of(cells[place]) for _, place in places if len(cells) == len(header)]
        if not (words and all(words)):
            raise InputError(f"line {number} of {source} lacks a value, or has one too many")
        for place, column in indices.items():
            column.append(cells[place])
        return number, list(itertools.chain(*words))

    table = _table(map(chosen, body), source)
    return table, {header[place]: Memory(np.array(column)) for place, column in indices.items()}
