"""Masked ML-DSA gives the unmasked code's answers, fails cleanly, and leaves nothing behind."""

import numpy as np
import pytest

from pqlab_capture.reference_mldsa import MLDSA_SETS, ntt
from support.library import shares
from support.library.masked_calls import COINS, MaskedSig
from support.library.mldsa_calls import (
    ERROR_ARGUMENT,
    ERROR_KEY,
    ERROR_RANDOM,
    ML_DSA,
    OK,
    SETS,
    dirty,
    each,
)
from support.library.shares import MASKS

MESSAGE = b"masked"
ERROR_FAULT = 7


@pytest.fixture
def masked(dsa, rng):
    def on(target):
        shares.start_masks(target)
        return MaskedSig(dsa, target, rng)

    return on


def agrees(signer, rng):
    dsa, target, seed = signer.kem, signer.target, rng.bytes(32)
    pk, key = signer.keygen(seed)
    sk = signer.export_key(key)
    assert (pk, sk) == dsa.keygen(target, seed)
    context = b"" if dsa.round3 else b"context"
    for coins in (b"", rng.bytes(dsa.coin_bytes)):
        assert signer.sign(key, MESSAGE, context, coins) == dsa.sign(
            target, sk, MESSAGE, context, coins
        )
        assert target.call("support_coins_left") == 0


@each([SETS[0], SETS[1], SETS[5]])
def test_it_agrees_with_the_unmasked_code(masked, m4, rng):
    agrees(masked(m4), rng)


@each(SETS[2:5])
def test_it_agrees_under_the_sanitizers(masked, host, rng):
    agrees(masked(host), rng)


@each([SETS[3]])
def test_a_challenge_with_no_inverse_is_signed(masked, m4, dsa):
    """The message was searched for. The check before release must then compute t in shares."""
    message, coins, reference = b"5447", b"\1" * 64, MLDSA_SETS[3]
    signer, (_, sk) = masked(m4), dsa.keygen(m4, bytes(range(32)))
    signature = signer.sign(signer.import_key(sk), message, coins=coins)
    assert signature == dsa.sign(m4, sk, message, coins=coins)
    assert not ntt(reference.challenge(signature[:32])).all()


@each(ML_DSA[:1])
@pytest.mark.parametrize("part", ["rho", "tr", "s1", "s2", "t0"])
def test_a_damaged_key_signs_nothing(masked, kernel_m4, dsa, rng, part):
    signer, (_, sk) = masked(kernel_m4), dsa.keygen(kernel_m4, rng.bytes(32))
    key = signer.import_key(sk)
    key[{"rho": 0, "tr": 64, "s1": dsa.short_at, "s2": dsa.t0_at - 3, "t0": dsa.t0_at}[part]] ^= 1
    assert not any(signer.sign(key, MESSAGE, expect=ERROR_FAULT))


@each(ML_DSA)
def test_each_use_shares_all_of_the_key_afresh(masked, kernel_m4, dsa, rng):
    signer, (_, sk) = masked(kernel_m4), dsa.keygen(kernel_m4, rng.bytes(32))
    key = signer.import_key(sk)
    before = key.copy()
    signer.sign(key, MESSAGE)
    same = 4 * np.flatnonzero(key.view(np.uint32) == before.view(np.uint32))
    public = [*range(32), *range(64, dsa.short_at), *range(dsa.t0_at, len(sk))]
    assert list(same) == public[::4]
    assert signer.export_key(key) == sk


@each(ML_DSA[:1])
@pytest.mark.slow
def test_a_failed_draw_zeroes_the_outputs_and_keeps_the_key(masked, kernel_m4, dsa, rng):
    m4, signer, coins = kernel_m4, masked(kernel_m4), rng.bytes(32)
    _, key = signer.keygen(coins)
    sk = signer.export_key(key)
    operations = [
        lambda expect: signer.keygen(coins, expect),
        lambda expect: [signer.sign(key, MESSAGE, b"", coins, expect)],
        lambda expect: [signer.import_key(sk, expect)],
        lambda expect: [signer.export_key(key, expect)],
    ]
    for operation in operations:
        shares.start_masks(m4)
        operation(OK)
        draws = m4.call("support_masks_calls")
        # Late failures take long to reach, so they are a sample.
        late = rng.integers(1, draws + 1, 8).tolist()
        for failing in {*range(1, min(draws, 40)), *late, draws}:
            shares.start_masks(m4, failing, failing_call=failing)
            assert not any(any(bytes(output)) for output in operation(ERROR_RANDOM))
            assert m4.call("support_masks_calls") == failing
    shares.start_masks(m4)
    assert not any(any(bytes(output)) for output in signer.keygen(b"", ERROR_RANDOM))
    assert signer.sign(key, MESSAGE) == dsa.sign(m4, sk, MESSAGE)


@each(ML_DSA[:1])
def test_a_key_can_be_imported_in_place(masked, kernel_m4, dsa, rng):
    signer, (_, sk), place = masked(kernel_m4), dsa.keygen(kernel_m4, rng.bytes(32)), 0x10008000
    size = len(signer.dirty_key())
    kernel_m4.machine.write(place, sk)
    signer.call("import_key", place, size, place, len(sk))
    assert (
        signer.export_key(np.frombuffer(kernel_m4.machine.read(place, size), np.uint8).copy()) == sk
    )


@each(ML_DSA[:2])
def test_a_malformed_key_is_not_imported(masked, kernel_target, dsa):
    assert not masked(kernel_target).import_key(b"\xff" * dsa.sk_bytes, ERROR_KEY).any()


@each(ML_DSA[:1])
def test_bad_arguments_change_nothing(masked, kernel_host, dsa):
    pk, sk, sig = (dirty(size) for size in (dsa.pk_bytes, dsa.sk_bytes, dsa.sig_bytes))
    key = masked(kernel_host).dirty_key()
    calls = {
        "keygen": (pk, len(pk), key, len(key), COINS),
        "sign_mu": (sig, len(sig), bytes(64), key, len(key), COINS),
        "import_key": (key, len(key), sk, len(sk)),
        "export_key": (sk, len(sk), key, len(key)),
    }
    for function, middle in calls.items():
        sound = [dsa.symbol, *middle, MASKS]
        for place, argument in enumerate(sound):
            wrongs = [0, bytearray(key)] if argument is key else [0]  # a bytearray is misaligned
            for wrong in wrongs + ["pqlab_deterministic"] * (argument is MASKS):
                arguments = (*sound[:place], wrong, *sound[place + 1 :])
                status = kernel_host.call(f"pqlab_masked_sig_{function}", *arguments)
                assert status == ERROR_ARGUMENT, (function, place)
    masked(kernel_host).sign(key, MESSAGE, bytes(256), expect=ERROR_ARGUMENT)
    assert {byte for buffer in (pk, sk, sig, key) for byte in bytes(buffer)} == {0xEE}


@each(ML_DSA[:1])
def test_time_and_residue_depend_on_neither_shares_nor_masks(masked, optimised_m4, rng):
    m4, signer, coins = optimised_m4, masked(optimised_m4), rng.bytes(32)
    _, key = signer.keygen(coins)

    def observe(operation, seed):
        shares.start_masks(m4, seed)
        return m4.stack_after(operation), m4.cycles, m4.fpu_registers()

    for operation in (lambda: signer.keygen(coins), lambda: signer.sign(key, MESSAGE, b"", coins)):
        assert observe(operation, 1) == observe(operation, 2)
