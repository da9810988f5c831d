"""Builds one of the library's operations for a campaign."""

from pathlib import Path

from pqlab_capture.checks.faults.campaign import Code
from pqlab_capture.checks.faults.goals import find_goals
from pqlab_capture.errors import InputError
from pqlab_capture.firmware.calls import build_calls
from pqlab_capture.firmware.cpus import DEFAULT_CPU, firmware_cpu
from pqlab_sim import Image


def library_code(
    name: str,
    *,
    unmasked: bool = False,
    profile: str = "speed",
    cpu: str = DEFAULT_CPU,
    compiler: str = "gcc",
    seed: int = 0,
    root: Path | None = None,
) -> Code:
    """SCHEME.OPERATION, masked where CPU and operation allow, from the sources in `root`."""
    goals, processor = find_goals(name), firmware_cpu(cpu)
    masked = True in goals and processor.masked and not unmasked
    if masked not in goals:
        remedy = "leave out --unmasked" if processor.masked else f"the {cpu} has no masked code"
        raise InputError(f"only the masked {name} has a goal; {remedy}")
    goal = goals[masked](seed)
    named = (each for case in goal.cases for each in (case.function, *case.arguments))
    symbols = [*dict.fromkeys(each for each in named if isinstance(each, str))]
    image, marked = (
        Image(build_calls(symbols, profile, cpu, compiler, root, markers=m), processor.core.name)
        for m in (False, True)
    )
    setup = {"Profile": profile, "CPU": cpu, "Compiler": compiler, "Image": image.sha256}
    return Code(name, "masked" if masked else "unmasked", image, goal, setup, marked)
