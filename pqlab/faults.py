"""`pqlab.fault`: can a single fault make an operation do what it must not?"""

import shlex
import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from pqlab.options.declaration import Only, takes
from pqlab.options.fault import FaultOptions
from pqlab.options.values import listed
from pqlab.options.words import given, one_of, recorded_words, refuse
from pqlab.own_code import described_by
from pqlab_analysis.faults.report import write_report
from pqlab_analysis.faults.result import FaultResult
from pqlab_analysis.workers import available_cores
from pqlab_capture.campaign.progress import ignore
from pqlab_capture.checks.faults.campaign import Campaign, Code
from pqlab_capture.checks.faults.case import Case
from pqlab_capture.checks.faults.library import library_code
from pqlab_capture.checks.faults.own_code import Rules, own_goal, with_inputs
from pqlab_capture.checks.faults.selection import Restriction
from pqlab_capture.checks.faults.store import open_store
from pqlab_capture.checks.faults.subject import Model, checked_length
from pqlab_capture.described.outputs import check_outputs
from pqlab_capture.described.program import Program
from pqlab_capture.described.statement import digest, statement
from pqlab_capture.errors import InputError
from pqlab_capture.firmware import check_profile
from pqlab_capture.firmware.cpus import DEFAULT_CPU, load_image
from pqlab_sim.glitches import KINDS

_EXECUTIONS = 4
_SPARE_INSTRUCTIONS = 1_000_000  # for a call that ends early unless a fault makes it go on
_LISTS = (
    *("cases", "stages", "functions", "sources"),
    *("secret", "shared", "random", "must_not_change", "outputs"),
)


@takes(FaultOptions)
def fault(options: FaultOptions) -> FaultResult:
    """Run an operation in the simulator many times, each with one fault, and class the outcomes.

    Name an `operation` of the library, or give a goal for a function of your own: by `elf` and
    `call`, or by a `description`. With `out`, the report goes there, and a campaign that is already
    there is resumed.

    Raises:
        InputError, ImageError: for wrong arguments or files.
        TargetError, FaultError: if there is no verdict, as when the fault-free run meets the goal.
        ClusterError: if the cluster at `scheduler` fails.

    Example:
        >>> import pqlab
        >>> result = pqlab.fault("lightsaber.decaps", unmasked=True, cases="u", window=(0, 10))
        >>> result.faults, result.sampled
        (10, False)
    """
    as_lists: dict[str, Any] = {name: listed(getattr(options, name)) for name in _LISTS}
    options = replace(options, **as_lists)
    _check_values(options)
    words = [*filter(None, [options.operation]), *recorded_words(options)]
    command = shlex.join(["pqlab", "fault", *words])
    if options.replay is not None:
        return replace(_replay(options, options.replay), command=command)
    code = _code(options)
    limit = Restriction(
        stages=options.stages,
        functions=options.functions,
        sources=options.sources,
        window=options.window,
    )
    limit.require_known(code.image)
    campaign = Campaign(code, _cases(code, options.cases), _model(options, code), limit)
    with ExitStack() as opened:
        folder = None if options.out is None else Path(options.out)
        store = opened.enter_context(open_store(folder, options.restart)) if folder else None
        executions = None if options.exhaustive else options.executions or _EXECUTIONS
        jobs, progress = options.jobs or available_cores(), options.progress or ignore
        result = campaign.run(executions, store, jobs, options.scheduler, progress)
        result = replace(result, command=command)
        if folder:
            write_report(result, folder)
        return result


def _check_values(options: FaultOptions) -> None:
    check_profile(options.profile)
    if options.kind not in KINDS:
        raise InputError(f"there is no kind of fault {options.kind!r}; use {one_of(KINDS)}")
    if not 0 <= options.seed < 2**64 or (options.jobs is not None and options.jobs < 1):
        raise InputError("the seed must be from 0 to 2^64 - 1, and the jobs at least 1")
    if options.executions is not None and (options.executions < 2 or options.exhaustive):
        raise InputError("--executions is for a sample; give at least 2, without --exhaustive")
    start, end = options.window or (0, None)
    if start < 0 or (end is not None and end <= start):
        raise InputError(f"the window {start}:{end} is empty; write START:END with START first")


def _replay(options: FaultOptions, text: str) -> FaultResult:
    """It takes a report's command as it stands, and leaves that report alone."""
    name, _, moment = text.strip().rpartition(":")
    if not name or not moment.isdecimal():
        raise InputError(f"--replay {text!r} is no fault; write CASE:N, as a report gives it")
    code = _code(options)
    campaign = Campaign(code, _cases(code, [name]), _model(options, code), Restriction())
    return campaign.replay(int(moment))


def _code(options: FaultOptions) -> Code:
    if options.operation is not None:
        own = given(options, Only.OWN_CODE) | {"goal": options.goal}
        refuse(own, "is for your own code; leave out either it or the operation")
        return library_code(
            options.operation.lower(),
            unmasked=options.unmasked,
            profile=options.profile or "speed",
            cpu=options.cpu or DEFAULT_CPU,
            compiler=options.compiler or "gcc",
            seed=options.seed,
        )
    if (description := described_by(options)) is None:
        raise InputError(
            "name an operation, such as ml-kem-768.decaps, or give --elf and --call, "
            "or --description"
        )
    refuse(given(options, Only.FIRMWARE), "is for the library; leave it out with --elf")
    image = load_image(description.elf, options.cpu)
    description = with_inputs(description, options.inputs or {})
    program = Program(description, image, options.seed, options.max_cycles)
    layout = statement(program) | {"Outputs checked": check_outputs(program) or "none"}
    rules = Rules(
        must_not_return=[value % 2**32 for value in options.must_not_return],
        must_not_equal=options.must_not_equal or {},
        must_not_change=options.must_not_change,
        predicate=options.goal,
        outputs=options.outputs,
        detected=[value % 2**32 for value in options.detected],
    )
    goal = own_goal(program, options.inputs or {}, rules)
    setup = {"CPU": image.cpu, "Image": image.sha256}
    setup["Detected"] = ", ".join(f"r0 = {value:#x}" for value in rules.detected) or "never"
    # Nothing can tell whether two Python functions are the same, so no such campaign resumes.
    setup["Python goal"] = f"that of run {uuid.uuid4().hex[:8]}" if options.goal else "none"
    if options.description is not None:
        setup["Inputs"] = digest(program)
    return Code(program.call.function, image.path.name, image, goal, setup, layout=layout)


def _cases(code: Code, names: Sequence[str]) -> list[Case]:
    known = [case.name for case in code.goal.cases]
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{code.name} has no case {unknown[0]!r}; choose from {', '.join(known)}")
    return [case for case in code.goal.cases if case.name in names or not names]


def _model(options: FaultOptions, code: Code) -> Model:
    """The budget follows from all cases, as one that ends early may go on after a fault."""
    longest = max(checked_length(code.image, case, options.max_cycles) for case in code.goal.cases)
    budget = options.budget
    if budget is None:
        budget = min(code.goal.patience * longest + _SPARE_INSTRUCTIONS, 2**32 - 1)
    if not longest <= budget < 2**32:
        raise InputError(
            f"the call takes {longest:,} instructions without a fault; "
            "give a --budget from that to 2^32 - 1"
        )
    return Model(options.kind, options.seed, budget, options.max_cycles)
