"""`pqlab tvla`: a leakage campaign and its report."""

import enum
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pqlab.commands import common, verdict
from pqlab.commands.common import ExitStatus, stderr, stdout
from pqlab.commands.scope_options import ClockOption, GainOption, SamplesPerCycleOption
from pqlab_capture.errors import InputError
from pqlab_sim.machine import MAX_CYCLES

if TYPE_CHECKING:
    from pqlab_analysis.result import Leak, Result
    from pqlab_capture.campaign.simulated.campaign import Progress

_SHOWN_LEAKS = 8


class _Switch(enum.StrEnum):
    ON = "on"
    OFF = "off"


def _parse_window(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d*):(\d*)", re.sub(r"[\s_,]", "", text))
    if not match:
        raise InputError(f"{text!r} is no window; write START:END in cycles, such as 1000:5000")
    return int(match[1] or 0), int(match[2] or 2**32 - 1)


@contextmanager
def campaign_progress(label: str, traces: int) -> Iterator["Progress"]:
    """Show a campaign's traces and peak |t| as it runs."""
    with common.progress(label, traces) as update:

        def show(phase: str, done: int, peak: float | None) -> None:
            update(done, phase if peak is None else f"{phase}, peak |t| {peak:.3g}")

        yield show


def _whereabouts(leak: "Leak") -> str:
    from pqlab_analysis.result import NOWHERE

    place = leak.place
    if place == NOWHERE:
        return f"{leak.stage}, cycle {leak.cycle:,}" if leak.stage else "of the trigger"
    source = f"{place.file}:{place.line}" if place.file else f"{place.address:#010x}"
    return f"{place.function} ({source}): {place.instruction}"


def _print_details(result: "Result") -> None:
    from pqlab_analysis.summary import sensitivity

    if result.simulated:
        stdout.print(
            f"{result.traces:,} simulated traces, {result.model} model; "
            f"{result.cycles_covered:,} of {result.cycles:,} modelled cycles covered"
            + "".join(
                f"; {key.lower()} {result.setup[key]}"
                for key in ("Stage", "Window", "Interrupts", "Buffers", "Stack")
                if key in result.setup
            )
        )
    else:
        stdout.print(
            f"{result.traces:,} measured traces of {result.cycles:,} cycles, "
            f"stage {result.setup['Stage']}; retries: {result.setup['Retries']}"
        )
    verdict.print_peak(result)
    if result.passed:
        stdout.print(sensitivity(result))
        if "Control" in result.setup:
            stdout.print(f"The control {result.setup['Control']}.")
    for leak in result.leaks[:_SHOWN_LEAKS]:
        stdout.print(f"  t = {leak.t:<10.4g} {leak.term:<18} {_whereabouts(leak)}")
    if len(result.leaks) > _SHOWN_LEAKS:
        stdout.print(f"  and {len(result.leaks) - _SHOWN_LEAKS:,} more")
    if result.divergences and result.simulated and not result.leak:
        names = ", ".join(sorted({divergence.place.function for divergence in result.divergences}))
        stdout.print(f"Paths or addresses vary in {names}; no dependence on the class was found")


def tvla(
    experiment: Annotated[str | None, typer.Argument(help="A name from `pqlab list`.")] = None,
    traces: Annotated[int, typer.Option(help="Traces of both classes together.")] = 10_000,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the report goes. A campaign there is continued."),
    ] = None,
    unmasked: Annotated[bool, typer.Option("--unmasked", help="Test the unmasked code.")] = False,
    masks: Annotated[_Switch, typer.Option(help="Off sets every mask to zero.")] = _Switch.ON,
    identical: Annotated[
        bool, typer.Option("--identical", help="Make both classes random: a control.")
    ] = False,
    stage: Annotated[
        str | None,
        typer.Option(
            metavar="NAME[:K]",
            help="Trace only run K (from 0) of a stage, or `all`. "
            "By default the simulator traces all, and a scope one stage.",
        ),
    ] = None,
    window: Annotated[
        str | None, typer.Option(metavar="START:END", help="Trace only these cycles.")
    ] = None,
    fixed: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The fixed value, raw or in hex; or 'extreme'."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(help="The leakage model: strict (the default), standard, pairing or power."),
    ] = None,
    noise: Annotated[float, typer.Option(help="The power model's noise, in bit flips.")] = 0.0,
    interrupts: common.InterruptsOption = None,
    buffers: Annotated[
        str | None,
        typer.Option(metavar="sram|ccm", help="Put the buffers in SRAM or core-coupled RAM."),
    ] = None,
    stack: Annotated[
        str | None, typer.Option(metavar="sram|ccm", help="The same for the stack.")
    ] = None,
    alpha: verdict.AlphaOption = 1e-5,
    threshold: verdict.ThresholdOption = None,
    elf: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own linked code.")] = None,
    call: Annotated[
        str | None, typer.Option(metavar="FUNCTION", help="With --elf: the function to trace.")
    ] = None,
    secret: Annotated[
        list[str] | None, common.symbols_option("--secret", "a clear secret.")
    ] = None,
    shared: Annotated[
        list[str] | None, common.symbols_option("--shared", "two Boolean shares.")
    ] = None,
    random: Annotated[
        list[str] | None, common.symbols_option("--random", "fresh random bytes.")
    ] = None,
    argument: common.ArgumentsOption = None,
    store: Annotated[bool, typer.Option("--store", help="Keep the power model's traces.")] = False,
    restart: Annotated[
        bool, typer.Option("--restart", help="Discard a campaign that is in --out.")
    ] = False,
    max_cycles: common.MaxCyclesOption = MAX_CYCLES,
    scouts: Annotated[
        int | None, typer.Option(help="Traces that look for rare paths before the campaign.")
    ] = None,
    target: Annotated[str, typer.Option(help="Where to run: sim or chipwhisperer.")] = "sim",
    samples_per_cycle: SamplesPerCycleOption = None,
    gain: GainOption = None,
    clock: ClockOption = None,
    serial_number: common.SerialNumberOption = None,
    yes: Annotated[
        bool,
        typer.Option(
            "--yes",
            help="On a scope: allow a run of over 12 hours or beyond the free space, "
            "and let --restart discard measured traces.",
        ),
    ] = False,
    image: common.ImageOption = None,
    cpu: common.CpuOption = None,
    profile: common.ProfileOption = None,
    seed: common.SeedOption = 0,
    jobs: common.JobsOption = None,
    scheduler: common.SchedulerOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Test an experiment, or a function of your own, for first-order leakage."""
    from pqlab import leakage
    from pqlab.results import InconclusiveError

    common.check_build(cpu, profile)
    if cpu == "neon" or (cpu == "cortex-m3" and target == "sim"):
        raise InputError(f"the leakage models describe the Cortex-M4, not {cpu}; leave out --cpu")
    try:
        with campaign_progress(experiment or call or "", traces) as progress:
            result = leakage.tvla(
                experiment,
                traces=traces,
                out=out,
                unmasked=unmasked,
                masks=masks is _Switch.ON,
                identical=identical,
                stage=stage,
                window=None if window is None else _parse_window(window),
                fixed=fixed,
                model=model,
                noise=noise,
                interrupts=interrupts,
                buffers=buffers,
                stack=stack,
                alpha=alpha,
                threshold=threshold,
                image=image,
                profile=profile,
                elf=elf,
                call=call,
                secret=secret or (),
                shared=shared or (),
                random=random or (),
                arguments=common.parse_arguments(argument),
                seed=seed,
                jobs=jobs,
                store=store,
                restart=restart,
                max_cycles=max_cycles,
                scouts=scouts,
                progress=progress,
                target=target,
                samples_per_cycle=samples_per_cycle,
                gain=gain,
                clock=clock,
                serial_number=serial_number,
                yes=yes,
                notify=stderr.print,
                scheduler=scheduler,
            )
    except InconclusiveError as error:
        result = error.result
    except KeyboardInterrupt:
        remedy = "; run it again" + (" without --restart" if restart else "") + " to continue"
        stderr.print("pqlab: interrupted" + (remedy if out else ""))
        raise typer.Exit(ExitStatus.INTERRUPTED) from None
    verdict.conclude(result, out, as_json, _print_details)
