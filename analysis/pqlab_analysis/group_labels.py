"""Turns labels, which are 0 and 1 or two words, into groups."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.naming import class_of
from pqlab_analysis.traces.table import Block, Table
from pqlab_analysis.traces.text_numbers import is_number
from pqlab_analysis.traces.trace_set import PLAIN_NAMES, Labels

_WORDS = {"0": 0, "1": 1, "false": 0, "true": 1}
_DECIMAL = re.compile(r"[-+]?0*0([.,]0*)?(e[-+]?\d+)?|(\+?0*1([.,]0*)?(e[-+]?0+)?)")
_ONES = ("f", "yes", "y")
_MISSING = re.compile(r"#.*|n/?a|none|null|\W*")


@dataclass(frozen=True)
class Groups:
    """0 or 1 for each trace, what the two are called, and where they come from."""

    labels: Labels
    names: tuple[str, str]
    source: str

    @property
    def sizes(self) -> tuple[int, int]:
        """The traces in each group."""
        ones = int(np.count_nonzero(self.labels))
        return len(self.labels) - ones, ones


def plain(cell: str) -> str:
    """A label without what does not matter: letter case, blanks and single quotes."""
    return cell.strip().strip("'").lower()


def flag_of(cell: str) -> int | None:
    """0 or 1, however that is written; None for anything else."""
    if (flag := _WORDS.get(word := plain(cell))) is not None:
        return flag
    match = _DECIMAL.fullmatch(word)
    return int(bool(match[3])) if match else None


def is_word(cell: str) -> bool:
    """Whether a cell could name a class."""
    return flag_of(cell) is None and not is_number(cell) and not _MISSING.fullmatch(plain(cell))


def as_text(value: object) -> str:
    """An element of an array of text or numbers."""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _word_order(word: str) -> tuple[float, str]:
    """The fixed class is group 1. Other words are in the order of the alphabet."""
    known = class_of(word)
    return (word in _ONES or 0.5 if known is None else known), word


def text_groups(cells: Block, source: str, refuse: Callable[[int, str], InputError]) -> Groups:
    """Of an array of text. `refuse` makes the error for the cell at some place."""
    spellings, counts = np.unique(cells, return_counts=True)
    texts = [as_text(spelling) for spelling in spellings]
    totals: dict[str, int] = {}
    for text, count in zip(texts, counts, strict=True):
        if is_word(text):
            totals[plain(text)] = totals.get(plain(text), 0) + count
    flags, names = [flag_of(text) for text in texts], PLAIN_NAMES
    if 2 * sum(totals.values()) > len(cells):
        words = sorted(sorted(totals, key=totals.__getitem__)[-2:], key=_word_order)
        flags = [words.index(plain(text)) if plain(text) in words else None for text in texts]
        names = (words[0][:40], words[-1][:40])
        source += f", with {names[1]!r} as group 1" * (len(words) > 1)
    if None in flags:
        place = int(np.isin(cells, spellings[[flag is None for flag in flags]]).argmax())
        raise refuse(place, as_text(cells[place]).strip()[:40])
    return Groups(np.isin(cells, spellings[np.array(flags, bool)]).view(np.uint8), names, source)


def table_groups(table: Table, source: str) -> Groups:
    """Of a table of one column, which messages call `source`."""

    def refuse(trace: int, label: object) -> InputError:
        return InputError(
            f"groups must be 0 or 1, or two words, but {source} gives trace {trace} the label "
            + ("NaN" if label != label else repr(label))
        )

    if table.dtype.kind in "SU":
        return text_groups(table.load()[:, 0], source, refuse)
    if table.dtype.kind not in "biuf":
        raise InputError(f"{source} holds {table.dtype}; groups must be 0 or 1, or two words")
    labels = np.empty(table.shape[0], np.uint8)
    for rows, block in table.blocks():
        if len(wrong := np.flatnonzero((block != 0) & (block != 1))):
            raise refuse(rows.start + wrong[0], block[wrong[0]].item())
        labels[rows.start : rows.stop] = block[:, 0]
    return Groups(labels, PLAIN_NAMES, source)
