"""The byte pipe to a target's UART, simulated or real."""

from typing import Protocol


class Link(Protocol):
    """What the protocol client needs of a target."""

    def write(self, data: bytes) -> None:
        """Send bytes."""

    def read(self, timeout: float) -> bytes:
        """Return the bytes that have arrived, waiting up to `timeout` seconds for the first.

        The seconds are the target's own, so simulated ones on the simulator.
        """

    def whereabouts(self) -> str:
        """Say where a silent target is, such as "in main (main.c:12)"; empty if unknown."""
