"""Gives each trace its label: by the index or name that both carry, or else by their order."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.errors import InputError
from pqlab_analysis.group_keys import Keys, keys_among
from pqlab_analysis.traces.naming import key_rank
from pqlab_analysis.traces.table import Columns, Table
from pqlab_analysis.traces.trace_set import TraceSet

Pair = tuple[Keys, Keys]


def _forms(ours: Keys, theirs: Keys) -> Iterator[tuple[list[object], list[object]]]:
    for wanted, given in zip(ours.forms(), theirs.forms(), strict=True):
        if wanted is not None and given is not None:
            yield wanted, given


def _best(ours: list[Keys], theirs: list[Keys]) -> Keys | None:
    """Rather one that the other side has too, and last of all one that merely counts the rows."""
    shared = {keys.name.lower() for keys in theirs if key_rank(keys.name) > 1}
    ranked = (keys for keys in ours if keys.rank)
    return max(ranked, key=lambda k: (k.name.lower() in shared, k.rank, not k.counts), default=None)


def _by_rank(ours: Keys | None, theirs: Keys | None) -> Pair | None:
    if not ours or not theirs:
        return None
    # A count of rows says nothing of a name without a number, such as a time of capture.
    counts = any(keys.rank < 3 and keys.numbers is not None for keys in (ours, theirs))
    return None if counts and None in (ours.numbers, theirs.numbers) else (ours, theirs)


def _are_namesakes(ours: Keys, theirs: Keys) -> bool:
    return ours.name.lower() == theirs.name.lower()


def _share_values(ours: Keys, theirs: Keys) -> bool:
    """Whether two columns are evidently the same one. Two names take more evidence than one."""
    sizes = len(ours.texts), len(theirs.texts)
    if not _are_namesakes(ours, theirs):
        if not (ours.distinct and theirs.distinct) or ours.is_data or theirs.is_data:
            return False
        return any(2 * len(set(a) & set(b)) > max(sizes) for a, b in _forms(ours, theirs))
    if ours.distinct or theirs.distinct:
        return any(2 * len(set(a) & set(b)) > min(sizes) for a, b in _forms(ours, theirs))
    return any(Counter(a) == Counter(b) for a, b in _forms(ours, theirs))


def _pair(ours: list[Keys], theirs: list[Keys]) -> Pair | None:
    """Named ids first; then columns with the same values; and counts of rows after those."""
    ranked = _by_rank(_best(ours, theirs), _best(theirs, ours))
    if ranked and min(key_rank(keys.name) for keys in ranked) > 1:
        return ranked

    def merit(pair: Pair) -> tuple[bool, bool, bool]:
        telling = all(k.distinct for k in pair) and not all(k.counts for k in pair)
        named = _are_namesakes(*pair) and not key_rank(pair[0].name)
        return telling and not any(key_rank(k.name) == 1 for k in pair), telling, named

    pairs = itertools.product(ours, theirs)
    alike = max((pair for pair in pairs if _share_values(*pair)), key=merit, default=None)
    return alike if alike and (not ranked or merit(alike)[0]) else ranked


def _joined(
    ours: Keys, theirs: Keys, traces: TraceSet, source: object, noun: str
) -> NDArray[np.intp]:
    missing = ours.texts
    for wanted, given in _forms(ours, theirs):
        if wanted == given:
            return np.arange(len(wanted))
        places = {key: place for place, key in enumerate(given)}
        absent = [text for text, key in zip(ours.texts, wanted, strict=True) if key not in places]
        if not absent and len(places) == len(given) and len(set(wanted)) == len(wanted):
            return np.array([places[key] for key in wanted])
        missing = min(missing, absent, key=len)
        if len(absent) < len(wanted):  # This is the form that they share.
            break
    cause = (
        f"has no {noun} for {missing[0][:40]!r}" if missing else "repeats some, or the traces do"
    )
    raise InputError(
        f"the traces of {traces.path} are known by {ours.name!r} and the {noun}s by "
        f"{theirs.name!r}, but {source} {cause}; give each trace one index or name in both"
    )


def _refuse_key_among_samples(traces: TraceSet, theirs: list[Keys], source: object) -> None:
    """Only the labels can show that a column of whole numbers in a sheet is an index."""
    width = traces.shape[1]
    sides = {"first": range(1), "last": range(width - 1, width)}
    columns = {side: Columns(traces.table, column) for side, column in sides.items()}
    for ours, keys in itertools.product(keys_among(columns, {}), theirs):
        if _share_values(ours, keys):
            raise InputError(
                f"the {ours.name} column of samples in {traces.path} has the values of "
                f"{keys.name!r} in {source}, so it is an index; name it `id` in a header row"
            )


def _fields(traces: TraceSet) -> dict[str, Table]:
    """An index without a name may be the outermost of several columns that are no samples."""
    tables = dict(traces.fields.tables)
    for name, place in ("leading", slice(1)), ("trailing", slice(-1, None)):
        if name in tables:
            tables[name] = Columns(tables[name], range(tables[name].shape[1])[place])
    return tables


def join(
    traces: TraceSet, columns: Mapping[str, Table], source: object, noun: str = "label"
) -> tuple[NDArray[np.intp], str] | None:
    """For each trace the place of its label, and how it was found; None if they go by order.

    `columns` are those beside the labels.
    """
    fields = _fields(traces)
    ours, theirs = keys_among(fields, columns), keys_among(columns, fields)
    for keys in theirs:
        keys.guess_rank()
    if pair := _pair(ours, theirs):
        return _joined(*pair, traces, source, noun), f"joined by {pair[1].name}"
    if theirs and traces.format == "CSV":
        _refuse_key_among_samples(traces, theirs, source)
    for side, where, other in (theirs, source, traces.path), (ours, traces.path, source):
        best = _best(side, ours if side is theirs else theirs)
        for found in [best] if best else filter(Keys.could_identify, side):
            if found.are_out_of_order():
                raise InputError(
                    f"{where} has its rows out of order, by {found.name!r}, and {other} has no "
                    "such index to join them by; sort the rows by trace number, or give both the "
                    "index"
                )
    return None
