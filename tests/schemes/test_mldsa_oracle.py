"""Seeded cases against dilithium-py, with keys and signatures at the ends of their ranges."""

import hashlib
from copy import copy

import numpy as np
import pytest
from dilithium_py import dilithium, ml_dsa

from support.library.mldsa_calls import ERROR_KEY, ML_DSA, SETS, Q, each, packed
from support.oracles.fips204 import POINTS, decompose, transform

ML_DSA_44 = ML_DSA[0]


def oracle(dsa, coins=b""):
    """dilithium-py's object for the set, with `coins` as its randomness."""
    name = dsa.name.capitalize() if dsa.round3 else dsa.name.upper().replace("-", "_")
    instance = copy(getattr(dilithium if dsa.round3 else ml_dsa, name))
    instance.random_bytes = lambda _: coins
    return instance


def oracle_sign(dsa, sk, message, context=b"", coins=b""):
    if dsa.round3:
        return oracle(dsa).sign(sk, message)
    return oracle(dsa, coins).sign(sk, message, context, deterministic=not coins)


@each(SETS)
def test_random_keys_messages_and_contexts(host, dsa, rng):
    for size in (0, int(rng.integers(1, 400))):
        seed, message = rng.bytes(32), rng.bytes(size)
        context, coins = (b"", b"") if dsa.round3 or not size else (rng.bytes(255), rng.bytes(32))
        pk, sk = dsa.keygen(host, seed)
        assert (pk, sk) == oracle(dsa, seed).keygen()
        sig = dsa.sign(host, sk, message, context, coins)
        assert sig == oracle_sign(dsa, sk, message, context, coins)
        assert dsa.verify(host, pk, sig, message, context)
        assert not dsa.verify(host, pk, sig, message + b"\0", context)
        for place in rng.integers(dsa.sig_bytes, size=3):
            changed = bytearray(sig)
            changed[place] ^= 1 << rng.integers(8)
            assert not dsa.verify(host, pk, bytes(changed), message, context)


@each(ML_DSA)
def test_secrets_all_at_the_ends_of_their_range(target, dsa, rng):
    count, width = 256 * (dsa.rows + dsa.columns), 3 if dsa.eta == 2 else 4
    shorts = packed(rng.choice([0, 2 * dsa.eta], count), width)
    sk = rng.bytes(dsa.short_at) + shorts + rng.bytes(416 * dsa.rows)
    assert dsa.sign(target, sk, b"message") == oracle_sign(dsa, sk, b"message")


def challenge(commitment, tau):
    """FIPS 204, algorithm 29."""
    stream = hashlib.shake_256(commitment).digest(1000)
    signs, positions, c = int.from_bytes(stream[:8], "little"), iter(stream[8:]), np.zeros(256, int)
    for number, i in enumerate(range(256 - tau, 256)):
        j = next(j for j in positions if j <= i)
        c[i] = c[j]
        c[j] = 1 - 2 * (signs >> number & 1)
    return c


def test_t0_made_to_match_the_challenge_gets_that_attempt_rejected(target, rng):
    dsa = ML_DSA_44
    front = dsa.keygen(target, rng.bytes(32))[1][: dsa.t0_at]

    def key_with(t0):
        return front + packed(4096 - np.pad(t0, (0, 768)), 13)

    first = dsa.sign(target, key_with(np.zeros(256, int)), b"message")
    sk = key_with(4095 * challenge(first[:32], 39)[::-1])  # the last of c t0 is 39 * 4095
    sig = dsa.sign(target, sk, b"message")
    assert sig[:32] != first[:32]
    assert sig == oracle_sign(dsa, sk, b"message")


def test_t0_that_always_needs_too_many_hints_ends_in_an_error(kernel_host, rng):
    dsa = ML_DSA_44
    front = dsa.keygen(kernel_host, rng.bytes(32))[1][: dsa.t0_at]
    sk = front + packed(rng.choice([0, 8191], 1024), 13)
    assert dsa.sign(kernel_host, sk, b"message", status=ERROR_KEY) == bytes(dsa.sig_bytes)


def matrix_times(dsa, rho, z):
    """FIPS 204, algorithms 32 and 42, from their definitions."""
    z_hat, rows = [transform(poly) for poly in z], []
    for row in range(dsa.rows):
        total = 0
        for column in range(dsa.columns):
            stream = hashlib.shake_128(rho + bytes([column, row])).digest(900)
            values = np.frombuffer(stream, np.uint8).reshape(-1, 3) @ [1, 2**8, 2**16] % 2**23
            total += values[values < Q][:256] * z_hat[column] % Q
        rows.append(INVERSE_POWERS @ (total % Q) % Q * pow(256, -1, Q) % Q)
    return np.array(rows)


INVERSE_POWERS = np.array([[pow(point, 512 - j, Q) for point in POINTS] for j in range(256)])


@each(ML_DSA)
def test_largest_z_with_all_hints_at_the_edges_of_the_steps(target, dsa, rng):
    """With t1 = 0 the challenge drops out, so any z and any hints can be made into a signature."""
    width, steps, beta = {4: (18, 44, 78), 6: (20, 16, 196), 8: (20, 16, 120)}[dsa.rows]
    gamma1, gamma2 = 2 ** (width - 1), (Q - 1) // (2 * steps)
    rho, mu = rng.bytes(32), rng.bytes(64)

    def verify(z):
        high, low = decompose(matrix_times(dsa, rho, z), gamma2)
        edges = np.minimum(np.abs(low), gamma2 - np.abs(low))
        places = np.sort(np.argsort(edges, axis=None)[: dsa.omega])
        high.flat[places] += np.where(low.flat[places] > 0, 1, -1)
        totals = np.searchsorted(places, 256 * np.arange(1, dsa.rows + 1))
        tail = packed((gamma1 - z).ravel(), width) + bytes([*places % 256, *totals])
        w1 = packed(high.ravel() % steps, 6 if steps == 44 else 4)
        sig = hashlib.shake_256(mu + w1).digest(dsa.sig_bytes - len(tail)) + tail
        return dsa.verify_mu(target, rho + bytes(320 * dsa.rows), sig, mu)

    z = rng.choice([-1, 1], (dsa.columns, 256)) * (gamma1 - beta - 1)
    assert verify(z)
    assert verify(0 * z)
    z[-1, -1] = beta - gamma1
    assert not verify(z)


@each(ML_DSA)
@pytest.mark.parametrize("byte", [b"\0", b"\xff"], ids=["zeros", "ones"])
def test_constant_key_and_signature_are_refused(host, dsa, rng, byte):
    sig = dsa.sign(host, dsa.keygen(host, rng.bytes(32))[1], b"")
    for candidate in (sig, byte * dsa.sig_bytes):
        assert not dsa.verify(host, byte * dsa.pk_bytes, candidate, b"")
