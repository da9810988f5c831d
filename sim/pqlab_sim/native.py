"""Chooses the build of the native core for this CPU. Both give the same results."""

import importlib
import os
from typing import TYPE_CHECKING

from pqlab_sim import _core_portable

if TYPE_CHECKING:
    from pqlab_sim import _core_portable as core
elif _core_portable.has_avx2() and os.environ.get("PQLAB_PORTABLE", "0") in ("", "0"):
    core = importlib.import_module("pqlab_sim._core_avx2")
else:
    core = _core_portable

__all__ = ["core"]
