"""The permutations, with and without the SHA-3 instructions."""

import hashlib

import numpy as np
import pytest

from pqlab_capture.targets.neon.process import BASE_CORE, SHA3_CORE
from support.neon.twins import agree, byte_strings, room


def permuted(caller, suffix, data, lanes=25):
    """A state's layout is each twin's own, so the bytes go in and out through that twin."""
    empty = np.zeros(200, np.uint8)
    state = caller.call(f"pqlab_keccak_xor_lanes_{suffix}", empty, data, lanes).arrays[0]
    state = caller.call(f"pqlab_keccak_xor_lanes_{suffix}", state, data[::-1], lanes).arrays[0]
    state = caller.call(f"pqlab_keccak_f1600_{suffix}", state).arrays[0]
    return caller.call(f"pqlab_keccak_extract_lanes_{suffix}", room(200), state, lanes).arrays[0]


@pytest.mark.parametrize("lanes", [0, 1, 2, 17, 25])
def test_twins_give_the_same_bytes(caller, rng, lanes):
    for data in byte_strings(rng, 8 * lanes):
        tuned, twin = (permuted(caller, suffix, data, lanes) for suffix in ("neon", "portable"))
        assert tuned.tobytes() == twin.tobytes()


@pytest.mark.parametrize("core", [BASE_CORE, SHA3_CORE])
def test_pair_is_two_permutations(caller_on, rng, core):
    states = byte_strings(rng, 200)
    agree(caller_on(core), "keccak_f1600_pair", zip(states, states[::-1], strict=True))


def test_sha3_instructions_are_used_where_they_exist(caller_on):
    base, extended = (
        caller_on(core).call("pqlab_keccak_f1600_pair_neon", room(200), room(200)).cost
        for core in (BASE_CORE, SHA3_CORE)
    )
    assert 2 * extended < base


def test_padding_at_every_place_in_a_block(caller, rng):
    for length in range(170):
        data = rng.integers(256, size=length).astype(np.uint8)
        out = caller.call("pqlab_shake128", room(length + 5), length + 5, data, length).arrays[0]
        assert out.tobytes() == hashlib.shake_128(data).digest(length + 5)
