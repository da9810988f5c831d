"""The taint tracker finds no secret branch, address or time in sorting and inversion."""

import pytest

from pqlab_sim import Event, Machine
from pqlab_sim.taint import Tracker
from support.oracles.inverses import LENGTH, SORT_LENGTH

SECRET, OUT = 0x20001000, 0x20002000
CALLS = {
    "sort": ((SECRET, 761), 4 * SORT_LENGTH),
    "invert_mod2": ((OUT, SECRET, 677), 2 * LENGTH),
    "invert_mod3": ((OUT, SECRET, 761), LENGTH),
    "invert_mod4591": ((OUT, SECRET), LENGTH),
}


def follow(target, function, arguments, size):
    machine = Machine(target.image, boot=False)
    machine.write(SECRET, bytes(size))
    machine.enter(function, *arguments)
    return Tracker(machine).follow([(SECRET, size)], Event.RETURNED)


@pytest.mark.parametrize("kernel", CALLS)
@pytest.mark.parametrize("core", ["m4", pytest.param("m3", marks=pytest.mark.slow)])
def test_no_findings(request, core, kernel):
    function = f"pqlab_{kernel}_{'m4' if core == 'm4' else 'portable'}"
    trail = follow(request.getfixturevalue(f"kernel_{core}"), function, *CALLS[kernel])
    assert trail.secret_loads
    assert not trail.findings


def test_control_a_comparison_that_stops_early_is_found(kernel_m4):
    assert follow(kernel_m4, "pqlab_kem_find", (SECRET,), 4).findings
