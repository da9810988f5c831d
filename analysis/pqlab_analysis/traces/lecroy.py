"""LeCroy's .trc: one waveform, or the segments of a sequence.

The offsets are those of the template LECROY_2_3, in appendix II of the X-Stream Remote Control
Manual. The libraries for this format load a whole file, or do not tell its segments apart.
"""

import struct
from pathlib import Path

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.table import Block, Raw, Table
from pqlab_analysis.traces.trace_set import Origin, TraceSet

MAGIC = b"WAVEDESC"
"""It follows a short prefix that gives the length of the rest."""

_DESCRIPTOR_BYTES, _LONGEST_PREFIX = 346, 64


class _Volts(Table):
    """The converter's codes as volts, so that files with different settings can be compared."""

    def __init__(self, codes: Table, gain: float, offset: float) -> None:
        self._codes, self._gain, self._offset = codes, gain, offset
        self.shape, self.files, self.dtype = codes.shape, codes.files, np.dtype(np.float64)

    def read(self, rows: range, columns: range) -> Block:
        """Adjacent rows and columns."""
        volts = np.multiply(self._codes.read(rows, columns), self._gain, dtype=np.float64)
        volts -= self._offset
        return volts


def open_trc(path: Path) -> TraceSet:
    """Each segment is a trace."""
    with path.open("rb") as file:
        start = file.read(_LONGEST_PREFIX + _DESCRIPTOR_BYTES)
    prefix = start.find(MAGIC)
    if prefix < 0 or len(descriptor := start[prefix:]) < _DESCRIPTOR_BYTES:
        raise InputError(f"{path} is truncated, or no LeCroy waveform: it has no whole WAVEDESC")
    order = "<" if descriptor[34] else ">"  # COMM_ORDER
    (words,) = struct.unpack_from(order + "H", descriptor, 32)  # COMM_TYPE
    *before, size, second = struct.unpack_from(order + "8I", descriptor, 36)  # the blocks' lengths
    (segments,) = struct.unpack_from(order + "I", descriptor, 144)  # SUBARRAY_COUNT
    gain, offset = struct.unpack_from(order + "2f", descriptor, 156)
    dtype, segments = np.dtype(order + ("i2" if words else "i1")), max(segments, 1)
    if second:
        raise InputError(f"{path} holds extrema or a spectrum; save the channel's own waveform")
    data = prefix + sum(before)
    if (held := max(path.stat().st_size - data, 0)) < size:
        raise InputError(f"{path} is truncated: it claims {size:,} bytes of samples, not {held:,}")
    if size % (segments * dtype.itemsize):
        raise InputError(f"{path} is damaged: {size:,} bytes do not make {segments:,} segments")
    stride = size // segments
    codes = Raw(path, data, stride, (segments, stride // dtype.itemsize), dtype)
    scope = descriptor[76:92].partition(b"\0")[0].decode("ascii", "replace")  # INSTRUMENT_NAME
    origin = Origin({"Scope": scope} if scope else {})
    return TraceSet(path, "LeCroy", _Volts(codes, gain, offset), origin=origin)
