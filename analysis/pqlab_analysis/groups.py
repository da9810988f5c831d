"""Decides each trace's group: by a file, by a field that is fixed in one class, or as stored."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pqlab_analysis.errors import InputError
from pqlab_analysis.group_file import read_groups, require_count, table_labels
from pqlab_analysis.traces.naming import listed, names_groups
from pqlab_analysis.traces.table import Block, Memory, Table, spread_rows
from pqlab_analysis.traces.trace_set import PLAIN_NAMES, Labels, TraceSet

_PILOTS = 4096
_WIDEST_FIELD = 1 << 14  # bytes
_LEAST_SHARE = 0.1
_SHOWN_DIGITS = 64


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


def _records(block: Block) -> NDArray[np.void]:
    """Each row as one value."""
    return block.view(np.dtype((np.void, block.shape[1] * block.itemsize)))[:, 0]


def _fixed_value(table: Table) -> bytes | None:
    """The value of a tenth of the traces or more, if the others are one value or all far rarer."""
    if table.shape[1] * table.dtype.itemsize > _WIDEST_FIELD:
        return None
    pilots = _records(spread_rows(table, _PILOTS, range(table.shape[1])))
    values, counts = np.unique(pilots, return_counts=True)
    second, first = np.sort(np.append(counts, 0))[-2:]
    stands_out = len(values) == 2 or first >= 3 * second
    if len(values) > 1 and first >= max(_LEAST_SHARE * len(pilots), 2) and stands_out:
        return bytes(values[counts.argmax()])
    return None


def _equal_to(table: Table, name: str, value: bytes) -> Groups:
    wanted = np.frombuffer(value, np.dtype((np.void, len(value))))
    labels = np.concatenate([_records(block) == wanted for _, block in table.blocks()])
    items = np.frombuffer(value, table.dtype)
    text = value.hex()
    if len(items) == 1:
        text = items[0].decode(errors="replace") if items.dtype.kind == "S" else str(items[0])
    elif items.dtype.kind in "iu" and items.min() >= 0 and items.max() < 256:
        text = items.astype(np.uint8).tobytes().hex()
    shown = text[:_SHOWN_DIGITS] + ("..." if text[_SHOWN_DIGITS:] else "")
    source = f"group 1 is the traces whose field {name} is {shown}"
    return Groups(labels.view(np.uint8), (f"other {name}", f"fixed {name}"), source)


def _as_flags(table: Table, name: str) -> Groups:
    return Groups(table_labels(table, f"the field {name!r}"), PLAIN_NAMES, f"the field {name}")


def _given_value(table: Table, name: str, text: str) -> bytes:
    """Text for a field of text, a number for a single number, and else hex."""
    dtype, width = table.dtype, table.shape[1]
    size = width * dtype.itemsize
    with suppress(ValueError, OverflowError):
        if dtype.kind in "SU" and width == 1:
            word = np.array([text.encode() if dtype.kind == "S" else text])
            if word.itemsize <= dtype.itemsize:
                return word.astype(dtype).tobytes()
        elif dtype.kind in "iu" and width == 1:
            number = int(text, 10 if text.isdecimal() else 0)
            if np.iinfo(dtype).min <= number <= np.iinfo(dtype).max:
                return np.array([number], dtype).tobytes()
        else:
            value = bytes.fromhex(text.lower().removeprefix("0x"))
            if len(value) == width and dtype.kind in "iu":
                return np.frombuffer(value, np.uint8).astype(dtype).tobytes()
            if len(value) == size:
                return value
    digits = 2 * (width if dtype.kind in "iu" else size)
    remedy = f"give {digits} hex digits" if width > 1 else f"it holds one {dtype} for each trace"
    raise InputError(f"{text!r} is no value of the field {name!r}; {remedy}")


def _by_field(traces: TraceSet, text: str) -> Groups:
    tables = traces.fields.tables
    wanted, _, given = (text, "", "") if text in tables else text.partition("=")
    matches = [wanted] if wanted in tables else [n for n in tables if n.lower() == wanted.lower()]
    if not matches:
        remedy = f"choose from {listed(list(tables))}" if tables else "use --groups FILE"
        raise InputError(f"{traces.path} has no field {wanted!r}; {remedy}")
    name, table = matches[0], tables[matches[0]]
    if given:
        return _equal_to(table, name, _given_value(table, name, given))
    if table.shape[1] == 1:
        with suppress(InputError):
            return _as_flags(table, name)
    if (value := _fixed_value(table)) is None:
        raise InputError(
            f"the field {name!r} is not fixed in one class: it is the same in all traces, or no "
            f"value stands out; name one with --group-by {name}=VALUE, or use --groups FILE"
        )
    return _equal_to(table, name, value)


def _evident(traces: TraceSet) -> Groups | None:
    """By a field of labels, or by the one split that the fields with a fixed value agree on."""
    tables = traces.fields.tables
    names = [name for name, table in tables.items() if names_groups(name) and table.shape[1] == 1]
    names = ["groups"] if "groups" in names else names  # as `pqlab export` writes them
    splits = [_as_flags(tables[name], name) for name in names]
    if not names:
        for name, table in tables.items():
            # A single number is more likely a flag or a setting than an input.
            if (table.shape[1] > 1 or table.dtype.kind in "SU") and (value := _fixed_value(table)):
                split = _equal_to(table, name, value)
                if min(split.sizes) >= _LEAST_SHARE * len(traces):
                    names, splits = [*names, name], [*splits, split]
    if any(not np.array_equal(split.labels, splits[0].labels) for split in splits):
        raise InputError(
            f"the fields {listed(names)} split the traces differently; choose with --group-by"
        )
    return splits[0] if splits else None


def find_groups(
    traces: TraceSet,
    groups: str | os.PathLike[str] | ArrayLike | None = None,
    group_by: str | None = None,
) -> Groups:
    """The groups that the user gives, or else those that the traces have themselves."""
    if groups is not None and group_by is not None:
        raise InputError("give either --groups or --group-by")
    if isinstance(groups, str | os.PathLike):
        return Groups(read_groups(Path(groups), traces.shape), PLAIN_NAMES, f"the file {groups}")
    if groups is not None:
        labels = np.asarray(groups)
        if labels.ndim != 1:
            raise InputError(f"groups must have one dimension, not the shape {labels.shape}")
        require_count(len(labels), traces.shape, "`groups`")
        return Groups(table_labels(Memory(labels), "`groups`"), PLAIN_NAMES, "an array")
    if group_by is not None:
        return _by_field(traces, group_by)
    if traces.groups is not None:
        return Groups(traces.groups, traces.origin.class_names, "the campaign's classes")
    if found := _evident(traces):
        return found
    fields = (
        f"none of its fields ({listed(list(traces.fields))}) is an input that is fixed in one class"
    )
    raise InputError(
        f"{traces.path} does not say which group a trace is in"
        + (f", as {fields}" if traces.fields else "")
        + "; add --groups FILE, with 0 or 1 for each trace"
        + (", or --group-by FIELD" if traces.fields else "")
    )
