"""Whether the traces of an array are its rows or its columns."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.choices import COLUMNS, ROWS
from pqlab_analysis.traces.table import Table, spread_rows, turned
from pqlab_analysis.traces.trace_set import Fields, TraceSet

REMEDY = "say which with --traces-in rows or --traces-in columns"

_PILOT_ROWS, _PILOT_COLUMNS = 256, 4096
_FEWEST = 8
_CLEARLY = 3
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


def _spread(values: NDArray[np.float64]) -> float:
    low, high = np.percentile(values, [10, 90])
    return float(high - low)


def shape_shows(table: Table) -> str | None:
    """Traces of one operation share a shape, so the mean varies along them and not across them."""
    if min(table.shape) < _FEWEST:
        return None
    pilots = spread_rows(table, _PILOT_ROWS, range(min(table.shape[1], _PILOT_COLUMNS)))
    with np.errstate(all="ignore"):
        block = pilots.astype(np.float64)
        of_columns, of_rows = block.mean(axis=0), block.mean(axis=1)
        noise = _spread(block - of_columns - of_rows[:, None])
        along, across = _spread(of_columns), _spread(of_rows)
    if along > _CLEARLY * max(across, noise / math.sqrt(len(block))):
        return ROWS
    # Drift moves whole rows too, so this has to exceed the noise itself.
    return COLUMNS if across > max(_CLEARLY * along, noise) else None


def fitted(traces: TraceSet, labels: int) -> TraceSet:
    """The rows or the columns, whichever are as many as the labels."""
    if traces.turned is None or labels != len(traces.turned):
        return traces
    shown = shape_shows(traces.table)
    if labels != len(traces):
        if shown != ROWS:
            return traces.turned
        raise InputError(
            f"the orientation of {traces.path} is ambiguous: its {len(traces):,} rows look like "
            f"traces, but the {labels:,} labels fit its columns; check the labels, or {REMEDY}"
        )
    if shown == ROWS or (shown is None and traces.format in _ROWS_BY_CONVENTION):
        return traces
    raise InputError(
        f"the orientation of {traces.path} is ambiguous: the {labels:,} labels fit both its rows "
        f"and its columns; {REMEDY}"
    )
