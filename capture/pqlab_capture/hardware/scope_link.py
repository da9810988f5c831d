"""The target's UART through a ChipWhisperer.

Only the raw reads and writes of the package's SimpleSerial2 class are used: its framed calls
return corrupt replies as good ones and give up too early for our operations.
"""

import time

from pqlab_capture.hardware import package
from pqlab_capture.hardware.closing import Closing
from pqlab_capture.hardware.scope import Scope

_POLL_SECONDS = 0.0005  # the scope's ring of 199 bytes fills in 8.6 ms
_PIECE_BYTES = 58  # one USB transfer
_RESET_SECONDS = 0.01
_BOOT_SECONDS = 0.1


class ScopeLink(Closing):
    """A link that owns `scope`. Opening it resets the target."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._arrived = b""
        # Connecting sends zeros, which would silence the shell, and waits without limit for the
        # line to be quiet. A target that is held in reset neither hears nor talks.
        scope.hold_reset(True)
        with package.usb():
            chipwhisperer = package.load()
            self._serial = chipwhisperer.target(scope.driver, chipwhisperer.targets.SimpleSerial2)
            self._paced_by_scope = self._serial.ser.cwlite_usart.tx_buf_in_wait
        self.reset()

    def reset(self) -> None:
        """Pulse nRST and wait for the boot. What the target prints from then on can be read."""
        self.scope.hold_reset(True)
        time.sleep(_RESET_SECONDS)
        self._collect()
        self._arrived = b""
        self.scope.hold_reset(False)
        self._collect_for(_BOOT_SECONDS)

    def write(self, data: bytes) -> None:
        """Send bytes. What comes back meanwhile, such as a shell's echo, is kept."""
        for start in range(0, len(data), _PIECE_BYTES):
            if start:
                self._collect()
            piece = bytearray(data[start : start + _PIECE_BYTES])
            with package.usb():
                self._serial.write(piece)
            if not self._paced_by_scope:  # old scope firmware lets its transmit queue overflow
                self._collect_for(len(piece) * 10 / self._serial.baud)

    def read(self, timeout: float) -> bytes:
        """Return what has arrived, waiting up to `timeout` seconds for a byte."""
        deadline = time.monotonic() + timeout
        while True:
            late = time.monotonic() >= deadline  # before looking: the host may stall in between
            self._collect()
            if self._arrived or late:
                arrived, self._arrived = self._arrived, b""
                return arrived
            time.sleep(_POLL_SECONDS)

    def _collect(self) -> None:
        with package.usb():
            if waiting := self._serial.in_waiting():
                self._arrived += self._serial.read(waiting).encode("latin-1")

    def _collect_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._collect()
            time.sleep(_POLL_SECONDS)

    def whereabouts(self) -> str:
        """A board cannot say where it is."""
        return ""

    def close(self) -> None:
        """Close the link and its scope."""
        self._serial.dis()
        self.scope.close()
