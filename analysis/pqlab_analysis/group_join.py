"""Gives each trace its label: by the index or name that both carry, or else by their order."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PureWindowsPath

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.errors import InputError
from pqlab_analysis.group_labels import as_text
from pqlab_analysis.traces.naming import key_rank
from pqlab_analysis.traces.series import in_natural_order, numbers_in, pattern_of, without_hex
from pqlab_analysis.traces.table import Block
from pqlab_analysis.traces.trace_set import TraceSet

_WHOLE = re.compile(r"\d{1,18}(?=([.,]0*)?$)")
_SUFFIX = re.compile(r"\.[a-z]\w{0,3}$")
_PILOTS = 64


class _Keys:
    """A column that says which trace each row is."""

    def __init__(self, name: str, column: Block) -> None:
        self.name = name
        self.texts = [as_text(value).strip() for value in column.ravel().tolist()]
        self.numbers = self._numbers()

    def _numbers(self) -> list[int] | None:
        """The keys themselves, or the one number in which the names differ."""
        if all(wholes := [_WHOLE.match(text) for text in self.texts]):
            return [int(match[0]) for match in wholes if match]
        return numbers_in(self.texts)

    def forms(self) -> Iterator[list[object] | None]:
        """From the most exact: as written, without folder and suffix, and as a number."""
        yield list(self.texts)
        yield [_SUFFIX.sub("", PureWindowsPath(text).name.lower()) for text in self.texts]
        yield None if self.numbers is None else list(self.numbers)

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


def could_identify(column: Block) -> bool:
    """Whether a column of no telling name numbers or names its rows."""
    if len(column) < 3 or len(np.unique(column)) < len(column):
        return False
    if np.char.isdigit(column).all() and column.itemsize and max(map(len, column)) <= 18:
        numbers = column.astype(np.int64)
        return bool(numbers.min() <= 1 and numbers.max() < 2 * len(column))
    patterns = {pattern_of(as_text(name)) for name in column[:_PILOTS]}
    return len(patterns) <= 2 and all("#" in p and re.search("[a-zA-Z]{2}", p) for p in patterns)


def _best(ours: Mapping[str, Block], theirs: Mapping[str, Block]) -> _Keys | None:
    """Rather one that the other side has too, and last of all one that merely counts the rows."""
    shared = {name.lower() for name in theirs if key_rank(name) > 1}
    # A few values that keep recurring are of a device or a session, not of a trace.
    found = (_Keys(name, c) for name, c in ours.items() if 8 * (len(np.unique(c)) - 1) >= len(c))

    def merit(keys: _Keys) -> tuple[bool, int, bool]:
        counts = keys.numbers is not None and bool((np.diff(keys.numbers) == 1).all())
        return keys.name.lower() in shared, key_rank(keys.name), not counts

    return max(found, key=merit, default=None)


def _joined(ours: _Keys, theirs: _Keys, traces: TraceSet, source: object) -> NDArray[np.intp]:
    missing = ours.texts
    for wanted, given in zip(ours.forms(), theirs.forms(), strict=True):
        if wanted is None or given is None:
            continue
        if wanted == given:
            return np.arange(len(wanted))
        places = {key: place for place, key in enumerate(given)}
        absent = [text for text, key in zip(ours.texts, wanted, strict=True) if key not in places]
        if not absent and len(places) == len(given) and len(set(wanted)) == len(wanted):
            return np.array([places[key] for key in wanted])
        missing = min(missing, absent, key=len)
        if len(absent) < len(wanted):  # This is the form that they share.
            break
    cause = f"has no label for {missing[0][:40]!r}" if missing else "repeats some, or the traces do"
    raise InputError(
        f"the traces of {traces.path} are known by {ours.name!r} and the labels by "
        f"{theirs.name!r}, but {source} {cause}; give each trace one index or name in both"
    )


def join(
    traces: TraceSet, keys: Mapping[str, Block], source: object
) -> tuple[NDArray[np.intp], str] | None:
    """For each trace the place of its label, and how it was found; None if they go by order."""
    tables = traces.fields.tables.items()
    own = {name: table.load() for name, table in tables if key_rank(name) and table.shape[1] == 1}
    ours, theirs = _best(own, keys), _best(keys, own)
    if ours and theirs:
        # A count of rows says nothing of a name without a number, such as a time of capture.
        counts = [key_rank(k.name) < 3 and k.numbers is not None for k in (ours, theirs)]
        if not any(counts) or None not in (ours.numbers, theirs.numbers):
            return _joined(ours, theirs, traces, source), f"joined by {theirs.name}"
    for found, where, other in (theirs, source, traces.path), (ours, traces.path, source):
        if found and found.are_out_of_order():
            raise InputError(
                f"{where} has its rows out of order, by {found.name!r}, and {other} has no such "
                "index to join them by; sort the rows by trace number, or give both the index"
            )
    return None
