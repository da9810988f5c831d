"""What to run for each kind of scheme, on which inputs, and how its outputs are checked."""

import hashlib
from collections.abc import Callable, Sequence

from pqlab_capture.checks.bench.runner import Runner
from pqlab_capture.device import Device, Operation
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.families import parameter_set
from pqlab_capture.schemes.keccak.derivation import derivation_experiments
from pqlab_capture.values import value_sizes

_MESSAGE_BYTES = 59


def _handle_masked_key(runner: Runner, key: bytes) -> None:
    for name in ("import-key", "export-key", "refresh-key"):
        if name in runner.wanted:
            runner.expect(name, runner.run(name, sk=key)["sk"], key, "keygen")
    if from_seed := runner.wanted.get("keygen-seed"):
        seed = runner.generator.bytes(value_sizes(from_seed)[0]["seed"])
        made = runner.run(from_seed.name, seed=seed)
        plain = runner.device.find(runner.scheme, "keygen")
        expected = runner.device.run(plain, {"coins": seed}).outputs
        runner.expect(from_seed.name, made, expected, "the unmasked keygen")


def _check_key(runner: Runner, key: bytes) -> None:
    if "check-sk" in runner.wanted:
        runner.expect("check-sk", any(runner.run("check-sk", sk=key)["valid"]), True, "keygen")


def _kem(runner: Runner) -> None:
    keys = runner.run("keygen")
    sent = runner.run("encaps", pk=keys["pk"])
    received = runner.run("decaps", sk=keys["sk"], ct=sent["ct"])
    runner.expect("decaps", received["ss"], sent["ss"], "encaps")
    _check_key(runner, keys["sk"])
    if "import-key" in runner.wanted:
        runner.expect("decaps", received["sk"], keys["sk"], "keygen")
        _handle_masked_key(runner, keys["sk"])
    for own in parameter_set(runner.scheme).own_operations:
        if own.name in runner.wanted:
            inputs = own.inputs({**keys, **sent})
            expected = own.expect(inputs)
            outputs = runner.run(own.name, **inputs)
            got = {name: outputs[name] for name in expected}
            runner.expect(own.name, got, expected, own.reference)


def _signature(runner: Runner) -> None:
    keys, message = runner.run("keygen"), runner.generator.bytes(_MESSAGE_BYTES)
    signature = runner.run("sign", sk=keys["sk"], msg=message)["sig"]
    valid = any(runner.run("verify", pk=keys["pk"], msg=message, sig=signature)["valid"])
    runner.expect("verify", valid, True, "sign")
    _check_key(runner, keys["sk"])
    if "import-key" in runner.wanted:
        _handle_masked_key(runner, keys["sk"])


def _keccak(runner: Runner) -> None:
    # SHAKE128 of 167 bytes is one permutation, and shows 168 bytes of its result.
    message = runner.generator.bytes(167)
    state = runner.run("f1600", input=message + bytes([0x1F | 0x80]) + bytes(32))["output"]
    runner.expect("f1600", state[:168], hashlib.shake_128(message).digest(168), "hashlib")
    digest = runner.run("sha3-512", input=message[:64])["output"]
    runner.expect("sha3-512", digest, hashlib.sha3_512(message[:64]).digest(), "hashlib")
    for each in derivation_experiments():
        if each.operation in runner.wanted and each.expect:
            inputs = {part.value: runner.generator.bytes(part.size) for part in each.parts}
            outputs = runner.run(each.operation, **inputs)
            runner.expect(each.operation, outputs, each.expect(inputs), "the reference")


def _gadget(runner: Runner, operation: Operation, twin: Operation | None) -> None:
    """Zero is in every gadget's range, and its shares are as random as any other value's."""
    sizes = value_sizes(operation)[0]
    inputs = {name: bytes(size) for name, size in sizes.items() if name != "coins"}
    outputs = runner.run_operation(operation, inputs)
    if twin and value_sizes(twin) == value_sizes(operation) and "coins" not in sizes:
        expected = runner.run_operation(twin, inputs)
        runner.expect(operation.name, outputs, expected, "its twin, masked or unmasked")
    else:
        runner.unchecked.add(operation.name)


# A scheme gets the round of whichever of these operations it has.
_ROUNDS: dict[str, Callable[[Runner], None]] = {
    "decaps": _kem,
    "verify": _signature,
    "f1600": _keccak,
}


def run_round(runner: Runner) -> None:
    """Run each operation that is to be measured once, on fresh inputs.

    Of those that the scheme's round leaves out, any with a masked form is taken for a gadget,
    unless it is another way to sign.
    """
    before = {operation: len(samples) for operation, samples in runner.samples.items()}
    names = {operation.name for operation in runner.operations}
    if one_round := next((each for name, each in _ROUNDS.items() if name in names), None):
        one_round(runner)
    for name, operation in runner.wanted.items():
        twin = next((op for op in runner.operations if op.name == name and op != operation), None)
        left_out = len(runner.samples.get(operation, ())) == before.get(operation, 0)
        if left_out and (operation.masked or twin) and not (operation.signs or operation.is_lab):
            _gadget(runner, operation, twin)


def measurable_schemes(device: Device, masked: bool) -> list[str]:
    """Return the schemes that have a masked, or an unmasked, operation to measure."""
    known = {op.scheme for op in device.operations if op.name in _ROUNDS or op.masked}
    offered = {op.scheme for op in device.operations if op.masked == masked}
    return [scheme for scheme in device.schemes if scheme in known & offered]


def choose_schemes(device: Device, names: Sequence[str], masked: bool) -> list[str]:
    """Check the schemes that the user named; with none named, return all that can be measured."""
    choices = measurable_schemes(device, masked)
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
