"""Runs the cases of ACVP and Wycheproof, each of which may take several operations."""

from collections.abc import Mapping

import numpy as np

from pqlab_capture.checks.known_answers import verdicts
from pqlab_capture.checks.known_answers.trials import Trial
from pqlab_capture.checks.known_answers.verdicts import CannotRunError
from pqlab_capture.device import Device, Message, Operation, StatusError
from pqlab_capture.device.message import MAX_CONTEXT_BYTES
from pqlab_capture.device.protocol import Status
from pqlab_capture.errors import InputError
from pqlab_capture.values import run_on_values, signature_inputs, value_sizes

Values = Mapping[str, bytes]


class _UnsendableError(Exception):
    """An input has a length that the protocol cannot carry."""


class TrialRunner:
    """Runs trials on a device. A run that recurs, as for the key of a group, is made once."""

    def __init__(self, device: Device, masked: bool, generator: np.random.Generator) -> None:
        self._device = device
        self._masked = masked
        self._generator = generator
        self._seen: dict[object, Values | None] = {}

    def fault(self, trial: Trial) -> str | None:
        """Say what is wrong with the device's answer, if anything, or raise `CannotRunError`."""
        try:
            outputs = self._answer(trial)
        except _UnsendableError as error:
            if trial.valid:
                return f"it is valid, but its {error} has a length that the scheme does not allow"
            raise CannotRunError(
                f"its {error} has a wrong length, which the host refuses before the firmware can"
            ) from None
        except InputError as error:
            raise InputError(f"{trial.case.place}: {error}") from None
        if outputs is None:
            return verdicts.WRONGLY_REFUSED if trial.valid else None
        if trial.valid is False:
            return verdicts.WRONGLY_ACCEPTED
        return verdicts.difference(outputs, trial.expected)

    def _answer(self, trial: Trial) -> Values | None:
        """Every output of the trial's runs, or None if one of them refuses its inputs."""
        scheme, job, known = trial.scheme, trial.job, dict(trial.inputs)
        steps: list[tuple[Operation, Message | None]] = []
        if "seed" in known:
            steps.append((self._find(scheme, "keygen-seed"), None))
        elif "sk" in known and self._masked:
            steps.append((self._find(scheme, "import-key"), None))
        elif job in ("decaps", "check-sk"):  # signing makes its own check
            steps.append((self._find(scheme, "check-sk-format"), None))
        if job == "check-pk" and self._masked:
            job, known["coins"] = "encaps", b"\1" * 32  # masked code checks as it encapsulates
        if job not in ("keygen", "check-sk"):
            name = f"{job}-mu" if job in ("sign", "verify") else job
            steps.append((self._find(scheme, name), trial.message))
        for operation, message in steps:
            if (outputs := self._run(operation, known, message)) is None:
                return None
            known = {**known, **outputs}
        return known

    def _find(self, scheme: str, name: str) -> Operation:
        try:
            return self._device.find(scheme, name, self._masked and name != "verify-mu")
        except InputError as absence:
            raise CannotRunError(str(absence)) from None

    def _run(self, operation: Operation, known: Values, message: Message | None) -> Values | None:
        sizes = value_sizes(operation)[0]
        inputs = {name: known[name] for name in sizes if name in known}
        if "sig" in inputs:
            inputs |= signature_inputs(inputs["sig"], sizes["sig"])
        for name, value in inputs.items():
            if len(value) != sizes[name]:
                raise _UnsendableError(name)
        if message and len(message.context) > MAX_CONTEXT_BYTES:
            raise _UnsendableError("context")
        if operation.masked and operation.signs and inputs.get("coins") == bytes(sizes["coins"]):
            del inputs["coins"]  # ML-DSA's deterministic variant is the one whose rnd is zero
        if operation.masked and verdicts.has_zero_seed(inputs.get("coins", b"")):
            raise CannotRunError(verdicts.ZERO_SEED)
        key = (operation.index, *inputs.items(), message)
        if key not in self._seen:
            self._seen[key] = self._outputs(operation, inputs, message)
        return self._seen[key]

    def _outputs(
        self, operation: Operation, inputs: Values, message: Message | None
    ) -> Values | None:
        try:
            outputs = run_on_values(
                self._device,
                operation,
                inputs,
                self._generator,
                deterministic=operation.signs and "coins" not in inputs,
                message=message,
            ).outputs
        except StatusError as error:
            if error.status != Status.KEY:
                raise
            return None
        if outputs.get("valid", b"\1") != b"\1":
            return None
        return {**outputs, "mu": self._device.read(operation, "mu")} if message else outputs
