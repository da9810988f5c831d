"""The inputs that an operation is checked on: an ordinary one, and those that reach other paths."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from pqlab_capture.checks.constant_time.secrets import secret_parts
from pqlab_capture.device.description import Operation
from pqlab_capture.schemes.families import parameter_set


@dataclass(frozen=True)
class Case:
    """One run. Only the ordinary case must succeed; the others may have their key refused."""

    name: str
    inputs: Mapping[str, bytes]
    trng_coins: bool = False
    deterministic: bool = False


def ordinary_case(operation: Operation, known: Mapping[str, bytes], rng: random.Random) -> Case:
    """Inputs from the earlier operations of its scheme where they fit, and otherwise random."""
    inputs = {}
    for name, buffer in operation.buffers.items():
        if not buffer.is_input:
            continue
        if name == "length" and "sig" in operation.buffers:
            inputs[name] = operation.buffers["sig"].size.to_bytes(buffer.size, "little")
        elif not name.startswith("coins") and len(known.get(name, b"")) == buffer.size:
            inputs[name] = known[name]
        else:
            inputs[name] = rng.randbytes(buffer.size)
    if start := parameter_set(operation.scheme).special_coins.get(operation.name):
        inputs["coins"] = start + inputs["coins"][len(start) :]
    return Case("ordinary", inputs)


def _flipped(value: bytes, rng: random.Random) -> bytes:
    number = int.from_bytes(value, "little") ^ 1 << rng.randrange(8 * len(value))
    return number.to_bytes(len(value), "little")


def _all_ones(value: bytes, parts: list[range]) -> bytes:
    changed = bytearray(value)
    for part in parts:
        changed[part.start : part.stop] = b"\xff" * len(part)
    return bytes(changed)


def other_cases(operation: Operation, ordinary: Case, rng: random.Random) -> Iterator[Case]:
    """Variations of the ordinary case."""
    inputs = ordinary.inputs

    def changed(name: str, buffer: str, value: bytes) -> Case:
        return Case(name, {**inputs, buffer: value})

    if "coins" in inputs or "coins.0" in inputs:
        yield replace(ordinary, name="coins from the TRNG", trng_coins=True)
    if "ct" in inputs:
        yield changed("ct with one bit flipped", "ct", _flipped(inputs["ct"], rng))
        yield changed("random ct", "ct", rng.randbytes(len(inputs["ct"])))
    if "pk" in inputs:
        yield changed("pk of all ones", "pk", b"\xff" * len(inputs["pk"]))
    if "sk" in inputs:
        key = inputs["sk"]
        parts = secret_parts(operation.scheme, operation.buffers["sk"])
        yield changed("sk with secrets of all ones", "sk", _all_ones(key, parts))
        yield changed("random sk", "sk", rng.randbytes(len(key)))
    if operation.signs:
        yield replace(ordinary, name="deterministic", deterministic=True)
    if operation.signs and "sk" in inputs:
        key = inputs["sk"]
        for name, part in parameter_set(operation.scheme).extreme_signing_keys.items():
            yield changed(name, "sk", _all_ones(key, [range(len(key))[part]]))
