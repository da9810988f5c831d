"""Runs known-answer files on a device. An operation's buffers name the fields that it needs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pqlab_capture.device import Device, Operation, StatusError
from pqlab_capture.errors import InputError
from pqlab_capture.protocol import Status
from pqlab_capture.values import run_on_values, value_sizes
from pqlab_capture.vectors import Case, VectorFile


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

    @property
    def failed(self) -> int:
        """How many cases had a wrong answer."""
        return len(self.failures)


@dataclass(frozen=True)
class _Check:
    """A case, decoded for an operation."""

    case: Case
    operation: Operation
    inputs: Mapping[str, bytes]
    expected: Mapping[str, bytes]


def run_known_answers(
    device: Device,
    files: Sequence[VectorFile],
    *,
    masked: bool = False,
    seed: int = 0,
    report: Callable[[int], None] = lambda done: None,
) -> list[FileResult]:
    """Check every case that the firmware has an operation for, and count the others as skipped.

    A malformed case raises `InputError` before anything runs. `seed` decides how inputs are split
    into shares, and `report` is told how many cases are done.
    """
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


def _plan(device: Device, file: VectorFile, masked: bool) -> tuple[FileResult, list[_Check]]:
    try:
        operation = device.find(file.scheme, file.operation, masked)
    except InputError as absence:
        return FileResult(str(file.path), skipped=len(file.cases), skip_reason=str(absence)), []

    def decode(case: Case, sizes: Mapping[str, int]) -> dict[str, bytes]:
        return {name: case.value(name, size) for name, size in sizes.items()}

    inputs, outputs = value_sizes(operation)
    checks = [_Check(c, operation, decode(c, inputs), decode(c, outputs)) for c in file.cases]
    return FileResult(str(file.path)), checks


def _fault(device: Device, check: _Check, generator: np.random.Generator) -> str | None:
    """Say what is wrong with the device's answer, if anything."""
    try:
        outputs = run_on_values(device, check.operation, check.inputs, generator).outputs
    except StatusError as error:
        if error.status not in (Status.KEY, Status.COINS):
            raise
        return str(error)
    for name, expected in check.expected.items():
        for offset, (got, wanted) in enumerate(zip(outputs[name], expected, strict=True)):
            if got != wanted:
                return f"byte {offset} of {name} is {got:02x}, not {wanted:02x}"
    return None
