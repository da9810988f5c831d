"""Connects to a target. So far that is the simulator."""

import os
from dataclasses import dataclass
from typing import Literal

from pqlab_capture.device import Device
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.firmware import build_firmware
from pqlab_sim import Event, Image, Machine

BAUD = 230_400
_BAUD_TOLERANCE = 0.025
_BOOT_SECONDS = 0.005
_SLICE_CYCLES = 10_000_000  # between two looks at Ctrl-C
_BYTES_PER_READ = 8


class SimulatedLink:
    """The host's end of the simulated UART. Time passes only while the host waits in `read`."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    def write(self, data: bytes) -> None:
        """Send bytes."""
        self._machine.uart_write(data)

    def read(self, timeout: float) -> bytes:
        """Return what has arrived, waiting up to `timeout` simulated seconds for a byte."""
        machine = self._machine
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
        return self._machine.whereabouts()


@dataclass(frozen=True)
class Target:
    """A running command server and what it runs on."""

    device: Device
    link: SimulatedLink
    machine: Machine
    simulated: bool = True

    @property
    def timing(self) -> Literal["modelled"] | None:
        """Where cycle counts come from; None with flash wait states, which are not modelled."""
        return None if self.machine.wait_states else "modelled"


def check_target(target: str) -> None:
    """Refuse a target that there is no driver for."""
    if target != "sim":
        raise InputError(f"this release cannot drive the target {target!r}; use 'sim'")


def connect(
    target: str = "sim", *, image: str | os.PathLike[str] | None = None, seed: int = 0
) -> Target:
    """Boot `image`, by default the bare-metal firmware, and greet its command server.

    `seed` fixes the words of the simulated RNG.

    Example:
        >>> device = connect().device
        >>> operation = device.find("keccak", "sha3-512")
        >>> device.run(operation, {"input": bytes(64)}).outputs["output"][:4].hex()
        '243d92f5'
    """
    check_target(target)
    machine = Machine(Image(build_firmware() if image is None else image), seed=seed)
    machine.run(round(_BOOT_SECONDS * machine.clock_hz))
    link = SimulatedLink(machine)
    return Target(Device(link), link, machine)
