"""CSV and other text: a trace in each row or in each column, as a program or a scope saves it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.choices import COLUMNS, ROWS, Choices
from pqlab_analysis.traces.naming import key_rank, listed, names_metadata
from pqlab_analysis.traces.orientation import in_columns
from pqlab_analysis.traces.table import Block, Columns, Memory, Raw, Table
from pqlab_analysis.traces.text_body import Body
from pqlab_analysis.traces.text_columns import Layout, split_unnamed
from pqlab_analysis.traces.text_header import Top
from pqlab_analysis.traces.text_lines import Text
from pqlab_analysis.traces.text_numbers import is_number
from pqlab_analysis.traces.text_runs import stem_of
from pqlab_analysis.traces.trace_set import Fields, Origin, TraceSet


def _field(cells: Block) -> Memory:
    return Memory(cells.astype(np.uint8) if np.isin(cells, (b"0", b"1")).all() else cells)


def _encoded(cells: list[str]) -> Block:
    return np.array([cell.strip().encode() for cell in cells])


def _fields(layout: Layout, body: Body) -> dict[str, Table]:
    """Columns of bytes such as pt0, pt1, ... also make one field, pt."""
    cells = {layout.fields[column]: np.concatenate(parts) for column, parts in body.fields.items()}
    fields: dict[str, Table] = {name: _field(c) for name, c in cells.items() if (c != b"").any()}
    for stem in dict.fromkeys(map(stem_of, fields)):
        parts = [cells[name] for name in cells if stem_of(name) == stem]
        if stem and stem != "column" and stem not in fields and len(parts) > 1:
            with suppress(ValueError, OverflowError):
                fields[stem] = Memory(np.stack(parts, axis=1).astype(np.int64))
    return fields


def _chosen_columns(path: Path, layout: Layout, margin: int, dataset: str | None) -> list[int]:
    columns = [
        n for n in range(margin, layout.width) if n not in layout.fields and n != layout.axis
    ]
    if not columns:
        raise InputError(
            f"{path} holds no samples: its columns have text, or are named like metadata"
        )
    if dataset is None:
        return columns
    names = [layout.names[n] if layout.names else str(k) for k, n in enumerate(columns, 1)]
    if dataset not in names and dataset in map(str, range(1, len(names) + 1)):
        return [columns[int(dataset) - 1]]
    if dataset not in names:
        raise InputError(
            f"{path} has no channel {dataset!r}; leave out --dataset, or choose from "
            + listed(names)
        )
    return [columns[names.index(dataset)]]


def _segments(path: Path, top: Top, body: Body, table: Table) -> Table | None:
    """A sequence of captures in one column: LeCroy gives their size, and others' times restart."""
    size = body.restarts[0] if body.restarts else table.shape[0]
    for cells in (row.cells for row in top.titles):
        if len(cells) == 4 and cells[2].strip() == "SegmentSize" and cells[3].strip().isdecimal():
            size = int(cells[3]) if cells[1].strip() != "1" else size
    if size == table.shape[0]:
        return None
    if size < 2 or table.shape[0] % size or any(row % size for row in body.restarts):
        raise InputError(
            f"the times in {path} do not rise through traces of one length; if they are no "
            "samples' times, add --traces-in rows"
        )
    if table.shape[1] > 1 or not isinstance(table, Raw):
        raise InputError(f"{path} has segments of several channels; choose one with --dataset")
    return replace(table, stride=size * table.stride, shape=(table.shape[0] // size, size))


def _in_columns(traces: TraceSet, top: Top, layout: Layout, columns: list[int]) -> TraceSet:
    """The header names the traces, and rows that are named like metadata are their fields."""
    fields: dict[str, Table] = {}
    if layout.names:
        fields["name"] = Memory(_encoded([layout.names[n] for n in columns]))
    for cells in (row.cells for row in top.titles if len(row.cells) == layout.width):
        if layout.axis is not None and names_metadata(name := cells[layout.axis].strip()):
            fields[name] = _field(_encoded([cells[n] for n in columns]))
    traces, rows = in_columns(traces, Fields(fields)), traces.fields.get(layout.fields.get(0, ""))
    if rows is None or rows.dtype.kind != "S":
        return traces
    names = [name.decode() for name in rows.ravel()]
    samples = range(len(names))
    while len(samples) > 1 and names_metadata(names[samples[0]]):
        samples = samples[1:]
    while len(samples) > 1 and names_metadata(names[samples[-1]]):
        samples = samples[:-1]
    for row in (*range(samples.start), *range(samples.stop, len(names))):
        fields[names[row]] = Columns(traces.table, range(row, row + 1))
    return replace(traces, table=Columns(traces.table, samples), fields=Fields(fields))


def _origin(top: Top, body: Body, fields: dict[str, Table]) -> Origin:
    setup = {"Rows before the traces": f"{len(top.titles)}, skipped"} if top.titles else {}
    if body.footer:
        setup["Rows after the traces"] = f"from line {body.footer.line}, skipped"
    if fields:
        setup["Columns that are no samples"] = listed(list(fields))
    unknown = [name for name in fields if not names_metadata(name) and not key_rank(name)]
    warning = f"These columns are taken for metadata, and are not tested: {listed(unknown)}."
    return Origin(setup, warnings=(warning,) if unknown else ())


def open_text_traces(path: Path, choices: Choices) -> TraceSet:
    """Titles, footers, times and metadata are not samples."""
    text = Text(path, is_number, commas_split=choices.decimal != ",")
    top = Top(text)
    runs = None
    if all(word.strip().endswith("#") for word in (choices.dataset or "").split(",")):
        runs, choices = choices.dataset, replace(choices, dataset=None)
    layout = Layout(path, top, text.separator == " ", runs)
    if choices.traces_in == ROWS and layout.axis is not None:
        layout.fields[layout.axis], layout.axis = "time", None
    columns = _chosen_columns(path, layout, top.margin, choices.dataset)
    body = Body(text, top, layout, columns)
    body.parse(choices.decimal or body.guess_decimal())
    table, fields = body.spool.table(), _fields(layout, body)
    unnamed: dict[str, Table] = {}
    if layout.axis is None and all(is_number(layout.names[n]) for n in columns if layout.names):
        table, unnamed = split_unnamed(path, table)
        before = sum(part.shape[1] for name, part in unnamed.items() if name != "trailing")
        columns = columns[before : before + table.shape[1]]
    fields = unnamed | fields
    traces = TraceSet(path, "CSV", table, Fields(fields), origin=_origin(top, body, fields))
    if layout.axis is not None and (segments := _segments(path, top, body, table)):
        return replace(traces, table=segments, fields=Fields())
    if layout.axis is not None or choices.dataset is not None or choices.traces_in == COLUMNS:
        return _in_columns(traces, top, layout, columns)
    if choices.traces_in or layout.in_rows:
        return traces
    return replace(traces, turned=_in_columns(traces, top, layout, columns))
