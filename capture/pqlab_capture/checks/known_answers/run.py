"""Runs known-answer files on a device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from pqlab_capture.checks.known_answers.cases import Check, decode_case, operations_for
from pqlab_capture.checks.known_answers.names import known_operations, require_placed
from pqlab_capture.checks.known_answers.vectors import VectorFile
from pqlab_capture.device import Device, StatusError
from pqlab_capture.device.protocol import Status
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.families import key_fault
from pqlab_capture.values import run_on_values

_SEED_BYTES = 32


@dataclass(frozen=True)
class Failure:
    """A case with a wrong answer."""

    case: str
    place: str
    reason: str


@dataclass
class FileResult:
    """What became of one file's cases."""

    file: str
    passed: int = 0
    failures: list[Failure] = field(default_factory=list)
    skipped: int = 0
    skip_reason: str | None = None
    note: str | None = None

    @property
    def failed(self) -> int:
        """How many cases had a wrong answer."""
        return len(self.failures)


def run_known_answers(
    device: Device,
    files: Sequence[VectorFile],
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
        require_placed(file, known)
    plans = [_plan(device, file, masked) for file in files]
    generator = np.random.default_rng(seed)
    done = sum(result.skipped for result, _ in plans)
    for result, checks in plans:
        for check in checks:
            reason = _fault(device, check, generator)
            if reason is None:
                result.passed += 1
            else:
                result.failures.append(Failure(check.case.name, check.case.place, reason))
            done += 1
            report(done)
    return [result for result, _ in plans]


def _plan(device: Device, file: VectorFile, masked: bool) -> tuple[FileResult, list[Check]]:
    note = None
    if masked and file.operation == "verify":
        masked, note = False, "on the ordinary verify, which has no secret to mask"
    try:
        names = operations_for(file.operation, masked)
        operations = {name: device.find(file.scheme, name, masked) for name in names}
    except InputError as absence:
        return FileResult(str(file.path), skipped=len(file.cases), skip_reason=str(absence)), []
    retry_name = f"{file.scheme}.{file.operation}-retry"
    retry = next((op for op in device.operations if str(op) == retry_name), None)
    checks = [decode_case(case, operations, retry) for case in file.cases]
    kept = [check for check in checks if not (masked and _has_zero_seed(check))]
    skipped = len(checks) - len(kept)
    reason = "masked code refuses a seed of all zeros, whose shares are equal" if skipped else None
    return FileResult(str(file.path), skipped=skipped, skip_reason=reason, note=note), kept


def _has_zero_seed(check: Check) -> bool:
    coins = check.inputs.get("coins", b"")
    return any(not any(coins[at : at + _SEED_BYTES]) for at in range(0, len(coins), _SEED_BYTES))


def _fault(device: Device, check: Check, generator: np.random.Generator) -> str | None:
    """Say what is wrong with the device's answer, if anything."""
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
    for name, expected in check.expected.items():
        for offset, (got, wanted) in enumerate(zip(outputs[name], expected, strict=True)):
            if got != wanted:
                return f"byte {offset} of {name} is {got:02x}, not {wanted:02x}"
    return None


def _wrong_verdict(check: Check, accepted: bool) -> str:
    if accepted:
        return "the firmware accepts it, but it is not valid"
    key = "pk" if "pk" in check.inputs else "sk"
    why = "" if "sig" in check.inputs else f": {key_fault(check.operation.scheme, key)}"
    return f"it is valid, but the firmware refuses it{why}"
