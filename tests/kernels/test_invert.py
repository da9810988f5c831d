"""kernels/invert.h: an inverse times its input is one, and no time or stack shows the input."""

from functools import partial

import numpy as np
import pytest

from support.oracles import inverses
from support.oracles.inverses import FIELD_LENGTH, LENGTH, PRIME

SLOW = partial(pytest.param, marks=pytest.mark.slow)


class Inverter:
    """Calls the target's own kernel, and keeps what a simulated one shows beside its output."""

    def __init__(self, target, modulus):
        self.target, self.seen = target, set()
        self.name = f"pqlab_invert_mod{modulus}{'_m4' if target.suffix == '_m4' else '_portable'}"

    def __call__(self, out, *arguments):
        call = partial(self.target.call, self.name, out, *arguments)
        if self.target.suffix == "_portable":
            return call()
        results = []
        stack = self.target.stack_after(lambda: results.append(call()))
        self.seen.add((self.target.cycles, stack, self.target.fpu_registers()))
        return results[0]

    def assert_nothing_shows(self, m4_cycles):
        assert len(self.seen) == (self.target.suffix != "_portable")
        assert self.target.suffix != "_m4" or self.target.cycles < m4_cycles


@pytest.mark.parametrize("n", [SLOW(677), SLOW(701), 821])
def test_mod2(any_target, rng, n):
    invert = Inverter(any_target, 2)
    for a in inverses.inputs_mod2(rng, n):
        out = np.full(LENGTH, 77, np.uint16)
        invert(out, a, n)
        inverses.check_mod2(out, a, n)
    invert.assert_nothing_shows(0.73 * n**2)


@pytest.mark.parametrize("n", [SLOW(677), SLOW(701), SLOW(821), PRIME])
def test_mod3(any_target, rng, n):
    invert, masks = Inverter(any_target, 3), set()
    for a in inverses.inputs_mod3(rng, n):
        out = np.full(LENGTH, 77, np.int8)
        masks.add(mask := invert(out, a, n))
        inverses.check_mod3(out, mask, a, n)
    assert masks == {0, 0xFFFFFFFF}
    invert.assert_nothing_shows(1.85 * n**2)


@pytest.mark.parametrize("core", ["host", "m4", SLOW("m3")])
def test_mod4591(request, rng, core):
    invert = Inverter(request.getfixturevalue(f"kernel_{core}"), 4591)
    for small in inverses.inputs_mod4591(rng):
        out = np.full(FIELD_LENGTH, 77, np.int16)
        invert(out, small)
        inverses.check_mod4591(out, small)
    invert.assert_nothing_shows(5_000_000)
