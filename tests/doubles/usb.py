"""The scope's USB control transfers for its UART, beneath the package's own USART class."""

import math
import struct
from unittest import mock

import usb1
from chipwhisperer.hardware.naeusb.naeusb import NAEUSB, NEWAE_PIDS

_DATA, _CONFIGURE = 0x1A, 0x1B
_SET_LINE, _ENABLE, _RECEIVED, _UNSENT = 0x10, 0x11, 0x14, 0x18
_PARITIES = ("none", "odd", "even", "mark", "space")
_LARGEST_TRANSFER = 128
_TRANSFER_SECONDS = 0.0002


class Usb:
    """One connection. Each direction has a ring that drops what does not fit."""

    def __init__(self, bench):
        self._bench = bench
        self.ring_bytes = 127 if bench.old_firmware else 199
        self.baud, self.parity = 38_400, "none"
        self.plugged = True
        self._enabled = False
        self._ring = b""
        self._sent_at = 0.0

    def open(self):
        """Let the package itself judge the version of the scope's firmware."""
        product = self._bench.model.product_id
        version = "0.11.0" if self._bench.old_firmware else NEWAE_PIDS[product]["fwver"]
        device = mock.Mock(**{"usbtx.pid": product})
        device.readFwVersion.return_value = [*map(int, version.split(".")), 0]
        NAEUSB.con(device)

    def check_feature(self, name):
        new = not self._bench.old_firmware
        return {"TX_IN_WAITING": new, "SERIAL_200_BUFFER": new}[name]

    def check(self):
        if not self.plugged:
            raise usb1.USBErrorNoDevice

    def arrive(self, data):
        """Take bytes from the target."""
        if self._enabled:
            room = self.ring_bytes - len(self._ring)
            self._ring += data[:room]
            self._bench.overruns += len(data[room:])

    def _unsent(self):
        return max(math.ceil((self._sent_at - self._bench.now) * self.baud / 10), 0)

    def _transfer(self, size):
        self.check()
        if size > _LARGEST_TRANSFER:
            raise usb1.USBErrorPipe
        self._bench.sleep(_TRANSFER_SECONDS)

    def sendCtrl(self, cmd, value=0, data=b""):
        data = bytes(data)
        self._transfer(len(data))
        if (cmd, value) == (_DATA, 0):
            fits = data[: self.ring_bytes - self._unsent()]
            self._bench.overruns += len(data) - len(fits)
            self._sent_at = max(self._sent_at, self._bench.now) + len(fits) * 10 / self.baud
            self._bench.board.receive(fits, self.baud, self.parity)
        elif (cmd, value) == (_CONFIGURE, _SET_LINE):
            self.baud, _, parity, _ = struct.unpack("<IBBB", data)
            self.parity = _PARITIES[parity]
        elif (cmd, value) == (_CONFIGURE, _ENABLE):
            self._enabled = True
        else:
            raise NotImplementedError(f"control write {cmd:#x}, value {value:#x}")

    def readCtrl(self, cmd, value=0, dlen=0):
        self._transfer(dlen)
        if (cmd, value) == (_DATA, 0):
            data, self._ring = self._ring[:dlen], self._ring[dlen:]
            return bytearray(data)
        count = {(_CONFIGURE, _RECEIVED): len(self._ring), (_CONFIGURE, _UNSENT): self._unsent()}
        return bytearray(count[cmd, value].to_bytes(dlen, "little"))
