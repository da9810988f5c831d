"""ML-KEM and Kyber agree with kyber-py on seeded inputs, malformed ones included."""

import copy
import hashlib
import io
from functools import cache
from itertools import count

import numpy as np
import pytest
from kyber_py import kyber, ml_kem

from support.library.calls import Tape
from support.library.mlkem_calls import KYBER, each
from support.oracles.polynomials import pack, unpack

Q = 3329


@cache
def oracle(kem, operation, *inputs, coins=b""):
    level = 256 * kem.rank
    sets = (kyber, f"Kyber{level}") if kem.round3 else (ml_kem, f"ML_KEM_{level}")
    reference = copy.copy(getattr(*sets))
    reference.random_bytes = io.BytesIO(coins).read
    return getattr(reference, operation)(*inputs)


def unreduced(packed):
    """The same residues, with q added wherever 12 bits allow."""
    values = unpack(packed, 12)
    return pack(np.where(values + Q < 4096, values + Q, values), 12)


def exchange(target, kem, keygen_coins, coins):
    pk, sk = kem.keygen(target, Tape(keygen_coins))
    assert (pk, sk) == oracle(kem, "keygen", coins=keygen_coins)
    ct, ss = kem.encaps(target, pk, Tape(coins))
    assert (ss, ct) == oracle(kem, "encaps", pk, coins=coins)
    assert kem.decaps(target, sk, ct) == ss
    return pk, sk, ct, ss


@each()
def test_exchanges(target, kem, rng):
    for draw in (bytes, lambda size: b"\xff" * size, *[rng.bytes] * 4):
        exchange(target, kem, draw(64), draw(32))


@each()
def test_matrix_entry_that_takes_a_fourth_block(target, kem):
    def accepted_in_three_blocks(d):
        rho = hashlib.sha3_512(d if kem.round3 else d + bytes([kem.rank])).digest()[:32]
        return (unpack(hashlib.shake_128(rho + bytes(2)).digest(3 * 168), 12) < Q).sum()

    seeds = (number.to_bytes(32, "little") for number in count())
    d = next(seed for seed in seeds if accepted_in_three_blocks(seed) < 256)
    exchange(target, kem, d + bytes(32), bytes(32))


@each()
@pytest.mark.slow
def test_arbitrary_ciphertexts_and_secrets(target, kem, rng):
    _, sk, _, _ = exchange(target, kem, rng.bytes(64), rng.bytes(32))
    size = kem.vector_bytes
    for draw in (bytes, lambda size: b"\xff" * size, rng.bytes):
        ct = draw(kem.ct_bytes)
        for key in (sk, draw(size) + sk[size:]):
            assert kem.decaps(target, key, ct) == oracle(kem, "decaps", key, ct)


@each()
@pytest.mark.slow
def test_a_change_in_any_polynomial_of_the_ciphertext_is_rejected(target, kem, rng):
    _, sk, ct, ss = exchange(target, kem, rng.bytes(64), rng.bytes(32))
    step = 352 if kem.rank == 4 else 320
    for start in range(0, kem.ct_bytes, step):
        for place in (start, min(start + step, kem.ct_bytes) - 1):
            changed = ct[:place] + bytes([ct[place] ^ 1]) + ct[place + 1 :]
            assert ss != kem.decaps(target, sk, changed) == oracle(kem, "decaps", sk, changed)


@each()
def test_unreduced_secret_key_works_as_the_reduced_one(target, kem, rng):
    _, sk, ct, ss = exchange(target, kem, rng.bytes(64), rng.bytes(32))
    size = 2 * kem.vector_bytes  # s, and t within the public key
    key = unreduced(sk[:size]) + sk[size:]
    assert key != sk
    assert kem.decaps(target, key, ct) == ss


@each(KYBER)
def test_kyber_encapsulates_to_any_bytes(target, kem, rng):
    for pk in (b"\xff" * kem.pk_bytes, rng.bytes(kem.pk_bytes)):
        coins = rng.bytes(32)
        assert kem.encaps(target, pk, Tape(coins))[::-1] == oracle(kem, "encaps", pk, coins=coins)
