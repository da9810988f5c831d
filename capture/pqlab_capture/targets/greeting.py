"""Greets the command server over any link, and says what to check if a board does not answer."""

from contextlib import suppress
from typing import TypeAlias

from pqlab_capture.device import Device
from pqlab_capture.device.channel import CorruptReplyError, LostReplyError, StatusError
from pqlab_capture.errors import TargetError
from pqlab_capture.hardware.errors import ConnectionLost
from pqlab_capture.hardware.scope_link import ScopeLink
from pqlab_capture.hardware.serial_link import SerialLink
from pqlab_capture.targets.neon.link import NeonLink
from pqlab_capture.targets.simulator import SimulatedLink

OpenLink: TypeAlias = SimulatedLink | ScopeLink | SerialLink | NeonLink

_ATTEMPTS = 6


def _describe(link: OpenLink) -> Device:
    """The greeting is some thirty exchanges, so a frame that is corrupt or lost starts it anew."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(CorruptReplyError, LostReplyError, StatusError):
            return Device(link)
    return Device(link)


def greet(link: OpenLink) -> Device:
    """Return the firmware at the other end."""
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
