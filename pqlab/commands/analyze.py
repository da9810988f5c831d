"""`pqlab analyze` and `pqlab export`: commands on stored traces."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pqlab.commands import common, verdict
from pqlab.commands.common import stderr, stdout
from pqlab_capture.errors import InputError

if TYPE_CHECKING:
    from pqlab_analysis.evaluation.options import Window
    from pqlab_analysis.result import Result

_PERCENT = 100

TracesArgument = Annotated[
    Path,
    typer.Argument(
        metavar="PATH",
        help="A campaign, or a file or folder of NumPy, HDF5, MATLAB, TRS, ChipWhisperer, ot-sca, "
        "LeCroy or CSV traces.",
    ),
]
GroupsOption = Annotated[
    Path | None,
    typer.Option("--groups", metavar="FILE", help="A label for each trace: text, CSV or an array."),
]
GroupByOption = Annotated[
    str | None,
    typer.Option(
        "--group-by",
        metavar="FIELD[=VALUE]",
        help="Group 1 has this field's fixed value. A part will do: key[0:4], or key[3]&0x80.",
    ),
]
DatasetOption = Annotated[
    str | None,
    typer.Option("--dataset", metavar="NAME", help="The array or channel, if there are several."),
]
DecimalOption = Annotated[
    str | None, typer.Option("--decimal", metavar=".|,", help="The decimal mark of a CSV file.")
]
TracesInOption = Annotated[
    str | None,
    typer.Option(
        "--traces-in", metavar="rows|columns", help="Where the traces lie, if that is in doubt."
    ),
]


def _window(text: str, option: str) -> "Window":
    match = re.fullmatch(r"([0-9]{0,18}):([0-9]{0,18})", re.sub(r"[\s_]|,(?=\d{3}\b)", "", text))
    if not match:
        raise InputError(f"{option} {text!r} is no window; write START:END, such as 1000:5000")
    return int(match[1] or 0), int(match[2]) if match[2] else None


def _points(text: str) -> "list[int | Window]":
    numbers = re.findall("[0-9]{1,18}", text)
    rising = sorted(numbers, key=int) == numbers and not re.search(r",0\d\d\b", text)
    if re.search(r"\d,\d{3}\b", text) and not rising:
        raise InputError(
            f"--bivariate {text!r} is ambiguous, as commas separate samples there; write the "
            "samples in rising order, without commas between thousands"
        )
    items = re.split(r"[\s,;]+", re.sub(r"\s*:\s*", ":", text).strip(" ,;"))
    return [
        int(item) if re.fullmatch("[0-9]{1,18}", item) else _window(item, "--bivariate")
        for item in items
    ]


def _pairs(texts: list[str] | None, option: str, form: str) -> list[tuple[str, str]]:
    pairs = [text.partition("=") for text in texts or []]
    for name, equals, value in pairs:
        if not name.strip() or not equals:
            raise InputError(f"{option} {name + equals + value!r} has no name; write {form}")
    return [(name.strip(), value.strip()) for name, _, value in pairs]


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


def analyze(
    path: TracesArgument,
    random: Annotated[
        Path | None,
        typer.Argument(metavar="RANDOM", help="The random class, if PATH holds only the fixed."),
    ] = None,
    groups: GroupsOption = None,
    group_by: GroupByOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the report and t.npy go.")
    ] = None,
    order: Annotated[int, typer.Option(help="Run the t-tests up to this order: 1, 2 or 3.")] = 1,
    chi_square: Annotated[
        bool, typer.Option("--chi-square", help="Run the chi-square test too.")
    ] = False,
    bivariate: Annotated[
        str | None,
        typer.Option(metavar="SAMPLES", help="Test all pairs of these, such as 100:200,350."),
    ] = None,
    samples: Annotated[
        str | None, typer.Option(metavar="START:END", help="Test only these samples.")
    ] = None,
    traces: Annotated[
        str | None, typer.Option(metavar="START:END", help="Test only these traces.")
    ] = None,
    align: Annotated[
        str | None,
        typer.Option(metavar="START:END", help="Shift each trace to match a feature here."),
    ] = None,
    max_shift: Annotated[
        int | None, typer.Option(help="With --align: the largest shift; 50 samples by default.")
    ] = None,
    stage: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=START:END", help="Name some samples in the report."),
    ] = None,
    note: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=TEXT", help="Add a line to the report's set-up."),
    ] = None,
    alpha: verdict.AlphaOption = 1e-5,
    threshold: verdict.ThresholdOption = None,
    dataset: DatasetOption = None,
    decimal: DecimalOption = None,
    traces_in: TracesInOption = None,
    jobs: common.JobsOption = None,
    scheduler: common.SchedulerOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Test stored traces, ours or another tool's, for leakage."""
    from pqlab import analysis
    from pqlab.results import InconclusiveError
    from pqlab_analysis.evaluation.options import MAX_SHIFT

    if max_shift is not None and align is None:
        raise InputError("--max-shift limits an alignment; add --align START:END")
    stages = _pairs(stage, "--stage", "NAME=START:END")
    notes: dict[str, str] = {}
    for label, text in _pairs(note, "--note", "LABEL=TEXT"):
        notes[label] = f"{notes[label]}; {text}" if label in notes else text
    try:
        with common.progress(path.name, _PERCENT) as update:
            result = analysis.analyze(
                path if random is None else (path, random),
                groups,
                out=out,
                group_by=group_by,
                dataset=dataset,
                decimal=decimal,
                traces_in=traces_in,
                order=order,
                chi_square=chi_square,
                bivariate=() if bivariate is None else _points(bivariate),
                samples=None if samples is None else _window(samples, "--samples"),
                trace_range=None if traces is None else _window(traces, "--traces"),
                align=None if align is None else _window(align, "--align"),
                max_shift=MAX_SHIFT if max_shift is None else max_shift,
                stages=[(name, _window(text, "--stage")) for name, text in stages],
                alpha=alpha,
                threshold=threshold,
                notes=notes,
                jobs=jobs,
                scheduler=scheduler,
                progress=lambda phase, share: update(int(_PERCENT * share), phase),
            )
    except InconclusiveError as error:
        result = error.result
    verdict.conclude(result, out, as_json, _print_details)


def export(
    path: TracesArgument,
    to: Annotated[Path, typer.Argument(metavar="FILE", help="The new file: .npy or .trs.")],
    groups: GroupsOption = None,
    group_by: GroupByOption = None,
    dataset: DatasetOption = None,
    decimal: DecimalOption = None,
    traces_in: TracesInOption = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    as_json: common.JsonOption = False,
) -> None:
    """Write stored traces, with their fields and groups, as NumPy or TRS."""
    from pqlab import analysis

    with common.progress(to.name, _PERCENT) as update:
        warnings = analysis.export(
            path,
            to,
            groups,
            group_by=group_by,
            dataset=dataset,
            decimal=decimal,
            traces_in=traces_in,
            force=force,
            progress=lambda share: update(int(_PERCENT * share)),
        )
    for warning in warnings:
        stderr.print(f"Warning: {warning}")
    count, width = analysis.open_traces(to).shape
    if as_json:
        common.emit_json({"file": str(to), "traces": count, "samples": width, "warnings": warnings})
    else:
        stdout.print(f"Wrote {count:,} traces of {width:,} samples to {to}")
