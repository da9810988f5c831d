"""The CPUs that pqlab builds for, and what each can do."""

import os

from pqlab_capture.errors import InputError
from pqlab_capture.firmware.c_library import BACKENDS, MASKED_CPU, PROCESSORS
from pqlab_sim.image import M3_SYMBOL, Cpu, Image

CPUS = tuple(name for name in PROCESSORS if name in BACKENDS)
"""Those with a back end of their own, which every command can build for."""


def check_cpu(cpu: str | None) -> None:
    """Raise `InputError` for a CPU that there is no back end for. None stands for any."""
    if cpu is not None and cpu not in CPUS:
        raise InputError(f"there is no back end for the CPU {cpu!r}; use {', '.join(CPUS)}")


def simulated_cpu(cpu: str | None, what: str) -> Cpu | None:
    """Return the core for the simulator, or raise `InputError` as `what` needs one."""
    check_cpu(cpu)
    if cpu is None:
        return None
    if (core := PROCESSORS[cpu].simulated_as) is None:
        raise InputError(f"{what} needs the Cortex-M simulator; use --cpu cortex-m4 or cortex-m3")
    return core


def firmware_core(cpu: str, backend: str | None = None) -> Cpu:
    """Return the simulated core for a build. Raise `InputError` if there is no such build."""
    cores = {name: each.simulated_as for name, each in PROCESSORS.items() if each.simulated_as}
    if cpu not in cores:
        raise InputError(
            f"this needs the Cortex-M simulator, which runs no code for the CPU {cpu!r}; "
            f"use {', '.join(cores)}"
        )
    backends = PROCESSORS[cpu].backends
    if backend is not None and backend not in backends:
        raise InputError(f"the {cpu} has no back end {backend!r}; use {' or '.join(backends)}")
    return cores[cpu]


def load_image(path: str | os.PathLike[str], cpu: Cpu | None) -> Image:
    """Return the image for `cpu`. The M4's rules would hide the M3's variable-time instructions."""
    image = Image(path, cpu)
    if cpu == "cortex-m4" and image.constant(M3_SYMBOL):
        raise InputError(f"{path} is built for the Cortex-M3; leave out --cpu")
    return image


def require_masking(cpu: str | None) -> None:
    """Raise `InputError` unless there is masked code for `cpu`."""
    if cpu not in (None, MASKED_CPU):
        raise InputError(
            f"the {cpu} back end is unmasked, as the masked code is Cortex-M4 assembly; "
            "leave out --masked, or build for the Cortex-M4"
        )
