"""`pqlab.tvla`: one call from an experiment's name to its report."""

import json
import os
import shlex
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from pqlab_analysis.result import Result
from pqlab_analysis.scan import Criteria
from pqlab_analysis.summary import to_json
from pqlab_capture.bytefile import read_bytes
from pqlab_capture.campaign import Campaign, Plan, Progress, available_cores
from pqlab_capture.catalogue import find_experiment
from pqlab_capture.errors import InputError
from pqlab_capture.experiment import Experiment, Inputs
from pqlab_capture.firmware_subject import prepare_operation
from pqlab_capture.function_subject import Function, describe_function, prepare_function
from pqlab_capture.subject import Subject
from pqlab_sim.lockstep import Recording
from pqlab_sim.machine import MAX_CYCLES

PathName = str | os.PathLike[str]

MAX_TRACES = 10**9
"""The statistics are exact up to here."""


@dataclass(frozen=True)
class _Classes:
    """How the two classes are chosen."""

    seed: int
    fixed: bytes | PathName | None
    identical: bool

    def inputs(self, experiment: Experiment, default: bytes | None) -> Inputs:
        fixed = default if self.fixed is None else self.fixed
        if fixed is not None and not isinstance(fixed, bytes):
            fixed = read_bytes(fixed, experiment.tested_size, "the fixed value")
        return Inputs(experiment, self.seed, fixed, self.identical)


def _parse_stage(text: str) -> tuple[str, int]:
    name, colon, run = text.partition(":")
    if colon and not run.isdecimal():
        raise InputError(f"{text!r} is no stage; write NAME, or NAME:K with K from 0")
    return name, int(run or 0)


def _function_subject(function: Function, classes: _Classes, masks: bool) -> Subject:
    machine, experiment, slots = describe_function(function)
    inputs = classes.inputs(experiment, bytes(experiment.tested_size))
    return prepare_function(machine, experiment, slots, inputs, masks)


def _words(options: dict[str, object]) -> list[str]:
    """Command-line words for options: True is a flag, and a list repeats its option."""
    words = []
    for name, value in options.items():
        for item in value if isinstance(value, list) else [value]:
            if item is not None and item is not False:
                words += [f"--{name}"] if item is True else [f"--{name}", str(item)]
    return words


def _write_outputs(result: Result, directory: Path) -> None:
    from pqlab_analysis.report import write_report

    write_report(result, directory)
    partial = directory / ".result.json.partial"
    partial.write_text(json.dumps(to_json(result), indent=2) + "\n")
    partial.replace(directory / "result.json")


def tvla(
    experiment: str | None = None,
    *,
    traces: int = 10_000,
    out: PathName | None = None,
    unmasked: bool = False,
    masks: bool = True,
    identical: bool = False,
    stage: str | None = None,
    window: tuple[int, int] | None = None,
    fixed: bytes | PathName | None = None,
    model: str = "standard",
    noise: float = 0.0,
    alpha: float = Criteria.alpha,
    threshold: float | None = None,
    image: PathName | None = None,
    elf: PathName | None = None,
    call: str | None = None,
    secret: Sequence[str] = (),
    shared: Sequence[str] = (),
    random: Sequence[str] = (),
    arguments: Sequence[int | str] = (),
    seed: int = 0,
    jobs: int | None = None,
    store: bool = False,
    restart: bool = False,
    max_cycles: int = MAX_CYCLES,
    progress: Progress | None = None,
) -> Result:
    """Run a fixed-against-random campaign on the simulator and test it with Welch's t.

    Name an `experiment` of the firmware, or give `elf` and `call` for a function of your own.
    The other arguments are the options of `pqlab tvla` (docs/campaigns.md). With `out`, the
    report goes there, and a campaign that is already there is resumed or extended.

    Raises:
        InputError, ImageError: for wrong arguments or files.
        TargetError, FaultError: if the firmware fails.

    Example:
        >>> tvla("keccak.sha3-512", traces=500, masks=False).leak
        True
    """
    secret, shared, random = (
        [s] if isinstance(s, str) else list(s) for s in (secret, shared, random)
    )
    if not 4 <= traces <= MAX_TRACES:
        raise InputError(f"the number of traces must be from 4 to {MAX_TRACES:,}, not {traces}")
    if not 0 <= seed < 2**64 or (jobs is not None and jobs < 1):
        raise InputError("the seed must be from 0 to 2^64 - 1, and the jobs at least 1")
    if unmasked and not masks:
        raise InputError("unmasked code has no masks; give either --unmasked or --masks off")
    if store and (out is None or model != "power"):
        raise InputError("--store keeps the power model's traces; add --model power and --out")
    try:
        recording = Recording(model, noise, window, max_cycles)
        criteria = Criteria(alpha, threshold)
    except ValueError as error:
        raise InputError(str(error)) from None

    classes = _Classes(seed, fixed, identical)
    choices = {"classes": "identical"} if identical else {}
    own: dict[str, object] = {
        "elf": elf,
        "call": call,
        "secret": secret,
        "shared": shared,
        "random": random,
        "arg": list(arguments),
    }
    if experiment is not None:
        if extra := _words(own):
            raise InputError(
                f"{extra[0]} is for your own code; leave out either it or the experiment"
            )
        found = find_experiment(experiment)
        run = None if stage is None else _parse_stage(stage)
        choices |= {"stage": "{}:{}".format(*run)} if run else {}
        inputs = classes.inputs(found, None)
        subject = prepare_operation(
            found, inputs, masked=not unmasked, masks=masks, stage=run, image=image
        )
    elif elf is None or call is None:
        raise InputError("name an experiment from `pqlab list`, or give both --elf and --call")
    elif extra := _words({"unmasked": unmasked, "stage": stage, "image": image}):
        raise InputError(f"{extra[0]} is for the firmware's experiments; leave it out with --elf")
    else:
        function = Function(elf, call, secret, shared, random, arguments)
        choices["inputs"] = shlex.join(_words(own | {"elf": None, "call": None}))
        subject = _function_subject(function, classes, masks)

    options = own | {
        "traces": traces,
        "unmasked": unmasked,
        "masks": None if masks else "off",
        "identical": identical,
        "stage": stage,
        "window": window and "{}:{}".format(*window),
        "fixed": "FILE" if isinstance(fixed, bytes) else fixed,
        "model": None if model == "standard" else model,
        "noise": noise or None,
        "alpha": None if alpha == Criteria.alpha else alpha,
        "threshold": threshold,
        "image": image,
        "max-cycles": None if max_cycles == MAX_CYCLES else max_cycles,
        "seed": seed,
        "store": store,
        "out": out,
    }
    command = shlex.join(["pqlab", "tvla", *filter(None, [experiment]), *_words(options)])

    def finish(result: Result) -> Result:
        result = replace(result, command=command)
        if out is not None:
            _write_outputs(result, Path(out))
        return result

    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory()) if out is None else out
        jobs = jobs or available_cores()
        plan = Plan(traces, Path(folder), seed, recording, criteria, jobs, store, restart, choices)
        return Campaign(subject, plan, progress).run(finish)
