"""`pqlab.timing`: does any branch, address or latency depend on a secret?"""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pqlab.options.declaration import PathName
from pqlab.options.values import listed
from pqlab.options.words import refuse
from pqlab_analysis.workers import available_cores
from pqlab_capture.campaign.simulated.function_subject import Function
from pqlab_capture.checks.constant_time.decisions import documented_decisions
from pqlab_capture.checks.constant_time.firmware_check import FirmwareCheck
from pqlab_capture.checks.constant_time.function_check import check_function
from pqlab_capture.checks.constant_time.outcome import Outcome
from pqlab_capture.errors import InputError
from pqlab_capture.firmware import build_firmware
from pqlab_capture.firmware.cpus import DEFAULT_CPU, firmware_cpu
from pqlab_sim.machine import MAX_CYCLES

LEVELS = ("2", "3", "s")

Progress = Callable[[float, str], None]
"""Called with the part of the work that is done, from 0 to 1, and what has just been checked."""


def timing(
    schemes: Sequence[str] = (),
    *,
    profile: str | None = None,
    levels: Sequence[str] = (),
    image: PathName | None = None,
    elf: PathName | None = None,
    call: str | None = None,
    secret: Sequence[str] = (),
    shared: Sequence[str] = (),
    random: Sequence[str] = (),
    public: Sequence[str] = (),
    arguments: Sequence[int | str] = (),
    decisions: Mapping[str, str] | None = None,
    runs: int = 2,
    cpu: str | None = None,
    backend: str | None = None,
    compiler: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    max_cycles: int = MAX_CYCLES,
    progress: Progress | None = None,
) -> list[Outcome]:
    """Follow the secrets through the firmware's operations, or through a function of your own.

    It returns an `Outcome` for each build that was checked. The arguments are the options of
    `pqlab timing`, under the same names but for these.

    Args:
        levels: The optimisation levels of -O: "2", "3" or "s".
        arguments: Those of --arg: numbers, and addresses as "SYM" or "SYM+BYTES".
        decisions: Those of --decision: the reason for each marker of your own, by its name.
        progress: Is called with the part of the work that is done, from 0 to 1, and a note.

    Raises:
        InputError, ImageError: An argument or a file is wrong.
        TargetError, FaultError: The firmware does not build or run.

    Example:
        >>> import pqlab
        >>> [outcome.findings for outcome in pqlab.timing("saber.decaps", levels="2")]
        [[]]
    """
    schemes, levels, secret, shared, random, public = map(
        listed, (schemes, levels, secret, shared, random, public)
    )
    if runs < 1 or not 0 <= seed < 2**64 or (jobs is not None and jobs < 1):
        raise InputError("the seed must be from 0 to 2^64 - 1, and the runs and jobs at least 1")
    core = None if cpu is None else firmware_cpu(cpu).core.name
    build_options = {"optimisation": levels, "backend": backend, "compiler": compiler}
    reasons = {**(decisions or {}), **documented_decisions()}
    if elf is not None and call is not None:
        if schemes:
            raise InputError("--elf is for your own code; leave out either it or the schemes")
        firmware_only = {"profile": profile, **build_options, "image": image}
        refuse(firmware_only, "is for the firmware's schemes; leave it out with --elf")
        function = Function(elf, call, secret, shared, random, arguments)
        return [
            check_function(
                function, public, reasons, runs=runs, seed=seed, max_cycles=max_cycles, cpu=core
            )
        ]

    own = {"elf": elf, "call": call, "secret": secret, "shared": shared, "random": random}
    limit = None if max_cycles == MAX_CYCLES else max_cycles
    refuse(
        own | {"public": public, "arg": list(arguments), "max-cycles": limit},
        "is for your own code; give both --elf and --call",
    )
    if image is not None:
        refuse(build_options, "chooses a build; leave it out with --image")
    elif unknown := [level for level in levels if level not in LEVELS]:
        raise InputError(f"there is no level -O{unknown[0]}; choose from -O2, -O3 and -Os")

    def boot(level: str | None) -> tuple[str, FirmwareCheck]:
        if image is not None:
            return Path(image).name, FirmwareCheck(image, profile, reasons, seed, core)
        built = build_firmware(
            profile=profile or "speed",
            optimisation=f"-O{level}",
            cpu=cpu or DEFAULT_CPU,
            backend=backend,
            compiler=compiler or "gcc",
        )
        check = FirmwareCheck(built, profile, reasons, seed)
        # A report names the simulated core, so a build names only another CPU.
        words = (cpu if cpu != core else None, backend, compiler, check.device.profile)
        return " ".join([*filter(None, words), f"-O{level}"]), check

    builds: list[str | None] = [None] if image is not None else [*dict.fromkeys(levels or LEVELS)]
    return _check_builds(boot, builds, schemes, runs, jobs or available_cores(), progress)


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
