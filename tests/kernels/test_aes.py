"""The AES-256 key stream against OpenSSL's, and what it leaves behind."""

from functools import partial

import pytest

from codegen.common import aes_sbox
from support.oracles.aes_oracle import LENGTHS, key_stream, keys


@pytest.fixture(params=["host_portable", "m4_m4", "m3_portable"])
def stream(request):
    core, suffix = request.param.split("_")
    target = request.getfixturevalue(f"kernel_{core}")

    def run(key, length):
        out = bytearray(length)
        target.call(f"pqlab_aes256_stream_{suffix}", out, length, key)
        return out

    run.target = target
    return run


@pytest.mark.parametrize("length", LENGTHS)
def test_lengths(stream, rng, length):
    key = rng.bytes(32)
    assert stream(key, length) == key_stream(key, length)


def test_keys(stream, rng):
    for key in keys(rng):
        assert stream(key, 128) == key_stream(key, 128)


def test_published_blocks(stream):
    """Test cases 13 and 14 of the GCM specification: H, a tag and a ciphertext."""
    assert stream(bytes(32), 128)[:48].hex() == (
        "dc95c078a2408989ad48a21492842087"
        "530f8afbc74536b9a963b4f1c4cb738b"
        "cea7403d4d606b6e074ec5d3baf39d18"
    )


@pytest.mark.parametrize("stream", ["m4_m4", "m3_portable"], indirect=True)
def test_time_stack_and_fpu_do_not_depend_on_the_key(stream, rng):
    target = stream.target
    seen = {
        (target.stack_after(partial(stream, key, 640)), target.cycles, target.fpu_registers())
        for key in keys(rng)
    }
    assert len(seen) == 1


def test_circuit_with_a_wrong_gate_is_refused():
    gates = ["{}={}{}{}".format(*gate) for gate in aes_sbox.GATES]
    assert aes_sbox.parse(" ".join(gates)) == aes_sbox.GATES
    with pytest.raises(AssertionError, match="not the S-box"):
        aes_sbox.parse(" ".join(gates).replace("^", "|", 1))
