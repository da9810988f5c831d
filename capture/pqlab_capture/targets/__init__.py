"""Connects to a target: the simulator, a board on a ChipWhisperer or a serial port, or Neon."""

import os
import re
from dataclasses import dataclass
from typing import Literal, TypeAlias, cast

from pqlab_capture.device import Device
from pqlab_capture.device.channel import CorruptReplyError, StatusError
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.firmware import build_firmware, check_profile
from pqlab_capture.firmware.cpus import check_cpu, load_image, simulated_cpu
from pqlab_capture.hardware.closing import Closing
from pqlab_capture.hardware.errors import ConnectionLost
from pqlab_capture.hardware.identity import image_identity
from pqlab_capture.hardware.image_clock import scope_clock
from pqlab_capture.hardware.scope import Scope
from pqlab_capture.hardware.scope_link import ScopeLink
from pqlab_capture.hardware.serial_link import SerialLink
from pqlab_capture.targets.neon import link as neon
from pqlab_capture.targets.neon.link import NeonLink
from pqlab_sim import Event, Image, Machine

BAUD = 230_400
_BAUD_TOLERANCE = 0.025
_BOOT_SECONDS = 0.005
_SLICE_CYCLES = 10_000_000  # between two looks at Ctrl-C
_BYTES_PER_READ = 8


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


OpenLink: TypeAlias = "SimulatedLink | ScopeLink | SerialLink | NeonLink"


@dataclass
class Target(Closing):
    """A running command server and what it runs on. Close it, or use it in a `with`.

    Attributes:
        device: The client that runs operations on it.
        link: Its UART.
        machine: The simulated chip; None on hardware and for Neon.
        simulated: Whether the simulator or an emulator runs it.
        scope: The ChipWhisperer; None without one. To capture, take it from `require_scope`.
        seed: That of the simulated RNG.
        name: What it was opened as: "sim", "chipwhisperer" or a serial port.
        has_cycles: False for Neon's server, whose runs are timed in other units.
    """

    device: Device
    link: OpenLink
    machine: Machine | None = None
    simulated: bool = True
    scope: Scope | None = None
    seed: int = 0
    name: str = "sim"
    has_cycles: bool = True

    @property
    def timing(self) -> Literal["modelled", "measured"] | None:
        """Where cycle counts come from; None with flash wait states, which are not modelled."""
        if not self.has_cycles:
            return None
        if not self.simulated:
            return "measured"
        return None if self.require_machine().wait_states else "modelled"

    def require_machine(self) -> Machine:
        """Return the simulated chip, or raise `InputError`."""
        if self.machine is None:
            raise InputError("this works only on the simulator; use --target sim")
        return self.machine

    def require_scope(self) -> Scope:
        """Return the scope, or raise the error that says why this target gives no traces."""
        if self.scope is None:
            raise InputError("this target has no scope; use --target chipwhisperer")
        if not self.scope.runs_at(self.device.clock_hz):
            raise TargetError(
                f"the firmware runs at {self.device.clock_hz} Hz and the scope's clock at "
                f"{self.scope.clock_hz} Hz, so samples would not line up with cycles; "
                "flash the image for the board cw308_stm32f4, which takes the scope's clock"
            )
        return self.scope

    def reset(self) -> None:
        """Restart the firmware and greet it anew, which replaces `device`. Inputs are lost.

        A scope pulses nRST and the simulator boots a new `machine`. A serial port has no reset
        line, so its firmware is only greeted.
        """
        if isinstance(self.link, ScopeLink):
            self.link.reset()
        elif isinstance(self.link, SimulatedLink):
            self.machine = self.link.machine = _boot(self.link.machine.image, self.seed)
        device = _greet(self.link)
        if device.identity != self.device.identity:
            raise TargetError(
                f"the firmware changed from build {self.device.identity} to {device.identity} "
                "while in use; flash the first one again, or start afresh"
            )
        self.device = device

    def close(self) -> None:
        """Let go of the port or the scope."""
        self.link.close()


def target_kind(target: str) -> Literal["sim", "chipwhisperer", "serial"]:
    """Say what a --target names, without touching it."""
    if target == "sim":
        return "sim"
    if target == "chipwhisperer":
        return "chipwhisperer"
    if re.search(r"[/\\]|^COM\d+$", target, re.IGNORECASE):
        return "serial"
    raise InputError(
        f"there is no target {target!r}; use 'sim', 'chipwhisperer' or a serial port "
        "such as /dev/ttyUSB0 or COM3"
    )


def open_link(
    target: str = "sim",
    *,
    image: str | os.PathLike[str] | None = None,
    seed: int = 0,
    serial_number: str | None = None,
    clock_hz: int | None = None,
    samples_per_cycle: int = 4,
    profile: str | None = None,
    cpu: str | None = None,
) -> OpenLink:
    """Open the target's UART and send nothing. Close the link, or use it in a `with`.

    The arguments are those of `connect`, but the firmware is not compared with `image` or
    `profile`. The simulator and a board on a scope have just booted, and what they printed is
    there to read.
    """
    kind = target_kind(target)
    if serial_number is not None and kind != "chipwhisperer":
        raise InputError("--serial-number chooses a scope; add --target chipwhisperer")
    check_profile(profile)
    check_cpu(cpu)
    if cpu == "neon":
        if kind != "sim" or image is not None:
            raise InputError(
                "Neon runs as a program on this machine; leave out --target and --image"
            )
        return neon.open_link(profile or "speed", seed)
    if kind == "sim":
        core = simulated_cpu(cpu, "an image")
        if image is None:
            image = build_firmware(profile=profile or "speed", cpu=core or "cortex-m4")
        return SimulatedLink(_boot(load_image(image, core), seed))
    if kind == "serial":
        return SerialLink(target, BAUD)
    scope = Scope(serial_number, scope_clock(image, clock_hz), samples_per_cycle)
    try:
        return ScopeLink(scope)
    except BaseException:
        scope.close()
        raise


def connect(
    target: str = "sim",
    *,
    image: str | os.PathLike[str] | None = None,
    seed: int = 0,
    serial_number: str | None = None,
    clock_hz: int | None = None,
    samples_per_cycle: int = 4,
    profile: str | None = None,
    cpu: str | None = None,
) -> Target:
    """Open a target and greet its command server.

    Args:
        target: "sim", "chipwhisperer" or the name of a serial port.
        image: The ELF that the simulator boots, by default the bare-metal firmware. A board
            must already run this build; it is never flashed from here.
        seed: Fixes the words of the simulated RNG.
        serial_number: Picks one of several scopes.
        clock_hz: The clock that the scope gives the board; by default the one that `image` is
            built for, and otherwise 7.3728 MHz.
        samples_per_cycle: The scope's sampling rate: 1 or 4, and others on a Husky.
        profile: "speed" or "stack". The simulator's own firmware is built with it, by default
            for speed. An `image` or a board must already have it, and by default may have either.
        cpu: "cortex-m4", "cortex-m3" or "neon": what the target "sim" builds for and runs on. By
            default the Cortex-M4, or the core of `image`.

    Example:
        >>> import pqlab
        >>> device = pqlab.connect().device
        >>> operation = device.find("keccak", "sha3-512")
        >>> device.run(operation, {"input": bytes(64)}).outputs["output"][:4].hex()
        '243d92f5'
    """
    simulated = target_kind(target) == "sim"
    expected = None if simulated or image is None else image_identity(image)
    link = open_link(
        target,
        image=image,
        seed=seed,
        serial_number=serial_number,
        clock_hz=clock_hz,
        samples_per_cycle=samples_per_cycle,
        profile=profile,
        cpu=cpu,
    )
    try:
        device = _greet(link)
        if expected not in (None, device.identity):
            raise TargetError(
                f"the board runs build {device.identity}, but {image} is build {expected}; "
                "flash it with `west flash` from its build folder, or leave out --image"
            )
        if profile is not None and profile != device.profile:
            holder = "the board's firmware" if image is None else image
            raise InputError(
                f"{holder} is built with the profile {device.profile!r}, not {profile!r}; "
                f"leave out --profile, or use a build with CONFIG_PQLAB_PROFILE_{profile.upper()}=y"
            )
    except BaseException:
        link.close()
        raise
    machine = link.machine if isinstance(link, SimulatedLink) else None
    scope = link.scope if isinstance(link, ScopeLink) else None
    if cpu == "neon":
        simulated = cast("NeonLink", link).emulated
    return Target(device, link, machine, simulated, scope, seed, target, cpu != "neon")


def _boot(image: Image, seed: int) -> Machine:
    machine = Machine(image, seed=seed)
    machine.run(round(_BOOT_SECONDS * machine.clock_hz))
    return machine


def _describe(link: OpenLink) -> Device:
    """The greeting is some thirty exchanges, so one corrupt frame gets it a second try."""
    try:
        return Device(link)
    except (CorruptReplyError, StatusError):
        return Device(link)


def _greet(link: OpenLink) -> Device:
    try:
        return _describe(link)
    except TargetError as error:
        if not isinstance(link, ScopeLink | SerialLink) or isinstance(error, ConnectionLost):
            raise
        if isinstance(link, ScopeLink):
            megahertz = link.scope.clock_hz / 1e6
            wiring = f"the 20-pin cable, and that it is built for about {megahertz:.1f} MHz"
        else:
            wiring = "that its TX goes to the adapter's RX, RX to TX and ground to ground"
        cause = str(error).partition(";")[0]
        raise TargetError(
            f"{cause}; flash pqlab's firmware with `west flash`, and check the board's power, "
            f"{wiring}"
        ) from None
