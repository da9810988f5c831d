"""The AES-256 key stream against OpenSSL's, and what it leaves on the stack."""

import numpy as np
import pytest

from pqlab_capture.targets.neon.calls import Within
from support.neon.stacks import STACK, stack_after
from support.neon.twins import agree, room
from support.oracles.aes_oracle import LENGTHS, key_stream, keys


@pytest.mark.parametrize("length", LENGTHS)
def test_lengths_at_an_odd_address(caller, rng, length):
    key = rng.integers(256, size=32, dtype=np.uint8)
    space = room(length + 513)
    out = caller.call("pqlab_aes256_stream_neon", Within(3, 1), length, key, space).arrays[1]
    space[1 : length + 1] = list(key_stream(key.tobytes(), length))
    np.testing.assert_array_equal(out, space)


def test_keys(caller, rng):
    calls = [(room(640), 640, np.frombuffer(key, np.uint8)) for key in keys(rng)]
    agree(caller, "aes256_stream", calls)


def test_stack_does_not_depend_on_the_key(rng):
    pair = rng.integers(256, size=(2, 32), dtype=np.uint8)
    assert len({stack_after("pqlab_aes256_stream_neon", room(640), 640, key) for key in pair}) == 1
    control = {stack_after("pqlab_aes_expand_key", STACK, key) for key in pair}
    assert len(control) == 2
