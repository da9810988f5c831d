"""The CW308's STM32F4: its flash, its nRST and BOOT0 pins, and the simulated chip."""

from doubles.bootloader import Bootloader
from doubles.faults import NoisyWire
from doubles.flash import image_of
from doubles.power import Run
from pqlab_capture.device.protocol import Command
from pqlab_capture.device.simpleserial import encode_request
from pqlab_capture.targets.simulator import REQUEST_CYCLES
from pqlab_sim import Event, ImageError, Machine

_RUN = encode_request(Command.RUN, 0, b"")
_BAUD_TOLERANCE = 0.025
_SLICE_CYCLES = 50_000
_CYCLES_AT_REST = 2_000  # six bytes' time without output
_CYCLES_PER_POLL = 200


class Board:
    """`machine` is None while the chip is in reset, in its bootloader, blank or hung."""

    def __init__(self, flash, dice, seed, silicon=None):
        self.flash = bytearray(flash)
        self.chip_id = 0x413
        self.max_boot_baud = 115_200
        self.boot0 = False
        self.clock_hz = 0
        self.machine = None
        self.bootloader = None
        self.resets = self.erases = 0
        self.window = None
        """The samples that an armed scope waits for: set it, and the next RUN becomes `run`."""
        self.run = None
        self._dice, self._seed, self._silicon = dice, seed, silicon
        self._runs = 0
        self._in_reset = False
        self._frame = self._last_frame = self._output = b""
        self._polled_for = 0
        self._to_target = NoisyWire(dice, "corrupt_request")
        self._to_host = NoisyWire(dice, "corrupt_reply")

    def erase(self):
        self.erases += 1
        self.flash.clear()

    def program(self, offset, data):
        """As in any flash, writing only clears bits."""
        self.flash.extend(b"\xff" * (offset + len(data) - len(self.flash)))
        for index, byte in enumerate(data, offset):
            self.flash[index] &= byte

    def hang(self):
        self.machine = None

    def set_clock(self, hz):
        """The chip does not survive a break in its clock."""
        self.clock_hz = hz
        self.hang()

    def set_reset(self, low):
        if low:
            self.machine = self.bootloader = None
        elif self._in_reset:
            self._start()
        self._in_reset = low

    def _start(self):
        self.resets += 1
        self._frame = self._output = b""
        self._polled_for = 0
        if self.boot0:
            self.bootloader = Bootloader(self, self._dice)
        elif self.flash and self.clock_hz:
            image, seed = image_of(bytes(self.flash)), self._dice.random.getrandbits(64)
            try:
                self.machine = Machine(image, seed=seed, hse_hz=self.clock_hz)
            except ImageError:  # no vector table
                self.hang()

    def _understood(self, data, baud, parity):
        """What is left of bytes between two ends that may disagree on the line's settings."""
        if parity == "none" and abs(self.machine.baud / baud - 1) <= _BAUD_TOLERANCE:
            return data
        return self._dice.random.randbytes(len(data))

    def receive(self, data, baud, parity):
        """Take bytes from the scope's UART."""
        if self.bootloader:
            self._output += self.bootloader.receive(data, baud, parity)
        elif self.machine and self.machine.baud:
            data = self._understood(self._to_target.carry(data), baud, parity)
            self.machine.uart_write(data)
            self._polled_for = 0
            *frames, self._frame = (self._frame + data).split(b"\0")
            for frame in frames:
                if frame + b"\0" == _RUN and self.window:
                    self._begin_run()
                self._last_frame = frame

    def _begin_run(self):
        """The frame before RUN is its PREPARE, as the client sends them."""
        if not self.machine.run(REQUEST_CYCLES, Event.INPUT_DRAINED):
            return
        self._runs += 1
        window, self.window = self.window, None
        late = [int(window.asynchronous and self._dice.strikes("late_edge")) for _ in range(2)]
        shift = self._dice.shift()
        self.run = Run(
            self.machine,
            self._last_frame,
            window,
            self._seed,
            self._runs,
            late,
            shift,
            self._silicon,
        )
        if shift:
            self.run.fault = "jitter"
        if self._dice.strikes("hang", self.run.inputs):
            self.run.fault = "hang"
            self.hang()
        elif self._dice.strikes("missed_trigger", self.run.inputs):
            self.run.fault = "missed_trigger"
        elif self._dice.strikes("length_change", self.run.inputs):
            self.run.fault = "length_change"
            self.run.delay = self._dice.random.randint(1, 20)

    @property
    def at_rest(self):
        """Whether nothing can happen before the next byte arrives, so that time can be skipped."""
        return self.machine is None or self._polled_for >= _CYCLES_AT_REST

    def advance(self, seconds, baud, parity):
        """Let time pass, and return the bytes that reach the scope's UART."""
        output, self._output = self._output, b""
        machine = self.machine
        end = machine.cycles + round(seconds * machine.clock_hz) if machine else 0
        while not self.at_rest and machine.cycles < end:
            start, polls = machine.cycles, machine.idle_polls
            edge = machine.run(
                min(end - start, _SLICE_CYCLES), Event.TRIGGER_ROSE | Event.TRIGGER_FELL
            )
            if edge and self.run and self.run.machine is machine:
                self.run.note(edge)
            sent, spent = machine.uart_read(), machine.cycles - start
            polling = (machine.idle_polls - polls) * _CYCLES_PER_POLL >= spent
            resting = polling and machine.uart_drained and not (sent or edge)
            self._polled_for = self._polled_for + spent if resting else 0
            if sent:
                output += self._understood(self._to_host.carry(sent), baud, parity)
        return output
