"""`pqlab demo`: unprotected beside masked, in one report."""

import enum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pqlab.commands import common
from pqlab.commands.common import ExitStatus, stdout
from pqlab.commands.tvla import campaign_progress
from pqlab.results import prepare_folder

if TYPE_CHECKING:
    from pqlab.studies.runs import Run
    from pqlab_analysis.result import Result


class Subject(enum.StrEnum):
    DECAPS = "decaps"
    PAPER = "paper"
    ATTACK = "attack"


PANELS = {
    Subject.DECAPS: ("ml-kem-768-unmasked", "ml-kem-768-masked", "saber-unmasked", "saber-masked"),
    Subject.PAPER: (
        *("ciphertext-unmasked", "ciphertext-masked", "ciphertext-control"),
        *("key-unmasked", "key-masked", "keccak-masks-off", "keccak-masked"),
    ),
}
"""The slugs that name each study's plots, which are checked before its campaigns run."""


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")] = Path(
        "pqlab-demo"
    ),
    subject: Annotated[
        Subject,
        typer.Option(
            "--study",
            help="Whole decapsulations; the three comparisons of a published evaluation of "
            "masked Saber; or an attack on ML-KEM's key.",
        ),
    ] = Subject.DECAPS,
    traces: Annotated[
        int | None,
        typer.Option(
            min=200,
            help="Traces in each campaign: 4,000, or 10,000 for --study paper. For --study attack "
            "2,000, and 100 times as many of the masked code.",
        ),
    ] = None,
    seed: common.SeedOption = 0,
    jobs: common.JobsOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Show unmasked code leaking and masked code not, on the simulator."""
    if subject is Subject.ATTACK:
        as_expected = _attack(out, traces, seed, jobs, as_json)
    else:
        as_expected = _compare(subject, out, traces, seed, jobs, as_json)
    raise typer.Exit(ExitStatus.FINE if as_expected else ExitStatus.FOUND)


def _remark(as_expected: bool) -> str:
    return "as expected" if as_expected else "NOT AS EXPECTED"


def _attack(out: Path, traces: int | None, seed: int, jobs: int | None, as_json: bool) -> bool:
    from pqlab.studies import attack
    from pqlab_analysis.workers import available_cores

    prepare_folder(out, "demo", attack.files())
    outcomes, show = [], partial(common.progress, first_line=3)
    for device in attack.devices(traces or attack.TRACES):
        outcomes.append(outcome := attack.attack(device, seed, jobs or available_cores(), show))
        if not as_json:
            stdout.print(f"{device.label:<27}{outcome.headline} ({_remark(outcome.as_expected)})")
    report = attack.write(outcomes, out)
    as_expected = all(outcome.as_expected for outcome in outcomes)
    if as_json:
        attacks = [outcome.to_json() for outcome in outcomes]
        common.emit_json({"as_expected": as_expected, "report": str(report), "attacks": attacks})
    else:
        stdout.print(f"All traces are simulated. Report: {report}")
    return as_expected


def _compare(
    subject: Subject, out: Path, traces: int | None, seed: int, jobs: int | None, as_json: bool
) -> bool:
    from pqlab.leakage import tvla
    from pqlab.studies import decapsulation, paper
    from pqlab_analysis.report import study_files, write_study
    from pqlab_analysis.summary import headline, to_json

    chosen = paper if subject is Subject.PAPER else decapsulation
    count = traces or chosen.TRACES

    def measure(run: "Run") -> "Result":
        with campaign_progress(run.slug, count) as progress:
            return tvla(
                run.experiment,
                traces=count,
                unmasked=run.unmasked,
                masks=run.masks,
                seed=seed,
                jobs=jobs,
                progress=progress,
            )

    prepare_folder(out, "demo", study_files(PANELS[subject]))
    study = chosen.study(measure)
    report = write_study(study, out)
    as_expected = all(panel.as_expected for panel in study.panels)
    if as_json:
        campaigns = [
            {"name": panel.slug, "expected_leak": panel.expected_leak, **to_json(panel.result)}
            for panel in study.panels
        ]
        common.emit_json(
            {"as_expected": as_expected, "report": str(report), "campaigns": campaigns}
        )
    else:
        for comparison in study.comparisons:
            stdout.print(comparison.title, style="bold")
            for panel in comparison.panels:
                remark = _remark(panel.as_expected)
                peak = f"peak |t| {panel.result.verdict.max_abs_t:<6.4g}"
                stdout.print(f"  {panel.label:<34}{peak} {headline(panel.result)} ({remark})")
        stdout.print(f"All traces are simulated. Report: {report}")
    return as_expected
