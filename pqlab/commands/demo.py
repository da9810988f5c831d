"""`pqlab demo`: unprotected beside masked, in one report."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pqlab.commands import common
from pqlab.commands.common import ExitStatus, stdout
from pqlab.commands.tvla import campaign_progress

if TYPE_CHECKING:
    from pqlab.saber_study import Run
    from pqlab_analysis.result import Result


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")] = Path(
        "pqlab-demo"
    ),
    traces: Annotated[int, typer.Option(min=200, help="Traces in each campaign.")] = 10_000,
    seed: common.SeedOption = 0,
    jobs: common.JobsOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Show unmasked Saber leaking and masked Saber not, on the simulator."""
    from pqlab.leakage import tvla
    from pqlab.saber_study import saber_study
    from pqlab_analysis.report import write_study
    from pqlab_analysis.summary import headline, to_json

    def measure(run: "Run") -> "Result":
        with campaign_progress(run.slug, traces) as progress:
            return tvla(
                run.experiment,
                traces=traces,
                unmasked=run.unmasked,
                masks=run.masks,
                seed=seed,
                jobs=jobs,
                progress=progress,
            )

    common.make_directory(out)
    study = saber_study(measure)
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
                remark = "as expected" if panel.as_expected else "NOT AS EXPECTED"
                peak = f"peak |t| {panel.result.verdict.max_abs_t:<6.4g}"
                stdout.print(f"  {panel.label:<34}{peak} {headline(panel.result)} ({remark})")
        stdout.print(f"All traces are simulated. Report: {report}")
    raise typer.Exit(ExitStatus.FINE if as_expected else ExitStatus.FOUND)
