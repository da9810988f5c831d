"""Chooses the build of the native core for this CPU. All give the same results."""

import importlib
import os
from typing import TYPE_CHECKING

from pqlab_sim import _core_portable

BUILDS = [*_core_portable.usable_builds(), "portable"]
"""Those that this CPU can run, the fastest first."""

if TYPE_CHECKING:
    from pqlab_sim import _core_portable as core
elif os.environ.get("PQLAB_PORTABLE", "0") in ("", "0"):
    core = importlib.import_module(f"pqlab_sim._core_{BUILDS[0]}")
else:
    core = _core_portable

__all__ = ["BUILDS", "core"]
