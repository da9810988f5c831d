"""Whether the traces of an array are its rows or its columns."""

from dataclasses import replace

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.choices import COLUMNS, ROWS
from pqlab_analysis.traces.orientation_signs import groups_show_columns, shape_shows, traces_show
from pqlab_analysis.traces.table import turned
from pqlab_analysis.traces.trace_set import Fields, Labels, TraceSet

REMEDY = "say which with --traces-in rows or --traces-in columns"

_ROWS_BY_CONVENTION = ("NumPy", "HDF5")


def in_columns(traces: TraceSet, fields: Fields) -> TraceSet:
    """The same array with a trace in each column, and the fields that go with those."""
    origin = replace(
        traces.origin, setup={**traces.origin.setup, "Layout": "a trace in each column"}
    )
    return replace(traces, table=turned(traces.table), fields=fields, origin=origin, turned=None)


def oriented(traces: TraceSet, across: Fields, traces_in: str | None) -> TraceSet:
    """As the user says; or else in rows, until the labels say otherwise."""
    if traces_in == ROWS:
        return traces
    columns = in_columns(traces, across)
    return columns if traces_in == COLUMNS else replace(traces, turned=columns)


def fitted(traces: TraceSet, labels: int) -> TraceSet:
    """The rows or the columns, whichever are as many as the labels."""
    if traces.turned is None or labels != len(traces.turned):
        return traces
    if labels != len(traces):
        if shape_shows(traces.table) != ROWS:
            return traces.turned
        raise InputError(
            f"the orientation of {traces.path} is ambiguous: its {len(traces):,} rows look like "
            f"traces, but the {labels:,} labels fit its columns; check the labels, or {REMEDY}"
        )
    shown = traces_show(traces.table)
    if shown == ROWS or (shown is None and traces.format in _ROWS_BY_CONVENTION):
        return traces
    raise InputError(
        f"the orientation of {traces.path} is ambiguous: the {labels:,} labels fit both its rows "
        f"and its columns; {REMEDY}"
    )


def refuse_turned_square(traces: TraceSet, labels: Labels) -> None:
    """Where only convention speaks for the rows, the groups may speak for the columns."""
    table = traces.table
    if traces.turned is None or len(traces.turned) != len(traces) or table.shape[1] != len(traces):
        return
    if traces_show(table) is None and groups_show_columns([table], labels):
        raise InputError(
            f"the orientation of {traces.path} is ambiguous: the {len(labels):,} labels fit both "
            f"its rows and its columns, and the groups differ only as columns; {REMEDY}"
        )
