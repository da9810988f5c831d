"""The product mod 3 against schoolbook multiplication."""

import numpy as np
import pytest
import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm64_const

from library.trit_products import DEGREES, LENGTH, pairs, random_pair, schoolbook
from neon.twins import room
from pqlab_capture.neon.build import build_programs
from pqlab_capture.neon.calls import Within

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


def stack_after(address, pair, n, instructions):
    top, stack_bytes = 1 << 24, 1 << 16
    core = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
    core.mem_map(0, top)
    with build_programs().calls.open("rb") as file:
        for segment in ELFFile(file).iter_segments("PT_LOAD"):
            core.mem_write(segment["p_vaddr"], segment.data())
    a = top - 2 * stack_bytes
    core.mem_write(a, np.array(pair).tobytes())
    for i, value in enumerate((a, a, a + LENGTH, n)):
        core.reg_write(arm64_const.UC_ARM64_REG_X0 + i, value)
    core.reg_write(arm64_const.UC_ARM64_REG_SP, top)
    core.emu_start(address, 0, count=instructions)
    return bytes(core.mem_read(top - stack_bytes, stack_bytes))


@pytest.mark.parametrize("n", DEGREES)
def test_stack_keeps_nothing_of_the_operands(caller, rng, n):
    """The control is the same call, stopped halfway."""
    operands = [random_pair(rng, n) for _ in range(4)]
    cost = caller.call(FUNCTION, room(LENGTH, np.int8), *operands[0], n).cost
    for instructions, different in ((cost, 1), (cost // 2, len(operands))):
        left = {stack_after(caller.addresses[FUNCTION], pair, n, instructions) for pair in operands}
        assert len(left) == different
