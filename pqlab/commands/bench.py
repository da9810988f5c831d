"""`pqlab bench`: cycles and memory."""

import csv
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from pqlab.commands import common
from pqlab_capture.errors import InputError

if TYPE_CHECKING:
    from pqlab_capture.bench import Measurement

_HEADINGS = ("scheme", "operation", "cycles", "instructions", "RAM bytes", "random bytes")
_TEXT_COLUMNS = 2


def bench(
    schemes: Annotated[
        list[str] | None, typer.Argument(metavar="[SCHEME]...", help="By default, all.")
    ] = None,
    masked: Annotated[
        bool, typer.Option("--masked", help="Measure the masked operations.")
    ] = False,
    runs: Annotated[int, typer.Option("--runs", min=1, help="Runs of each operation.")] = 5,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    target: common.TargetOption = "sim",
    image: common.ImageOption = None,
    cpu: common.CpuOption = "cortex-m4",
    profile: common.ProfileOption = None,
    seed: common.SeedOption = 0,
    serial_number: common.SerialNumberOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Count the cycles, RAM and random bytes of each operation, and check its outputs."""
    from pqlab_capture.bench import WrongAnswerError, choose_schemes, run_benchmarks

    if as_json + as_csv + as_markdown > 1:
        raise InputError("--json, --csv and --markdown all use standard output; give only one")
    with common.open_target(target, image, cpu, profile, seed, serial_number) as opened:
        chosen = choose_schemes(opened.device, schemes or [], masked)
        try:
            with common.progress("runs", len(chosen) * runs) as update:
                rows = run_benchmarks(
                    opened, chosen, masked=masked, runs=runs, seed=seed, report=update
                )
        except WrongAnswerError as error:
            common.stderr.print(f"pqlab: {error}")
            raise typer.Exit(common.ExitStatus.FOUND) from None
    if as_json:
        common.emit_json([asdict(row) for row in rows])
    elif as_csv:
        writer = csv.DictWriter(sys.stdout, list(asdict(rows[0])), lineterminator="\n")
        writer.writeheader()
        writer.writerows(asdict(row) for row in rows)
    else:
        for line in (*_table(rows, as_markdown), "", _method(rows[0], opened.device.identity)):
            common.stdout.print(line)


def _cells(row: "Measurement") -> list[str]:
    numbers = (row.cycles, row.instructions, row.ram_bytes, row.random_bytes)
    operation = f"{row.op} (masked)" if row.masked else row.op
    return [row.scheme, operation, *("-" if n is None else f"{n:,}" for n in numbers)]


def _table(rows: Sequence["Measurement"], markdown: bool) -> list[str]:
    """Lay out the columns. Rich's tables would cut figures short on a narrow terminal."""
    table = [list(_HEADINGS), *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    if markdown:
        rule = [("-" if i < _TEXT_COLUMNS else ":").rjust(w, "-") for i, w in enumerate(widths)]
        table.insert(1, rule)
    padded = [
        [(str.ljust if i < _TEXT_COLUMNS else str.rjust)(c, widths[i]) for i, c in enumerate(cells)]
        for cells in table
    ]
    return [f"| {' | '.join(cells)} |" if markdown else "  ".join(cells) for cells in padded]


def _method(row: "Measurement", identity: str) -> str:
    runs = f"Mean of {row.runs} run{'' if row.runs == 1 else 's'} of firmware {identity}"
    if row.timing is None:
        return f"{runs}. It sets flash wait states, for which cycles are not modelled."
    clock = f"{row.clock_hz / 1e6:g} MHz"
    return f"{runs}. Cycles are {row.timing}, at {clock}, and include waiting for the RNG."
