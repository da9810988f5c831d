"""The compilers and the emulator, with errors that say what to install."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from pqlab_capture.errors import TargetError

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
    try:
        done = subprocess.run(
            [find(tool), *arguments],
            cwd=folder,
            env={**os.environ, "LC_ALL": "C"},
            capture_output=True,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise TargetError(f"cannot run {tool} ({error.strerror}); reinstall it") from error
    if done.returncode != 0:
        lines = done.stderr.splitlines() or [f"exit status {done.returncode}"]
        causes = [line for line in lines if "error" in line.lower() or "undefined" in line]
        raise TargetError(
            f"{tool} failed: {(causes or lines)[0].strip()}; "
            f"fix the source, or complete the tools with {_remedy(tool)}"
        )
    return done.stdout
