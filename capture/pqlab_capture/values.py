"""Runs an operation on plain values, whether its buffers hold them whole or in two shares.

For known answers and benchmarks only: the device sees shares, but the host recombines them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pqlab_capture.device import Device, Operation, RunResult


def unpack(data: bytes, width: int) -> NDArray[np.int64]:
    """Return the numbers of `width` bits in `data`, lowest bit first."""
    bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little").reshape(-1, width)
    return bits @ (1 << np.arange(width, dtype=np.int64))


def pack(numbers: NDArray[np.int64], width: int) -> bytes:
    """Return the low `width` bits of each number, lowest bit first."""
    bits = (numbers[:, None] >> np.arange(width)) & 1
    return np.packbits(bits.astype(np.uint8), bitorder="little").tobytes()


@dataclass(frozen=True)
class _Sharing:
    """Fields of `width` bits whose shares add up modulo 2^`bits`."""

    width: int
    bits: int

    def add(self, first: bytes, second: bytes, sign: int = 1) -> bytes:
        total = unpack(first, self.width) + sign * unpack(second, self.width)
        return pack(total % (1 << self.bits), self.width)


_BOOLEAN = _Sharing(1, 1)
_ARITHMETIC = {("inner-product", "s"): _Sharing(13, 13), ("inner-product", "v"): _Sharing(16, 10)}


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


def run_on_values(
    device: Device,
    operation: Operation,
    inputs: Mapping[str, bytes],
    generator: np.random.Generator,
    *,
    trng_coins: bool = False,
) -> RunResult:
    """Share the inputs as the operation needs, run it, and recombine its outputs."""

    def sharing(name: str) -> _Sharing:
        return _ARITHMETIC.get((operation.name, name), _BOOLEAN)

    loaded: dict[str, bytes] = {}
    for name, value in inputs.items():
        if f"{name}.0" in operation.buffers:
            mask = generator.bytes(len(value))
            loaded |= {f"{name}.0": sharing(name).add(value, mask, -1), f"{name}.1": mask}
        else:
            loaded[name] = value
    result = device.run(operation, loaded, trng_coins=trng_coins)
    raw = result.outputs
    outputs = {
        name: raw[name] if name in raw else sharing(name).add(raw[f"{name}.0"], raw[f"{name}.1"])
        for name in value_sizes(operation)[1]
    }
    return replace(result, outputs=outputs)
