"""Inputs and keys as text: a line for each trace, of bytes in hex or of decimal numbers."""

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

_BATCH = 4096
_WORD = re.compile(r"[^\s,;:\"'\[\]{}()\ufeff\u200b\x1a]+")
_HEX = re.compile("(0x)?[0-9a-f]+")
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?(e[-+]\d+)?")
_TITLE = re.compile(r"[^,;\t]+")
_NUMBERED = re.compile(r"[\W_]*(byte)?[\W_]*\d+\W*$")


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


def _are_titles(words: list[str], below: list[str]) -> bool:
    """Most are no values; or they count, as b0, b1, b2 do, or 0, 1, 2 beside pandas' index."""
    if 2 * sum(bool(_HEX.fullmatch(w) or _NUMBER.fullmatch(w)) for w in words) <= len(words):
        return True
    letter = words[0].rstrip("01")
    run = [f"{letter}{number}" for number in range(len(words) + 1)]
    counts = words in (run[:-1], run[1:])
    return counts and (len(words) > 3 if letter.isalpha() else len(words) + 1 == len(below))


def _names(title: str, width: int) -> list[str]:
    """One for each column, without its number; none if the title does not name the columns."""
    cells = [cell.strip("\"' \r\n\ufeff") for cell in _TITLE.findall(title.lower())]
    for names in ([cell for cell in cells if cell], words_of(title)):
        if len(names) == width:
            return [_NUMBERED.sub("", name) or "values" for name in names]
        if len(names) + 1 == width and title.lstrip('"\ufeff')[0] in ",;\t":  # as pandas writes it
            return ["index", *(_NUMBERED.sub("", name) or "values" for name in names)]
    return []


def from_sheet(lines: Iterable[str], source: str, choose: Choose | None) -> Labelled:
    """Under a line of titles, the columns of one name and any index. Without `choose`, all."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if words_of(line))
    top, title = list(itertools.islice(numbered, 2)), ""
    if top[1:] and _are_titles(*(words_of(line) for _, line in top)):
        title = top.pop(0)[1]
    names = _names(title, len(words_of(top[0][1]))) if title else []
    rows = _rows(itertools.chain(top, numbered))
    if choose is None:
        return _table(rows, source), {}
    wanted = choose(list(dict.fromkeys(name for name in names if not key_rank(name))))
    if not names:
        return _table(rows, source), {}
    indices: dict[str, list[str]] = {name: [] for name in names if key_rank(name)}

    def chosen(row: Row) -> Row:
        number, words = row
        if len(words) != len(names):
            raise InputError(f"line {number} of {source} lacks a value, or has one too many")
        for name, column in indices.items():
            column.append(words[names.index(name)])
        return number, [word for name, word in zip(names, words, strict=True) if name == wanted]

    table = _table(map(chosen, rows), source)
    return table, {name: Memory(np.array(column)) for name, column in indices.items()}
