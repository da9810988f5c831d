"""Riscure's trace sets. trsfile reads the header; the records are read in blocks."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from trsfile import Header
from trsfile.engine.trs import TrsEngine

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.table import Raw, Table
from pqlab_analysis.traces.trace_set import Fields, Origin, TraceSet

PARAMETER_TYPES = {"SHORT": "<i2", "INT": "<i4", "LONG": "<i8", "FLOAT": "<f4", "DOUBLE": "<f8"}
"""Parameters of any other type are bytes."""

_CAUSES = {IndexError: "it ends early", MemoryError: "a tag claims an absurd size"}
_SETUP = {Header.DESCRIPTION: "Description", Header.ACQUISITION_DEVICE_ID: "Scope"}


def _header(path: Path) -> tuple[dict[Any, Any], int]:
    """The header's tags, and where it ends."""
    with path.open("rb") as file:
        if not any(map(Header.has_value, file.read(1))):
            raise InputError(f"{path} does not begin with a TRS header")
    # Made in two steps, as the header is wanted even if the file's length is wrong.
    engine = TrsEngine.__new__(TrsEngine)
    try:
        with warnings.catch_warnings(action="ignore"):
            engine.__init__(str(path), "r", use_mmap=False, ignore_unknown_tags=True)
    except Exception as error:  # The library raises whatever a bad tag leads to.
        if engine.trace_length is None:
            cause = _CAUSES.get(type(error), repr(error))
            raise InputError(f"{path} has a damaged or truncated TRS header ({cause})") from None
    finally:
        if engine.file_handle is not None:
            engine.file_handle.close()
    return engine.headers, engine.traceblock_offset


def open_trs(path: Path) -> TraceSet:
    """A .trs file. Its parameters are the fields; in version 1 there is one, `data`."""
    header, start = _header(path)
    traces, samples = header[Header.NUMBER_TRACES], header[Header.NUMBER_SAMPLES]
    title, data = (header.get(tag, 0) for tag in (Header.TITLE_SPACE, Header.LENGTH_DATA))
    coding = np.dtype(header[Header.SAMPLE_CODING].format).newbyteorder("<")
    stride = title + data + samples * coding.itemsize
    held = path.stat().st_size - start
    if min(traces, samples, title, data) < 0 or held != traces * stride:
        raise InputError(
            f"{path} is {'truncated' if held < traces * stride else 'damaged'}: its header claims "
            f"{traces:,} traces of {samples:,} samples, {traces * stride:,} bytes, but {held:,} "
            "follow it"
        )

    def columns(offset: int, count: int, dtype: np.dtype[Any]) -> Table:
        return Raw(path, start + title + offset, stride, (traces, count), dtype)

    fields = {}
    for name, definition in header.get(Header.TRACE_PARAMETER_DEFINITIONS, {}).items():
        dtype = np.dtype(PARAMETER_TYPES.get(definition.param_type.name, "u1"))
        if 0 <= definition.offset < definition.offset + definition.length * dtype.itemsize <= data:
            fields[name] = columns(definition.offset, definition.length, dtype)
    if data and not fields:
        fields["data"] = columns(0, data, np.dtype("u1"))
    origin = Origin({label: header[tag] for tag, label in _SETUP.items() if header.get(tag)})
    return TraceSet(path, "TRS", columns(data, samples, coding), Fields(fields), origin=origin)
