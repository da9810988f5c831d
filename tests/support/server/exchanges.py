"""Raw exchanges with a server, and inputs for its operations."""

import hashlib
import random

from pqlab_capture.device.simpleserial import decode_reply


def frames(link, wire):
    """Send bytes, and return every frame that comes back before the line is quiet."""
    link.write(wire)
    received = b""
    while arrived := link.read(0.02):
        received += arrived
    *whole, rest = received.split(b"\0")
    assert rest == b""
    return [decode_reply(frame) for frame in whole]


def statuses(link, wire):
    return [payload[0] for kind, payload in frames(link, wire) if kind == ord("e")]


def assert_works(device):
    message = bytes(range(64))
    result = device.run(device.find("keccak", "sha3-512"), {"input": message})
    assert result.outputs["output"] == hashlib.sha3_512(message).digest()


def random_inputs(operation, seed=0):
    generator = random.Random(seed)
    buffers = operation.buffers.values()
    inputs = {b.name: generator.randbytes(b.size) for b in buffers if b.is_input}
    if "sk" in inputs:
        # A Saber key starts with small coefficients; others are refused.
        secret_bytes = len(inputs["sk"]) * 3 // 5
        inputs["sk"] = bytes(secret_bytes) + inputs["sk"][secret_bytes:]
    return inputs
