"""Builds loose C and assembly files into an image whose functions the simulator can call."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from pqlab_sim.cores import DEFAULT_CORE, find_core
from pqlab_sim.errors import ToolchainError

COMPILER = "arm-none-eabi-gcc"

_SUPPORT = Path(__file__).parent / "support"
LINKER_SCRIPT = _SUPPORT / "calls.ld"


def compile_firmware(
    sources: Iterable[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    flags: Iterable[str] = (),
    cpu: str = DEFAULT_CORE.name,
) -> Path:
    """Compile and link `sources` for the chip of `cpu`, keeping every symbol.

    The image has no start-up code, and of the C library only memcpy and memset.
    """
    if shutil.which(COMPILER) is None:
        raise ToolchainError(f"{COMPILER} is missing; install it (Debian: gcc-arm-none-eabi)")
    command: list[str | os.PathLike[str]] = [
        COMPILER,
        *find_core(cpu).flags,
        *("-O2", "-g", "-ffreestanding", "-nostdlib", "-T", LINKER_SCRIPT),
        *flags,
        *sources,
        _SUPPORT / "memory.S",
        *("-lgcc", "-o", output),
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise ToolchainError(f"{COMPILER} failed: {done.stderr.strip()}")
    return Path(output)
