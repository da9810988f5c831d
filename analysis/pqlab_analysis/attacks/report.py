"""Writes the report of `cpa` or `snr`, with its plots and values."""

import io
import json
from pathlib import Path

import numpy as np

from pqlab_analysis.attacks import plots, summary
from pqlab_analysis.attacks.result import CpaResult, SnrResult
from pqlab_analysis.ledger import Ledger
from pqlab_analysis.moments import Floats
from pqlab_analysis.report import publish

FILES = {
    "cpa": (
        "correlation.png",
        "rank.png",
        "samples.png",
        "peaks.npy",
        "result.json",
        "report.html",
    ),
    "snr": ("snr.png", "snr.npy", "result.json", "report.html"),
}


def _array(rows: list[Floats]) -> bytes:
    file = io.BytesIO()
    np.save(file, rows)
    return file.getvalue()


def write_report(result: CpaResult | SnrResult, directory: Path) -> Path:
    """Write `FILES`, and return the path of report.html. Only a known key has ranks."""
    if isinstance(result, SnrResult):
        command = "snr"
        files = {
            "snr.png": plots.snr_plot(result),
            "snr.npy": _array([p.snr for p in result.parts]),
        }
    else:
        command, files = "cpa", {"correlation.png": plots.correlation_plot(result)}
        if result.parts[0].right is not None:
            files["rank.png"] = plots.rank_plot(result)
        files["samples.png"] = plots.samples_plot(result)
        files["peaks.npy"] = _array([part.peaks for part in result.parts])
    files["result.json"] = json.dumps(summary.to_json(result), indent=2).encode() + b"\n"
    rows, notes = summary.table_and_notes(result)
    words = {"rows": rows, "notes": notes, "extent": summary.extent(result), "kind": command}
    page = publish(directory, command, files, "attack.html", result=result, **words)
    Ledger(directory).remove_own(command, set(FILES[command]) - {*files, page.name})
    return page
