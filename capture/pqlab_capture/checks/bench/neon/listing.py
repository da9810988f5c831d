"""What `pqlab bench --cpu neon` prints for people: a table, and how it was counted."""

from collections.abc import Sequence

from pqlab_capture.checks.bench.neon.counters import Cost
from pqlab_capture.checks.bench.neon.kernels import KernelRow
from pqlab_capture.checks.bench.neon.operations import Row
from pqlab_capture.table import Cell, lay_out

_HEADINGS = {
    "cycles": "cycles",
    "portable_cycles": "portable C cycles",
    "nanoseconds": "nanoseconds",
    "portable_nanoseconds": "portable C nanoseconds",
    "instructions": "instructions",
    "sha3_instructions": "with SHA-3",
    "portable_instructions": "portable C instructions",
}


def _counts(row: Cost) -> dict[str, int]:
    counts = {heading: getattr(row, field) for field, heading in _HEADINGS.items()}
    return {heading: count for heading, count in counts.items() if count is not None}


def _method(row: Cost) -> str:
    if row.timing is None:
        return "Emulated: instructions are exact, and there are no cycles."
    if row.cycles is None:
        return "Measured on this machine, whose cycle counter cannot be read."
    return "Measured on this machine, in user mode."


def operation_lines(rows: Sequence[Row], markdown: bool) -> list[str]:
    """Return the lines for whole operations."""
    headings = ["scheme", "operation", *_counts(rows[0]), "RAM bytes", "random bytes"]
    cells: list[list[Cell]] = [
        [row.scheme, row.op, *_counts(row).values(), row.ram_bytes, row.random_bytes]
        for row in rows
    ]
    runs = min(row.runs for row in rows)
    method = f"Mean of {runs} run{'' if runs == 1 else 's'}, profile {rows[0].profile}."
    if any(row.op == "sign" for row in rows):
        method += " Signing is corrected to the expected number of attempts."
    return [*lay_out(headings, cells, 2, markdown), "", f"{method} {_method(rows[0])}"]


def kernel_lines(rows: Sequence[KernelRow], markdown: bool) -> list[str]:
    """Return the lines for kernels."""
    headings = max(map(_counts, rows), key=len)
    cells: list[list[Cell]] = [
        [f"`{row.op}`" if markdown else row.op, *map(_counts(row).get, headings)] for row in rows
    ]
    table = lay_out(["kernel", *headings], cells, 1, markdown)
    return [*table, "", f"One whole call each, with typical arguments. {_method(rows[0])}"]
