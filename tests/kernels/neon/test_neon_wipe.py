"""pqlab_wipe of kernels/ct.h."""

import pytest

from pqlab_capture.targets.neon.calls import Within
from support.neon.twins import room

BLOCK, MARGIN = 512, 80
RESTS = [0, *(1 << bit for bit in range(9)), 0b10101010, BLOCK - 1]


@pytest.mark.parametrize("suffix", ["neon", "portable"])
@pytest.mark.parametrize("start", [0, 1, 13])
def test_wipe_zeroes_exactly_its_range(caller, suffix, start):
    for length in (blocks * BLOCK + rest for blocks in (0, 1, 3) for rest in RESTS):
        expected = room(start + length + MARGIN)
        # The third argument only carries the array that the first points into.
        outcome = caller.call(f"pqlab_wipe_{suffix}", Within(2, start), length, expected)
        expected[start : start + length] = 0
        assert outcome.arrays[0].tobytes() == expected.tobytes(), length
