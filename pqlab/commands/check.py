"""`pqlab check`: whether a bench is fit for a campaign."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pqlab.commands import common
from pqlab.commands.common import ExitStatus, stdout
from pqlab.commands.scope_options import ClockOption, GainOption, SamplesPerCycleOption
from pqlab_capture.errors import TargetError

if TYPE_CHECKING:
    from pqlab.scope_options import ScopeOptions
    from pqlab_analysis.result import Verdict
    from pqlab_capture.campaign.measured.checks import Outcome

_STYLES = {"ok": "green", "failed": "bold red", "skipped": "dim"}


def _outcomes(
    target: str, image: Path | None, scope: "ScopeOptions", seed: int, traces: int
) -> Iterator["Outcome"]:
    from pqlab.leakage import tvla
    from pqlab_capture.campaign.measured.checks import (
        CHECKS,
        CONTROL,
        CONTROL_STAGE,
        Checks,
        Outcome,
    )

    def simulated_control() -> tuple["Verdict", int]:
        stage = CONTROL_STAGE[0]
        result = tvla(
            CONTROL, traces=traces, masks=False, stage=stage, model="power", image=image, seed=seed
        )
        return result.verdict, result.traces

    try:
        connected = scope.connect(target, image, seed)
    except TargetError as error:
        yield Outcome.of_error("connection", error)
        yield from (Outcome(name, "skipped", "the connection check failed") for name in CHECKS)
        return
    with connected:
        where = "the simulator" if connected.simulated else target
        if connected.scope is not None:
            where = f"a {connected.scope.name}, serial number {connected.scope.serial_number}"
        yield Outcome("connection", "ok", f"build {connected.device.identity} on {where}")
        yield from Checks(connected, seed, traces, scope.gain, simulated_control).run()


def check(
    target: common.TargetOption = "sim",
    image: common.ImageOption = None,
    traces: Annotated[
        int, typer.Option(min=4, max=10**6, help="The most traces that the control may take.")
    ] = 2000,
    samples_per_cycle: SamplesPerCycleOption = None,
    gain: GainOption = None,
    clock: ClockOption = None,
    serial_number: common.SerialNumberOption = None,
    seed: common.SeedOption = 0,
    as_json: common.JsonOption = False,
) -> None:
    """Test a bench: UART, clock, masks, trigger, gain, alignment and a control that must leak."""
    from pqlab.scope_options import ScopeOptions

    scope = ScopeOptions(samples_per_cycle, gain, clock, serial_number)
    outcomes = []
    for outcome in _outcomes(target, image, scope, seed, traces):
        outcomes.append(outcome)
        if not as_json:
            text = "; ".join(filter(None, [outcome.detail, outcome.remedy]))
            stdout.print(f"{outcome.status:<9}", style=_STYLES[outcome.status], end="")
            stdout.print(f"{outcome.name:<12}{text}")
    passed = all(outcome.status != "failed" for outcome in outcomes)
    if as_json:
        checks = [asdict(outcome) for outcome in outcomes]
        common.emit_json({"target": target, "passed": passed, "checks": checks})
    raise typer.Exit(ExitStatus.FINE if passed else ExitStatus.TARGET_FAILED)
