"""Checks the operations of a command server, in the simulator."""

import os
import random
from collections.abc import Callable, Mapping, Sequence, Set

from pqlab_capture.checks.constant_time.cases import Case, ordinary_case, other_cases
from pqlab_capture.checks.constant_time.decisions import require_documented
from pqlab_capture.checks.constant_time.outcome import Collector, Outcome
from pqlab_capture.checks.constant_time.secrets import secret_regions
from pqlab_capture.device import Operation, StatusError
from pqlab_capture.device.protocol import Status
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.targets import connect
from pqlab_capture.targets.simulator import REQUEST_CYCLES
from pqlab_sim import Event
from pqlab_sim.taint import Tracker

_OPERATION_CYCLES = 2**31  # signing repeats a random number of times


class FirmwareCheck:
    """One image, booted."""

    def __init__(
        self,
        image: str | os.PathLike[str],
        profile: str | None,
        reasons: Mapping[str, str],
        seed: int,
        cpu: str | None = None,
    ) -> None:
        target = connect(image=image, profile=profile, seed=seed, cpu=cpu)
        self.device = target.device
        self._machine = target.require_machine()
        self._tracker = Tracker(self._machine)
        require_documented(self._tracker.markers, reasons, self._machine.image.path)
        self._collector = Collector(self._tracker)
        self._reasons = reasons
        self._seed = seed

    def choose(self, names: Sequence[str]) -> dict[str, set[str]]:
        """Operations by scheme, for names of the form SCHEME[.OPERATION]; with none, all."""
        chosen: dict[str, set[str]] = {}
        for name in names or self.device.schemes:
            scheme, dot, operation = name.strip().lower().partition(".")
            offered = {op.name: None for op in self.device.operations if op.scheme == scheme}
            if not offered:
                raise InputError(
                    f"the firmware has no scheme {scheme!r}; "
                    f"choose from {', '.join(self.device.schemes)}"
                )
            if dot and operation not in offered:
                raise InputError(
                    f"{scheme} has no operation {operation!r}; choose from {', '.join(offered)}"
                )
            chosen.setdefault(scheme, set()).update([operation] if dot else offered)
        return chosen

    def check(
        self, scheme: str, chosen: Set[str], number: int, between_runs: Callable[[], None]
    ) -> None:
        """Run every case of the chosen operations, on the scheme's inputs number `number`.

        Those before them in the firmware's table run too, to make their keys and ciphertexts.
        """
        operations = [op for op in self.device.operations if op.scheme == scheme]
        while operations[-1].name not in chosen:
            operations.pop()
        known: dict[str, bytes] = {}
        for operation in operations:
            rng = random.Random(f"{self._seed}/{operation}/{number}")
            ordinary = ordinary_case(operation, known, rng)
            known |= ordinary.inputs
            known |= self._run(operation, ordinary, operation.name in chosen)
            if operation.name not in chosen or not secret_regions(operation):
                continue
            for case in other_cases(operation, ordinary, rng):
                between_runs()
                try:
                    self._run(operation, case, True)
                except StatusError as error:
                    if error.status != Status.KEY:
                        raise

    def outcome(self, build: str) -> Outcome:
        """What the checks so far have found."""
        return self._collector.outcome(build, self._reasons)

    def _run(self, operation: Operation, case: Case, tracked: bool) -> dict[str, bytes]:
        """Buffers go straight to memory and back, since the UART would take most of the time."""
        machine, device = self._machine, self.device
        device.prepare(operation, trng_coins=case.trng_coins, deterministic=case.deterministic)
        for name, value in case.inputs.items():
            machine.write(operation.buffers[name].address, value)
        device.start()
        if tracked:
            self._follow(operation)
        device.finish()
        return {
            name: machine.read(buffer.address, buffer.size)
            for name, buffer in operation.buffers.items()
            if buffer.is_output
        }

    def _follow(self, operation: Operation) -> None:
        machine = self._machine
        if not machine.run(REQUEST_CYCLES, Event.TRIGGER_ROSE):
            raise TargetError(f"{operation} does not start; the target is {machine.whereabouts()}")
        # To the reply, so that the server's own use of the operation's status counts too.
        trail = self._tracker.follow(
            secret_regions(operation), Event.TRANSMITTED, _OPERATION_CYCLES
        )
        self._collector.add(str(operation), trail)
