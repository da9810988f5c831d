"""Write the HTML report of a campaign or of a study, with its plots and its table of leaks."""

import base64
import csv
import io
import os
import re
import uuid
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import jinja2

from pqlab_analysis import pair_plot, plots, summary, zoom
from pqlab_analysis.files import replacing
from pqlab_analysis.ledger import Ledger
from pqlab_analysis.moments import CERTAIN
from pqlab_analysis.result import CLASSIC_THRESHOLD, NOWHERE, Place, Result
from pqlab_analysis.study import Study

REPORT_FILES = ("report.html", "t.png", "history.png", "leaks.csv")
"""Those that every report has."""

_CSV_COLUMNS = "function file line address instruction term t cycle stage samples"
_SLUG = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")


def command_of(result: Result) -> str:
    """The command whose files hold this result."""
    return "analyze" if result.unit == "sample" else "tvla"


def study_files(slugs: Iterable[str]) -> list[str]:
    """The files of a study with these panels."""
    return ["report.html", *(f"{slug}-{plot}.png" for slug in slugs for plot in ("t", "history"))]


def write_report(result: Result, directory: str | os.PathLike[str]) -> Path:
    """Write report.html, t.png, history.png, leaks.csv and a plot for each further test.

    Returns the path of report.html. Raises `InputError` rather than replace another's file.
    """
    files = {"t.png": plots.t_plot(result), "history.png": plots.history_plot(result)}
    files["leaks.csv"] = _leaks_csv(result)
    for test in result.further:
        if test.envelope:
            files[f"{test.name}.png"] = plots.further_plot(result, test)
        elif test.pairs:
            files[f"{test.name}.png"] = pair_plot.pair_plot(result, test, test.pairs)
    return publish(Path(directory), command_of(result), files, "report.html", result=result)


def write_study(study: Study, directory: str | os.PathLike[str]) -> Path:
    """Write report.html, and SLUG-t.png and SLUG-history.png for each panel.

    The t-plots of a comparison share one scale. Returns the path of report.html.
    """
    _check_slugs([panel.slug for panel in study.panels])
    files = {}
    for comparison in study.comparisons:
        limit = plots.reach([panel.result for panel in comparison.panels])
        width = {1: plots.PAGE, 2: plots.HALF}.get(len(comparison.panels), plots.THIRD)
        for panel in comparison.panels:
            files[f"{panel.slug}-t.png"] = plots.t_plot(panel.result, width, limit)
            files[f"{panel.slug}-history.png"] = plots.history_plot(panel.result, width)
    return publish(Path(directory), "demo", files, "study.html", study=study)


def _check_slugs(slugs: list[str]) -> None:
    seen = set()
    for slug in slugs:
        if not _SLUG.fullmatch(slug):
            raise ValueError(
                f"the slug {slug!r} cannot name a file: start with a letter or digit, "
                "and use only those and . _ -"
            )
        if slug.lower() in seen:
            raise ValueError(f"two panels have the slug {slug!r}")
        seen.add(slug.lower())


def publish(
    directory: Path, command: str, files: dict[str, bytes], template: str, **subject: object
) -> Path:
    """Write `files`, then the page. Nothing is touched until all of them are ready."""
    page = _environment().get_template(template).render(files=files, **subject)
    directory.mkdir(parents=True, exist_ok=True)
    Ledger(directory).reserve(command, [*files, "report.html"])
    for name, content in {**files, "report.html": _encode(page)}.items():
        with replacing(directory / name, uuid.uuid4().hex) as file:
            file.write(content)
    return directory / "report.html"


def _encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # File names may hold undecodable bytes.


def _leaks_csv(result: Result) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_CSV_COLUMNS.replace("cycle", result.unit).split())
    cell = cache(_text_cell)
    writer.writerows(
        (
            cell(leak.place.function),
            cell(leak.place.file),
            "" if leak.place == NOWHERE else leak.place.line,
            "" if leak.place == NOWHERE else _address(leak.place.address),
            cell(leak.place.instruction),
            cell(leak.term),
            f"{leak.t:.10g}",
            leak.cycle,
            cell(leak.stage),
            leak.samples,
        )
        for leak in result.leaks
    )
    return _encode(text.getvalue())


def _text_cell(text: str) -> str:
    """`text`, with an apostrophe first if a spreadsheet would take it for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _address(address: int) -> str:
    return f"0x{address:08x}"


def _t_value(t: float) -> str:
    size = abs(t)
    digits = "1e9" if size >= CERTAIN else f"{size:,.{2 if size < 100 else 0}f}"
    return f"\N{MINUS SIGN}{digits}" if t < 0 else digits


def _source(place: Place) -> str:
    """The file with its own directory, and the line; empty without debug information."""
    name = "/".join(place.file.split("/")[-2:])
    return f"{name}:{place.line}" if name and place.line else name


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pqlab_analysis"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        summary=summary, zoom=zoom, CLASSIC=CLASSIC_THRESHOLD, CERTAIN=CERTAIN, NOWHERE=NOWHERE
    )
    environment.filters.update(
        address=_address,
        t=_t_value,
        rate=lambda alpha: f"{alpha:g}".replace("e-0", "e-"),
        source=_source,
        n=lambda count: f"{count:,}",
        of=lambda count, noun: f"{count:,} {noun}{'' if count == 1 else 's'}",
        data_uri=lambda png: f"data:image/png;base64,{base64.b64encode(png).decode()}",
    )
    return environment
