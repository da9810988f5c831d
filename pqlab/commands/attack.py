"""`pqlab snr` and `pqlab cpa`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from pqlab.commands import common
from pqlab.commands.common import ExitStatus, stderr, stdout
from pqlab.commands.declared import parse, with_options
from pqlab.options.attack import CpaOptions, SnrOptions

if TYPE_CHECKING:
    from pqlab_analysis.attacks.result import CpaResult, SnrResult

_PERCENT = 100


def _print(result: "CpaResult | SnrResult") -> None:
    from pqlab_analysis.attacks import summary

    stdout.print(f"{result.name}, {result.intermediate.name}: {result.headline}", style="bold")
    facts = [f"{label.lower()}: {result.setup[label]}" for label in ("Inputs", "Key")]
    facts += [result.setup["Class"]] if "Class" in result.setup else []
    stdout.print("; ".join([summary.extent(result), *facts]))
    rows, notes = summary.table_and_notes(result)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        stdout.print("  ".join(map(str.rjust, row, widths)).rstrip())
    for note in notes:
        stdout.print(note)


def _run(
    function: "Callable[..., CpaResult | SnrResult]", keywords: dict[str, Any], as_json: bool
) -> NoReturn:
    from pqlab.results import InconclusiveError
    from pqlab_analysis.attacks.summary import to_json

    try:
        with common.progress(keywords["traces"].name, _PERCENT, first_line=3) as update:
            result = function(**keywords, progress=lambda share: update(int(_PERCENT * share)))
    except InconclusiveError as error:
        result = error.result
    for warning in result.warnings:
        stderr.print(f"Warning: {warning}")
    if as_json:
        common.emit_json(to_json(result))
    else:
        _print(result)
        if "out" in keywords:
            stdout.print(f"Report: {keywords['out'] / 'report.html'}")
    if result.inconclusive:
        raise typer.Exit(ExitStatus.TARGET_FAILED)
    raise typer.Exit(ExitStatus.FOUND if result.leak else ExitStatus.FINE)


@with_options(SnrOptions)
def snr(as_json: common.JsonOption = False, **typed: Any) -> None:
    """Show where in stored traces a value leaks, by its signal-to-noise ratio."""
    from pqlab import attacks

    _run(attacks.snr, parse(SnrOptions, typed), as_json)


@with_options(CpaOptions)
def cpa(as_json: common.JsonOption = False, **typed: Any) -> None:
    """Try to get a key from stored traces, by correlation."""
    from pqlab import attacks

    _run(attacks.cpa, parse(CpaOptions, typed), as_json)
