"""Arrays or files whose names differ only in their numbers, such as one for each trace."""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.choices import COLUMNS
from pqlab_analysis.traces.table import Spool, Stacked, Table, turned

FEWEST_IN_SERIES = 4
"""Fewer may be different things."""
MOST_CHANNELS = 8

_CHANNEL = r"(?<![a-z])(?:c|ch|chan|channel)[ _]?"
_HEX = re.compile(r"(?<![0-9a-z])(?=\d*[a-f])[0-9a-f]{8,}(?![0-9a-z])", re.IGNORECASE)
_NUMBER = re.compile(rf"({_CHANNEL}\d(?!\d))|\d+", re.IGNORECASE)
_LONG_HEX = re.compile(r"(?<![0-9a-z])[0-9a-f]{8,}(?![0-9a-z])", re.IGNORECASE)


def without_hex(name: str) -> str:
    """A name without any plaintext or key that is part of it, and that says nothing of order."""
    return _HEX.sub("#", name)


def in_natural_order(names: Iterable[str]) -> list[str]:
    """With trace2 before trace10."""
    from natsort import natsorted

    return natsorted(names, key=without_hex)


def numbers_in(names: Sequence[str]) -> list[int] | None:
    """The one number by which the names are told apart, if there is such."""
    runs = [re.findall(r"\d{1,18}", without_hex(name)) for name in names]
    if len(set(map(len, runs))) > 1:
        return None
    unique = [column for column in zip(*runs, strict=True) if len(set(column)) == len(column)]
    numbers = {tuple(map(int, column)) for column in unique}
    return list(numbers.pop()) if len(numbers) == 1 else None


def pattern_of(name: str) -> str:
    """With # for each number. Beside another number, that of a channel stays: C1-#.csv."""
    kept = _NUMBER.sub(lambda match: match[1] or "#", _LONG_HEX.sub("#", name))
    return kept if "#" in kept else re.sub(r"\d+", "#", name)


def find_series(names: Iterable[str]) -> dict[str, list[str]]:
    """The members of each series, in natural order, by its pattern."""
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(pattern_of(name), []).append(name)
    return {
        pattern: in_natural_order(members)
        for pattern, members in found.items()
        if len(members) > (MOST_CHANNELS if re.search(f"(?i){_CHANNEL}#", pattern) else 1)
    }


def stack(
    where: object,
    names: Sequence[str],
    open_member: Callable[[str], Table],
    copy: bool,
    traces_in: str | None = None,
) -> Table:
    """The members, each below the last. One of a single row or column is one trace.

    With `copy`, such traces go to a temporary file, from which many are read at once.
    """
    tables = map(open_member, names)
    first = next(tables)
    single = 1 in first.shape
    if not single and not traces_in and first.shape[1] <= MOST_CHANNELS < first.shape[0]:
        raise InputError(
            f"{names[0]} in {where} has {first.shape[1]} columns, which may be times or channels; "
            "save one channel, or if each row is a trace, add --traces-in rows"
        )
    parts, spool, width = [], Spool(), None
    for name, table in zip(names, itertools.chain([first], tables), strict=True):
        if table.shape[1] == 1 if single else traces_in == COLUMNS:
            table = turned(table)
        width = table.shape[1] if width is None else width
        if table.shape[1] != width:
            raise InputError(
                f"in {where}, {name} has traces of {table.shape[1]:,} samples, but {names[0]} of "
                f"{width:,}; remove it, or cut all to one length"
            )
        if copy and single:
            spool.add(table.load())
        else:
            parts.append(table)
    return Stacked(parts) if parts else spool.table()
