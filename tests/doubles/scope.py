"""What `chipwhisperer.scope()` returns: real serial and programmer classes, imitated capture."""

import math
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from chipwhisperer.hardware.naeusb.programmer_stm32fserial import STM32FSerial
from chipwhisperer.hardware.naeusb.serial import USART
from chipwhisperer.logging import scope_logger

from doubles.log import Capture
from doubles.power import IDLE, Window
from doubles.settings import Adc, Gain, HuskyAdc, HuskyClock, Io, LiteClock, Strict

_BLOCK_BYTES = 4096  # of a stream: a sync byte, then three samples in every four bytes
_STEP_SECONDS = 0.001
_STREAM_POLL_SECONDS = 0.05  # the package sleeps so long between two looks at a stream
_STREAM_FLUSH_SECONDS = 0.01  # and then lets one more read time out
_BULK_BYTES_PER_SECOND = 10_000_000  # assumed, for fetching the buffer: less than either stream
_UNITY_GAIN_DB = 25  # where one bit flip is 1/1024 of the ADC's range


@dataclass(frozen=True)
class Model:
    name: str
    product_id: int
    max_samples: int
    bits: int
    dtype: type
    gain_range: tuple[float, float]
    oscillator_hz: int
    stream_rate: int = 0
    """Above this a stream overflows."""
    husky: bool = False


MODELS = {
    "lite": Model("ChipWhisperer Lite", 0xACE2, 24_400, 10, np.int16, (-6.5, 56), 96_000_000),
    "pro": Model(
        "ChipWhisperer Pro", 0xACE3, 96_000, 10, np.int16, (-6.5, 56), 96_000_000, 10_000_000
    ),
    "husky": Model(
        "ChipWhisperer Husky",
        0xACE5,
        131_070,
        12,
        np.uint16,
        (-15, 65),
        12_000_000,
        16_000_000,
        husky=True,
    ),
}


class Driver(Strict):
    io = gain = clock = adc = scopetype = sn = None

    def __init__(self, bench, usb):
        super().__init__(bench, usb)
        husky = self._model.husky
        self.sn = bench.serial_number
        self.io, self.gain = Io(bench, usb), Gain(bench, usb)
        self.clock = (HuskyClock if husky else LiteClock)(bench, usb)
        self.adc = (HuskyAdc if husky else Adc)(bench, usb)
        self._usart = USART(usb)
        self._usart.init()
        self.scopetype = SimpleNamespace(serialstm32f=STM32FSerial(cwserial=self._usart))
        self._window = self._last = None
        self._open = True

    def _get_usart(self):
        return self._usart

    def _getNAEUSB(self):
        return self._usb

    def get_name(self):
        return self._model.name

    def dis(self):
        self._bench.connections -= self._open
        self._open = self._usb.plugged = False

    def default_setup(self, verbose=True):
        self.gain.db, self.adc.samples, self.adc.offset = 25, 5000, 0
        self.io.tio1, self.io.tio2 = "serial_rx", "serial_tx"
        self.clock.clkgen_freq = 7.37e6

    def arm(self):
        adc, board = self.adc, self._bench.board
        if (adc.decimate, adc.presamples) != (1, 0):
            raise NotImplementedError("decimation and presamples are not imitated")
        if self._window:  # arming is a level: it does not restart a capture that is under way
            return
        adc._uncleared = adc.trig_count if self._bench.dice.strikes("accumulated_count") else 0
        clock = self.clock
        self._window = Window(adc.offset, adc.samples, clock._hz, clock._rate, self._model.husky)
        board.window, board.run = self._window, None

    def capture(self, poll_done=False):
        """True on failure, as in the package. The UART's ring is not emptied meanwhile."""
        bench, window = self._bench, self._window
        run = bench.board.run
        inputs = run.inputs if run else {}
        if bench.dice.strikes("unplug", inputs):
            bench.unplug()
            self._usb.check()
        if bench.dice.strikes("unlock", inputs):
            self.clock._locked = False
        fault, failed = self._acquire(run, window, poll_done)
        bench.board.window = self._window = None
        if run and self._last is not None:
            trace = self._last.astype(np.int16)
            bench.record(Capture(run.operation, run.options, inputs, window.offset, trace, fault))
        return failed

    def _acquire(self, run, window, poll_done):
        """Set the last trace. Return the fault, and whether the package would notice it."""
        bench, adc = self._bench, self.adc
        idle = np.full(window.samples, IDLE)
        if not self._wait_for_trigger(run):
            scope_logger.warning("Timeout in OpenADC capture(), no trigger seen!")
            self._digitise(idle)
            return (run and run.fault) or "no_trigger", True
        bench.sleep(self._seconds(window))
        if adc.stream_mode and window.rate > self._model.stream_rate:
            self._digitise(idle)
            return "overflow", True
        if not adc.stream_mode and window.samples > self._model.max_samples:
            self._digitise(idle[: self._model.max_samples])
            return "short_read", True
        if bench.dice.strikes("stale_trace", run.inputs):
            scope_logger.warning("The transfer of the trace failed")
            return "stale_trace", not (self._model.husky and poll_done)
        if not self.clock.adc_locked:
            self._digitise(idle)
            return "unlock", False
        self._digitise(run.power() if self.clock._aligned else np.roll(run.power(), 1))
        if adc.stream_mode:
            blocks = math.ceil(window.samples * 4 / 3 / (_BLOCK_BYTES - 1))
            adc._stream_bytes = blocks * _BLOCK_BYTES
            if bench.dice.strikes("short_stream", run.inputs):
                adc._stream_bytes -= _BLOCK_BYTES
                self._last[(blocks - 1) * (_BLOCK_BYTES - 1) * 3 // 4 :] = 0
                return "short_stream", self._model.husky
        return run.fault, False

    def _seconds(self, window):
        """From the trigger until the host has the samples."""
        sampling = (window.offset + window.samples) / window.rate
        if self.adc.stream_mode:
            polls = math.ceil(sampling / _STREAM_POLL_SECONDS)
            return polls * _STREAM_POLL_SECONDS + _STREAM_FLUSH_SECONDS
        sample_bytes = 3 / 2 if self._model.husky else 4 / 3
        return sampling + window.samples * sample_bytes / _BULK_BYTES_PER_SECOND

    def _wait_for_trigger(self, run):
        bench = self._bench
        deadline = bench.now + self.adc.timeout
        while not (run and run.triggered):
            if bench.now >= deadline:
                return False
            bench.sleep(self.adc.timeout if bench.board.at_rest else _STEP_SECONDS)
        return True

    def _digitise(self, power):
        bench, model = self._bench, self._model
        bits = self.adc.bits_per_sample if model.husky else model.bits
        signal = power - IDLE + bench.noise * bench.generator.standard_normal(len(power))
        scale = 10 ** ((self.gain.db - _UNITY_GAIN_DB) / 20) * 2**bits / 1024
        codes = np.rint(2 ** (bits - 1) + signal * scale)
        self._last = np.clip(codes, 0, 2**bits - 1).astype(np.uint8 if bits == 8 else model.dtype)
        if model.husky and (self._last != codes).any():
            self.adc._flags = "ADC clipped, "

    def get_last_trace(self, as_int=False):
        if not as_int:
            raise NotImplementedError("only integer traces are imitated")
        return self._last
