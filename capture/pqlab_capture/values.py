"""Runs an operation on plain values, whether its buffers hold them whole or in two shares.

For known answers and benchmarks only: the device sees shares, but the host recombines them.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pqlab_capture.device import Device, Message, Operation, RunResult
from pqlab_capture.sharing import sharing_of


def _row(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8).reshape(1, -1)


def value_sizes(operation: Operation) -> tuple[dict[str, int], dict[str, int]]:
    """Return the size of each input by name, and that of each output."""
    buffers = {
        name.removesuffix(".0"): buffer
        for name, buffer in operation.buffers.items()
        if not name.endswith(".1")
    }
    return (
        {name: buffer.size for name, buffer in buffers.items() if buffer.is_input},
        {name: buffer.size for name, buffer in buffers.items() if buffer.is_output},
    )


def signature_inputs(signature: bytes, size: int) -> dict[str, bytes]:
    """The inputs of "verify-mu" for a signature of any length, whose buffer has `size` bytes."""
    length = min(len(signature), 2**32 - 1).to_bytes(4, "little")
    return {"sig": bytes(signature[:size]).ljust(size, b"\0"), "length": length}


def run_on_values(
    device: Device,
    operation: Operation,
    inputs: Mapping[str, bytes],
    generator: np.random.Generator,
    *,
    trng_coins: bool = False,
    deterministic: bool = False,
    message: Message | None = None,
) -> RunResult:
    """Share the inputs as the operation needs, run it, and recombine its outputs."""
    loaded: dict[str, bytes] = {}
    for name, value in inputs.items():
        if f"{name}.0" in operation.buffers:
            mask = generator.bytes(len(value))
            share = sharing_of(operation.name, name).first_share(_row(value), _row(mask))
            loaded |= {f"{name}.0": share.tobytes(), f"{name}.1": mask}
        else:
            loaded[name] = value
    result = device.run(
        operation, loaded, trng_coins=trng_coins, deterministic=deterministic, message=message
    )
    outputs = dict(result.outputs)
    for name in value_sizes(operation)[1]:
        if name not in outputs:
            shares = (_row(outputs.pop(f"{name}.{number}")) for number in (0, 1))
            outputs[name] = sharing_of(operation.name, name).join(*shares).tobytes()
    return replace(result, outputs=outputs)
