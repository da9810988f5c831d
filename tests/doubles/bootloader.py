"""The STM32F4's ROM bootloader on its USART, from ST's AN3155."""

from functools import reduce
from operator import xor

from pqlab_sim.memory_map import FLASH

ACK, NACK = b"\x79", b"\x1f"
_SYNC = 0x7F
_VERSION = 0x31
_COMMANDS = bytes([0x00, 0x01, 0x02, 0x11, 0x21, 0x31, 0x44, 0x63, 0x73, 0x82, 0x92])


class Bootloader:
    """Takes its baud rate from the first byte, and then understands no other, nor any but 8E1."""

    def __init__(self, board, dice):
        self._board, self._dice = board, dice
        self._baud = None
        self._stuck = False
        self._output = b""
        self._steps = self._serve()
        next(self._steps)

    def receive(self, data, baud, parity):
        """Return the answer to some bytes."""
        for byte in data:
            if parity != "even" or baud > self._board.max_boot_baud:
                continue
            if self._baud is None and byte == _SYNC:
                self._baud = baud
                self._output += ACK
            elif baud == self._baud:
                self._steps.send(byte)
        output, self._output = self._output, b""
        return output

    def _take(self, count):
        data = bytearray()
        while len(data) < count:
            data.append((yield))
        return bytes(data)

    def _answer(self, accepted):
        self._output += ACK if accepted else NACK
        return accepted

    def _serve(self):
        handlers = {0x11: self._read, 0x31: self._write, 0x44: self._erase}
        while True:
            command, complement = yield from self._take(2)
            if not self._answer(command ^ complement == 0xFF and command in _COMMANDS):
                continue
            if command == 0x00:
                self._output += bytes([len(_COMMANDS), _VERSION]) + _COMMANDS + ACK
            elif command == 0x02:
                self._output += b"\x01" + self._board.chip_id.to_bytes(2, "big") + ACK
            else:
                yield from handlers[command]()  # the other commands are not imitated

    def _address(self):
        field = yield from self._take(5)
        address = int.from_bytes(field[:4], "big")
        accepted = self._answer(reduce(xor, field) == 0 and address in FLASH)
        return address - FLASH.start if accepted else None

    def _read(self):
        if (offset := (yield from self._address())) is None:
            return
        last, complement = yield from self._take(2)
        if self._answer(last ^ complement == 0xFF) and not self._stuck:
            self._output += self._board.flash[offset : offset + last + 1].ljust(last + 1, b"\xff")

    def _write(self):
        if (offset := (yield from self._address())) is None:
            return
        (last,) = yield from self._take(1)
        block = yield from self._take(last + 2)
        sound = reduce(xor, block) == last and last % 4 == 3 and offset % 4 == 0
        if self._answer(sound and not self._dice.strikes("refused_write")) and not self._stuck:
            self._board.program(offset, block[:-1])

    def _erase(self):
        if self._answer((yield from self._take(3)) == b"\xff\xff\x00"):  # only the mass erase
            self._stuck = self._dice.strikes("stuck_flash")
            if not self._stuck:
                self._board.erase()
