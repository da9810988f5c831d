"""The product mod 3 against schoolbook multiplication."""

import numpy as np
import pytest

from pqlab_capture.targets.neon.calls import Within
from support.neon.stacks import stack_after
from support.neon.twins import room
from support.oracles.trit_products import DEGREES, LENGTH, pairs, random_pair, schoolbook

FUNCTION = "pqlab_trits_multiply_neon"


@pytest.mark.parametrize("n", DEGREES)
def test_product_is_right_and_takes_one_time(caller, rng, n):
    costs = set()
    for a, b in pairs(rng, n):
        got = caller.call(FUNCTION, room(LENGTH, np.int8), a, b, n)
        np.testing.assert_array_equal(got.arrays, [schoolbook(a, b, n), a, b])
        costs.add(got.cost)
    assert len(costs) == 1


@pytest.mark.parametrize("n", DEGREES)
def test_in_place(caller, rng, n):
    a, b = random_pair(rng, n)
    got = caller.call(FUNCTION, a, Within(0, 0), b, n)
    np.testing.assert_array_equal(got.arrays[0], schoolbook(a, b, n))


@pytest.mark.parametrize("n", DEGREES)
def test_stack_keeps_nothing_of_the_operands(caller, rng, n):
    """The control is the same call, stopped halfway."""
    operands = [random_pair(rng, n) for _ in range(4)]
    cost = caller.call(FUNCTION, room(LENGTH, np.int8), *operands[0], n).cost
    for instructions, different in ((cost, 1), (cost // 2, len(operands))):
        left = {
            stack_after(FUNCTION, a, Within(0, 0), b, n, instructions=instructions)
            for a, b in operands
        }
        assert len(left) == different
