"""SHA-512 against hashlib, and what it leaves behind."""

import hashlib
from functools import partial

import numpy as np
import pytest

BLOCK = 128


def digest(target, pieces, length=64):
    state, out = np.full(25, 0x6E6E, np.uint64), bytearray(length)
    target.call("pqlab_sha512_init", state)
    for piece in pieces:
        target.call("pqlab_sha512_absorb", state, piece, len(piece))
    target.call("pqlab_sha512_finish", state, out, length)
    assert not state.any(), "finish must wipe the state"
    return out


def messages(rng, length):
    return [bytes(length), b"\xff" * length, *(rng.bytes(length) for _ in range(3))]


def test_lengths_around_the_padding_and_the_block(any_target, rng):
    for length in (0, 1, 110, 111, 112, 113, 127, 128, 129, 239, 240, 255, 256, 257, 1159):
        message = rng.bytes(length)
        assert digest(any_target, [message]) == hashlib.sha512(message).digest(), length


@pytest.mark.parametrize("cuts", [(0, 0), (1, 128), (1, 300), (127, 129), (128, 256), (33, 65)])
def test_split_absorbs(any_target, rng, cuts):
    message = rng.bytes(400)
    pieces = [message[start:end] for start, end in zip((0, *cuts), (*cuts, None), strict=True)]
    assert digest(any_target, pieces) == hashlib.sha512(message).digest()


@pytest.mark.parametrize("length", [0, 1, 32, 63])
def test_truncation(any_target, length):
    assert digest(any_target, [b"abc"], length) == hashlib.sha512(b"abc").digest()[:length]


def test_compression_of_a_padded_message(kernel_target, rng):
    for message in messages(rng, 3 * BLOCK - 17):
        padded = message + b"\x80" + (8 * len(message)).to_bytes(16, "big")
        state = np.zeros(25, np.uint64)
        kernel_target.call("pqlab_sha512_init", state)
        for start in range(0, len(padded), BLOCK):
            block = padded[start : start + BLOCK]
            kernel_target.call(f"pqlab_sha512_compress{kernel_target.suffix}", state, block)
        assert state[:8].astype(">u8").tobytes() == hashlib.sha512(message).digest()


def remains(target, operation, inputs):
    """The distinct triples of dead stack, cycles and FPU registers."""
    return {
        (target.stack_after(partial(operation, data)), target.cycles, target.fpu_registers())
        for data in inputs
    }


def test_m4_compression_takes_one_time_and_leaves_nothing(kernel_m4, rng):
    def compress(suffix, block):
        state = np.frombuffer(block[:64], np.uint64).copy()
        kernel_m4.call(f"pqlab_sha512_compress_{suffix}", state, block)

    blocks = messages(rng, BLOCK)
    assert len(remains(kernel_m4, partial(compress, "m4"), blocks)) == 1
    control = remains(kernel_m4, partial(compress, "portable"), blocks)
    assert len(control) > 1, "the twin leaves its spills to pqlab_sha512_finish"


def test_finish_wipes_what_the_twin_spilled(kernel_m3, rng):
    seen = remains(kernel_m3, lambda message: digest(kernel_m3, [message]), messages(rng, 250))
    assert len(seen) == 1
