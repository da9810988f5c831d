"""`pqlab calibrate`: a chip profile from measured traces."""

from typing import TYPE_CHECKING, Any

from pqlab.commands import common
from pqlab.commands.common import stderr, stdout
from pqlab.commands.declared import parse, with_options
from pqlab.commands.verdict import located
from pqlab.options.calibrate import CalibrateOptions

if TYPE_CHECKING:
    from pqlab_analysis.chip.result import Calibration

_PERCENT = 100
_SHOWN = 8


def _print_list(title: str, lines: list[str]) -> None:
    stdout.print(title)
    for line in lines[:_SHOWN]:
        stdout.print(f"  {line}")
    if lines[_SHOWN:]:
        stdout.print(f"  and {len(lines) - _SHOWN:,} more")


def _print(result: "Calibration") -> None:
    stdout.print(f"{result.name}: {result.headline}", style="bold")
    for sentence in result.sentences():
        stdout.print(sentence)
    noise = ", ".join(f"{value:.3g}" for value in result.chip.noise)
    _print_list(
        f"Noise in each phase: {noise}. Each term's greatest weight for one bit:",
        [f"{term.peak:<+11.3g}{name}" for name, term in result.chip.strongest_first()],
    )
    if result.unmeasured:
        stdout.print(f"Not measured, so taken as the strongest: {', '.join(result.unmeasured)}")
    if result.residues:
        lines = [f"t = {r.t:<7.3g}{located(r.place)}; like {r.resembles}" for r in result.residues]
        _print_list("Leakage that no term explains:", lines)
    else:
        stdout.print("No leakage was found that the terms do not explain.")
    if result.leaks:
        lines = [f"t = {x.t:<10.4g}{x.term:<19}{located(x.place)}" for x in result.leaks]
        _print_list("Leaks between the classes:", lines)


@with_options(CalibrateOptions)
def calibrate(as_json: common.JsonOption = False, **typed: Any) -> None:
    """Fit the leakage model to measured traces, and write a chip profile."""
    from pqlab import calibration

    keywords = parse(CalibrateOptions, typed)
    try:
        with common.progress("calibrate", _PERCENT, first_line=3) as update:
            result = calibration.calibrate(
                **keywords,
                progress=lambda phase, share: update(int(_PERCENT * share), phase),
                notify=stderr.print,
            )
    except KeyboardInterrupt:
        raise common.interrupted("target" in keywords, restart=False) from None
    for warning in result.warnings:
        stderr.print(f"Warning: {warning}")
    if as_json:
        common.emit_json(result.to_json())
        return
    _print(result)
    if out := keywords.get("out"):
        if "chip" not in keywords:
            stdout.print(f"Chip profile: {out / 'chip.json'}")
        stdout.print(f"Report: {out / 'report.html'}")
