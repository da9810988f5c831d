"""Finds the bytes that the chip got in each trace."""

from collections.abc import Mapping

import numpy as np

from pqlab_analysis.attacks.inputs import Values, field_named, open_values
from pqlab_analysis.traces.naming import listed
from pqlab_analysis.traces.table import Columns, Table
from pqlab_analysis.traces.trace_set import TraceSet
from pqlab_capture.campaign.calibration.code import Code
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import InputError


class Input:
    """One input of the code: a row for each trace, or one for all.

    A row has a number for each byte, or for each element of 2, 4 or 8 bytes.
    """

    def __init__(self, name: str, size: int, table: Table, source: str, traces: int) -> None:
        self.source, self._size, self._table = source, size, table
        rows, width = table.shape
        self._flat = (rows, width) == (size, 1) and rows != traces
        if self._flat:
            rows, width = 1, size
        if size not in (width, 2 * width, 4 * width, 8 * width):
            raise InputError(
                f"{name!r} takes {size:,} bytes, but {source} has {width:,} values in a row; "
                "give a row of its bytes for each trace"
            )
        if size // width > table.dtype.itemsize:
            raise InputError(
                f"{name!r} takes {size:,} bytes, but a row of {source} has only "
                f"{width * table.dtype.itemsize:,}; give a row of its bytes for each trace, or "
                "describe only the part that these fill, as in NAME:BYTES"
            )
        if rows not in (1, traces):
            raise InputError(
                f"{source} has {rows:,} rows, but there are {traces:,} traces; give one for each, "
                "or one for all"
            )
        self._element = size // width

    def read(self, count: int) -> Bytes:
        """Those of the first traces."""
        table, bits = self._table, 8 * self._element
        rows = table.shape[0] if self._flat else min(count, table.shape[0])
        values = table.read(range(rows), range(table.shape[1]))
        if (values % 1).any() or values.min() < -(2 ** (bits - 1)) or int(values.max()) >= 2**bits:
            raise InputError(f"{self.source} holds values that are no whole numbers of {bits} bits")
        whole = values.astype(np.int64) if values.dtype.kind == "f" else values
        packed = np.ascontiguousarray(whole.astype(f"<u{self._element}")).view(np.uint8)
        return np.broadcast_to(packed.reshape(-1, self._size), (count, self._size))


def find_inputs(code: Code, traces: TraceSet, given: Mapping[str, Values]) -> dict[str, Input]:
    """Each from `given`, or from the field of its name, or else from the code's description."""
    sizes, inputs = code.sizes, {}
    if strangers := [name for name in given if name not in sizes]:
        raise InputError(
            f"--input {strangers[0]!r} is no input; the code takes {listed(list(sizes))}"
        )
    for name, size in sizes.items():
        values = given.get(name, field_named(traces, [name]))
        if values is not None:
            table, source = open_values(traces, values, "--input")
        elif name in code.fixed:
            table, source = open_values(traces, code.fixed[name], "--input")[0], "the description"
        else:
            fields = f", whose fields are {listed(list(traces.fields))}" if traces.fields else ""
            raise InputError(
                f"the values of {name!r} are not in {traces.path}{fields}; add --input "
                f"{name}=FIELD or --input {name}=FILE"
            )
        if traces.origin.seams and table.shape[1] == size * (len(traces.origin.seams) + 1):
            table = Columns(table, range(size))  # each stitched window had shares of its own
        inputs[name] = Input(name, size, table, source, len(traces))
    return inputs
