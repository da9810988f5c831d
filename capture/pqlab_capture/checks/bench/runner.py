"""Runs one scheme's operations on plain values, and keeps a sample of each run's cost."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from pqlab_capture.checks.bench import attempts
from pqlab_capture.checks.bench.direct import DirectDevice, Watcher
from pqlab_capture.device import Device, Operation
from pqlab_capture.targets import Target
from pqlab_capture.values import run_on_values, value_sizes
from pqlab_sim.machine import Hold


class WrongAnswerError(Exception):
    """An operation gave a wrong output, so its figures mean nothing (exit status 1)."""


@dataclass(frozen=True)
class Sample:
    """One run. `rejected` is empty unless it signed. A board shows no instructions or holds."""

    cycles: int
    instructions: int
    stack_bytes: int
    random_bytes: int
    rejected: list[attempts.Cost]
    hold: Hold


def fastest_device(target: Target) -> Device:
    """Return the client to measure `target` with."""
    return DirectDevice(target) if target.machine else target.device


class Runner:
    """Measures the masked or the unmasked operations of one scheme.

    On the simulator, what it draws depends on `seed` and the scheme alone. `watch` may name a
    watcher for a measured operation, whose attempts are then not counted.

    Attributes:
        wanted: The operations to measure, by name.
        unchecked: The names of those whose outputs nothing could confirm.
    """

    def __init__(
        self,
        target: Target,
        device: Device,
        scheme: str,
        masked: bool,
        seed: int,
        watch: Callable[[Operation], Watcher | None] = lambda operation: None,
    ) -> None:
        self.device = device
        self.scheme = scheme
        self.generator = np.random.default_rng([seed, *scheme.encode()])
        self.operations = [op for op in device.operations if op.scheme == scheme]
        self.wanted = {op.name: op for op in self.operations if op.masked == masked}
        self.samples: dict[Operation, list[Sample]] = {}
        self.unchecked: set[str] = set()
        self._machine = target.machine
        self._seed = seed
        self._watch = watch

    def run(self, name: str, **inputs: bytes) -> Mapping[str, bytes]:
        """Run the wanted operation of this name, or else the unmasked one, for its outputs."""
        return self.run_operation(
            self.wanted.get(name) or self.device.find(self.scheme, name), inputs
        )

    def run_operation(
        self, operation: Operation, inputs: Mapping[str, bytes]
    ) -> Mapping[str, bytes]:
        """Run any operation of the scheme for its outputs, and sample it if it is wanted."""
        device, machine = self.device, self._machine
        measured = self.wanted.get(operation.name) == operation
        signs = measured and operation.name == "sign"
        rejected: list[attempts.Cost] = []
        if machine:
            machine.seed_rng(self._seed, int(self.generator.integers(2**63)))
        if isinstance(device, DirectDevice):
            device.watcher = self._watch(operation) if measured else None
            if signs and device.watcher is None:
                device.watcher = lambda m: rejected.extend(attempts.watch_rejections(device, m))
        repeated = signs and machine is None
        if repeated:
            inputs = {**inputs, "coins": self.generator.bytes(value_sizes(operation)[0]["coins"])}
        result = run_on_values(device, operation, inputs, self.generator, trng_coins=not repeated)
        if measured:
            instructions = machine.window[1] if machine else 0
            hold = machine.window_hold if machine else Hold()
            stack_bytes = device.stack_bytes()
            if repeated:
                rejected = attempts.log_rejections(device, operation)
            sample = Sample(
                result.cycles, instructions, stack_bytes, result.random_bytes, rejected, hold
            )
            self.samples.setdefault(operation, []).append(sample)
        return result.outputs

    def expect(self, name: str, got: object, expected: object, reference: str) -> None:
        """Raise `WrongAnswerError` unless operation `name` gave what `reference` does."""
        if got != expected:
            raise WrongAnswerError(
                f"{self.scheme}.{name} disagrees with {reference}; "
                "run `pqlab kat` to find the fault"
            )
