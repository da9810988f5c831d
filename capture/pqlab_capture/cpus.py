"""The CPUs that pqlab builds for, and what each can do."""

import os

from pqlab_capture.errors import InputError
from pqlab_sim.image import M3_SYMBOL, Cpu, Image

CPUS = ("cortex-m4", "cortex-m3", "neon")


def check_cpu(cpu: str | None) -> None:
    """Raise `InputError` for a CPU that there is no back end for. None stands for any."""
    if cpu is not None and cpu not in CPUS:
        raise InputError(f"there is no back end for the CPU {cpu!r}; use {', '.join(CPUS)}")


def simulated_cpu(cpu: str | None, what: str) -> Cpu | None:
    """Return the core for the simulator, or raise `InputError` as `what` needs one."""
    check_cpu(cpu)
    if cpu == "neon":
        raise InputError(f"{what} needs the Cortex-M simulator; use --cpu cortex-m4 or cortex-m3")
    return None if cpu is None else "cortex-m3" if cpu == "cortex-m3" else "cortex-m4"


def load_image(path: str | os.PathLike[str], cpu: Cpu | None) -> Image:
    """Return the image for `cpu`. The M4's rules would hide the M3's variable-time instructions."""
    image = Image(path, cpu)
    if cpu == "cortex-m4" and image.constant(M3_SYMBOL):
        raise InputError(f"{path} is built for the Cortex-M3; leave out --cpu")
    return image


def require_masking(cpu: str | None) -> None:
    """Raise `InputError` unless there is masked code for `cpu`."""
    if cpu not in (None, "cortex-m4"):
        raise InputError(
            f"the {cpu} back end is unmasked, as the masked code is Cortex-M4 assembly; "
            "leave out --masked, or build for the Cortex-M4"
        )
