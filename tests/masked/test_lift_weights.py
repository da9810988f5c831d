"""A share of a bit changes the weight of no word in a lift by much more than that bit.

Published single-trace attacks on masked decapsulation read words of all ones or all zeros.
"""

from collections import defaultdict

import numpy as np
import pytest

from pqlab_sim.machine import HOST_ADDRESS
from support.library import shares
from support.library.shares import MASKS

# A word holds two coefficients, and the means of 32 random words differ by a little more.
MOST_BITS = 2 + 4


def mean_weights(m4, call):
    """For each instruction, the mean weight of r0-r12 and lr after it."""
    shares.start_masks(m4)
    m4.place(*call)
    m4.machine.enter("support_call", m4.REQUEST)
    native, weights = m4.machine.native, defaultdict(list)
    while (address := native.register(15)) != HOST_ADDRESS:
        native.step()
        weights[address].append([native.register(n).bit_count() for n in (*range(13), 14)])
    return np.array([np.mean(runs, axis=0) for runs in weights.values() if len(runs) >= 32])


def largest_difference(m4, call_with, share):
    ones = np.zeros((2, 256), np.uint16)
    ones[share] = 1
    return abs(mean_weights(m4, call_with(ones)) - mean_weights(m4, call_with(0 * ones))).max()


def wide():
    return np.zeros((2, 256), np.int32)


@pytest.mark.parametrize("share", [0, 1])
def test_the_lifts_keep_a_bit_a_bit(kernel_m4, share):
    for call_with in (
        lambda bits: ("pqlab_masked_lift", bits, 1, 0, 3329, MASKS),
        lambda bits: ("pqlab_masked_lift32", wide(), bits, 8, 4, 25166081, MASKS),
    ):
        assert largest_difference(kernel_m4, call_with, share) <= MOST_BITS


def test_a_bit_that_is_spread_over_a_word_shows(kernel_m4):
    difference = largest_difference(
        kernel_m4, lambda bits: ("support_spread_bits", wide(), bits), 1
    )
    assert difference > 2 * MOST_BITS
