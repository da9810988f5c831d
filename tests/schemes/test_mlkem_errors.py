"""The sizes of ML-KEM and Kyber, the key checks of every KEM, and what a failure leaves behind."""

import numpy as np
import pytest

from support.library.calls import ERROR_ARGUMENT, ERROR_KEY, ERROR_RANDOM, OK, Tape
from support.library.mlkem_calls import KYBER, ML_KEM, each
from support.oracles.polynomials import pack, unpack


def flipped(data, place):
    changed = bytearray(data)
    changed[place] ^= 1
    return bytes(changed)


@each()
def test_table_gives_names_and_sizes(kernel_host, kem):
    sizes = np.zeros(5, np.uint32)
    assert kernel_host.call("support_describe", kem.name.encode() + b"\0", sizes) != 255
    assert sizes.tolist() == [kem.pk_bytes, kem.sk_bytes, kem.ct_bytes, 64, 32]


@each([ML_KEM[1], KYBER[1]])
def test_failed_randomness_zeroes_the_outputs(target, kem, rng):
    for failing_call in (1, 2):
        tape = Tape(rng.bytes(64), failing_call)
        assert not any(b"".join(kem.keygen(target, tape, expect=ERROR_RANDOM)))
        assert len(tape.requests) == failing_call
    outputs = kem.encaps(target, bytes(kem.pk_bytes), Tape(rng.bytes(32), 1), expect=ERROR_RANDOM)
    assert not any(b"".join(outputs))


@each(ML_KEM)
def test_public_key_is_refused_exactly_when_a_value_is_unreduced(kernel_target, kem):
    for place, value in [(0, 3328), (0, 3329), (300, 4095), (-1, 3328), (-1, 3329)]:
        values = np.zeros(256 * kem.rank)
        values[place] = value
        pk, tape = pack(values, 12) + b"\xff" * 32, Tape(bytes(32))
        status = OK if value < 3329 else ERROR_KEY
        assert kem.check(kernel_target, "public", pk) == status
        outputs = b"".join(kem.encaps(kernel_target, pk, tape, expect=status))
        assert any(outputs) == bool(tape.requests) == (status == OK)


@each(KYBER)
def test_any_bytes_are_a_kyber_public_key(kernel_host, kem):
    assert kem.check(kernel_host, "public", b"\xff" * kem.pk_bytes) == OK


@each()
def test_secret_key_check_covers_the_public_key_and_its_hash(kernel_target, kem, rng):
    _, sk = kem.keygen(kernel_target, Tape(rng.bytes(64)))
    for place in (kem.vector_bytes, -65, -64, -33):
        assert kem.check(kernel_target, "secret", flipped(sk, place)) == ERROR_KEY
    for key in (sk, flipped(sk, kem.vector_bytes - 1), flipped(sk, -32)):
        assert kem.check(kernel_target, "secret", key) == OK


def test_saber_key_checks(target, saber, rng):
    def check(kind, key):
        return target.call(f"pqlab_kem_check_{kind}_key", saber.symbol, key, len(key))

    _, sk = saber.keygen(target, Tape(rng.bytes(96)))
    size = 416 * saber.rank
    secret = unpack(sk[:size], 13)
    secret[-1] = saber.mu // 2 + 1
    assert check("public", rng.bytes(saber.pk_bytes)) == check("secret", sk) == OK
    assert check("secret", pack(secret, 13) + sk[size:]) == ERROR_KEY


@pytest.mark.parametrize(("kind", "size"), [("public", 1184), ("secret", 2400)])
def test_key_checks_refuse_null_pointers_and_wrong_lengths(kernel_host, kind, size):
    kem, key = "pqlab_ml_kem_768", bytes(size)
    for arguments in [(0, key, size), (kem, 0, size), (kem, key, size - 1), (kem, key, size + 1)]:
        assert kernel_host.call(f"pqlab_kem_check_{kind}_key", *arguments) == ERROR_ARGUMENT
