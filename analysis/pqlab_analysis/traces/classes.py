"""One set of traces from two, one for each class."""

from pathlib import Path

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.choices import COLUMNS
from pqlab_analysis.traces.naming import CLASS_NAMES, class_of
from pqlab_analysis.traces.orientation import REMEDY
from pqlab_analysis.traces.orientation_signs import groups_show_columns, shape_shows, traces_show
from pqlab_analysis.traces.table import Stacked, Table
from pqlab_analysis.traces.trace_set import Fields, Origin, TraceSet


def _alike(pair: list[TraceSet], names: list[str]) -> list[TraceSet]:
    """Both in the orientation that gives their traces one length."""
    across = [traces.turned or traces for traces in pair]
    rows_fit, columns_fit = (a.shape[1] == b.shape[1] for a, b in (pair, across))
    shown = [
        traces_show(traces.table)
        for traces in pair
        if traces.turned and (columns_fit or shape_shows(traces.table) == COLUMNS)
    ]
    look_turned, both = COLUMNS in shown, " and ".join(names)
    if rows_fit and not look_turned:
        tables = [traces.table for traces in pair]
        unknown = shown == [None, None] and tables[0].shape == tables[1].shape
        if unknown and groups_show_columns(tables):
            raise InputError(
                f"the orientation of {both} is ambiguous: they have one shape, and differ only if "
                f"each column is a trace; {REMEDY}"
            )
        return pair
    if columns_fit and look_turned and not rows_fit:
        return across
    if rows_fit:
        raise InputError(
            f"the orientation of {both} is ambiguous: the columns look like traces; {REMEDY}"
        )
    lengths = " and ".join(f"{traces.shape[1]:,}" for traces in pair)
    if columns_fit:
        raise InputError(
            f"the orientation of {both} is ambiguous: either their traces have {lengths} samples, "
            "and need cutting to one length, or each is a column; then add --traces-in columns"
        )
    raise InputError(f"{both} have traces of {lengths} samples; cut them to one length")


def _agree(first: Table, second: Table) -> bool:
    return (first.shape[1], first.dtype.kind) == (second.shape[1], second.dtype.kind)


def join_classes(first: TraceSet, second: TraceSet, names: tuple[str, str]) -> TraceSet:
    """The fixed class, which becomes group 1, above the random one. Messages use `names`."""
    pair, called = [first, second], list(names)
    if [class_of(name) for name in names] == [0, 1]:
        pair, called = pair[::-1], called[::-1]
    for traces, name in zip(pair, called, strict=True):
        if traces.groups is not None:
            raise InputError(f"{name} holds both classes; analyse it by itself")
    fixed, random = pair = _alike(pair, called)
    ours, theirs = fixed.fields.tables, random.fields.tables
    fields = {
        name: Stacked([table, theirs[name]])
        for name, table in ours.items()
        if name in theirs and _agree(table, theirs[name])
    }
    setup = {}
    for label in {**fixed.origin.setup, **random.origin.setup}:
        texts = (traces.origin.setup[label] for traces in pair if label in traces.origin.setup)
        setup[label] = " and ".join(dict.fromkeys(texts))
    setup["Groups"] = "group 1 is {}, and group 0 is {}".format(*called)
    paths: list[Path] = list(dict.fromkeys(traces.path for traces in pair))
    origin = Origin(
        setup,
        experiment=" and ".join(path.absolute().name for path in paths),
        class_names=CLASS_NAMES,
        warnings=tuple(dict.fromkeys(fixed.origin.warnings + random.origin.warnings)),
        ordered=False,
    )
    return TraceSet(
        fixed.path,
        " and ".join(dict.fromkeys(traces.format for traces in pair)),
        Stacked([fixed.table, random.table]),
        Fields(fields),
        np.repeat(np.array([1, 0], np.uint8), [len(fixed), len(random)]),
        origin,
        sources=(*paths[1:], *fixed.sources, *random.sources),
    )
