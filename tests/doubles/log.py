"""The bench's own record of each capture: what the target really ran on, and what was returned."""

import base64
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Capture:
    operation: str
    options: int
    """Those of PREPARE."""
    inputs: dict[str, bytes]
    """The firmware's input buffers as RUN arrived; masked ones are NAME.0 and NAME.1."""
    offset: int
    trace: np.ndarray
    fault: str
    """Empty for a trace that shows this run, else the name of the fault."""


def append(path, capture):
    record = vars(capture) | {
        "inputs": {name: value.hex() for name, value in capture.inputs.items()},
        "trace": base64.b64encode(capture.trace.astype("<i2").tobytes()).decode(),
    }
    with Path(path).open("a") as file:
        file.write("\n" + json.dumps(record))  # a line that a kill cut short ends here


def read_log(path):
    """Return the captures of every process that logged to `path`, in order."""
    captures = []
    for line in Path(path).read_text().splitlines():
        try:
            record = json.loads(line)
        except json.JSONDecodeError:
            continue
        record["inputs"] = {name: bytes.fromhex(text) for name, text in record["inputs"].items()}
        record["trace"] = np.frombuffer(base64.b64decode(record["trace"]), "<i2")
        captures.append(Capture(**record))
    return captures
