"""`pqlab analyze` and `pqlab export`: commands on stored traces."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pqlab.commands import common, verdict
from pqlab.commands.common import stderr, stdout
from pqlab.commands.declared import parse, with_options
from pqlab.options.analyze import AnalyzeOptions, ExportOptions
from pqlab_capture.errors import InputError

if TYPE_CHECKING:
    from pqlab_analysis.result import Result

_PERCENT = 100


def _print_details(result: "Result") -> None:
    from pqlab_analysis.summary import TEST_TITLES, peak_place, sensitivity

    kind = {True: "simulated ", False: "measured ", None: ""}[result.simulated]
    stdout.print(
        f"{result.traces:,} {kind}traces, {result.cycles_covered:,} of {result.cycles:,} samples "
        "tested; {:,} in group 0 and {:,} in group 1".format(*result.class_traces)
    )
    for label in (
        "Array",
        "Layout",
        "Columns that are no samples",
        "Groups",
        "Alignment",
        "Bivariate samples",
    ):
        if label in result.setup:
            stdout.print(f"{label}: {result.setup[label]}")
    verdict.print_peak(result)
    for test in result.further:
        statistic = "|t|" if test.statistic == "t" else test.statistic
        place = " at ".join(filter(None, [f"{test.peak:.4g}", peak_place(test)]))
        stdout.print(
            f"{TEST_TITLES[test.name]}: peak {statistic} {place}; threshold "
            f"{test.threshold:.3g}; {test.leaking:,} of {test.tests:,} leak"
        )
    if result.passed:
        stdout.print(sensitivity(result))


@with_options(
    AnalyzeOptions,
    first=("traces", "random", "groups", "group_by"),
    last=(
        *("alpha", "threshold", "dataset", "decimal", "traces_in"),
        *("jobs", "scheduler", "as_json"),
    ),
)
def analyze(
    random: Annotated[
        Path | None,
        typer.Argument(metavar="RANDOM", help="The random class, if PATH holds only the fixed."),
    ] = None,
    as_json: common.JsonOption = False,
    **typed: Any,
) -> None:
    """Test stored traces, ours or another tool's, for leakage."""
    from pqlab import analysis
    from pqlab.results import InconclusiveError

    if typed["max_shift"] is not None and typed["align"] is None:
        raise InputError("--max-shift limits an alignment; add --align START:END")
    keywords, path = parse(AnalyzeOptions, typed), typed["traces"]
    if random is not None:
        keywords["traces"] = (path, random)
    try:
        with common.progress(path.name, _PERCENT) as update:
            result = analysis.analyze(
                **keywords, progress=lambda phase, share: update(int(_PERCENT * share), phase)
            )
    except InconclusiveError as error:
        result = error.result
    verdict.conclude(result, typed["out"], as_json, _print_details)


@with_options(ExportOptions)
def export(as_json: common.JsonOption = False, **typed: Any) -> None:
    """Write stored traces, with their fields and groups, as NumPy or TRS."""
    from pqlab import analysis

    keywords, to = parse(ExportOptions, typed), typed["to"]
    with common.progress(to.name, _PERCENT) as update:
        warnings = analysis.export(**keywords, progress=lambda share: update(int(_PERCENT * share)))
    for warning in warnings:
        stderr.print(f"Warning: {warning}")
    count, width = analysis.open_traces(to).shape
    if as_json:
        common.emit_json({"file": str(to), "traces": count, "samples": width, "warnings": warnings})
    else:
        stdout.print(f"Wrote {count:,} traces of {width:,} samples to {to}")
