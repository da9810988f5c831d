"""A random source that has failed without saying so stops every masked function."""

import pytest

from support.library import shares
from support.library.calls import ERROR_RANDOM, OK
from support.library.masked_calls import (
    KEMS,
    ONE_OF_EACH_FAMILY,
    SIGS,
    Masked,
    MaskedSig,
    operations_of,
)
from support.library.shares import MASKS

each_family = pytest.mark.parametrize("name", ONE_OF_EACH_FAMILY)
ZEROS, SAME_IN_EACH_CALL = (1, False), (4096, True)
BLOCKS = [(period, False) for period in (2, 4, 8, 16, 32, 64, 128)]


def all_zero(outputs):
    return not any(any(bytes(output)) for output in outputs)


@each_family
def test_masks_that_are_stuck_or_repeat_a_block_are_refused(kernel_m4, name, rng):
    m4 = kernel_m4
    others = [(period, False) for period in (3, 12, 20, 33, 48, 200, 256, 512)]
    for label, operation in operations_of(name, m4, rng).items():
        for fault in ZEROS, SAME_IN_EACH_CALL, *BLOCKS, *others:
            shares.start_masks(m4)
            m4.call("support_masks_break", 0, *fault)
            assert all_zero(operation(ERROR_RANDOM)), (label, fault)
        shares.start_masks(m4)
        assert not all_zero(operation(OK)), label
        assert m4.call("support_masks_longest") <= 200


@pytest.mark.parametrize(("name", "label"), [("ml-kem-768", "decaps"), ("ml-dsa-44", "sign")])
def test_masks_that_break_in_mid_operation_are_refused_soon(kernel_m4, name, label, rng):
    m4 = kernel_m4
    operation = operations_of(name, m4, rng)[label]
    for fault in ZEROS, SAME_IN_EACH_CALL, *BLOCKS:
        for sound_calls in 1, 17, 60:
            shares.start_masks(m4)
            m4.call("support_masks_break", sound_calls, *fault)
            assert all_zero(operation(ERROR_RANDOM))
            assert m4.call("support_masks_calls") <= sound_calls + 4, fault


@pytest.mark.parametrize("period", [33, 36, 136, 256, 512, 1024])
def test_a_ring_that_is_no_longer_refilled_is_refused(kernel_m4, period, rng):
    decaps = operations_of("ml-kem-768", kernel_m4, rng)["decaps"]
    for sound_calls in 1, 17, 60:
        shares.start_masks(kernel_m4)
        kernel_m4.call("support_masks_break", sound_calls, period, False)
        assert all_zero(decaps(ERROR_RANDOM))


@pytest.mark.parametrize("fault", [ZEROS, *BLOCKS])
def test_the_sponge_alone_refuses_such_masks(kernel_target, fault):
    shares.start_masks(kernel_target)
    kernel_target.call("support_masks_break", 0, *fault)
    first, second = bytearray(b"x" * 64), bytearray(b"x" * 64)
    arguments = (first, second, bytes(8), bytes(8), 8, MASKS)
    assert kernel_target.call("pqlab_masked_sha3_512", *arguments) == ERROR_RANDOM
    assert first == second == bytes(64)


def with_zero_seed(coins, index):
    """`give` serves a seed of zeros as two equal draws."""
    return coins[: 32 * index] + bytes(32) + coins[32 * index + 32 :]


@pytest.mark.parametrize("name", ["saber", "ml-kem-768", "kyber512"])
def test_equal_draws_for_a_seed_of_a_kem_are_refused(kernel_target, name, rng):
    shares.start_masks(kernel_target)
    kem = Masked(KEMS[name], kernel_target, rng)
    coins = rng.bytes(kem.keygen_coin_bytes)
    for index in range(len(coins) // 32):
        assert all_zero(kem.keygen(with_zero_seed(coins, index), ERROR_RANDOM))
    assert all_zero(kem.encaps(kem.keygen(coins)[0], bytes(32), ERROR_RANDOM))


@pytest.mark.parametrize("name", ["ml-dsa-44", "dilithium2"])
def test_equal_draws_for_a_seed_of_a_signature_are_refused(kernel_m4, name, rng):
    shares.start_masks(kernel_m4)
    signer = MaskedSig(SIGS[name], kernel_m4, rng)
    assert all_zero(signer.keygen(bytes(32), ERROR_RANDOM))
    (_, key), coins = signer.keygen(rng.bytes(32)), rng.bytes(signer.kem.coin_bytes)
    for index in range(len(coins) // 32):
        assert all_zero([signer.sign(key, b"", b"", with_zero_seed(coins, index), ERROR_RANDOM)])


def test_draws_that_differ_in_any_one_bit_are_a_seed(kernel_target, rng):
    shares.start_masks(kernel_target)
    kem, out = Masked(KEMS["saber"], kernel_target, rng), shares.boolean(rng, bytes(32))
    for bit in range(256):
        seed = (1 << bit).to_bytes(32, "little")
        kem.give(seed)
        assert kernel_target.call("pqlab_masked_secret_draw", out, "support_coins", MASKS) == OK
        assert shares.boolean_value(out) == seed
