"""Decides each trace's group: by a file, by a field that is fixed in one class, or as stored."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pqlab_analysis.errors import InputError
from pqlab_analysis.group_field import by_field, evident_groups, has_field
from pqlab_analysis.group_file import read_groups
from pqlab_analysis.group_join import join
from pqlab_analysis.group_labels import Groups, table_groups
from pqlab_analysis.traces.naming import listed
from pqlab_analysis.traces.orientation import fitted, refuse_turned_square
from pqlab_analysis.traces.table import Memory
from pqlab_analysis.traces.trace_set import TraceSet

__all__ = ["Groups", "find_groups", "match_groups"]


def _require_count(labels: int, traces: TraceSet, source: object) -> None:
    if labels != len(traces):
        turned = "Layout" in traces.origin.setup
        remedy = {
            len(traces) + 1: "give one each; a header must be a word, such as `group`, not 0",
            len(traces)
            - 1: "give one each; check the first label, and that no header was read as a trace",
            traces.shape[1]: "give one each, or add --traces-in "
            + ("rows" if turned else "columns"),
        }.get(labels, "give one each")
        raise InputError(
            f"{source} has {labels:,} labels, but there are {len(traces):,} traces; {remedy}"
        )


def _from_file(traces: TraceSet, path: Path) -> tuple[TraceSet, Groups]:
    file = read_groups(path, {len(traces), len(traces.turned or traces)})
    traces, groups = fitted(traces, len(file.groups.labels)), file.groups
    if joined := join(traces, file.columns, path):
        places, how = joined
        return traces, replace(
            groups, labels=groups.labels[places], source=f"{groups.source}, {how}"
        )
    _require_count(len(groups.labels), traces, path)
    return traces, groups


def _from_array(traces: TraceSet, groups: ArrayLike) -> tuple[TraceSet, Groups]:
    labels = np.asarray(groups)
    if labels.ndim != 1:
        raise InputError(f"groups must have one dimension, not the shape {labels.shape}")
    traces = fitted(traces, len(labels))
    _require_count(len(labels), traces, "`groups`")
    labels = labels.astype(str) if labels.dtype.hasobject else labels  # as pandas holds words
    found = table_groups(Memory(labels), "`groups`")
    return traces, replace(found, source=found.source.replace("`groups`", "an array"))


def _from_fields(traces: TraceSet, group_by: str | None) -> tuple[TraceSet, Groups]:
    other = traces.turned
    if other and (has_field(other, group_by) or (not traces.fields and group_by is None)):
        rows_fit = has_field(traces, group_by) and len(traces) != len(other)
        if not rows_fit and (has_field(other, group_by) or evident_groups(other)):
            traces = fitted(traces, len(other))
    if found := evident_groups(traces) if group_by is None else by_field(traces, group_by):
        return traces, found
    fields = (
        f"none of its fields ({listed(list(traces.fields))}) is an input that is fixed in one class"
    )
    raise InputError(
        f"{traces.path} does not say which group a trace is in"
        + (f", as {fields}" if traces.fields else "")
        + "; add --groups FILE, with 0 or 1 for each trace"
        + (", or --group-by FIELD" if traces.fields else ", or give a file for each class")
    )


def _matched(
    traces: TraceSet, groups: str | os.PathLike[str] | ArrayLike | None, group_by: str | None
) -> tuple[TraceSet, Groups]:
    if groups is not None and group_by is not None:
        raise InputError("give either --groups or --group-by")
    if isinstance(groups, str | os.PathLike):
        if not traces.origin.ordered:
            raise InputError("the traces are sorted into two classes already; leave out --groups")
        return _from_file(traces, Path(groups))
    if groups is not None:
        return _from_array(traces, groups)
    if group_by is None and traces.groups is not None:
        source = traces.origin.setup.get("Groups") if not traces.origin.ordered else None
        names = traces.origin.class_names
        return traces, Groups(traces.groups, names, source or "the campaign's classes")
    return _from_fields(traces, group_by)


def match_groups(
    traces: TraceSet,
    groups: str | os.PathLike[str] | ArrayLike | None = None,
    group_by: str | None = None,
) -> tuple[TraceSet, Groups]:
    """The traces, turned if the labels fit their columns; and the group of each.

    The groups are those that the user gives, or else those that the traces have themselves.
    """
    traces, found = _matched(traces, groups, group_by)
    refuse_turned_square(traces, found.labels)
    return traces, found


def find_groups(
    traces: TraceSet,
    groups: str | os.PathLike[str] | ArrayLike | None = None,
    group_by: str | None = None,
) -> Groups:
    """The groups alone, of traces that are known to be the rows."""
    return match_groups(replace(traces, turned=None), groups, group_by)[1]
