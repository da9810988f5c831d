"""`pqlab profile`: an operation's cycles, function by function."""

from dataclasses import asdict
from typing import Annotated

import typer

from pqlab.commands import common
from pqlab.commands.bench import checking_answers, require_simulator


def profile(
    scheme: Annotated[
        str, typer.Argument(metavar="SCHEME", help="As in `pqlab list`, such as saber.")
    ],
    operation: Annotated[str, typer.Argument(metavar="OPERATION", help="Such as decaps.")],
    masked: Annotated[bool, typer.Option("--masked", help="Take the masked operation.")] = False,
    runs: Annotated[int, typer.Option("--runs", min=1, help="Runs to average.")] = 5,
    target: common.TargetOption = "sim",
    image: common.ImageOption = None,
    cpu: common.CpuOption = None,
    build_profile: common.ProfileOption = None,
    seed: common.SeedOption = 0,
    as_json: common.JsonOption = False,
) -> None:
    """Show which functions an operation's modelled cycles are spent in.

    It needs the simulator. With the same --runs and --seed, it follows the same runs as
    `pqlab bench`.
    """
    from pqlab_capture.checks.bench.functions import profile_operation
    from pqlab_capture.firmware.cpus import require_simulated
    from pqlab_capture.table import lay_out

    require_simulator(target, "a profile")
    require_simulated(cpu, "a profile")
    with (
        checking_answers(),
        common.open_target(target, image, cpu, build_profile, seed, masked=masked) as opened,
        common.progress("runs", runs) as update,
    ):
        result = profile_operation(
            opened, scheme, operation, masked=masked, runs=runs, seed=seed, report=update
        )
    if as_json:
        common.emit_json(asdict(result))
        return
    rows = [
        (f.function, f.file, f"{f.calls:g}", f.self_cycles, f"{f.share:.1%}", f.inclusive_cycles)
        for f in result.functions
    ]
    headings = ("function", "file", "calls", "self", "share", "inclusive")
    for line in lay_out(headings, rows, text_columns=2, markdown=False):
        common.stdout.print(line)
    common.stdout.print(
        f"\n{result.cycles:,} modelled cycles: the mean of {runs} run{'' if runs == 1 else 's'} of "
        f"{'masked ' if masked else ''}{result.scheme}.{result.op}, profile {result.profile}."
    )
