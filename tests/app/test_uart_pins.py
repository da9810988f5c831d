"""The bare-metal image's choice of UART, on the simulated chip."""

from contextlib import suppress

import pytest

from pqlab_capture.device import Device
from pqlab_capture.firmware import build_firmware
from pqlab_capture.targets import SimulatedLink
from pqlab_sim import Image, Machine
from pqlab_sim.errors import FaultError

GPIOA_PUPDR, GPIOA_AFRL, GPIOA_AFRH = 0x4002000C, 0x40020020, 0x40020024
FUNCTIONS = {"PA2": GPIOA_AFRL, "PA9": GPIOA_AFRH}


def boot(image, pa10_high):
    """Nothing drives the simulator's pins, so a pull-up that is forced stands in for the host."""
    machine = Machine(Image(image), hse_hz=7_372_800)
    while not machine.baud:
        if pa10_high:
            with suppress(FaultError):  # until the port has its clock
                machine.write_peripheral(GPIOA_PUPDR, 1 << 2 * 10)
        machine.run(10)
    machine.run(100_000)
    return machine


@pytest.mark.parametrize(
    ("clock_hz", "pa10_high", "used", "unused"),
    [(None, False, "PA2", "PA9"), (None, True, "PA9", "PA2"), (7_372_800, False, "PA9", "PA2")],
    ids=["Discovery", "CW308 on its own clock", "CW308 on the scope's clock"],
)
def test_it_answers_on_the_boards_pins_alone(clock_hz, pa10_high, used, unused):
    machine = boot(build_firmware(external_clock_hz=clock_hz), pa10_high)
    machine.write_peripheral(FUNCTIONS[unused], 0)
    assert Device(SimulatedLink(machine)).operations
    machine.write_peripheral(FUNCTIONS[used], 0)
    with pytest.raises(FaultError, match="no pin is set"):
        Device(SimulatedLink(machine))
