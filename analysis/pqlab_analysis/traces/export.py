"""Writes a set of traces, with its fields, as NumPy files or as a Riscure trace set."""

import re
import uuid
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from pqlab_analysis.array_file import write_array_header
from pqlab_analysis.central import require_finite
from pqlab_analysis.errors import InputError
from pqlab_analysis.files import replacing
from pqlab_analysis.traces.npy import field_path, field_paths
from pqlab_analysis.traces.table import Table
from pqlab_analysis.traces.trace_set import Origin

Progress = Callable[[int], None]
Writer = Callable[[Path, Table, Mapping[str, Table], Progress], list[str]]

_TRS_CODINGS = ("<i1", "<i2", "<i4", "<f4")
_WIDER = {"int8": "i2", "uint16": "i4", "uint32": "i8", "uint64": "i8", "float16": "f4"}
_TRS_DATA_BYTES = 2**15 - 1  # Lengths and offsets are signed words in some readers.


def write_npy(
    path: Path, traces: Table, fields: Mapping[str, Table], progress: Progress
) -> list[str]:
    """Write NAME.npy and each NAME.FIELD.npy, all or none. Returns warnings."""
    files = {path: traces}
    for name, table in fields.items():
        safe = re.sub(r"[^\w-]", "_", name)[:100]
        while field_path(path, safe) in files:
            safe += "_"
        files[field_path(path, safe)] = table
    if stale := [file for file in field_paths(path).values() if file not in files]:
        raise InputError(f"{stale[0]} would be read as a field of these traces; move it away")
    with ExitStack() as stack:
        for target, table in files.items():
            file = stack.enter_context(replacing(target, uuid.uuid4().hex))
            column = table is not traces and table.shape[1] == 1
            write_array_header(file, table.shape[: 2 - column], table.dtype)
            for rows, block in table.blocks():
                file.write(block.view(np.uint8).data)
                if table is traces:
                    progress(rows.stop)
    return []


def _trs_coding(traces: Table) -> tuple[np.dtype[Any], bool]:
    """The coding for these samples, and whether it holds them all exactly."""
    codings = [np.dtype(name) for name in _TRS_CODINGS]
    if traces.dtype in codings:
        return traces.dtype, True
    for rows, block in traces.blocks():
        require_finite(block, rows.start)
        if np.abs(block).max() > np.finfo(np.float32).max:
            raise InputError("the samples are too large for TRS; export them as .npy")
        with np.errstate(invalid="ignore"):
            codings = [coding for coding in codings if (block.astype(coding) == block).all()]
    return (codings[0], True) if codings else (np.dtype("<f4"), False)


def _trs_header(
    path: Path, traces: Table, coding: np.dtype[Any], fields: Mapping[str, Table]
) -> None:
    import trsfile
    from trsfile import Header, SampleCoding
    from trsfile.parametermap import TraceParameterDefinitionMap, TraceSetParameterMap
    from trsfile.traceparameter import ParameterType

    from pqlab_analysis.traces.trs import PARAMETER_TYPES

    kinds = {np.dtype(dtype): name for name, dtype in PARAMETER_TYPES.items()}
    definitions = TraceParameterDefinitionMap()
    with warnings.catch_warnings(action="ignore"):
        for name, table in fields.items():
            kind = ParameterType[kinds.get(_parameter_type(table), "BYTE")]
            definitions.append(name, kind, _row_bytes(table) // kind.byte_size)
    headers = {
        Header.TRS_VERSION: 2,
        Header.NUMBER_TRACES: 0,
        Header.NUMBER_SAMPLES: traces.shape[1],
        Header.SAMPLE_CODING: next(c for c in SampleCoding if np.dtype(c.format) == coding),
        Header.TITLE_SPACE: 0,
        Header.LENGTH_DATA: definitions.get_total_size(),
        Header.TRACE_SET_PARAMETERS: TraceSetParameterMap(),
        Header.TRACE_PARAMETER_DEFINITIONS: definitions,
    }
    with trsfile.trs_open(str(path), "w", headers=headers, use_mmap=False) as file:
        file.engine.update_headers({Header.NUMBER_TRACES: traces.shape[0]})


def _parameter_type(table: Table) -> np.dtype[Any]:
    """TRS has bytes and signed numbers. Anything else that is no number goes as its bytes."""
    return np.dtype(_WIDER.get(table.dtype.name, table.dtype))


def _row_bytes(field: Table) -> int:
    return field.shape[1] * _parameter_type(field).itemsize


def _fitting_trs(fields: Mapping[str, Table]) -> tuple[dict[str, Table], list[str]]:
    """The fields less the largest, as far as they need more room than TRS has; and a warning."""
    kept, left_out = dict(fields), []
    while sum(map(_row_bytes, kept.values())) > _TRS_DATA_BYTES:
        left_out.append(max(reversed(kept), key=lambda name: _row_bytes(kept[name])))
        del kept[left_out[-1]]
    warning = (
        f"TRS holds {_TRS_DATA_BYTES:,} bytes of fields for a trace, so {', '.join(left_out)} "
        f"{'were' if left_out[1:] else 'was'} left out. A .npy export has all fields."
    )
    return kept, [warning] if left_out else []


def write_trs(
    path: Path, traces: Table, fields: Mapping[str, Table], progress: Progress
) -> list[str]:
    """Write a trace set of version 2, with the fields as parameters. Returns warnings."""
    if max(traces.shape) >= 2**31:
        raise InputError("TRS holds fewer than 2^31 traces and samples; export them as .npy")
    fields, notes = _fitting_trs(fields)
    coding, exact = _trs_coding(traces)
    with replacing(path, uuid.uuid4().hex) as file:
        _trs_header(Path(file.name), traces, coding, fields)
        file.seek(0, 2)
        width = traces.shape[1] * traces.dtype.itemsize + sum(map(_row_bytes, fields.values()))
        for rows in traces.spans(range(traces.shape[0]), -(-width // traces.dtype.itemsize)):
            parts = [
                table.read(rows, range(table.shape[1])).astype(_parameter_type(table))
                for table in fields.values()
            ]
            parts.append(traces.read(rows, range(traces.shape[1])).astype(coding, copy=False))
            file.write(np.hstack([part.view(np.uint8) for part in parts]).data)
            progress(rows.stop)
    if not exact:
        notes.append("TRS has no type that holds these samples: they were rounded to float32.")
    return notes


def choose_writer(path: Path, force: bool) -> Writer:
    """The writer for this file's suffix, if the file may be written."""
    writer = {".npy": write_npy, ".trs": write_trs}.get(path.suffix.lower())
    if writer is None or path.is_dir():
        raise InputError(f"cannot export to {path}; name a file that ends in .npy or .trs")
    beside = field_paths(path).values() if writer is write_npy else ()
    for file in (path, *beside):
        if file.exists() and not force:
            raise InputError(f"{file} exists; choose another name, or add --force")
    return writer


def export_warnings(origin: Origin) -> list[str]:
    """What a campaign knows of its traces, and an exported file does not."""
    warnings = list(origin.defects)
    if not origin.ordered:
        warnings.append("The traces are sorted by class, not in the order of their capture.")
    if origin.seams:
        warnings.append(
            f"The traces are stitched from separate executions of {origin.seams[0]:,} samples, "
            "which the new file does not record. Combine no samples of different ones."
        )
    if origin.absent is not None:
        warnings.append(
            "The traces are simulated, which the new file does not record. A sample that its "
            f"trace did not reach is {origin.absent}."
        )
    return warnings
