"""`pqlab check`: whether a bench is fit for a campaign."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import typer

from pqlab.commands import common
from pqlab.commands.common import ExitStatus, stdout
from pqlab.commands.declared import parse, with_options
from pqlab.options.check import CheckOptions
from pqlab_capture.errors import TargetError
from pqlab_capture.firmware.cpus import require_campaigns

if TYPE_CHECKING:
    from pqlab_analysis.result import Verdict
    from pqlab_capture.campaign.measured.checks import Outcome

_STYLES = {"ok": "green", "failed": "bold red", "skipped": "dim"}


def _outcomes(options: CheckOptions) -> Iterator["Outcome"]:
    from pqlab.leakage import tvla
    from pqlab.scope_connection import connect_bench
    from pqlab_capture.campaign.measured.checks import (
        CHECKS,
        CONTROL,
        CONTROL_STAGE,
        Checks,
        Outcome,
    )
    from pqlab_capture.targets import target_kind

    require_campaigns(options.cpu, target_kind(options.target) != "chipwhisperer")
    seed, traces = options.seed, options.traces

    def simulated_control() -> tuple["Verdict", int]:
        result = tvla(
            CONTROL,
            traces=traces,
            masks=False,
            stage=CONTROL_STAGE[0],
            model="power",
            image=options.image,
            cpu=options.cpu,
            seed=seed,
        )
        return result.verdict, result.traces

    try:
        connected = connect_bench(options, seed=seed)
    except TargetError as error:
        yield Outcome.of_error("connection", error)
        yield from (Outcome(name, "skipped", "the connection check failed") for name in CHECKS)
        return
    with connected:
        where = "the simulator" if connected.simulated else options.target
        if connected.scope is not None:
            where = f"a {connected.scope.name}, serial number {connected.scope.serial_number}"
        yield Outcome("connection", "ok", f"build {connected.device.identity} on {where}")
        yield from Checks(connected, seed, traces, options.gain, simulated_control).run()


@with_options(CheckOptions)
def check(as_json: common.JsonOption = False, **typed: Any) -> None:
    """Test a bench: UART, clock, masks, trigger, gain, alignment and a control that must leak."""
    options = CheckOptions(**parse(CheckOptions, typed))
    outcomes = []
    for outcome in _outcomes(options):
        outcomes.append(outcome)
        if not as_json:
            text = "; ".join(filter(None, [outcome.detail, outcome.remedy]))
            stdout.print(f"{outcome.status:<9}", style=_STYLES[outcome.status], end="")
            stdout.print(f"{outcome.name:<12}{text}")
    passed = all(outcome.status != "failed" for outcome in outcomes)
    if as_json:
        checks = [asdict(outcome) for outcome in outcomes]
        common.emit_json({"target": options.target, "passed": passed, "checks": checks})
    raise typer.Exit(ExitStatus.FINE if passed else ExitStatus.TARGET_FAILED)
