"""Keys from seeds, and the check of a whole secret key."""

from functools import partial

import numpy as np
import pytest
from dilithium_py.ml_dsa import ML_DSA_44
from kyber_py.ml_kem import ML_KEM_512, ML_KEM_768

from support.library import ntru_calls, saber_calls
from support.library.calls import ERROR_ARGUMENT, ERROR_KEY, OK, dirty
from support.library.key_calls import (
    ALL_SETS,
    MLKEM_SETS,
    SEEDED_SETS,
    call,
    check,
    coin_bytes,
    derive,
    flipped,
    from_seed,
    is_signature,
    keygen,
    rehashed,
)
from support.library.mldsa_calls import ML_DSA, packed, sized
from support.library.residue import observe

ONE_OF_EACH = (MLKEM_SETS[0], saber_calls.SETS[0], ML_DSA[0], *ntru_calls.SETS[2:])


def each(sets):
    return pytest.mark.parametrize("scheme", sets, ids=lambda scheme: scheme.name)


def new_keys(target, scheme, rng):
    return keygen(target, scheme, rng.bytes(coin_bytes(scheme)))


def parts(scheme):
    """Where each part of a secret key lies, and which of them no check can see."""
    if is_signature(scheme):
        s2_at = scheme.short_at + scheme.columns * 32 * (3 if scheme.eta == 2 else 4)
        edges, unseen = [32, 64, scheme.short_at, s2_at, scheme.t0_at], 1
    elif scheme in ntru_calls.SETS[:3]:
        edges, unseen = [scheme.reference.trit_bytes, 2 * scheme.reference.trit_bytes, -32], -1
    elif scheme in ntru_calls.SETS:
        pk_at = scheme.reference.s_bytes
        edges, unseen = [*range(191, pk_at + 1, 191), pk_at + scheme.pk_bytes, -32], -2
    else:
        edges, unseen = [-64 - scheme.pk_bytes, -96, -64, -32], -1
    whole = range(scheme.sk_bytes)
    found = [whole[start:end] for start, end in zip([0, *edges], [*edges, None], strict=True)]
    return found, found[unseen]


def with_secret_of(scheme, key, other):
    secret = parts(scheme)[0][3 if is_signature(scheme) else 0]
    return key[: secret.start] + other[secret.start : secret.stop] + key[secret.stop :]


@each(SEEDED_SETS)
def test_a_seed_is_the_coins_of_key_generation(kernel_host, scheme, rng):
    seed = rng.bytes(coin_bytes(scheme))
    assert from_seed(kernel_host, scheme, seed) == keygen(kernel_host, scheme, seed)
    for wrong in (b"", seed[:-1], seed + b"\0"):
        assert set(b"".join(from_seed(kernel_host, scheme, wrong, ERROR_ARGUMENT))) == {0xEE}


def test_seeds_give_the_keys_of_other_implementations(target, rng):
    seed = rng.bytes(64)
    assert from_seed(target, MLKEM_SETS[1], seed) == ML_KEM_768.key_derive(seed)
    assert from_seed(target, ML_DSA[0], seed[:32]) == ML_DSA_44.key_derive(seed[:32])


@each(ntru_calls.SETS)
def test_a_set_without_a_seed_takes_none(kernel_host, scheme):
    pk, sk = dirty(scheme.pk_bytes), dirty(scheme.sk_bytes)
    for length in (0, 32, 64, coin_bytes(scheme)):
        buffers = (*sized(pk), *sized(sk), bytes(8000), length)
        assert call(kernel_host, scheme, "keygen_from_seed", *buffers) == ERROR_ARGUMENT


@each(ALL_SETS)
def test_honest_keys_pass_and_give_their_public_keys(target, scheme, rng):
    for _ in range(2 if scheme in ntru_calls.SETS else 5):
        pk, sk = new_keys(target, scheme, rng)
        assert derive(target, scheme, sk) == pk
    assert check(target, scheme, sk) == OK


@each(ALL_SETS)
def test_a_flipped_bit_is_refused_wherever_a_check_can_see_it(m4, scheme, rng):
    sk = new_keys(m4, scheme, rng)[1]
    found, unseen = parts(scheme)
    for part in found:
        first, end = 8 * part.start, 8 * part.stop
        for bit in (first, end - 1, *rng.integers(first, end, 4).tolist()):
            assert check(m4, scheme, flipped(sk, bit)) == (OK if part == unseen else ERROR_KEY), bit
    assert not any(derive(m4, scheme, flipped(sk, 0), ERROR_KEY))


@each(ONE_OF_EACH)
def test_on_the_cortex_m3(m3_for, profile, scheme, rng):
    m3 = m3_for(profile)
    pk, sk = new_keys(m3, scheme, rng)
    assert derive(m3, scheme, sk) == pk
    assert check(m3, scheme, flipped(sk, 9)) == ERROR_KEY


@each(ALL_SETS)
def test_another_keys_secret_and_junk_are_refused(host, scheme, rng):
    one, other = (new_keys(host, scheme, rng)[1] for _ in range(2))
    mixed = with_secret_of(scheme, one, other)
    size = scheme.sk_bytes
    for key in (mixed, bytes(size), b"\xff" * size, rng.bytes(size)):
        assert check(host, scheme, key) == ERROR_KEY


@each([MLKEM_SETS[0], MLKEM_SETS[5], *saber_calls.SETS])
def test_a_changed_public_key_is_refused_even_with_its_hash(host, scheme, rng):
    sk = new_keys(host, scheme, rng)[1]
    start, end = 8 * (scheme.sk_bytes - 64 - scheme.pk_bytes), 8 * (scheme.sk_bytes - 64)
    for bit in (start, end - 257, end - 1, *rng.integers(start, end, 5).tolist()):
        key = rehashed(scheme, flipped(sk, bit))
        assert call(host, scheme, "check_secret_key_format", *sized(key)) == OK
        assert check(host, scheme, key) == ERROR_KEY


@pytest.mark.parametrize(
    ("scheme", "oracle", "eta"), [(MLKEM_SETS[0], ML_KEM_512, 3), (MLKEM_SETS[1], ML_KEM_768, 2)]
)
def test_ml_kem_bounds_s_and_e_exactly(target, scheme, oracle, eta):
    def key_with(s_last, e_last):
        def vector(last):
            rows = np.zeros((scheme.rank, 256), int)
            rows[-1, -1] = last % 3329
            return oracle.M.vector([oracle.R(row) for row in rows.tolist()]).to_ntt()

        rho, s = bytes(32), vector(s_last)
        t = oracle._generate_matrix_from_seed(rho) @ s + vector(e_last)
        return rehashed(scheme, s.encode(12) + t.encode(12) + rho + bytes(64))

    for sign in (1, -1):
        assert check(target, scheme, key_with(sign * eta, sign * eta)) == OK
        assert check(target, scheme, key_with(sign * (eta + 1), 0)) == ERROR_KEY
        assert check(target, scheme, key_with(0, sign * (eta + 1))) == ERROR_KEY
    # s is zero here, so that q in its place is the same residue.
    unreduced = packed([3329, 0], 12) + key_with(0, 0)[3:]
    assert check(target, scheme, unreduced) == ERROR_KEY


@each(ntru_calls.SETS[:3])
def test_ntru_refuses_an_h_q_without_an_inverse(kernel_host, scheme, rng):
    sk, h_q_at = new_keys(kernel_host, scheme, rng)[1], 2 * scheme.reference.trit_bytes
    assert check(kernel_host, scheme, sk[:h_q_at].ljust(len(sk), b"\0")) == ERROR_KEY


@each([MLKEM_SETS[0], ML_DSA[0]])
def test_null_pointers_and_wrong_lengths(kernel_host, scheme):
    pk, sk = dirty(scheme.pk_bytes), bytes(scheme.sk_bytes)
    for key in ((0, len(sk)), (sk, len(sk) - 1)):
        assert call(kernel_host, scheme, "check_secret_key", *key) == ERROR_ARGUMENT
        assert call(kernel_host, scheme, "derive_public_key", *sized(pk), *key) == ERROR_ARGUMENT
    for out in ((0, len(pk)), (pk, len(pk) - 1)):
        assert call(kernel_host, scheme, "derive_public_key", *out, *sized(sk)) == ERROR_ARGUMENT
    assert set(pk) == {0xEE}


def check_residue(core, scheme, rng):
    """Two other keys' secrets are in range, so the check runs to its end on each."""
    key, *others = (new_keys(core, scheme, rng)[1] for _ in range(3))
    keys = [with_secret_of(scheme, key, other) for other in others]
    assert len(observe(core, [partial(check, core, scheme, each) for each in keys])) == 1


@each(ONE_OF_EACH)
def test_the_check_leaves_nothing_of_the_secret(optimised_m4, scheme, rng):
    check_residue(optimised_m4, scheme, rng)


@each(ONE_OF_EACH)
def test_the_check_leaves_nothing_of_the_secret_on_the_m3(m3_for, profile, scheme, rng):
    check_residue(m3_for(profile), scheme, rng)


@each([MLKEM_SETS[2], saber_calls.SETS[0], ML_DSA[2]])
def test_the_check_takes_about_the_stack_of_key_generation_or_less(m4, scheme, rng):
    made = []
    budget = len(m4.stack_after(lambda: made.extend(new_keys(m4, scheme, rng))))
    assert len(m4.stack_after(partial(check, m4, scheme, made[1]))) <= budget + 64
