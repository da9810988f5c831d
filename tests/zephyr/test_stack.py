"""A stack overflow is refused by the MPU. The simulator then stops; a chip would take the fault."""

import re

import pytest

from pqlab_sim import Event, FaultError, memory_map
from support.zephyr.images import build
from support.zephyr.terminal import Terminal

SP = 13
GUARD_BYTES = 128


def refused_address(fault):
    refusal = r"memory protection forbids this access to (\w+) \(a stack overflow"
    return int(re.search(refusal, str(fault.value)).group(1), 16)


def test_too_small_a_stack_is_caught():
    terminal = Terminal(build("small").elf)
    assert "0 failed" in terminal.run("pq selftest keccak")
    with pytest.raises(FaultError) as fault:
        terminal.run("pq keygen saber")
    assert refused_address(fault) < memory_map.SRAM.start + GUARD_BYTES


@pytest.mark.parametrize(("room", "in_guard"), [(0, True), (1024, False)])
def test_a_push_into_the_guard_and_a_frame_that_steps_over_it(elf, room, in_guard):
    machine = Terminal(elf).machine
    machine.uart_write(b"pq keygen saber\r")
    assert machine.run(10_000_000, Event.TRIGGER_ROSE)
    machine.run(20)  # out of the routine that raised the trigger
    machine.native.set_register(SP, memory_map.SRAM.start + GUARD_BYTES + room)
    with pytest.raises(FaultError) as fault:
        machine.run(1_000_000)
    offset = refused_address(fault) - memory_map.SRAM.start
    assert (0 <= offset < GUARD_BYTES) if in_guard else offset < 0
