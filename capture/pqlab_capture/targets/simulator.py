"""The command server in the simulator: its boot, and the host's end of its UART."""

from pqlab_capture.errors import TargetError
from pqlab_capture.hardware.closing import Closing
from pqlab_sim import Event, Image, Machine

BAUD = 230_400
"""That of pqlab's firmware, on every target."""
REQUEST_CYCLES = 10_000_000
"""Ample for a short request, such as RUN, to arrive."""

_BAUD_TOLERANCE = 0.025
_BOOT_SECONDS = 0.005
_SLICE_CYCLES = 10_000_000  # between two looks at Ctrl-C
_BYTES_PER_READ = 8


def boot(image: Image, seed: int) -> Machine:
    """Return a machine whose firmware has had the time to start."""
    machine = Machine(image, seed=seed)
    machine.run(round(_BOOT_SECONDS * machine.clock_hz))
    return machine


class SimulatedLink(Closing):
    """The host's end of the simulated UART. Time passes only while the host waits in `read`."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def write(self, data: bytes) -> None:
        """Send bytes."""
        self.machine.uart_write(data)

    def read(self, timeout: float) -> bytes:
        """Return what has arrived, waiting up to `timeout` simulated seconds for a byte."""
        machine = self.machine
        deadline = machine.cycles + round(timeout * machine.clock_hz)
        arrived = machine.uart_read()
        while not arrived and machine.cycles < deadline:
            if machine.run(min(deadline - machine.cycles, _SLICE_CYCLES), Event.TRANSMITTED):
                machine.run(_BYTES_PER_READ * 10 * machine.clock_hz // BAUD)
                arrived = machine.uart_read()
        if arrived and abs(machine.baud / BAUD - 1) > _BAUD_TOLERANCE:
            raise TargetError(
                f"the firmware talks at {machine.baud} baud and pqlab at {BAUD}; "
                "use an image that runs pqlab's command server"
            )
        return arrived

    def whereabouts(self) -> str:
        """Say where the core is."""
        return self.machine.whereabouts()

    def close(self) -> None:
        """The simulator holds nothing."""
