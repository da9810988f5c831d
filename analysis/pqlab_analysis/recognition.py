"""Tells pqlab's outputs by their content, in a folder that has no ledger.

Such a folder comes from a release that kept none, or was copied without its hidden files.
"""

import base64
import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

_LARGEST = 256 << 20  # No page or table of ours comes near it.
_RESULT_KEYS = {"experiment", "headline", "class_traces", "max_abs_t", "leak_count", "command"}
_LEAKS = re.compile(
    rb"function,file,line,address,instruction,term,t,(cycle|sample),stage,samples\r"
)
_PAGE = re.compile(rb'<p class="kicker">pqlab leakage (assessment|study)</p>')
_PICTURE = re.compile(rb"data:image/png;base64,([A-Za-z0-9+/=]+)")
_FURTHER_ARRAYS = {
    "order-2": ["t2.npy"],
    "order-3": ["t3.npy"],
    "chi-square": ["chi-square.npy"],
    "bivariate": ["bivariate.npy", "bivariate-samples.npy"],
    "shift": ["shifts.npy"],
    "winsorised": ["winsorised.npy"],
}


def recognise(folder: Path) -> dict[str, str]:
    """For each file that pqlab evidently wrote, the command that did."""
    found = _matrix(folder)
    result = _json(folder / "result.json")
    result = result if result.keys() >= _RESULT_KEYS else {}
    command = "analyze" if "samples" in result else "tvla"
    if result:
        found["result.json"] = command
        aside = _json(folder / "set-aside.json").keys() if "set_aside" in result else None
        if (
            aside == result.get("set_aside", {}).keys()
            and _read(folder / "set-aside.json", 1) == b"{"
        ):
            found["set-aside.json"] = command
    if leaks := _LEAKS.match(_read(folder / "leaks.csv", 100)):
        found["leaks.csv"] = command = "tvla" if leaks[1] == b"cycle" else "analyze"
    found |= _report(folder, command)
    # A campaign that was stopped in its confirmation has t.npy, and no result yet.
    if result or (folder / "campaign.zarr/zarr.json").is_file():
        found |= dict.fromkeys(_arrays(folder, result), command)
    return found


def _read(path: Path, most: int = _LARGEST) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(min(most, path.stat().st_size))
    return b""


def _json(path: Path) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(document := json.loads(_read(path)), dict):
            return document
    return {}


def _report(folder: Path, command: str) -> dict[str, str]:
    """The page, and the plots of which it holds a copy."""
    page = _read(folder / "report.html")
    if not (kind := _PAGE.search(page)):
        return {}
    pictures = set(_PICTURE.findall(page))
    plots = [
        path.name
        for path in folder.glob("*.png")
        if base64.b64encode(_read(path, len(page))) in pictures
    ]
    return dict.fromkeys(["report.html", *plots], "demo" if kind[1] == b"study" else command)


def _arrays(folder: Path, result: dict[str, Any]) -> list[str]:
    """t.npy if it is a row of doubles, and the arrays of the further tests in the result."""
    length = str(result.get("samples", "[0-9]+"))
    row = rf"'descr': '<f8', 'fortran_order': False, 'shape': \({length},\)"
    names = ["t.npy"] if re.search(row.encode(), _read(folder / "t.npy", 128)) else []
    further = (name for test in result.get("further", ()) for name in _FURTHER_ARRAYS.get(test, ()))
    return names + [name for name in further if _read(folder / name, 6) == b"\x93NUMPY"]


def _matrix(folder: Path) -> dict[str, str]:
    record = _json(folder / "matrix.json")
    if record.get("format") != "pqlab-matrix":
        return {}
    names = []
    if _read(folder / "matrix.md", 100).startswith(b"Simulated, with seed "):
        names.append("matrix.md")
    for image in folder.glob("pqlab-matrix-*.elf"):
        if hashlib.sha256(_read(image)).hexdigest() in str(record.get("images")):
            names.append(image.name)
    return dict.fromkeys(names, "matrix")
