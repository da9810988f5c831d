"""The compilers and the emulator, with errors that say what to install."""

import platform
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from pqlab_capture.errors import TargetError
from pqlab_capture.firmware.building import run_tool

CROSS_COMPILER = "aarch64-linux-gnu-gcc"
EMULATOR = "qemu-aarch64"
_PACKAGES = {
    CROSS_COMPILER: "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
    EMULATOR: "qemu-user",
    "gcc": "gcc libc6-dev",
}


def is_native() -> bool:
    """Whether this machine runs AArch64 Linux programs itself."""
    return sys.platform == "linux" and platform.machine() == "aarch64"


def _remedy(tool: str) -> str:
    return f"`sudo apt install {_PACKAGES[tool]}` (Debian, Ubuntu)"


def find(tool: str) -> str:
    """Return the path of gcc, the cross compiler or the emulator."""
    if sys.platform != "linux":
        raise TargetError("the Neon target runs Linux programs; use Linux, or a container of it")
    path = shutil.which(tool)
    if path is None:
        raise TargetError(f"{tool} is not on the PATH; install it with {_remedy(tool)}")
    return str(Path(path).absolute())


def target_compiler() -> str:
    """Return the name of the compiler for AArch64 Linux."""
    return "gcc" if is_native() else CROSS_COMPILER


def run(tool: str, arguments: Sequence[str], folder: Path | None = None) -> str:
    """Run a tool for its output."""
    remedy = f"fix the source, or complete the tools with {_remedy(tool)}"
    return run_tool([find(tool), *arguments], folder, f"{tool} failed", remedy)
