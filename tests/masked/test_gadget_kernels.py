"""The gadgets' assembly gives the same shares as its portable twins, bit for bit."""

import numpy as np
import pytest

from support.library import shares
from support.library.calls import OK
from support.library.shares import MASKS, WIDE_Q

HISTORY_WORDS = 9


def five_bit_shares(rng):
    return rng.integers(0, 32, (2, 256)).astype(np.uint16)


@pytest.mark.parametrize(
    ("factor", "offset", "modulus"), [(4, 2, 3329), (3328, 0, 3329), (8, 4, 8192), (1, 0, 44)]
)
def test_the_lift(kernel_host, kernel_m4, rng, factor, offset, modulus):
    for seed in range(8):
        given = five_bit_shares(rng)
        results = given.copy(), given.copy()
        for target, poly in zip((kernel_host, kernel_m4), results, strict=True):
            shares.start_masks(target, seed)
            assert target.call("pqlab_masked_lift", poly, factor, offset, modulus, MASKS) == OK
        assert (results[0] == results[1]).all()


@pytest.mark.parametrize(("factor", "modulus"), [(16, 37), (8, 25166081), (2**20, WIDE_Q)])
def test_the_wide_lift(kernel_host, kernel_m4, rng, factor, modulus):
    given, results = five_bit_shares(rng), np.zeros((2, 2, 256), np.int32)
    for target, wide in zip((kernel_host, kernel_m4), results, strict=True):
        shares.start_masks(target)
        assert target.call("pqlab_masked_lift32", wide, given, factor, 4, modulus, MASKS) == OK
    assert (results[0] == results[1]).all()


@pytest.mark.parametrize("modulus", [25166081, WIDE_Q])
def test_wide_masks_are_the_four_leading_digits_of_a_random_fraction(kernel_target, rng, modulus):
    random = b"\xff" * 16 + bytes(16) + rng.bytes(1024 - 32)
    wide = np.frombuffer(bytearray(1024) + random, np.int32)
    shift = (modulus - 1).bit_length() - 1
    constants = np.array([modulus, 8, 0, 2 ** (32 + shift) // modulus + 1, 32, shift], np.uint32)
    kernel = f"pqlab_lift32_hide{kernel_target.suffix}"
    kernel_target.call(kernel, wide, np.zeros(256, np.uint16), constants)
    for at, digits in zip(range(0, 1024, 16), wide[:256].reshape(64, 4).tolist(), strict=True):
        number = int.from_bytes(random[at : at + 16], "little") * modulus**4 >> 128
        assert digits == [number // modulus**power % modulus for power in (3, 2, 1, 0)]


def test_the_comparisons_of_masks(kernel_host, kernel_m4, rng):
    """Blocks come from a pool, in which some differ by one bit, so that each comparison decides."""
    found = []
    for _ in range(12):
        pool = rng.integers(0, 2**64, 8, np.uint64)
        pool[4:] = pool[:4] ^ np.uint64(1) << rng.integers(0, 64, 4, np.uint64)
        histories = np.zeros((2, HISTORY_WORDS), np.uint32)
        for count in rng.integers(1, 26, 60):
            blocks = rng.integers(0, 2**64, count, np.uint64)
            places = [0, -1, rng.integers(count), rng.integers(count)]
            blocks[places] = np.where(rng.random(4) < 0.7, rng.choice(pool, 4), blocks[places])
            draw = blocks.tobytes(), 8 * int(count)
            found.append(kernel_host.call("pqlab_mask_repeats_portable", histories[0], *draw))
            assert kernel_m4.call("pqlab_mask_repeats_m4", histories[1], *draw) == found[-1]
            assert (histories[0] == histories[1]).all()
    assert 0.2 < np.mean(found) < 0.8
