"""The byte pipe to the command server, when that is a Linux program."""

from pathlib import Path

from pqlab_capture.hardware.closing import Closing
from pqlab_capture.targets.neon import tools
from pqlab_capture.targets.neon.build import build_programs
from pqlab_capture.targets.neon.process import Counter, Process, default_core


class NeonLink(Closing):
    """A server of its own. A run's "cycles" are in the units of `counter`.

    Without a seed, the server's random bytes are the system's.

    Attributes:
        emulated: Whether QEMU runs it.
    """

    def __init__(
        self,
        server: Path,
        core: str | None,
        counter: Counter = "nanoseconds",
        seed: int | None = None,
    ) -> None:
        self.emulated = core is not None
        self._process = Process(
            server, core, counter, *([] if seed is None else [f"{seed % 2**64}"])
        )
        self._arrived = b""
        self._unanswered = False
        self.write(b"")
        self.read(0)  # so that a server that cannot start says why

    def write(self, data: bytes) -> None:
        """Send bytes."""
        self._collect()
        self._process.send(len(data).to_bytes(4, "little") + data)
        self._unanswered = True

    def read(self, timeout: float) -> bytes:
        """Return what the server answered. It says when it is done, so `timeout` plays no part."""
        self._collect()
        arrived, self._arrived = self._arrived, b""
        return arrived

    def whereabouts(self) -> str:
        """Say nothing: a server that stops gives an error of its own."""
        return ""

    def close(self) -> None:
        """End the server, and with it every secret that it holds."""
        self._process.close()

    def _collect(self) -> None:
        if self._unanswered:
            length = int.from_bytes(self._process.receive(4), "little")
            self._arrived += self._process.receive(length)
            self._unanswered = False


def open_link(profile: str = "speed", seed: int = 0) -> NeonLink:
    """Build the Neon server if need be, and start it.

    As on the simulator, `seed` decides an emulated server's random bytes. A native one, like a
    board, has real ones.
    """
    core = default_core()
    if core is not None:
        tools.find(tools.EMULATOR)  # before the build, which takes a while
    return NeonLink(build_programs(profile).server, core, seed=None if core is None else seed)
