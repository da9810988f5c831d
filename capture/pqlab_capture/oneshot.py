"""Runs one operation on real secrets: with coins that nobody can guess, leaving nothing behind."""

import hashlib
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from pqlab_capture.device import Device, Message, Operation, StatusError
from pqlab_capture.device.protocol import Status
from pqlab_capture.errors import TargetError
from pqlab_capture.targets import Target
from pqlab_capture.values import run_on_values, value_sizes

CoinSource = Literal["system", "trng", "seed"]


@dataclass(frozen=True)
class Outcome:
    """A run's outputs and cost. `coins` is None for an operation that draws none."""

    operation: Operation
    outputs: Mapping[str, bytes] = field(repr=False)
    cycles: int | None
    timing: str | None
    """Whether the cycles are "modelled" or "measured"."""
    stack_bytes: int
    """The peak use of the stack."""
    coins: CoinSource | None
    simulated: bool
    firmware: str
    """The firmware's build identity."""
    has_cycles: bool = True


def find_for_keys(device: Device, scheme: str, name: str, masked: bool = False) -> Operation:
    """The operation behind a key command. Signatures go through mu, for any length of message."""
    operation = device.find(scheme.strip().lower(), name, masked)
    if "msg" in operation.buffers:
        return device.find(operation.scheme, f"{name}-mu", masked)
    return operation


def run_once(
    target: Target,
    operation: Operation,
    inputs: Mapping[str, bytes],
    *,
    port: str,
    seed: int | None,
    warn: Callable[[str], None],
    deterministic: bool = False,
    message: Message | None = None,
    keep_coins: bool = False,
) -> Outcome:
    """Run `operation`, then clear the target's buffers and stack, whether it succeeded or not.

    The simulator's RNG is a predictable stream, so there the coins come from the operating system.
    They do too if `port`, the name that the target was opened by, is a pseudo-terminal, behind
    which a simulator passes for a board. With a `seed` they come from that, and `warn` is told
    that the results are not secret. With `keep_coins` the host always draws them, and they are
    one more output.

    A malformed key raises `StatusError`. For a masked operation the host shares the inputs and
    joins the outputs.
    """
    device = target.device
    coin_bytes = 0 if deterministic else value_sizes(operation)[0].get("coins", 0)
    source = _coin_source(target, port, seed) if coin_bytes else None
    if keep_coins and source == "trng":
        source = "system"
    loaded = dict(inputs)
    if source == "system":
        loaded["coins"] = os.urandom(coin_bytes)
    elif source == "seed":
        warn("results made with --seed are NOT SECRET: anyone can repeat them. Use them for tests")
        stream = hashlib.shake_256(f"pqlab {operation.scheme}.{operation.name} {seed}".encode())
        loaded["coins"] = stream.digest(coin_bytes)
    try:
        if "sk" in inputs:
            _check_secret_key(device, operation, inputs["sk"])
        result = run_on_values(
            device,
            operation,
            loaded,
            np.random.default_rng(),
            trng_coins=source == "trng",
            deterministic=deterministic,
            message=message,
        )
        stack_bytes = device.stack_bytes()
    finally:
        try:
            _wipe(device, operation)
        except TargetError:
            if not target.simulated:
                warn("the board may still hold secrets, as it could not be wiped; switch it off")
    cycles = result.cycles if target.timing else None
    return Outcome(
        operation,
        {**result.outputs, "coins": loaded["coins"]} if keep_coins else result.outputs,
        cycles,
        target.timing,
        stack_bytes,
        source,
        target.simulated,
        device.identity,
        target.has_cycles,
    )


def _check_secret_key(device: Device, user: Operation, key: bytes) -> None:
    check = device.find(user.scheme, "import-key" if user.masked else "check-sk", user.masked)
    if device.run(check, {"sk": key}).outputs["valid"] != b"\1":
        raise StatusError("the secret key", Status.KEY)


def _coin_source(target: Target, port: str, seed: int | None) -> CoinSource:
    if seed is not None:
        return "seed"
    pseudo_terminal = re.match(r"/dev/(pts/|ttys\d)", os.path.realpath(port))
    is_board = port != "sim" and not pseudo_terminal
    return "trng" if is_board and not target.simulated else "system"


def _wipe(device: Device, used: Operation) -> None:
    """Preparing any other operation zeroes every buffer and paints over the stack."""
    device.prepare(next(other for other in device.operations if other.index != used.index))
