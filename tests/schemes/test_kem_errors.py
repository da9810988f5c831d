"""The table of KEMs, and every way in which a call can be refused or a ciphertext rejected."""

import hashlib

import numpy as np
import pytest

from support.library.calls import ERROR_ARGUMENT, ERROR_KEY, ERROR_RANDOM, OK, Tape, dirty
from support.library.saber_calls import SETS
from support.oracles.polynomials import pack, unpack


def test_table_gives_names_and_sizes(target, saber):
    sizes = np.zeros(5, np.uint32)
    assert target.call("support_describe", saber.name.encode() + b"\0", sizes) == SETS.index(saber)
    assert sizes.tolist() == [saber.pk_bytes, saber.sk_bytes, saber.ct_bytes, 96, 32]


@pytest.mark.parametrize("name", [0, b"\0", b"sabe\0", b"sabers\0", b"Saber\0"])
def test_unknown_name_finds_nothing(host, name):
    assert host.call("support_describe", name, np.zeros(5, np.uint32)) == 255


def test_each_null_pointer_and_wrong_length_is_refused(host, saber):
    pk, sk, ct, ss = map(dirty, (saber.pk_bytes, saber.sk_bytes, saber.ct_bytes, 32))
    tape = Tape(bytes(96))
    calls = {
        "support_keygen": [saber.symbol, pk, len(pk), sk, len(sk), tape.words],
        "support_encaps": [saber.symbol, ct, len(ct), ss, pk, len(pk), tape.words],
        "pqlab_kem_decaps": [saber.symbol, ss, ct, len(ct), sk, len(sk)],
    }
    for function, good in calls.items():
        for index, argument in enumerate(good):
            for bad in (0, argument - 1, argument + 1) if isinstance(argument, int) else (0,):
                status = host.call(function, *good[:index], bad, *good[index + 1 :])
                assert status == ERROR_ARGUMENT, (function, index)
    assert host.call("pqlab_kem_keygen", *calls["support_keygen"][:-1], 0) == ERROR_ARGUMENT
    assert host.call("pqlab_kem_encaps", *calls["support_encaps"][:-1], 0) == ERROR_ARGUMENT
    assert set(pk + sk + ct + ss) == {0xEE}
    assert tape.requests == []


@pytest.mark.parametrize("failing_call", [1, 2, 3])
def test_keygen_stops_and_zeroes_when_randomness_fails(target, saber, rng, failing_call):
    tape = Tape(rng.bytes(96), failing_call)
    pk, sk = saber.keygen(target, tape, expect=ERROR_RANDOM)
    assert not any(pk + sk)
    assert len(tape.requests) == failing_call


def test_encaps_zeroes_when_randomness_fails(target, saber, rng):
    pk = rng.bytes(saber.pk_bytes)
    ct, ss = saber.encaps(target, pk, Tape(rng.bytes(32), 1), expect=ERROR_RANDOM)
    assert not any(ct + ss)


def test_key_is_refused_exactly_when_a_coefficient_is_out_of_range(target, saber, rng):
    _, sk = saber.keygen(target, Tape(rng.bytes(96)))
    ct, size, edge = rng.bytes(saber.ct_bytes), 416 * saber.rank, saber.mu // 2
    for place, value in [(0, edge), (1, -edge), (0, edge + 1), (-1, -edge - 1), (258, 4096)]:
        secret = unpack(sk[:size], 13)
        secret[place] = value
        status = OK if abs(value) <= edge else ERROR_KEY
        ss = saber.decaps(target, pack(secret, 13) + sk[size:], ct, expect=status)
        assert any(ss) == (status == OK)


def test_random_bytes_as_key_are_refused(target, saber, rng):
    sk, ct = rng.bytes(saber.sk_bytes), rng.bytes(saber.ct_bytes)
    assert saber.decaps(target, sk, ct, expect=ERROR_KEY) == bytes(32)


@pytest.mark.parametrize("place", [0, 321, -1])
def test_changed_ciphertext_gives_the_rejection_secret(target, saber, rng, place):
    pk, sk = saber.keygen(target, Tape(rng.bytes(96)))
    ct = bytearray(saber.encaps(target, pk, Tape(rng.bytes(32)))[0])
    ct[place] ^= 1
    expected = hashlib.sha3_256(sk[-32:] + hashlib.sha3_256(ct).digest()).digest()
    assert saber.decaps(target, sk, bytes(ct)) == expected
