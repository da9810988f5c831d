"""The product mod 3, in C and on the M4, against schoolbook multiplication."""

from functools import partial

import numpy as np
import pytest

from pqlab_sim import Event
from support.oracles.trit_products import DEGREES, LENGTH, pairs, random_pair, schoolbook

M4 = "pqlab_trits_multiply_m4"


def multiply(target, a, b, n):
    out, inputs = np.full(LENGTH, 0x5A, np.int8), (a.copy(), b.copy())
    target.call(M4 if target.suffix == "_m4" else "pqlab_trits_multiply_portable", out, *inputs, n)
    assert np.array_equal(inputs, (a, b)), "the call changed an input"
    return out


@pytest.mark.parametrize("n", DEGREES)
def test_product_is_right_and_takes_one_time(any_target, rng, n):
    cycles = set()
    for a, b in pairs(rng, n):
        np.testing.assert_array_equal(multiply(any_target, a, b, n), schoolbook(a, b, n))
        cycles.add(getattr(any_target, "cycles", None))
    assert len(cycles) == 1


@pytest.mark.parametrize("n", DEGREES)
@pytest.mark.parametrize("core", ["m4", "m3"])
def test_nothing_is_left_on_the_stack_or_in_the_fpu(request, rng, core, n):
    target = request.getfixturevalue(f"kernel_{core}")
    calls = [partial(multiply, target, *random_pair(rng, n), n) for _ in range(2)]
    ((stack, _),) = {(target.stack_after(call), target.fpu_registers()) for call in calls}
    assert core == "m3" or len(stack) < 7 * 1024


@pytest.mark.parametrize("n", DEGREES)
@pytest.mark.parametrize("function", [M4, "pqlab_trits_multiply_portable"])
def test_in_place_while_interrupts_overwrite_what_is_below_the_stack(kernel_m4, rng, function, n):
    machine, places, (a, b) = kernel_m4.machine, (0x10008000, 0x10008800), random_pair(rng, n)
    for place, trits in zip(places, (a, b), strict=True):
        machine.write(place, trits.tobytes())
    machine.enter(function, places[0], *places, n)
    interrupts = 0
    while machine.run(100, Event.RETURNED) != Event.RETURNED:
        machine.write(machine.native.register(13) - 256, b"\xff" * 256)
        interrupts += 1
    assert interrupts > 300
    assert bytes(machine.read(places[0], LENGTH)) == schoolbook(a, b, n).tobytes()
