"""Decodes a known-answer case into a run of one of the device's operations."""

from collections.abc import Mapping
from dataclasses import dataclass

from pqlab_capture.checks.known_answers.vectors import Case
from pqlab_capture.device import Message, Operation
from pqlab_capture.device.message import MAX_CONTEXT_BYTES
from pqlab_capture.errors import InputError
from pqlab_capture.values import signature_inputs, value_sizes

_INTERFACES = ("pure", "internal", "mu")
_OPERATIONS = {
    "keycheck": ("check-pk", "check-sk-format"),
    "sign": ("sign-mu",),
    "verify": ("verify-mu",),
}
# Masked code checks a public key as it encapsulates, and a secret key as it imports it.
_MASKED_OPERATIONS = _OPERATIONS | {"keycheck": ("encaps", "import-key")}
# It refuses coins of all zeros, but takes any seed.
_MASKED_OPERATIONS["keygen"] = ("keygen-seed",)
_DETERMINISTIC_RND = bytes(32)  # FIPS 204, algorithm 2


@dataclass(frozen=True)
class Check:
    """A run, and the outputs that it must give."""

    case: Case
    operation: Operation
    inputs: Mapping[str, bytes]
    expected: Mapping[str, bytes]
    deterministic: bool = False
    message: Message | None = None


def operations_for(file_operation: str, masked: bool = False) -> tuple[str, ...]:
    """The device's operations that run a file named after `file_operation`."""
    return (_MASKED_OPERATIONS if masked else _OPERATIONS).get(file_operation, (file_operation,))


def decode_case(
    case: Case, operations: Mapping[str, Operation], retry: Operation | None = None
) -> Check:
    """Decode a case for one of `operations`, which are those of `operations_for` by name.

    `retry` is the same operation with coins for a second draw, and runs the cases that have them.
    """
    operation = _choose(case, operations)
    if retry and len(case.value("coins")) == retry.buffers["coins"].size:
        operation = retry
    sizes, output_sizes = value_sizes(operation)
    inputs: dict[str, bytes] = {}
    if len(operations) > 1:
        output_sizes = {"valid": 1}
        # Any coins will do but zeros, which masked code refuses.
        inputs = {"coins": b"\1" * sizes["coins"]} if "coins" in sizes else {}
    message = _message(case) if "mu" in sizes else None
    if operation.name == "keygen-seed" and case.has("coins"):
        inputs = {"seed": case.value("coins", sizes["seed"])}
    deterministic = operation.signs and _is_deterministic(case, operation, sizes["coins"])
    if message is not None:
        del sizes["mu"]
    if deterministic:
        del sizes["coins"]
    if operation.name == "verify-mu":
        inputs = signature_inputs(case.value("sig"), sizes["sig"])
    inputs |= {name: case.value(name, size) for name, size in sizes.items() if name not in inputs}
    expected = {
        name: bytes([case.truth(name)]) if name == "valid" else case.value(name, size)
        for name, size in output_sizes.items()
    }
    return Check(case, operation, inputs, expected, deterministic, message)


def _is_deterministic(case: Case, operation: Operation, coin_bytes: int) -> bool:
    """Masked ML-DSA takes coins of all zeros only as the variant that they stand for."""
    coins = case.value("coins")
    return not coins or (operation.masked and coins == bytes(coin_bytes) == _DETERMINISTIC_RND)


def _choose(case: Case, operations: Mapping[str, Operation]) -> Operation:
    if len(operations) == 1:
        return next(iter(operations.values()))
    keys = [key for key in ("pk", "sk") if case.has(key)]
    if len(keys) != 1:
        raise InputError(f"{case.place}: a key check takes either 'pk' or 'sk'; give one of them")
    return list(operations.values())[keys == ["sk"]]


def _message(case: Case) -> Message | None:
    """None if the case gives mu itself."""
    default = "mu" if case.has("mu") else "pure"
    interface = case.word("interface", _INTERFACES) if case.has("interface") else default
    if interface == "mu":
        return None
    context = case.value("ctx") if case.has("ctx") else b""
    most = MAX_CONTEXT_BYTES if interface == "pure" else 0
    if len(context) > most:
        raise InputError(
            f"{case.place}: 'ctx' has {len(context)} bytes; "
            f"the {interface} interface takes {f'at most {most}' if most else 'none'}"
        )
    return Message(case.value("msg"), context, interface == "internal")
