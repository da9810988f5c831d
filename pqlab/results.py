"""How a leakage assessment ends: in a folder of results, and perhaps without a verdict."""

import json
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pqlab_analysis.files import replacing
from pqlab_analysis.ledger import Ledger
from pqlab_capture.errors import InputError, TargetError

if TYPE_CHECKING:
    from pqlab_analysis.attacks.result import CpaResult, SnrResult
    from pqlab_analysis.result import Result


class InconclusiveError(TargetError):
    """No leak was found, but in traces that could hide one. The report is that of `result`."""

    def __init__(self, result: "Result | CpaResult | SnrResult", cause: str = "") -> None:
        super().__init__(" ".join(result.defects) or cause)
        self.result: Any = result


def make_directory(path: Path) -> None:
    """Create an output folder before the work that is to fill it."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot use {path}: {error.strerror}; choose another --out") from None


def prepare_folder(path: Path, command: str, names: Iterable[str]) -> None:
    """Create an output folder, in which `command` must be free to write these files."""
    make_directory(path)
    Ledger(path).require_own(command, names)


def write_outputs(result: "Result", directory: Path) -> None:
    """Write the report with its plots, and result.json."""
    from pqlab_analysis.report import command_of, write_report
    from pqlab_analysis.summary import to_json

    command = command_of(result)
    Ledger(directory).require_own(command, ["result.json"])
    write_report(result, directory)
    with replacing(directory / "result.json", uuid.uuid4().hex, command) as file:
        file.write(json.dumps(to_json(result), indent=2).encode() + b"\n")
