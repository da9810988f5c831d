"""Runs an operation on plain values, whether its buffers hold them whole or in two shares.

For known answers and benchmarks only: the device sees shares, but the host recombines them.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pqlab_capture.device import Device, Message, Operation, RunResult
from pqlab_capture.errors import InputError
from pqlab_capture.slots import buffer_names, join_row, sizes_of, slots_of


def _row(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8).reshape(1, -1)


def value_sizes(operation: Operation) -> tuple[dict[str, int], dict[str, int]]:
    """Return the size of each input by name, and that of each output."""
    inputs, outputs = (sizes_of(slots_of(operation, outputs=which)) for which in (False, True))
    return inputs, outputs


def share_inputs(
    operation: Operation, inputs: Mapping[str, bytes], generator: np.random.Generator
) -> dict[str, bytes]:
    """The bytes for the operation's buffers, with each secret freshly shared."""
    slots = slots_of(operation, outputs=False)
    sizes = sizes_of(slots)
    loaded = {name: value for name, value in inputs.items() if name not in sizes}
    for slot in slots:
        if (value := inputs.get(slot.value)) is None:
            continue
        if len(value) != sizes[slot.value]:
            raise InputError(
                f"{slot.value!r} has {len(value)} bytes; {operation} needs {sizes[slot.value]}"
            )
        shares = [slot.part_of(_row(value))]
        if sharing := slot.sharing:
            mask = sharing.mask(_row(generator.bytes(sharing.random_bytes(slot.size))))
            shares = [sharing.first_share(shares[0], mask), mask]
        loaded |= {name: s.tobytes() for name, s in zip(slot.buffers, shares, strict=True)}
    return loaded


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
    loaded = share_inputs(operation, inputs, generator)
    result = device.run(
        operation, loaded, trng_coins=trng_coins, deterministic=deterministic, message=message
    )
    slots = slots_of(operation, outputs=True)
    row = b"".join(result.outputs[name] for name in buffer_names(slots))
    return replace(result, outputs=join_row(slots, _row(row)[0]))
