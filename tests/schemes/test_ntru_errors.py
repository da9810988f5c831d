"""How NTRU and NTRU Prime refuse a key or a random source."""

import numpy as np
import pytest

from pqlab_capture.schemes.ntruprime.reference import NO_INVERSE
from support.library.calls import ERROR_KEY, ERROR_RANDOM, OK, Tape
from support.library.ntru_calls import NTRULPR, SETS, SNTRUP

each_set = pytest.mark.parametrize("kem", SETS, ids=str)


def check(target, kem, sk):
    return target.call("pqlab_kem_check_secret_key_format", kem.symbol, sk, len(sk))


def changed(key, place, change):
    key = bytearray(key)
    key[place] = change(key[place])
    return bytes(key)


@each_set
def test_table_gives_the_sizes(kernel_host, kem):
    sizes = np.zeros(5, np.uint32)
    assert kernel_host.call("support_describe", kem.name.encode() + b"\0", sizes) != 255
    drawn = [sum(kem.keygen_draws), kem.encaps_draw]
    assert sizes.tolist() == [kem.pk_bytes, kem.sk_bytes, kem.ct_bytes, *drawn]


@each_set
def test_operations_stop_and_zero_when_randomness_fails(kernel_host, kem, rng):
    for failing_call in range(1, len(kem.keygen_draws) + 1):
        tape = kem.keygen_tape(rng, failing_call)
        assert not any(b"".join(kem.keygen(kernel_host, tape, ERROR_RANDOM)))
        assert len(tape.requests) == failing_call
    tape = Tape(rng.bytes(kem.encaps_draw), 1)
    assert not any(b"".join(kem.encaps(kernel_host, bytes(kem.pk_bytes), tape, ERROR_RANDOM)))


def test_a_source_stuck_on_a_g_without_inverse_is_an_error(kernel_host):
    tape = Tape(NO_INVERSE * 4)
    assert not any(b"".join(SNTRUP.keygen(kernel_host, tape, ERROR_RANDOM)))
    assert tape.requests == [3044] * 4


@pytest.mark.parametrize("kem", SETS[:3], ids=str)
def test_ntru_key_check(kernel_host, kem, rng):
    sk = kem.reference_keys(rng)[1]
    assert check(kernel_host, kem, sk) == OK
    for place in (0, 2 * kem.reference.trit_bytes - 2):
        assert check(kernel_host, kem, changed(sk, place, lambda b: (b + 1) % 243)) == ERROR_KEY


@pytest.mark.parametrize("kem", [SNTRUP, NTRULPR], ids=str)
def test_ntru_prime_key_check(kernel_host, kem, rng):
    sk, ct, s_bytes = kem.reference_keys(rng)[1], rng.bytes(kem.ct_bytes), kem.reference.s_bytes
    assert check(kernel_host, kem, sk) == OK
    assert check(kernel_host, kem, changed(sk, -33, lambda b: b ^ 1)) == OK  # rho
    other_weight = changed(sk, 0, lambda b: b & ~3 | ~b & 1)
    for key in (other_weight, *(changed(sk, place, lambda b: b ^ 1) for place in (s_bytes, -1))):
        assert check(kernel_host, kem, key) == ERROR_KEY
        assert kem.decaps(kernel_host, key, ct) == kem.reference.decaps(key, ct)
    for place in (0, s_bytes - 1):
        out_of_range = changed(sk, place, lambda b: b | 3)
        assert check(kernel_host, kem, out_of_range) == ERROR_KEY
        assert kem.decaps(kernel_host, out_of_range, ct, ERROR_KEY) == bytes(32)
