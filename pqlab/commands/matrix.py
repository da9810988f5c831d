"""`pqlab matrix`: every campaign behind the masking's claim."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pqlab.commands import common
from pqlab.commands.common import ExitStatus, stderr, stdout
from pqlab_capture.errors import InputError

if TYPE_CHECKING:
    from pqlab_capture.matrix.record import Entry
    from pqlab_capture.matrix.run import Progress


def _line(entry: "Entry") -> str:
    words = [f"{entry.name}: {entry.verdict}"]
    if entry.traces:
        words.append(f"{entry.traces:,} traces, peak |t| {entry.max_abs_t:.3g}")
    if not entry.as_expected:
        places = ["{function} ({file}:{line}), {term}".format(**leak) for leak in entry.leaks[:1]]
        words += ["NOT AS EXPECTED", *places, *entry.notes[:1]]
    return "; ".join(words)


def _note(progress: "Progress") -> str:
    running = [f"{name} at {traces:,}" for name, traces in progress.running.items()]
    if progress.seconds_left is None:
        return ", ".join(running)
    return ", ".join([f"about {progress.seconds_left / 60:.0f} min left", *running])


def matrix(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where results go, and are continued from.")
    ] = None,
    image: Annotated[
        Path | None, typer.Option(metavar="ELF", help="Firmware with the speed profile.")
    ] = None,
    stack_image: Annotated[
        Path | None, typer.Option(metavar="ELF", help="Firmware with the stack profile.")
    ] = None,
    short: Annotated[bool, typer.Option("--short", help="A few rows, with few traces.")] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN", help="Only rows named as in 'saber.*'; or 'kem', or 'sig'."
        ),
    ] = None,
    as_list: Annotated[bool, typer.Option("--list", help="Name the rows; run none.")] = False,
    restart: Annotated[
        bool,
        typer.Option("--restart", help="Discard earlier results; with --only, just those rows."),
    ] = False,
    seed: common.SeedOption = 0,
    jobs: common.JobsOption = None,
    scheduler: common.SchedulerOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Run every leakage campaign of the masked code, and its controls, on the simulator."""
    from pqlab_analysis.workers import available_cores
    from pqlab_capture.matrix.rows import choose_rows, matrix_rows
    from pqlab_capture.matrix.run import Matrix, MatrixPlan

    if as_list:
        traces = {row.name: row.traces for row in choose_rows(matrix_rows(short), only or ())}
        if as_json:
            common.emit_json(traces)
        else:
            stdout.print("\n".join(f"{name:<52}{count:>8,}" for name, count in traces.items()))
        return
    if out is None:
        raise InputError("the matrix needs a folder for its results; add --out DIR")
    images = {"speed": image, "stack": stack_image}
    work = Matrix(
        MatrixPlan(
            out, images, short, only or (), seed, jobs or available_cores(), restart, scheduler
        )
    )
    try:
        with common.progress("rows", len(work.rows)) as update:
            record = work.run(
                lambda entry: stderr.print(_line(entry)),
                lambda progress: update(progress.rows_done, _note(progress)),
            )
    except KeyboardInterrupt:
        stderr.print(
            f"pqlab: interrupted; run it again{' without --restart' * restart} to continue"
        )
        raise typer.Exit(ExitStatus.INTERRUPTED) from None
    unexpected = [e for row in work.rows if not (e := record.entries[row.name]).as_expected]
    if as_json:
        common.emit_json(record.to_json())
    else:
        for entry in unexpected:
            stdout.print(_line(entry))
        stdout.print(
            f"{len(work.rows) - len(unexpected)} of {len(work.rows)} simulated campaigns are as "
            f"expected. Table: {record.path.with_suffix('.md')}"
        )
    raise typer.Exit(ExitStatus.FOUND if unexpected else ExitStatus.FINE)
