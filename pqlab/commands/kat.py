"""`pqlab kat`: known answers on the target."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pqlab.commands import common
from pqlab_capture.errors import InputError

if TYPE_CHECKING:
    from pqlab_capture.checks.known_answers.run import FileResult


def kat(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Files named SCHEME.OPERATION.jsonl, or folders of them."
        ),
    ],
    masked: Annotated[
        bool,
        typer.Option(
            "--masked", help="Run the masked operations. The host splits and joins the values."
        ),
    ] = False,
    target: common.TargetOption = "sim",
    image: common.ImageOption = None,
    cpu: common.CpuOption = None,
    profile: common.ProfileOption = None,
    compiler: common.CompilerOption = None,
    seed: common.SeedOption = 0,
    serial_number: common.SerialNumberOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Check the firmware against known answers.

    The exit status is 1 for a wrong answer. Schemes and operations that this firmware leaves out
    are skipped. If all are, or if a file is malformed or its name fits no scheme and operation
    that pqlab knows, the exit status is 2.
    """
    from pqlab_capture.checks.known_answers.run import run_known_answers
    from pqlab_capture.checks.known_answers.vectors import expand_folders, read_vectors

    vectors = [read_vectors(path) for path in expand_folders(files)]
    with (
        common.open_target(
            target, image, cpu, profile, seed, serial_number, masked, compiler
        ) as bench,
        common.progress("cases", sum(len(file.cases) for file in vectors)) as update,
    ):
        results = run_known_answers(bench.device, vectors, masked=masked, seed=seed, report=update)
    totals = {
        "passed": sum(result.passed for result in results),
        "failed": sum(result.failed for result in results),
        "skipped": sum(result.skipped for result in results),
    }
    if as_json:
        details = [asdict(result) | {"failed": result.failed} for result in results]
        origin = {"masked": masked, "simulated": bench.simulated, "firmware": bench.device.identity}
        common.emit_json(totals | origin | {"compilers": bench.compilers, "files": details})
    else:
        _print_files(results)
        counts = ", ".join(f"{count} {name}" for name, count in totals.items())
        program = bench.cpu.is_program
        places = ("this machine", "QEMU") if program else ("the board", "the simulator")
        where = places[bench.simulated]
        by = f", built by {bench.compilers}" if compiler else ""
        common.stdout.print(f"{counts} on {where}, with firmware {bench.device.identity}{by}")
    if totals["failed"]:
        raise typer.Exit(common.ExitStatus.FOUND)
    if not totals["passed"]:
        raise InputError(f"nothing was checked: {results[0].skip_reason}")


def _print_files(results: Sequence["FileResult"]) -> None:
    for result in results:
        if result.skipped:
            common.stdout.print(f"{result.file}: {result.skipped} skipped: {result.skip_reason}")
        if result.passed or result.failed:
            counts = f"{result.passed} passed, {result.failed} failed"
            common.stdout.print(
                f"{result.file}: {counts}{f' {result.note}' if result.note else ''}"
            )
        for failure in result.failures:
            common.stdout.print(f"  {failure.place}: {failure.case!r} failed: {failure.reason}")
