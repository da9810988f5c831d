"""kernels/invert.h: an inverse times its input is one, and every input costs the same."""

import numpy as np
import pytest

from support.neon.twins import room
from support.oracles import inverses
from support.oracles.inverses import CYCLIC, FIELD_LENGTH, LENGTH, PRIME


def invert_each(caller, modulus, out, inputs, *numbers, limit):
    outcomes = [caller.call(f"pqlab_invert_mod{modulus}_neon", out, a, *numbers) for a in inputs]
    (cost,) = {outcome.cost for outcome in outcomes}
    assert cost < limit
    return outcomes


@pytest.mark.parametrize("n", CYCLIC)
def test_mod2(caller, rng, n):
    inputs = inverses.inputs_mod2(rng, n)
    for outcome in invert_each(caller, 2, room(LENGTH, np.uint16), inputs, n, limit=150 * n):
        inverses.check_mod2(*outcome.arrays, n)


@pytest.mark.parametrize("n", [*CYCLIC, PRIME])
def test_mod3(caller, rng, n):
    inputs = inverses.inputs_mod3(rng, n)
    for outcome in invert_each(caller, 3, room(LENGTH, np.int8), inputs, n, limit=400 * n):
        out, a = outcome.arrays
        inverses.check_mod3(out, outcome.result, a, n)


def test_mod4591(caller, rng):
    inputs = inverses.inputs_mod4591(rng)
    for outcome in invert_each(caller, 4591, room(FIELD_LENGTH, np.int16), inputs, limit=1_800_000):
        inverses.check_mod4591(*outcome.arrays)
