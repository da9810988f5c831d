"""The target's UART through a serial port, such as a USB-UART adapter."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

import serial

from pqlab_capture.errors import TargetError
from pqlab_capture.hardware.closing import Closing
from pqlab_capture.hardware.errors import ConnectionLost, one_line

_LATENCY_SECONDS = 0.02  # adapters hold bytes back, FTDI's for 16 ms
_WRITE_SECONDS = 5.0


class SerialLink(Closing):
    """An open port at `baud`, 8N1, locked against a second pqlab."""

    def __init__(self, port: str, baud: int) -> None:
        self._name = port
        try:
            self._port = serial.Serial(port, baud, write_timeout=_WRITE_SECONDS, exclusive=True)
        except (OSError, ValueError) as error:
            raise TargetError(_explain(port, error)) from None

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ConnectionLost(
                f"{self._name} no longer answers ({one_line(error)}); plug the adapter in again, "
                "close any other program that uses it and repeat the command"
            ) from None

    def write(self, data: bytes) -> None:
        """Send bytes."""
        with self._connected():
            self._port.write(data)

    def read(self, timeout: float) -> bytes:
        """Return what has arrived, waiting `timeout` seconds and the adapter's delay for a byte."""
        patience = timeout + _LATENCY_SECONDS if timeout > 0 else 0
        with self._connected():
            if self._port.timeout != patience:  # setting it configures the whole port again
                self._port.timeout = patience
            return self._port.read(1) + self._port.read(self._port.in_waiting)

    def whereabouts(self) -> str:
        """A board cannot say where it is."""
        return ""

    def close(self) -> None:
        """Close the port."""
        self._port.close()


def _explain(port: str, error: Exception) -> str:
    code = getattr(error, "errno", None)
    # On Windows pyserial gives no number, only the name of the error in its text.
    if code in (errno.ENOENT, errno.ENODEV, errno.ENXIO) or "FileNotFoundError" in str(error):
        return (
            f"there is no serial port {port}; plug in the board's USB-UART adapter, and find its "
            "name with `python -m serial.tools.list_ports`"
        )
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return f"{port} is busy; close the terminal or the other pqlab that has it open"
    if code in (errno.EACCES, errno.EPERM):
        return (
            f"you may not open {port}; join its group (`sudo usermod -aG dialout $USER`) "
            "and log in again"
        )
    return (
        f"{port} does not work as a serial port ({one_line(error)}); "
        "name the board's USB-UART adapter, such as /dev/ttyUSB0"
    )
