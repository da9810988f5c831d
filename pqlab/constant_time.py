"""`pqlab.timing`: does any branch, address or latency depend on a secret?"""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pqlab.options.declaration import takes
from pqlab.options.timing import Progress, TimingOptions
from pqlab.options.values import listed
from pqlab.options.words import refuse
from pqlab.own_code import described_by
from pqlab_analysis.workers import available_cores
from pqlab_capture.checks.constant_time.decisions import documented_decisions
from pqlab_capture.checks.constant_time.firmware_check import FirmwareCheck
from pqlab_capture.checks.constant_time.function_check import check_function
from pqlab_capture.checks.constant_time.named_arrays import apart
from pqlab_capture.checks.constant_time.outcome import Outcome
from pqlab_capture.described.description import INPUTS, Description
from pqlab_capture.described.program import Program
from pqlab_capture.errors import InputError
from pqlab_capture.firmware import build_firmware
from pqlab_capture.firmware.cpus import DEFAULT_CPU, firmware_cpu, load_image
from pqlab_sim.machine import MAX_CYCLES

LEVELS = ("2", "3", "s")


@takes(TimingOptions)
def timing(options: TimingOptions) -> list[Outcome]:
    """Follow the secrets through the firmware's operations, or through a function of your own.

    It returns an `Outcome` for each build that was checked.

    Raises:
        InputError, ImageError: An argument or a file is wrong.
        TargetError, FaultError: The firmware does not build or run.

    Example:
        >>> import pqlab
        >>> [outcome.findings for outcome in pqlab.timing("saber.decaps", levels="2")]
        [[]]
    """
    lists = ("schemes", "levels", "secret", "shared", "random", "public")
    as_lists: dict[str, Any] = {name: listed(getattr(options, name)) for name in lists}
    options = replace(options, **as_lists)
    jobs = available_cores() if options.jobs is None else options.jobs
    if options.runs < 1 or not 0 <= options.seed < 2**64 or jobs < 1:
        raise InputError("the seed must be from 0 to 2^64 - 1, and the runs and jobs at least 1")
    core = None if options.cpu is None else firmware_cpu(options.cpu).core.name
    reasons = {**(options.decisions or {}), **documented_decisions()}
    if description := described_by(_with_arrays_apart(options)):
        return [_check_own_code(description, options, reasons)]
    _refuse_for_firmware(options)
    boot = partial(_boot, options, reasons, core)
    levels = [None] if options.image is not None else [*dict.fromkeys(options.levels or LEVELS)]
    return _check_builds(boot, levels, options.schemes, options.runs, jobs, options.progress)


def _with_arrays_apart(options: TimingOptions) -> TimingOptions:
    if options.description is not None or options.elf is None or options.call is None:
        return options
    named = {kind: getattr(options, kind) for kind in INPUTS}
    arrays: dict[str, Any] = apart(load_image(options.elf, options.cpu), named)
    return replace(options, **arrays)


def _build_options(options: TimingOptions) -> dict[str, object]:
    return {
        "optimisation": options.levels,
        "backend": options.backend,
        "compiler": options.compiler,
    }


def _check_own_code(
    description: Description, options: TimingOptions, reasons: Mapping[str, str]
) -> Outcome:
    if options.schemes:
        raise InputError("--elf is for your own code; leave out either it or the schemes")
    firmware_only = {"profile": options.profile, **_build_options(options), "image": options.image}
    refuse(firmware_only, "is for the firmware's schemes; leave it out with --elf")
    declassify = {**description.declassify, **(options.declassify or {})}
    description = replace(description, declassify=declassify)
    image = load_image(description.elf, options.cpu)
    program = Program(description, image, options.seed, options.max_cycles)
    return check_function(program, reasons, options.runs)


def _refuse_for_firmware(options: TimingOptions) -> None:
    names = ("elf", "call", "secret", "shared", "random", "public")
    own = {name: getattr(options, name) for name in names}
    own["declassify"] = list(options.declassify or ())
    limit = None if options.max_cycles == MAX_CYCLES else options.max_cycles
    refuse(
        own | {"arg": list(options.arguments), "max-cycles": limit},
        "is for your own code; give both --elf and --call, or --description",
    )
    if options.image is not None:
        refuse(_build_options(options), "chooses a build; leave it out with --image")
    elif unknown := [level for level in options.levels if level not in LEVELS]:
        raise InputError(f"there is no level -O{unknown[0]}; choose from -O2, -O3 and -Os")


def _boot(
    options: TimingOptions, reasons: Mapping[str, str], core: str | None, level: str | None
) -> tuple[str, FirmwareCheck]:
    """The build at this level, or the user's image, and its name."""
    image, profile, cpu, seed = options.image, options.profile, options.cpu, options.seed
    if image is not None:
        return Path(image).name, FirmwareCheck(image, profile, reasons, seed, core)
    built = build_firmware(
        profile=profile or "speed",
        optimisation=f"-O{level}",
        cpu=cpu or DEFAULT_CPU,
        backend=options.backend,
        compiler=options.compiler or "gcc",
    )
    check = FirmwareCheck(built, profile, reasons, seed)
    # A report names the simulated core, so a build names only another CPU.
    words = (cpu if cpu != core else None, options.backend, options.compiler, check.device.profile)
    return " ".join([*filter(None, words), f"-O{level}"]), check


def _check_builds(
    boot: Callable[[str | None], tuple[str, FirmwareCheck]],
    levels: Sequence[str | None],
    schemes: Sequence[str],
    runs: int,
    jobs: int,
    progress: Progress | None,
) -> list[Outcome]:
    """One thread to a build. If one fails, or at Ctrl-C, the others stop after their run."""
    stopped = threading.Event()
    done = dict.fromkeys(levels, 0.0)

    def stop_if_asked() -> None:
        if stopped.is_set():
            raise InterruptedError

    def check_build(level: str | None) -> Outcome:
        stop_if_asked()
        build, check = boot(level)
        chosen = check.choose(schemes)
        for scheme, operations in chosen.items():
            for number in range(runs):
                check.check(scheme, operations, number, stop_if_asked)
                done[level] += 1 / (runs * len(chosen) * len(levels))
                if progress is not None:
                    progress(sum(done.values()), f"{scheme}, {build}")
        return check.outcome(build)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            return list(pool.map(check_build, levels))
        finally:
            stopped.set()
