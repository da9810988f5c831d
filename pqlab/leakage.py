"""`pqlab.tvla`: one call from an experiment's name to its report."""

import shlex
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from pqlab.results import InconclusiveError, write_outputs
from pqlab.scope_options import ScopeOptions
from pqlab.tvla_options import Classes, PathName, option_words, parse_stage, refuse
from pqlab_analysis.result import Result
from pqlab_analysis.scan import Criteria
from pqlab_analysis.workers import available_cores, open_cluster
from pqlab_capture.campaign.simulated.campaign import Campaign, Plan, Progress
from pqlab_capture.campaign.simulated.closed_campaign import Wanted, closed_result
from pqlab_capture.campaign.simulated.firmware_subject import prepare_operation
from pqlab_capture.campaign.simulated.function_subject import Function, function_subject
from pqlab_capture.campaign.simulated.subject import Subject, variant_name
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.catalogue import find_experiment
from pqlab_capture.targets import target_kind
from pqlab_sim.lockstep import DEFAULT_MODEL, Recording
from pqlab_sim.machine import MAX_CYCLES

MAX_TRACES = 10**9
"""The statistics are exact up to here."""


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
    model: str | None = None,
    noise: float = 0.0,
    interrupts: int | None = None,
    buffers: str | None = None,
    stack: str | None = None,
    alpha: float = Criteria.alpha,
    threshold: float | None = None,
    image: PathName | None = None,
    profile: str | None = None,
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
    scouts: int | None = None,
    progress: Progress | None = None,
    target: str = "sim",
    samples_per_cycle: int | None = None,
    gain: float | None = None,
    clock: int | None = None,
    serial_number: str | None = None,
    yes: bool = False,
    notify: Callable[[str], None] | None = None,
    scheduler: str | None = None,
) -> Result:
    """Run a fixed-against-random campaign and test it with Welch's t.

    Name an `experiment` of the firmware, or give `elf` and `call` for a function of your own.
    The other arguments are the options of `pqlab tvla` (docs/run-a-campaign.md, and
    docs/chipwhisperer-bench.md for the target "chipwhisperer"). With `out`, the report goes there,
    and a campaign that is already there is resumed or extended; one from older leakage models only
    gives its stored result. The default `model` is "strict". `notify` gets a measured campaign's
    estimate, and other news.

    Raises:
        InputError, ImageError: for wrong arguments or files.
        TargetError, FaultError: if the firmware or the bench fails.
        ClusterError: if the cluster at `scheduler` fails.
        InconclusiveError: if no leak shows, but the traces could hide one.

    Example:
        >>> tvla("keccak.sha3-512", traces=500, masks=False).leak
        True
    """
    secret, shared, random = (
        [s] if isinstance(s, str) else list(s) for s in (secret, shared, random)
    )
    if not 4 <= traces <= MAX_TRACES:
        raise InputError(f"the number of traces must be from 4 to {MAX_TRACES:,}, not {traces}")
    if not 0 <= seed < 2**64 or any(count is not None and count < 1 for count in (jobs, scouts)):
        raise InputError("the seed must be from 0 to 2^64 - 1, and the jobs and scouts at least 1")
    if unmasked and not masks:
        raise InputError("unmasked code has no masks; give either --unmasked or --masks off")
    kind = target_kind(target)
    if kind == "serial":
        raise InputError(
            f"{target} has no scope to measure with; use --target chipwhisperer or sim"
        )
    scope = ScopeOptions(samples_per_cycle, gain, clock, serial_number)
    scope.require_scope(target)
    own: dict[str, object] = {
        "elf": elf,
        "call": call,
        "secret": secret,
        "shared": shared,
        "random": random,
        "arg": list(arguments),
    }
    modelling: dict[str, object] = {
        "model": model,
        "noise": noise or None,
        "interrupts": interrupts,
        "buffers": buffers,
        "stack": stack,
        "max-cycles": None if max_cycles == MAX_CYCLES else max_cycles,
        "scouts": scouts,
    }
    if kind == "chipwhisperer":
        simulator_only = own | modelling | {"jobs": jobs, "scheduler": scheduler}
        refuse(simulator_only, "is for the simulator; leave it out, or use --target sim")
    elif store and (out is None or model != "power"):
        raise InputError("--store keeps the power model's traces; add --model power and --out")
    try:
        recording = Recording(
            DEFAULT_MODEL if model is None else model,
            noise,
            window,
            max_cycles,
            interrupts,
            buffers,
            stack,
        )
        criteria = Criteria(alpha, threshold)
    except ValueError as error:
        raise InputError(str(error)) from None
    classes = Classes(seed, fixed, identical)

    options = {
        "target": None if kind == "sim" else target,
        **own,
        "traces": traces,
        "unmasked": unmasked,
        "masks": None if masks else "off",
        "identical": identical,
        "stage": stage,
        "window": window and "{}:{}".format(*window),
        "fixed": "FILE" if isinstance(fixed, bytes) else fixed,
        **modelling,
        "model": recording.model if kind == "sim" else None,
        **scope.by_name(),
        "alpha": None if alpha == Criteria.alpha else alpha,
        "threshold": threshold,
        "image": image,
        "profile": profile,
        "seed": seed,
        "store": store,
        "out": out,
    }

    def finish(result: Result) -> Result:
        # A scope's default stage is spelt out, so that the command means the same in any release.
        words = option_words(
            options | ({} if result.simulated else {"stage": result.setup["Stage"]})
        )
        command = shlex.join(["pqlab", "tvla", *filter(None, [experiment]), *words])
        result = replace(result, command=command)
        if out is not None:
            write_outputs(result, Path(out))
        if result.inconclusive:
            raise InconclusiveError(result)
        return result

    if kind == "chipwhisperer":
        from pqlab.measurement import Measurement

        if experiment is None:
            raise InputError("name an experiment from `pqlab list`")
        return Measurement(
            experiment=find_experiment(experiment),
            classes=classes,
            masked=not unmasked,
            masks=masks,
            stage=stage,
            window=window,
            traces=traces,
            criteria=criteria,
            out=out,
            image=image,
            profile=profile,
            scope=scope,
            restart=restart,
            yes=yes,
        ).run(finish, progress, notify)

    choices = {"classes": "identical"} if identical else {}
    if experiment is not None:
        refuse(own, "is for your own code; leave out either it or the experiment")
        found = find_experiment(experiment)
        run = parse_stage(stage)
        choices |= {"stage": "{}:{}".format(*run)} if run else {}
        inputs = classes.inputs(found)
        wanted = Wanted(found.name, variant_name(not unmasked, masks), inputs, image, profile)
        prepare: Callable[[], Subject] = partial(
            prepare_operation,
            found,
            inputs,
            masked=not unmasked,
            masks=masks,
            stage=run,
            image=image,
            profile=profile,
        )
    elif elf is None or call is None:
        raise InputError("name an experiment from `pqlab list`, or give both --elf and --call")
    else:
        # Your own code is built already, so it takes only the default profile.
        built_with = None if profile == "speed" else profile
        firmware_only = {
            "unmasked": unmasked,
            "stage": stage,
            "image": image,
            "profile": built_with,
        }
        refuse(firmware_only, "is for the firmware's experiments; leave it out with --elf")
        function = Function(elf, call, secret, shared, random, arguments)
        choices["inputs"] = shlex.join(option_words(own | {"elf": None, "call": None}))
        subject = function_subject(
            function, lambda e: classes.inputs(e, bytes(e.tested_size)), masks
        )
        wanted = Wanted(call, subject.variant, subject.feed.inputs, elf)

        def prepare() -> Subject:
            return subject

    with ExitStack() as opened:
        folder = opened.enter_context(tempfile.TemporaryDirectory()) if out is None else out
        jobs = jobs or available_cores()
        plan = Plan(
            traces, Path(folder), seed, recording, criteria, jobs, store, restart, choices, scouts
        )
        if not restart and (stored := closed_result(wanted, plan)):
            if notify:
                notify(f"{out} is from older leakage models; this is its stored result.")
            if stored.inconclusive:
                raise InconclusiveError(stored)
            return stored
        subject = prepare()
        plan = replace(plan, cluster=opened.enter_context(open_cluster(scheduler)))
        return Campaign(subject, plan, progress).run(finish)
