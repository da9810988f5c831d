"""Named arrays, as in .npz, HDF5 and MATLAB files or a folder: the traces, and their fields."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.choices import Choices
from pqlab_analysis.traces.classes import join_classes
from pqlab_analysis.traces.naming import choose_traces, key_rank, listed, names_groups
from pqlab_analysis.traces.orientation import oriented
from pqlab_analysis.traces.series import FEWEST_IN_SERIES, find_series, numbers_in, stack
from pqlab_analysis.traces.table import Memory, Stacked, Table, turned
from pqlab_analysis.traces.trace_set import Fields, Origin, TraceSet

Opener = Callable[[], Table]
Labelled = tuple[Table, dict[str, Table]]
"""An array of labels, and the arrays beside it."""

_MOST_APART = 64  # members of a series that are fields by themselves too
_LONGEST_FIELD = 4096  # in a series, whose fields are copied


class Item(NamedTuple):
    """One array, which is opened when it is needed."""

    table: Opener
    """As it is stored. One dimension makes one column."""
    traces: Opener | None = None
    """As a set of traces, if it could be one."""
    field: bool = True
    """Whether it could be a field."""
    flat: Opener | None = None
    """As one column, if it may be batches of single values that were appended to a file."""

    def as_field(self, traces: int) -> Table:
        """In the form that has a row for each of so many traces, if there is one."""
        if self.flat is None:
            return self.table()
        with suppress(InputError):
            if (flat := self.flat()).shape[0] == traces:
                return flat
        return self.table()


def with_vectors(items: Mapping[str, Item], vectors: Iterable[str]) -> dict[str, Item]:
    """Where no array could be a set of traces, one of the `vectors` could be a single trace."""
    if any(item.traces for item in items.values()):
        return dict(items)
    return {**items, **{name: items[name]._replace(traces=items[name].table) for name in vectors}}


def fitting(tables: Mapping[str, Table], traces: int) -> Fields:
    """Those with a row or a column for each trace."""
    fields = {
        name: table if table.shape[0] == traces else turned(table)
        for name, table in tables.items()
        if traces in table.shape and all(table.shape)
    }
    return Fields(fields)


def _folder(name: str) -> str:
    return name[: name.rfind("/") + 1]


class Collection:
    """The arrays of `path`. With `copy`, reading them one at a time is slow."""

    def __init__(
        self, path: Path, kind: str, items: Mapping[str, Item], *, copy: bool = True
    ) -> None:
        self._path, self._kind, self._items, self._copy = path, kind, items, copy
        self._series = find_series(items)
        long = (names for names in self._series.values() if len(names) >= FEWEST_IN_SERIES)
        self._members = {name for names in long for name in names}

    def __contains__(self, name: str) -> bool:
        return name in self._items or name in self._series

    def _size(self, name: str) -> float:
        try:
            return math.prod(self._items[name].table().shape)
        except InputError:
            return math.inf

    def _candidates(self) -> list[str]:
        names = [name for name, item in self._items.items() if item.traces]
        return [name for name in names if name not in self._members] + [
            pattern
            for pattern, (first, *_) in self._series.items()
            if (first in self._members or self._items[first].traces) and self._size(first) > 1
        ]

    def _named(self, dataset: str) -> list[str]:
        """One array, or two for the classes."""
        for words in [dataset], dataset.split(","):
            names = [word.strip().strip("/").removesuffix(".npy") for word in words]
            if len(set(names)) == len(names) <= 2 and all(name in self for name in names):
                return names
        choices = listed(self._candidates())
        raise InputError(f"{self._path} has no array {dataset!r}; choose from {choices}")

    def _stack(self, pattern: str, traces_in: str | None) -> Table:
        names = self._series[pattern]
        return stack(self._path, names, lambda n: self._items[n].table(), self._copy, traces_in)

    def _beside(self, chosen: str, shape: tuple[int, int]) -> dict[str, Table]:
        """The arrays beside the traces or below them, and series with a member for each trace."""
        ours = self._series.get(chosen, [])
        folder = _folder(chosen.partition("#")[0].rstrip("/") if ours else chosen)
        numbers, skipped, tables = numbers_in(ours), {chosen, *ours}, {}
        for pattern, names in self._series.items():
            if pattern == chosen or not pattern.startswith(folder):
                continue
            skipped.update(names if len(names) > _MOST_APART else ())
            alike = numbers and numbers_in(names) == numbers if ours else len(names) in shape
            if alike and self._items[names[0]].field and chosen not in names:
                skipped.update(names if ours else ())
                short = pattern.removeprefix(chosen + "/").removeprefix(_folder(chosen))
                with suppress(InputError, OSError):
                    batches = bool(ours) and len(ours) != shape[0]
                    tables[re.sub(r"[/_ -]*#", "", short).strip("/_")] = self._field(names, batches)
        for name, item in self._items.items():
            if item.field and name.startswith(folder) and name not in skipped:
                with suppress(InputError, OSError):  # What is no field is not needed.
                    short = name.removeprefix(folder).removeprefix("metadata/")
                    tables[short] = item.as_field(shape[0])
        return tables

    def _field(self, names: list[str], batches: bool) -> Table:
        """From a series with a member for each trace, or for each batch of them."""
        if batches:
            parts = [self._items[name].table() for name in names]
            if len({(part.shape[1], part.dtype.kind) for part in parts}) > 1:
                raise InputError(f"{names[0]} and its series differ in kind")
            return Stacked(parts)
        if self._size(names[0]) > _LONGEST_FIELD:
            raise InputError(f"{names[0]} is too long for a field")
        return stack(self._path, names, lambda name: self._items[name].table(), copy=True)

    def _one(self, chosen: str, traces_in: str | None, with_fields: bool = True) -> TraceSet:
        if item := self._items.get(chosen):
            names, table, array = list[str](), (item.traces or item.table)(), chosen
        else:
            names, table = self._series[chosen], self._stack(chosen, traces_in)
            array = f"{chosen}, {len(names):,} from {names[0]} to {names[-1]}"
        tables = self._beside(chosen, table.shape) if with_fields else {}
        if names and len(names) == table.shape[0]:
            tables["name"] = Memory(np.array([os.fsencode(name) for name in names]))
        fields, across = (fitting(tables, count) for count in table.shape)
        traces = TraceSet(self._path, self._kind, table, fields, origin=Origin({"Array": array}))
        return traces if names else oriented(traces, across, traces_in)

    def open(self, choices: Choices) -> TraceSet:
        """The traces that the user names, or else the evident ones."""
        if choices.dataset is None:
            chosen = choose_traces(self._path, self._candidates())
        else:
            chosen = self._named(choices.dataset)
        if len(chosen) == 1:
            return self._one(chosen[0], choices.traces_in)
        apart = _folder(chosen[0]) != _folder(chosen[1])  # or else a field may be of either class
        first, second = (self._one(name, choices.traces_in, apart) for name in chosen)
        return join_classes(first, second, (chosen[0], chosen[1]))

    def values(self, choose: Callable[[list[str]], str]) -> Labelled:
        """The array or series that `choose` names, and any index beside it."""
        names = [name for name in self._items if name not in self._members] + list(self._series)
        name = choose([name for name in names if not key_rank(name.rpartition("/")[2])] or names)
        table = self._items[name].table() if name in self._items else self._stack(name, None)
        beside = self._beside(name, (table.shape[0], table.shape[0]))
        return table, {name: column for name, column in beside.items() if key_rank(name)}

    def labels(self) -> Labelled:
        """The only array that is named like labels, or else the only one that is no index."""
        words = {name: name.rpartition("/")[2] for name in self._items}
        named = [name for name, word in words.items() if names_groups(word)]
        unnamed = [name for name, word in words.items() if not key_rank(word)]
        if len(names := named or unnamed or list(words)) != 1:
            raise InputError(
                f"{self._path} holds the arrays {listed(names)}; name the labels `group` in it"
            )
        table = self._items[names[0]].table()
        count = max(table.shape)
        beside = self._beside(names[0], (count, count))
        for name, word in words.items():  # An index counts wherever in the file it is.
            if key_rank(word) and word not in beside and name not in self._members:
                with suppress(InputError):
                    beside[word] = self._items[name].table()
        return table, beside
