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
            metavar="FILE...",
            help="JSON files of ACVP or Wycheproof, files named SCHEME.OPERATION.jsonl, "
            "or folders of them.",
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

    The exit status is 1 for a wrong answer. A case that this firmware cannot run is counted as
    skipped, with the reason. If all are, or if a file is malformed or its name fits no scheme and
    operation that pqlab knows, the exit status is 2.
    """
    from pqlab_capture.checks.known_answers.files import read_files
    from pqlab_capture.checks.known_answers.run import run_known_answers

    vectors = read_files(files)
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
        derived = ("failed", "skipped", "skip_reason")
        details = [asdict(each) | {key: getattr(each, key) for key in derived} for each in results]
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
        reasons = (result.skip_reason for result in results if result.skipped)
        raise InputError(f"nothing was checked: {next(reasons, 'the files hold no cases')}")


def _print_files(results: Sequence["FileResult"]) -> None:
    for result in results:
        for reason, count in result.skips.items():
            common.stdout.print(f"{result.file}: {count} skipped: {reason}")
        if result.passed or result.failed:
            counts = f"{result.passed} passed, {result.failed} failed"
            common.stdout.print(
                f"{result.file}: {counts}{f' {result.note}' if result.note else ''}"
            )
        elif not result.skipped:
            common.stdout.print(f"{result.file}: {result.note}")
        for failure in result.failures:
            name = "" if failure.place.endswith(failure.case) else f": {failure.case!r}"
            common.stdout.print(f"  {failure.place}{name} failed: {failure.reason}")
