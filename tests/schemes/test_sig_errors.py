"""The signature API: its table, its hash in pieces, and what it does with bad input."""

import hashlib

import numpy as np
import pytest

from support.library.mldsa_calls import (
    DILITHIUM,
    ERROR_ARGUMENT,
    ERROR_KEY,
    ERROR_RANDOM,
    ML_DSA,
    OK,
    SETS,
    dirty,
    each,
    new_hash,
    packed,
    sized,
    source,
)

SMALLEST = [ML_DSA[0], DILITHIUM[0]]


def test_table(kernel_host):
    sizes = np.zeros(6, np.uint32)
    for index, dsa in enumerate(SETS):
        assert kernel_host.call("support_sig_describe", f"{dsa.name}\0".encode(), sizes) == index
        lengths = [dsa.pk_bytes, dsa.sk_bytes, dsa.sig_bytes]
        assert sizes.tolist() == [*lengths, 0 if dsa.round3 else 255, 32, dsa.coin_bytes]
    for name in (b"\0", b"ml-dsa-6\0", b"ml-dsa-655\0", b"saber\0", 0):
        assert kernel_host.call("support_sig_describe", name, sizes) == 255
    assert kernel_host.call("pqlab_sig_at", 1000) == 0


@each(SMALLEST)
def test_each_null_pointer_and_wrong_length_is_refused_untouched(kernel_host, dsa):
    pk, sk = dsa.keygen(kernel_host, bytes(32))
    sig, mu, state = dirty(dsa.sig_bytes), bytes(64), new_hash()
    context = (b"c", 0 if dsa.round3 else 1)
    random, outputs = source(bytes(32)), [dirty(dsa.pk_bytes), dirty(dsa.sk_bytes)]
    # Each call, with the places of the pointers that may not be null and of the exact lengths.
    calls = [
        ("support_sig_keygen", [*sized(outputs[0]), *sized(outputs[1]), random], (1, 3, 5), (2, 4)),
        (
            "support_sig_sign",
            [*sized(sig), b"m", 1, *context, *sized(sk), random],
            (1, 3, 7, 9),
            (2, 8),
        ),
        ("support_sig_sign_mu", [*sized(sig), mu, *sized(sk), random], (1, 3, 4, 6), (2, 5)),
        ("pqlab_sig_verify", [*sized(sig), b"m", 1, *context, *sized(pk)], (1, 3, 7), (8,)),
        ("pqlab_sig_verify_mu", [*sized(sig), mu, *sized(pk)], (1, 3, 4), (5,)),
        ("pqlab_sig_hash_start", [state, *context, *sized(pk)], (1, 4), (5,)),
        ("pqlab_sig_hash_start_internal", [state, *sized(sk)], (1, 2), (3,)),
    ]
    for function, rest, pointers, lengths in calls:
        sound = [dsa.symbol, *rest]
        changes = [(place, 0) for place in (0, *pointers)]
        changes += [(place, sound[place] + step) for place in lengths for step in (-1, 1)]
        for place, value in changes:
            arguments = [*sound[:place], value, *sound[place + 1 :]]
            assert kernel_host.call(function, *arguments) == ERROR_ARGUMENT, (function, place)
    assert {*sig, *outputs[0], *outputs[1]} == {0xEE}
    assert random[2] == 0
    assert not state.any()


@each(SMALLEST)
def test_null_and_deterministic_sources_where_they_do_not_belong(kernel_host, dsa):
    keys = (*sized(dirty(dsa.pk_bytes)), *sized(dirty(dsa.sk_bytes)))
    for random in (0, "pqlab_deterministic"):
        assert kernel_host.call("pqlab_sig_keygen", dsa.symbol, *keys, random) == ERROR_ARGUMENT
    buffers = (*sized(dirty(dsa.sig_bytes)), bytes(64), *keys[2:])
    assert kernel_host.call("pqlab_sig_sign_mu", dsa.symbol, *buffers, 0) == ERROR_ARGUMENT


@each(SMALLEST)
def test_context_that_is_too_long_or_null(kernel_host, dsa):
    pk, sk = dsa.keygen(kernel_host, bytes(32))
    sig = dirty(dsa.sig_bytes)
    for context in (sized(bytes(1 if dsa.round3 else 256)), (0, 1)):
        front = (dsa.symbol, *sized(sig), 0, 0, *context)
        statuses = {
            kernel_host.call("support_sig_sign", *front, *sized(sk), source(b"")),
            kernel_host.call("pqlab_sig_verify", *front, *sized(pk)),
            kernel_host.call("pqlab_sig_hash_start", dsa.symbol, new_hash(), *context, *sized(pk)),
        }
        assert statuses == {ERROR_ARGUMENT}


@each(SMALLEST)
def test_signature_of_the_wrong_length_is_invalid(host, dsa):
    pk, sk = dsa.keygen(host, bytes(32))
    sig = dsa.sign(host, sk, b"m")
    verdicts = [dsa.verify(host, pk, other, b"m") for other in (sig, sig[:-1], sig + b"\0", b"")]
    assert verdicts == [True, False, False, False]


@each(SMALLEST)
def test_failing_randomness_gives_zeros(target, dsa, rng):
    zeros = (bytes(dsa.pk_bytes), bytes(dsa.sk_bytes))
    assert dsa.keygen(target, rng.bytes(32), ERROR_RANDOM) == zeros
    coins = rng.bytes(dsa.coin_bytes)
    assert dsa.sign(target, zeros[1], b"m", b"", coins, ERROR_RANDOM) == bytes(dsa.sig_bytes)


@each([*ML_DSA, DILITHIUM[0]])
def test_each_field_out_of_range_makes_the_key_malformed(target, dsa, rng):
    width, count = 3 if dsa.eta == 2 else 4, 256 * (dsa.rows + dsa.columns)
    sound = rng.integers(2 * dsa.eta + 1, size=count)
    wrong = range(2 * dsa.eta + 1, 2**width)
    for number, place in enumerate([*range(8), count // 2, count - 1]):
        fields = sound.copy()
        fields[place] = wrong[number % len(wrong)]
        sk = bytes(dsa.short_at) + packed(fields, width) + bytes(416 * dsa.rows)
        assert dsa.sign(target, sk, b"m", status=ERROR_KEY) == bytes(dsa.sig_bytes)


@each(SMALLEST)
def test_mu_in_pieces_from_either_key(kernel_target, dsa, rng):
    pk, sk = dsa.keygen(kernel_target, rng.bytes(32))
    pieces = [rng.bytes(size) for size in (0, 1, 7, 136, 300, 0, 64)]
    tr = hashlib.shake_256(pk).digest(dsa.short_at - 64)
    prefixes = {None: b"", b"": b""} if dsa.round3 else {None: b"", b"ab": b"\0\2ab"}
    for context, prefix in prefixes.items():
        expected = hashlib.shake_256(tr + prefix + b"".join(pieces)).digest(64)
        assert {dsa.mu(kernel_target, key, pieces, context) for key in (pk, sk)} == {expected}


@pytest.mark.parametrize("finished", [False, True])
def test_hash_that_is_not_running_is_refused(kernel_host, finished):
    dsa, state, mu, call = ML_DSA[0], new_hash(), dirty(64), kernel_host.call
    if finished:
        key = sized(bytes(dsa.pk_bytes))
        assert call("pqlab_sig_hash_start_internal", dsa.symbol, state, *key) == OK
        assert call("pqlab_sig_hash_update", state, 0, 1) == ERROR_ARGUMENT
        assert call("pqlab_sig_hash_finish", state, 0) == ERROR_ARGUMENT
        assert call("pqlab_sig_hash_finish", state, mu) == OK
    for pointer in (state, 0):
        assert call("pqlab_sig_hash_update", pointer, b"m", 1) == ERROR_ARGUMENT
        assert call("pqlab_sig_hash_finish", pointer, mu) == ERROR_ARGUMENT
