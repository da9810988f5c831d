"""The data and the script of a report's zoomable plots."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

import numpy as np

from pqlab_analysis.moments import Floats
from pqlab_analysis.result import Envelope

STEPS = 1500
"""A value is kept as round(STEPS * asinh(value)): 16 bits reach 1e9, to 1 part in 3,000."""


def _encode(values: Floats) -> str:
    return base64.b64encode(np.rint(STEPS * np.arcsinh(values)).astype("<i2").data).decode()


def attributes(detail: Envelope) -> dict[str, object]:
    """The `data-` attributes that the script reads."""
    same = np.array_equal(detail.low, detail.high)
    return {
        "data-start": detail.start,
        "data-width": detail.width,
        "data-steps": STEPS,
        "data-high": _encode(detail.high),
        "data-low": None if same else _encode(detail.low),
    }


@cache
def script() -> str:
    """The one script of a report. It holds nothing of the user's."""
    return files("pqlab_analysis").joinpath("templates/zoom.js").read_text(encoding="utf-8")


def script_hash() -> str:
    """For the page's Content-Security-Policy, which lets no other script run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script().encode()).digest()).decode()
