"""Columns that may say which trace each row is: an index, a name, or any value of its own."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import PureWindowsPath

import numpy as np

from pqlab_analysis.group_labels import as_text
from pqlab_analysis.traces.naming import key_rank, names_metadata, names_time
from pqlab_analysis.traces.series import in_natural_order, numbers_in, pattern_of, without_hex
from pqlab_analysis.traces.table import Table, spread_rows

_WHOLE = re.compile(r"\d{1,18}([.,]0*)?")
_GROUPED = re.compile(r"\d{1,3}([.,'\s]\d{3}){0,5}")
_SCIENTIFIC = re.compile(r"\d+([.,]\d*)?(e[-+]?0*1?\d)?", re.IGNORECASE)
_FRACTION = re.compile(r"-?\d+\.\d*0")
_SUFFIX = re.compile(r"\.[a-z]\w{0,3}$")
_PILOTS = 64


class Keys:
    """One such column. `rank` is how surely it is one, and 0 if only its values can tell."""

    def __init__(self, name: str, column: Table) -> None:
        self.name, self.rank = name, key_rank(name)
        values = (value for _, block in column.blocks() for value in block.ravel().tolist())
        self.texts = [as_text(value).strip() for value in values]
        self.kinds = len(set(self.texts))
        self.distinct = self.kinds == len(self.texts)
        self.is_data = names_metadata(name) or names_time(name)

    @cached_property
    def _wholes(self) -> list[int] | None:
        """Also with marks between thousands, or with exponents as NumPy saves them."""
        if all(map(_WHOLE.fullmatch, self.texts)):
            return [int(text.replace(",", ".").partition(".")[0]) for text in self.texts]
        if all(map(_GROUPED.fullmatch, self.texts)):
            return [int(re.sub(r"\D", "", text)) for text in self.texts]
        if all(map(_SCIENTIFIC.fullmatch, self.texts)):
            reals = [float(text.replace(",", ".")) for text in self.texts]
            return list(map(int, reals)) if all(map(float.is_integer, reals)) else None
        return None

    @cached_property
    def numbers(self) -> list[int] | None:
        """The keys themselves, or the one number in which the names differ."""
        return self._wholes or numbers_in(self.texts)

    @property
    def counts(self) -> bool:
        """Whether it merely counts the rows."""
        return self.numbers is not None and bool((np.diff(self.numbers) == 1).all())

    def forms(self) -> Iterator[list[object] | None]:
        """From the most exact: as written, without folder and suffix, and as a number."""
        texts = [t.rstrip("0").rstrip(".") if _FRACTION.fullmatch(t) else t for t in self.texts]
        yield list(map(str, self._wholes or texts))
        yield [_SUFFIX.sub("", PureWindowsPath(text).name.lower()) for text in texts]
        yield None if self.numbers is None else list(self.numbers)

    def could_identify(self) -> bool:
        """Whether it evidently numbers or names its rows, whatever it is called."""
        if len(self.texts) < 3 or not self.distinct or self.is_data:
            return False
        if numbers := self._wholes:
            return max(numbers) - min(numbers) < 2 * len(numbers)
        patterns = set(map(pattern_of, self.texts[:_PILOTS]))
        return len(patterns) <= 2 and all(
            "#" in pattern and re.search("[a-zA-Z]{2}", pattern) for pattern in patterns
        )

    def guess_rank(self) -> None:
        """Take it for a name, or for a count from 0 or 1, if it looks like one."""
        if not self.rank and self.could_identify() and min(self._wholes or [0]) <= 1:
            self.rank = key_rank("index" if self._wholes else "name")

    def are_out_of_order(self) -> bool:
        """Whether the rows may have been shuffled or sorted since they were numbered."""
        if self.numbers is not None:
            # Where each batch or class counts from the start again, nothing has been shuffled.
            steps, numbers = np.diff(self.numbers), np.array(self.numbers[1:])
            return bool(((steps < 0) & (numbers > self.numbers[0])).any()) or (
                len(set(self.numbers)) == len(self.numbers) and bool((steps < 0).any())
            )
        by_alphabet = self.texts == sorted(self.texts)
        return by_alphabet and (
            self.texts != in_natural_order(self.texts)
            or len(set(map(without_hex, self.texts))) == 1
        )


def _varies(kinds: int, rows: int) -> bool:
    """A few values that keep recurring are of a device or a session, not of a trace."""
    return 8 * (kinds - 1) >= rows


def keys_among(tables: Mapping[str, Table], others: Mapping[str, Table]) -> list[Keys]:
    """Those of one side that are worth reading, given the columns of the other side."""
    found, shared = [], {name.lower() for name in others}
    for name, table in tables.items():
        if table.shape[1] != 1 or table.dtype.kind not in "iufSU":
            continue
        if not key_rank(name) and name.lower() not in shared:
            pilots = spread_rows(table, 16 * _PILOTS, range(1))
            if names_metadata(name) or len(np.unique(pilots)) < len(pilots):
                continue
        keys = Keys(name, table)
        if _varies(keys.kinds, len(keys.texts)):
            found.append(keys)
    return found
