"""Builds loose C and assembly files into an image whose functions the simulator can call."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from pqlab_sim.errors import ToolchainError
from pqlab_sim.image import Cpu

COMPILER = "arm-none-eabi-gcc"
CPU_FLAGS = ("-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16")
FLAGS_BY_CPU = {"cortex-m4": CPU_FLAGS, "cortex-m3": ("-mcpu=cortex-m3", "-mthumb")}

_SUPPORT = Path(__file__).parent / "support"


def compile_firmware(
    sources: Iterable[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    flags: Iterable[str] = (),
    cpu: Cpu = "cortex-m4",
) -> Path:
    """Compile and link `sources` for the chip of `cpu`, keeping every symbol.

    The image has no start-up code, and of the C library only memcpy and memset.
    """
    if shutil.which(COMPILER) is None:
        raise ToolchainError(f"{COMPILER} is missing; install it (Debian: gcc-arm-none-eabi)")
    command: list[str | os.PathLike[str]] = [
        COMPILER,
        *FLAGS_BY_CPU[cpu],
        *("-O2", "-g", "-ffreestanding", "-nostdlib", "-T", _SUPPORT / "calls.ld"),
        *flags,
        *sources,
        _SUPPORT / "memory.S",
        *("-lgcc", "-o", output),
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise ToolchainError(f"{COMPILER} failed: {done.stderr.strip()}")
    return Path(output)
