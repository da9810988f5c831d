"""Masked SHAKE256 and KMAC256 against hashlib, NIST's samples and OpenSSL.

The simulated M4 has these buffers in core-coupled RAM and its stack in SRAM, so a one-call function
gives at least 8 bytes there.
"""

import hashlib
import shutil
import subprocess

import numpy as np
import pytest

from pqlab_capture.schemes.keccak.kmac import kmac256, one_step_kdf
from support.library import shares
from support.library.calls import OK
from support.library.hash_calls import (
    KINDS,
    PUBLIC,
    SHARES,
    STATE_IN_SRAM,
    UNSHARED,
    Hasher,
    holding,
)
from support.library.shares import MASKS, boolean_value

RATE = 136
EDGES = (0, 1, 3, 4, 7, 8, 9, 31, 32, 71, 72, 73, 79, 80, RATE - 1, RATE, RATE + 1, 2 * RATE, 300)
TAGGED = b"My Tagged Application"
# Samples 4 to 6 of NIST's KMAC examples. The key is the bytes 0x40 to 0x5f.
SAMPLES = [
    (
        bytes(range(4)),
        TAGGED,
        "20c570c31346f703c9ac36c61c03cb64c3970d0cfc787e9b79599d273a68d2f7"
        "f69d4cc3de9d104a351689f27cf6f5951f0103f33f4f24871024d9c27773a8dd",
    ),
    (
        bytes(range(200)),
        b"",
        "75358cf39e41494e949707927cee0af20a3ff553904c86b08f21cc414bcfd691"
        "589d27cf5e15369cbbff8b9a4c2eb17800855d0235ff635da82533ec6b759b69",
    ),
    (
        bytes(range(200)),
        TAGGED,
        "b58618f71f92e1d56c1b8c55ddd7cd188b97b4ca4d99831eb2699a837da2e4d9"
        "70fbacfde50033aea585f1a2708510c32d07880801bd182898fe476876fc8965",
    ),
]


@pytest.fixture
def hasher(kernel_target, rng):
    return Hasher(kernel_target, rng)


def some_inputs(rng, count):
    return [(int(rng.choice(KINDS)), rng.bytes(rng.choice(EDGES))) for _ in range(count)]


def joined(inputs):
    return b"".join(value for _, value in inputs)


def output_in_pieces(hasher, sizes):
    pieces = (
        hasher.export(size) if hasher.rng.integers(2) else boolean_value(hasher.squeeze(size))
        for size in sizes
    )
    return b"".join(pieces)


@pytest.mark.parametrize(("message", "custom", "digest"), SAMPLES, ids=["4", "5", "6"])
def test_nists_samples(hasher, message, custom, digest):
    key = bytes(range(0x40, 0x60))
    assert kmac256(key, message, 64, custom).hex() == digest
    for key_kind in KINDS:
        for kind in KINDS:
            tag = hasher.derive("kmac256", 64, (key_kind, key), (kind, message), (PUBLIC, custom))
            assert boolean_value(tag).hex() == digest


@pytest.mark.skipif(not shutil.which("openssl"), reason="there is no openssl")
@pytest.mark.parametrize("salt_bytes", [0, 16, 133])
def test_the_one_step_kdf_equals_openssls(hasher, rng, salt_bytes):
    salt, quantum, classical, info = (rng.bytes(size) for size in (salt_bytes, 32, 48, 21))
    options = ["mac:KMAC256", f"hexkey:{(quantum + classical).hex()}", f"hexinfo:{info.hex()}"]
    options += [f"hexsalt:{salt.hex()}"] if salt else []
    command = ["openssl", "kdf", "-binary", "-keylen", "150"]
    command += [word for option in options for word in ("-kdfopt", option)]
    expected = subprocess.check_output([*command, "SSKDF"])
    assert one_step_kdf(quantum + classical + info, 150, salt) == expected
    for kind in UNSHARED, SHARES:
        inputs = (PUBLIC, salt), (SHARES, quantum), (kind, classical), (PUBLIC, info)
        assert boolean_value(hasher.derive("one_step_kdf", 150, *inputs)) == expected


def test_shake256_in_any_pieces(hasher, rng):
    for _ in range(80):
        inputs, sizes = some_inputs(rng, rng.integers(5)), rng.choice(EDGES, 3).tolist()
        expected = hashlib.shake_256(joined(inputs)).digest(sum(sizes) + 8)
        hasher.start_shake()
        for each in inputs:
            hasher.absorb(*each)
        assert output_in_pieces(hasher, [*sizes, 8]) == expected
        assert boolean_value(hasher.derive("shake256", len(expected), *inputs)) == expected


def test_kmac256_in_any_pieces(hasher, rng):
    for _ in range(60):
        key, (_, custom), *inputs = some_inputs(rng, 2 + rng.integers(4))
        sizes = [*rng.choice(EDGES, 2).tolist(), 1]
        hasher.start_kmac(sum(sizes), key, custom)
        for each in inputs:
            hasher.absorb(*each)
        expected = kmac256(key[1], joined(inputs), sum(sizes), custom)
        assert output_in_pieces(hasher, sizes) == expected
        assert not hasher.contents().any()


@pytest.mark.parametrize("kind", KINDS)
def test_kmac256_where_its_encodings_end_a_block(hasher, rng, kind):
    """A key of 131 bytes fills its block, as do a string of 125 and a message of 132."""
    for step in range(-2, 4):
        key, message, custom = (rng.bytes(size + step) for size in (131, 132, 125))
        tag = hasher.derive("kmac256", 32, (kind, key), (kind, message), (PUBLIC, custom))
        assert boolean_value(tag) == kmac256(key, message, 32, custom)


def test_kmac256_with_lengths_of_three_bytes(hasher, rng):
    key = rng.bytes(8192)
    hasher.start_kmac(8193, (SHARES, key))
    assert hasher.export(40) == kmac256(key, b"", 8193)[:40]


def test_short_shares_may_lie_in_flash(kernel_m4, rng):
    hasher, flash = Hasher(kernel_m4, rng, STATE_IN_SRAM), kernel_m4.image.symbol("support_call")
    stored = np.frombuffer(kernel_m4.machine.read(flash.address + 1, 6), np.uint8).reshape(2, 3)
    hasher.start_shake()
    entry = np.array([SHARES, 1, 4, 3], np.uint32)
    assert kernel_m4.call("support_hash_absorb", hasher.state, flash.address, entry, MASKS) == OK
    assert hasher.export(16) == hashlib.shake_256(boolean_value(stored)).digest(16)


def test_a_key_can_be_replaced_in_place(hasher, rng):
    key = rng.bytes(33)
    memory = holding(rng, [(SHARES, key), (PUBLIC, b"next"), (PUBLIC, b"")])
    output = hasher.derive_in(memory, "kmac256", memory.entries[0][1:3], 33)
    assert boolean_value(output) == kmac256(key, b"next", 33)


def test_the_outputs_shares_follow_the_masks(hasher):
    outputs = [hasher.derive("shake256", 32, (UNSHARED, b"secret")) for _ in range(3)]
    assert len({boolean_value(each) for each in outputs}) == 1
    assert len({bytes(share) for share in np.concatenate(outputs)}) == 6
    shares.start_masks(hasher.target)
    assert (hasher.derive("shake256", 32, (UNSHARED, b"secret")) == outputs[0]).all()
