"""Runs known-answer files on a device."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from pqlab_capture.checks.known_answers import verdicts
from pqlab_capture.checks.known_answers.cases import Check, decode_case, operations_for
from pqlab_capture.checks.known_answers.names import known_operations, require_placed
from pqlab_capture.checks.known_answers.trial_runs import TrialRunner
from pqlab_capture.checks.known_answers.trials import PublishedFile, Trial, Unsupported
from pqlab_capture.checks.known_answers.vectors import Case, VectorFile
from pqlab_capture.device import Device, StatusError
from pqlab_capture.device.protocol import Status
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.families import key_fault
from pqlab_capture.values import run_on_values

_Task = tuple[Case, Callable[[], str | None]]
"""A case, and the call that runs it and says what is wrong."""


@dataclass(frozen=True)
class Failure:
    """A case with a wrong answer."""

    case: str
    place: str
    reason: str


@dataclass
class FileResult:
    """What became of one file's cases. `skips` counts those that were not run, by reason."""

    file: str
    passed: int = 0
    failures: list[Failure] = field(default_factory=list)
    skips: dict[str, int] = field(default_factory=dict)
    note: str | None = None

    @property
    def failed(self) -> int:
        """How many cases had a wrong answer."""
        return len(self.failures)

    @property
    def skipped(self) -> int:
        """How many cases were not run."""
        return sum(self.skips.values())

    @property
    def skip_reason(self) -> str | None:
        """Every reason for that."""
        return "; ".join(self.skips) or None


def run_known_answers(
    device: Device,
    files: Sequence[VectorFile | PublishedFile],
    *,
    masked: bool = False,
    seed: int = 0,
    report: Callable[[int], None] = lambda done: None,
) -> list[FileResult]:
    """Check every case that the firmware has an operation for, and count the others as skipped.

    A malformed case, or a file of an unknown scheme or operation, raises `InputError` before
    anything runs. `seed` decides how inputs are split into shares, and `report` is told how many
    cases are done.
    """
    known = known_operations(device)
    for file in files:
        if isinstance(file, VectorFile):
            require_placed(file, known)
    generator = np.random.default_rng(seed)
    runner = TrialRunner(device, masked, generator)
    plans = [
        _plan(device, file, masked, generator)
        if isinstance(file, VectorFile)
        else _plan_published(runner, file, masked)
        for file in files
    ]
    done = sum(result.skipped for result, _ in plans)
    for result, tasks in plans:
        for case, find_fault in tasks:
            try:
                if reason := find_fault():
                    result.failures.append(Failure(case.name, case.place, reason))
                else:
                    result.passed += 1
            except verdicts.CannotRunError as obstacle:
                result.skips[str(obstacle)] = result.skips.get(str(obstacle), 0) + 1
            done += 1
            report(done)
    return [result for result, _ in plans]


def _plan_published(
    runner: TrialRunner, file: PublishedFile, masked: bool
) -> tuple[FileResult, list[_Task]]:
    trials = [each for each in file.cases if isinstance(each, Trial)]
    skips = Counter(each.reason for each in file.cases if isinstance(each, Unsupported))
    verifies = masked and any(trial.job == "verify" for trial in trials)
    note = ", ".join(filter(None, [file.note, verdicts.UNMASKED_VERIFY if verifies else None]))
    result = FileResult(str(file.path), skips=dict(skips), note=note or None)
    return result, [(trial.case, partial(runner.fault, trial)) for trial in trials]


def _plan(
    device: Device, file: VectorFile, masked: bool, generator: np.random.Generator
) -> tuple[FileResult, list[_Task]]:
    note = None
    if masked and file.operation == "verify":
        masked, note = False, verdicts.UNMASKED_VERIFY
    try:
        names = operations_for(file.operation, masked)
        operations = {name: device.find(file.scheme, name, masked) for name in names}
    except InputError as absence:
        return FileResult(str(file.path), skips={str(absence): len(file.cases)}), []
    retry_name = f"{file.scheme}.{file.operation}-retry"
    retry = next((op for op in device.operations if str(op) == retry_name), None)
    checks = [decode_case(case, operations, retry) for case in file.cases]
    tasks: list[_Task] = [(each.case, partial(_fault, device, each, generator)) for each in checks]
    return FileResult(str(file.path), note=note), tasks


def _fault(device: Device, check: Check, generator: np.random.Generator) -> str | None:
    """Say what is wrong with the device's answer, if anything."""
    if check.operation.masked and verdicts.has_zero_seed(check.inputs.get("coins", b"")):
        raise verdicts.CannotRunError(verdicts.ZERO_SEED)
    try:
        outputs = run_on_values(
            device,
            check.operation,
            check.inputs,
            generator,
            deterministic=check.deterministic,
            message=check.message,
        ).outputs
    except InputError as error:
        raise InputError(f"{check.case.place}: {error}") from None
    except StatusError as error:
        if error.status not in (Status.KEY, Status.COINS):
            raise
        if error.status == Status.COINS or "valid" not in check.expected:
            return str(error)
        outputs = {"valid": b"\0"}
    if "valid" in check.expected:  # an operation without a verdict accepts by running
        outputs = {"valid": b"\1", **outputs}
    if outputs.get("valid") != check.expected.get("valid"):
        return _wrong_verdict(check, outputs["valid"] == b"\1")
    return verdicts.difference(outputs, check.expected)


def _wrong_verdict(check: Check, accepted: bool) -> str:
    if accepted:
        return verdicts.WRONGLY_ACCEPTED
    key = "pk" if "pk" in check.inputs else "sk"
    why = "" if "sig" in check.inputs else f": {key_fault(check.operation.scheme, key)}"
    return verdicts.WRONGLY_REFUSED + why
