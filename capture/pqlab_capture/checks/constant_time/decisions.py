"""The decisions that may be public, with their reasons."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.firmware.c_library import source_root
from pqlab_sim.taint import Marker

_HEADER = "kernels/public.h"
_ENTRY = re.compile(r'\bX\(\s*(\w+),((?:[\s\\]*"[^"]*")+)\s*\)')


def documented_decisions(root: Path | None = None) -> dict[str, str]:
    """Those of the firmware's sources under `root`, by default pqlab's own."""
    path = (root or source_root()) / _HEADER
    try:
        text = path.read_text()
    except OSError as error:
        raise TargetError(f"cannot read {path} ({error.strerror}); reinstall pqlab") from None
    return {name: "".join(re.findall(r'"([^"]*)"', text)) for name, text in _ENTRY.findall(text)}


def require_documented(markers: Iterable[Marker], reasons: Mapping[str, str], image: Path) -> None:
    """Refuse an image that releases something under a name that has no reason."""
    if unknown := sorted({marker.decision for marker in markers} - reasons.keys()):
        raise InputError(
            f"{image} has a marker for the unknown decision {unknown[0]!r}; add it to {_HEADER}, "
            f"or give its reason with --decision '{unknown[0]}=WHY'"
        )
