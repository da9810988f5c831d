"""`pqlab timing`: branches, addresses and variable-time instructions that depend on a secret."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pqlab.commands import common
from pqlab.commands.common import stdout, symbols_option
from pqlab.options.values import parse_arguments
from pqlab_capture.errors import InputError
from pqlab_capture.firmware.cpus import SIMULATED_CPUS

if TYPE_CHECKING:
    from pqlab_analysis.result import Place
    from pqlab_capture.checks.constant_time.outcome import Outcome

_MOST_PRINTED = 20  # findings of one build


def _parse_decisions(words: Sequence[str]) -> dict[str, str]:
    decisions = {}
    for word in words:
        name, _, reason = word.partition("=")
        if not name or not reason.strip():
            raise InputError(f"--decision {word!r} lacks a name or a reason; write NAME=WHY")
        decisions[name] = reason
    return decisions


def timing(
    schemes: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SCHEME[.OPERATION]]...",
            help="What to check, masked and unmasked. By default, all.",
        ),
    ] = None,
    profile: common.ProfileOption = None,
    levels: Annotated[
        list[str] | None,
        typer.Option(
            "--optimisation",
            "-O",
            metavar="2|3|s",
            help="A level to build at. By default, all three.",
        ),
    ] = None,
    image: common.ImageOption = None,
    elf: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Check your own code: this ELF, with --call."),
    ] = None,
    call: Annotated[
        str | None, typer.Option(metavar="FUNCTION", help="With --elf: the function to check.")
    ] = None,
    secret: Annotated[
        list[str] | None, symbols_option("--secret", "an array that holds a secret.")
    ] = None,
    shared: Annotated[
        list[str] | None, symbols_option("--shared", "an array that holds a secret's shares.")
    ] = None,
    random: Annotated[
        list[str] | None, symbols_option("--random", "an array of masks, which count as secret.")
    ] = None,
    public: Annotated[
        list[str] | None,
        symbols_option("--public", "an array that gets random bytes which are not secret."),
    ] = None,
    argument: common.ArgumentsOption = None,
    decision: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=WHY",
            help="Let markers of this name declare a value public, for this reason.",
        ),
    ] = None,
    runs: Annotated[int, typer.Option(min=1, help="Random inputs of each kind.")] = 2,
    cpu: Annotated[
        str | None,
        typer.Option(
            "--cpu",
            help=f"The core to build for and to judge by: {common.one_of(SIMULATED_CPUS)}. "
            "By default the first, or that of --image.",
        ),
    ] = None,
    backend: Annotated[
        str | None, typer.Option(help="The kernels, such as portable. By default the CPU's own.")
    ] = None,
    compiler: Annotated[
        str | None,
        typer.Option(
            metavar="gcc|clang",
            help="The library's compiler; by default gcc. The rest of the image is always gcc's.",
        ),
    ] = None,
    seed: common.SeedOption = 0,
    jobs: common.JobsOption = None,
    max_cycles: common.MaxCyclesOption = 200_000_000,
    as_json: common.JsonOption = False,
) -> None:
    """Find branches, addresses and variable-time instructions that depend on a secret.

    It runs the ARM machine code in the simulator and follows every secret bit. By default it builds
    and checks pqlab's own firmware, and --jobs builds are checked at once. --image checks a build
    that exists, and --elf with --call a function of your own. The exit status is 1 for a finding.
    """
    import pqlab

    common.check_build(None, profile)
    with common.progress("percent", 100) as update:
        outcomes = pqlab.timing(
            schemes or [],
            profile=profile,
            levels=levels or [],
            image=image,
            elf=elf,
            call=call,
            secret=secret or [],
            shared=shared or [],
            random=random or [],
            public=public or [],
            arguments=parse_arguments(argument),
            decisions=_parse_decisions(decision or []),
            runs=runs,
            cpu=cpu,
            backend=backend,
            compiler=compiler,
            seed=seed,
            jobs=jobs,
            max_cycles=max_cycles,
            progress=lambda done, note: update(round(100 * done), note),
        )
    if as_json:
        common.emit_json(_summary(outcomes))
    else:
        for outcome in outcomes:
            _print_outcome(outcome)
        _print_decisions(outcomes)
    if any(outcome.findings for outcome in outcomes):
        raise typer.Exit(common.ExitStatus.FOUND)


def _summary(outcomes: Sequence["Outcome"]) -> dict[str, object]:
    from pqlab_capture.campaign.simulated.findings import place

    return {
        "findings": [
            {"kind": f.kind, **asdict(f.place), "count": f.count}
            | {"build": outcome.build, "operations": f.operations}
            for outcome in outcomes
            for f in outcome.findings
        ],
        "decisions": [
            {"decision": r.decision, "reason": r.reason, **asdict(r.place), "count": r.count}
            | {"build": outcome.build}
            for outcome in outcomes
            for r in outcome.releases
        ],
        "builds": [
            {
                "build": outcome.build,
                "cpu": outcome.image.cpu,
                "sha256": outcome.image.sha256,
                "operations": list(map(asdict, outcome.operations)),
                "distinct_instructions": outcome.distinct_instructions,
                "untaken": [asdict(place(outcome.image, address)) for address in outcome.untaken],
            }
            for outcome in outcomes
        ],
    }


def _where(place: "Place") -> str:
    source = f"{place.file}:{place.line}" if place.file else f"{place.address:#010x}"
    return f"{place.function} ({source})"


def _count(number: int, noun: str, plural: str = "s") -> str:
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def _print_outcome(outcome: "Outcome") -> None:
    findings, operations = outcome.findings, outcome.operations
    stdout.print(
        f"{outcome.build}: {_count(len(findings), 'finding') if findings else 'nothing found'} in "
        f"{_count(sum(o.runs for o in operations), 'simulated run')} of "
        f"{_count(len(operations), 'operation')}, on the {outcome.image.core.title}"
    )
    for finding in findings[:_MOST_PRINTED]:
        others = len(finding.operations) - 1
        stdout.print(
            f"  {finding.kind:<11} {_where(finding.place)}: {finding.place.instruction}; "
            f"{_count(finding.count, 'time')}, in {finding.operations[0]}"
            + (f" and {others} more" if others else "")
        )
    if len(findings) > _MOST_PRINTED:
        stdout.print(f"  and {len(findings) - _MOST_PRINTED} more; --json lists all")
    stdout.print(
        f"  {_count(outcome.distinct_instructions, 'distinct instruction')} ran; "
        f"code behind {_count(len(outcome.untaken), 'branch', 'es')} did not, and is not checked"
    )


def _print_decisions(outcomes: Sequence["Outcome"]) -> None:
    uses: dict[tuple[str, str], Counter[str]] = {}
    for release in (release for outcome in outcomes for release in outcome.releases):
        places = uses.setdefault((release.decision, release.reason), Counter())
        places[_where(release.place)] += release.count
    if uses:
        stdout.print("Public decisions used:")
    for (decision, reason), places in sorted(uses.items()):
        stdout.print(f"  {decision}: {reason}")
        for where, count in sorted(places.items()):
            stdout.print(f"    {where}: {_count(count, 'time')}")
