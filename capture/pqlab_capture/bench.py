"""Cycles and memory of a device's operations, on fresh inputs, with every output checked."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from pqlab_capture.device import Device, Operation
from pqlab_capture.errors import InputError
from pqlab_capture.reference import saber_inner_product
from pqlab_capture.targets import Target
from pqlab_capture.values import run_on_values, value_sizes


class WrongAnswerError(Exception):
    """An operation gave a wrong output, so its figures mean nothing (exit status 1)."""


@dataclass(frozen=True)
class Measurement:
    """The cost of one operation. Its fields are the keys of `pqlab bench --json`.

    Attributes:
        cycles: The mean, without the harness. None, like `timing`, where the target gives no
            cycle figures.
        instructions: The mean while the trigger is high. None on a board.
        ram_bytes: Peak stack. No operation has another working buffer or a key object.
        random_bytes: The mean, coins and masks together.
        timing: "modelled" or "measured".
    """

    scheme: str
    op: str
    masked: bool
    runs: int
    cycles: int | None
    cycles_min: int | None
    cycles_max: int | None
    instructions: int | None
    ram_bytes: int
    random_bytes: int
    timing: str | None
    clock_hz: int


@dataclass(frozen=True)
class _Sample:
    cycles: int
    instructions: int
    stack_bytes: int
    random_bytes: int


class _Runner:
    """Runs one scheme's operations, and keeps samples of the masked or the unmasked ones."""

    def __init__(self, target: Target, scheme: str, masked: bool, seed: int) -> None:
        self.generator = np.random.default_rng([seed, *scheme.encode()])
        self.wanted = {
            operation.name: operation
            for operation in target.device.operations
            if (operation.scheme, operation.masked) == (scheme, masked)
        }
        self.samples: dict[Operation, list[_Sample]] = {}
        self._target = target
        self._scheme = scheme

    def run(self, name: str, **inputs: bytes) -> Mapping[str, bytes]:
        """Run the wanted operation of this name, or else the unmasked one, for its outputs."""
        target, device = self._target, self._target.device
        operation = self.wanted.get(name) or device.find(self._scheme, name)
        result = run_on_values(device, operation, inputs, self.generator, trng_coins=True)
        if name in self.wanted:
            instructions = target.machine.window[1] if target.machine else 0
            sample = _Sample(result.cycles, instructions, device.stack_bytes(), result.random_bytes)
            self.samples.setdefault(operation, []).append(sample)
        return result.outputs

    def expect(self, name: str, got: bytes, expected: bytes, reference: str) -> None:
        if got != expected:
            raise WrongAnswerError(
                f"{self._scheme}.{name} disagrees with {reference}; "
                "run `pqlab kat` to find the fault"
            )


def _kem_round(runner: _Runner) -> None:
    keys = runner.run("keygen")
    sent = runner.run("encaps", pk=keys["pk"])
    received = runner.run("decaps", sk=keys["sk"], ct=sent["ct"])
    runner.expect("decaps", received["ss"], sent["ss"], "encaps")
    if operation := runner.wanted.get("inner-product"):
        secret = keys["sk"][: value_sizes(operation)[0]["s"]]
        product = runner.run("inner-product", s=secret, ct=sent["ct"])["v"]
        expected = saber_inner_product(secret, sent["ct"])
        runner.expect("inner-product", product, expected, "schoolbook multiplication")


def _keccak_round(runner: _Runner) -> None:
    # SHAKE128 of 167 bytes is one permutation, and shows 168 bytes of its result.
    message = runner.generator.bytes(167)
    state = runner.run("f1600", input=message + bytes([0x1F | 0x80]) + bytes(32))["output"]
    runner.expect("f1600", state[:168], hashlib.shake_128(message).digest(168), "hashlib")
    digest = runner.run("sha3-512", input=message[:64])["output"]
    runner.expect("sha3-512", digest, hashlib.sha3_512(message[:64]).digest(), "hashlib")


# A scheme gets the round of whichever of these operations it has.
_ROUNDS: dict[str, Callable[[_Runner], None]] = {"decaps": _kem_round, "f1600": _keccak_round}


def choose_schemes(device: Device, names: Sequence[str], masked: bool) -> list[str]:
    """Check the schemes that the user named; with none named, return all that can be measured."""
    known = {operation.scheme for operation in device.operations if operation.name in _ROUNDS}
    offered = {operation.scheme for operation in device.operations if operation.masked == masked}
    choices = [scheme for scheme in device.schemes if scheme in known & offered]
    if not choices:
        raise InputError("the firmware has no such operations to measure; use another image")
    chosen = list(dict.fromkeys(name.strip().lower() for name in names))
    for name in chosen:
        if name not in choices:
            raise InputError(
                f"the firmware has no {'masked ' if masked else ''}scheme {name!r}; "
                f"choose from {', '.join(choices)}"
            )
    return chosen or choices


def run_benchmarks(
    target: Target,
    schemes: Sequence[str] = (),
    *,
    masked: bool = False,
    runs: int = 5,
    seed: int = 0,
    report: Callable[[int], None] = lambda done: None,
) -> list[Measurement]:
    """Measure the masked or the unmasked operations of `schemes`, by default of all.

    Coins come from the target's TRNG, inside the measured time. `seed` decides the other inputs
    and their shares, and `report` is told how many runs are done, over all schemes.
    """
    if runs < 1:
        raise InputError(f"cannot average {runs} runs; ask for at least 1")
    device = target.device
    measurements = []
    for position, scheme in enumerate(choose_schemes(device, schemes, masked)):
        names = {operation.name for operation in device.operations if operation.scheme == scheme}
        one_round = next(one_round for name, one_round in _ROUNDS.items() if name in names)
        runner = _Runner(target, scheme, masked, seed)
        for run in range(runs):
            one_round(runner)
            report(position * runs + run + 1)
        measurements += [_summarise(target, *item) for item in runner.samples.items()]
    return measurements


def _summarise(target: Target, operation: Operation, samples: Sequence[_Sample]) -> Measurement:
    cycles = [sample.cycles for sample in samples]
    timed = target.timing is not None
    return Measurement(
        scheme=operation.scheme,
        op=operation.name,
        masked=operation.masked,
        runs=len(samples),
        cycles=round(fmean(cycles)) if timed else None,
        cycles_min=min(cycles) if timed else None,
        cycles_max=max(cycles) if timed else None,
        instructions=round(fmean(s.instructions for s in samples)) if target.simulated else None,
        ram_bytes=max(sample.stack_bytes for sample in samples),
        random_bytes=round(fmean(sample.random_bytes for sample in samples)),
        timing=target.timing,
        clock_hz=target.device.clock_hz,
    )
