"""How `tvla` and `analyze` end."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from pqlab.commands.common import ExitStatus, emit_json, stderr, stdout

if TYPE_CHECKING:
    from pqlab_analysis.result import Place, Result


def located(place: "Place") -> str:
    """An instruction with its function and source line."""
    if not place.instruction:
        return "no instruction known"
    source = f"{place.file}:{place.line}" if place.file else f"{place.address:#010x}"
    return f"{place.function} ({source}): {place.instruction}"


def print_peak(result: "Result") -> None:
    """The first-order test's peak and criteria."""
    verdict = result.verdict
    level = "set by you" if verdict.alpha is None else f"alpha {verdict.alpha:g}"
    stdout.print(
        f"Peak |t| {verdict.max_abs_t:.4g} at {result.unit} {result.peak_cycle:,}; threshold "
        f"{verdict.threshold:.3g} ({level}, {verdict.tests:,} tests); "
        f"classic test: {verdict.classic_hits:,} hits"
    )


def conclude(
    result: "Result", out: Path | None, as_json: bool, details: Callable[["Result"], None]
) -> NoReturn:
    """Print the result, and exit with its status."""
    from pqlab_analysis.summary import headline, to_json, warnings_for

    for warning in warnings_for(result):
        stderr.print(f"Warning: {warning}")
    if as_json:
        emit_json(to_json(result))
    else:
        stdout.print(f"{result.experiment}, {result.variant}: {headline(result)}", style="bold")
        details(result)
        if out is not None:
            stdout.print(f"Report: {out / 'report.html'}")
    if result.inconclusive:
        raise typer.Exit(ExitStatus.TARGET_FAILED)
    raise typer.Exit(ExitStatus.FOUND if result.leak else ExitStatus.FINE)
