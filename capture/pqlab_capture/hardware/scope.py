"""A ChipWhisperer Lite, Pro or Husky that clocks the target and samples in step with it.

For each trace: load and prepare the device, `arm()`, `device.start()`, `capture(seconds)`,
`device.finish()`, and only then `trigger_samples()`.
"""

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.hardware import package
from pqlab_capture.hardware.closing import Closing
from pqlab_capture.hardware.errors import ConnectionLost, one_line

__all__ = ["CLOCK_HZ", "CLOCK_TOLERANCE", "ConnectionLost", "Scope"]

CLOCK_HZ = 7_372_800
CLOCK_TOLERANCE = 0.01
"""A scope makes only the nearest frequency that it can; the UART bears about twice this."""

_CLOCK_RANGE = (4_000_000, 50_000_000)  # the STM32F4's external clock, as far as scopes go
_STREAM_BLOCK = 4096
_SETTLE_SECONDS = 0.5  # an earlier reading of the ADC's frequency is wrong, and stays cached
_LOCK_ATTEMPTS = 4
_STREAM_PATIENCE_SECONDS = 10.0
_HARMLESS_FLAGS = ("ADC clipped", "gain too low error")


@dataclass(frozen=True)
class _Model:
    max_samples: int
    bits: int
    gain_range: tuple[float, float]
    max_rate: int
    stream_rate: int = 0
    """The Pro's is from the package's docs. The Husky's is what NewAE tests at 12 bits."""
    husky: bool = False


_MODELS = {
    "ChipWhisperer Lite": _Model(24_400, 10, (-6.5, 56.0), 105_000_000),
    "ChipWhisperer Pro": _Model(96_000, 10, (-6.5, 56.0), 105_000_000, 10_000_000),
    "ChipWhisperer Husky": _Model(131_070, 12, (-15.0, 65.0), 200_000_000, 16_000_000, husky=True),
    "ChipWhisperer Husky Plus": _Model(
        327_828, 12, (-15.0, 65.0), 250_000_000, 16_000_000, husky=True
    ),
}


class Scope(Closing):
    """An open scope with its clocks locked. Any method may raise `ConnectionLost`.

    Attributes:
        name: Such as "ChipWhisperer Lite".
        serial_number: The scope's own.
        max_samples: The most samples of a capture that is not streamed.
        streamed_rates: The `samples_per_cycle` at which it can stream, in rising order.
        jitter: By how many samples a sound scope may see an edge of the trigger late.
        bits: Samples are ADC codes from 0 to 2^bits - 1.
        clock_hz: The clock that the target gets, read back from the scope.
        samples_per_cycle: ADC samples in one cycle of that clock.
        gain_range: The lowest and the highest `gain_db`.
        failure: Why the last `capture` gave None; empty if it gave a trace.
        driver: The `chipwhisperer` package's own object.
    """

    def __init__(
        self,
        serial_number: str | None = None,
        clock_hz: int = CLOCK_HZ,
        samples_per_cycle: int = 4,
    ) -> None:
        if not _CLOCK_RANGE[0] <= clock_hz <= _CLOCK_RANGE[1]:
            raise InputError(
                f"the target cannot take a clock of {clock_hz} Hz; "
                f"choose from {_CLOCK_RANGE[0]} to {_CLOCK_RANGE[1]}"
            )
        self.samples_per_cycle = int(samples_per_cycle)
        self.clock_hz = self._wanted_hz = int(clock_hz)
        self.failure = ""
        self._armed = self._stream = False
        self._offset = self._samples = 0
        self.driver: Any = package.find_scope(serial_number)
        try:
            with package.usb():
                self._identify()
                self._set_up()
        except BaseException:
            self.close()
            raise

    def _identify(self) -> None:
        # The Nano's class has no `get_name`.
        self.name: str = self.driver.get_name() if hasattr(self.driver, "get_name") else ""
        if self.name not in _MODELS:
            raise TargetError("pqlab cannot use this ChipWhisperer; plug in a Lite, Pro or Husky")
        self._model = model = _MODELS[self.name]
        most = model.max_rate // self._wanted_hz
        self._rates = [n for n in range(1, most + 1) if model.husky or n in (1, 4)]
        self._require_rate(self.samples_per_cycle)
        self.serial_number: str = self.driver.sn
        self.max_samples = min(int(self.driver.adc.oa.hwMaxSamples), model.max_samples)
        self.streamed_rates = [n for n in self._rates if n * self._wanted_hz <= model.stream_rate]
        self.jitter = int(model.husky)
        self.bits = model.bits
        self.gain_range = model.gain_range

    def _require_rate(self, samples_per_cycle: int) -> None:
        rates = self._rates
        if samples_per_cycle not in rates:
            offered = f"1 to {rates[-1]}" if self._model.husky else " or ".join(map(str, rates))
            raise InputError(
                f"a {self.name} cannot take {samples_per_cycle} samples per cycle at "
                f"{self._wanted_hz} Hz; choose {offered}"
            )

    def _set_up(self) -> None:
        try:
            self.driver.default_setup(verbose=False)
        except OSError as error:
            if "Could not lock" not in str(error):
                raise
            raise self._unlocked() from None
        # The default set-up leaves these as the last program set them.
        self.driver.adc.decimate = 1
        self.driver.adc.presamples = 0
        if self._model.husky:
            self.driver.adc.bits_per_sample = self.bits
        self.relock()
        self.set_window(0, self.driver.adc.samples)

    @property
    def can_stream(self) -> bool:
        """Whether it streams at the present sampling rate."""
        return self.samples_per_cycle in self.streamed_rates

    def set_rate(self, samples_per_cycle: int) -> None:
        """Sample at another rate. That disturbs the target: reset it afterwards."""
        self._require_rate(samples_per_cycle)
        self._disarm()
        self.samples_per_cycle = int(samples_per_cycle)
        self.relock()

    @property
    def gain_db(self) -> float:
        """The amplifier's gain, read back: it moves in steps."""
        with package.usb():
            return float(self.driver.gain.db)

    @gain_db.setter
    def gain_db(self, gain: float) -> None:
        low, high = self.gain_range
        if not low <= gain <= high:
            raise InputError(
                f"a {self.name} has no gain of {gain:g} dB; choose {low:g} to {high:g}"
            )
        with package.usb():
            self.driver.gain.db = float(gain)

    @property
    def locked(self) -> bool:
        """Whether the target's clock and the ADC's are both locked."""
        with package.usb():
            return bool(self.driver.clock.clkgen_locked and self.driver.clock.adc_locked)

    def relock(self) -> None:
        """Set the clocks anew and check them. That disturbs the target: reset it afterwards."""
        rate = 0.0
        with package.usb():
            for _ in range(_LOCK_ATTEMPTS):
                self._start_clocks()
                if not self.locked:
                    continue
                self.clock_hz = round(self.driver.clock.clkgen_freq)
                rate = self.driver.clock.adc_freq or 0.0
                if self.runs_at(self._wanted_hz) and self.runs_at(rate / self.samples_per_cycle):
                    return
        if not self.locked:
            raise self._unlocked()
        raise TargetError(
            f"the {self.name} gives {self.clock_hz} Hz and {rate:.0f} samples a second, not "
            f"{self._wanted_hz} Hz with {self.samples_per_cycle} samples per cycle; "
            "choose another --clock or --samples-per-cycle"
        )

    def _start_clocks(self) -> None:
        clock = self.driver.clock
        if self._model.husky:
            clock.reset_dcms()  # a bare reset of the PLL: only the setters align its outputs again
            clock.clkgen_src = "system"
            clock.adc_mul = 1  # the old multiple of the new frequency may be out of range
            clock.clkgen_freq = self._wanted_hz
            clock.adc_mul = self.samples_per_cycle
        else:
            clock.adc_src = f"clkgen_x{self.samples_per_cycle}"
            clock.clkgen_freq = self._wanted_hz  # this also drops the cached ADC frequency
            clock.reset_dcms()
        time.sleep(_SETTLE_SECONDS)

    def _unlocked(self) -> TargetError:
        return TargetError(
            f"the clock of the {self.name} does not lock; unplug the scope and plug it in again"
        )

    def runs_at(self, frequency: float) -> bool:
        """Whether `frequency` is the scope's clock, within `CLOCK_TOLERANCE`."""
        return abs(frequency - self.clock_hz) <= CLOCK_TOLERANCE * self.clock_hz

    def set_window(self, offset: int, samples: int, stream: bool = False) -> None:
        """Capture `samples` samples from `offset` samples after the trigger rises."""
        offset, samples = int(offset), int(samples)  # the package refuses NumPy's integers
        if not (0 <= offset < 2**32 and 0 < samples < 2**32):
            raise InputError(
                f"a scope cannot take {samples} samples from sample {offset}; "
                "choose a window that is not empty and starts at or after the trigger"
            )
        if stream and not self.can_stream:
            raise InputError(
                f"a {self.name} cannot stream at {self.samples_per_cycle} samples per cycle; "
                "use a Pro or a Husky with --samples-per-cycle 1, or shorter windows"
            )
        if not stream and samples > self.max_samples:
            raise InputError(
                f"a {self.name} holds {self.max_samples} samples, not {samples}; "
                "use shorter windows"
            )
        self._disarm()
        with package.usb():
            if self._model.stream_rate:
                self.driver.adc.stream_mode = bool(stream)
            self.driver.adc.offset = offset
            # A Husky is unreliable below 7 samples, and `capture` drops the excess.
            self.driver.adc.samples = max(samples, 7)
        self._offset, self._samples, self._stream = offset, samples, bool(stream)

    def _window_seconds(self) -> float:
        return (self._offset + self._samples) / (self.clock_hz * self.samples_per_cycle)

    def arm(self) -> None:
        """Make the next rising edge of the trigger start a capture."""
        self._disarm()
        with package.usb():
            if self._model.husky:
                self.driver.adc.errors = False
            if self._stream:  # a stream's transfers get their time limit now
                self.driver.adc.timeout = _STREAM_PATIENCE_SECONDS + self._window_seconds()
            self.driver.arm()
        self._armed = True

    def _disarm(self) -> None:
        """Drop a capture that was never fetched: arming an armed scope would keep its trace."""
        if self._armed:
            self.capture(0.0)

    def capture(self, seconds: float) -> NDArray[np.int16] | None:
        """Wait up to `seconds` for the trigger and return the window, once for each `arm`.

        After a missed trigger or any other failure, return None and set `failure`. The scope
        then holds a forced or an old trace, which is never read.
        """
        armed, self._armed = self._armed, False
        self.failure = self._acquire(seconds) if armed else "the scope was not armed"
        if self.failure:
            return None
        trace = self.driver.get_last_trace(as_int=True)
        if trace is None or len(trace) < self._samples:
            self.failure = "the scope sent too few samples"
            return None
        return np.array(trace[: self._samples], np.int16)

    def _acquire(self, seconds: float) -> str:
        """Run the capture, and return what went wrong, if anything."""
        husky = self._model.husky
        with package.usb(), package.complaints() as complaints:
            self.driver.adc.timeout = seconds + self._window_seconds()
            try:
                failed = self.driver.capture(poll_done=husky and not self._stream)
            except (ValueError, IndexError, TypeError) as error:  # from unpacking a short transfer
                return f"the scope sent a broken trace ({one_line(error)})"
            if any("no trigger seen" in complaint for complaint in complaints):
                # The package says that of any stream that does not complete.
                return "the scope saw no trigger" + ", or its stream stalled" * self._stream
            if failed or complaints:
                return complaints[0] if complaints else "the scope reported a failed capture"
            if self._stream and not husky and self._stream_is_short():
                return "the scope's stream ended early"
            flags = (self.driver.adc.errors or "") if husky else ""
        faults = [flag for flag in map(str.strip, flags.split(",")) if flag]
        if faults := [flag for flag in faults if flag not in _HARMLESS_FLAGS]:
            return f"the scope reported: {', '.join(faults)}"
        return "" if self.locked else "the scope's clock lost its lock"

    def _stream_is_short(self) -> bool:
        """The package pads a Pro's short stream with zeros, and only its byte count shows that."""
        payload = math.ceil(self._samples * 4 / 3)  # three samples in a word
        sync_bytes = math.ceil(payload / _STREAM_BLOCK)
        return int(self.driver.adc.oa._stream_rx_bytes) < payload + sync_bytes

    def trigger_samples(self) -> int:
        """How long the trigger was high, in samples. Valid only after the run's reply.

        A Lite or Pro sometimes fails to clear this count on `arm`, and then adds to the last one.
        """
        with package.usb():
            count = int(self.driver.adc.trig_count)
        if count < 0:
            raise TargetError(
                f"the {self.name} does not report the trigger's length; "
                "unplug it and plug it in again, and use chipwhisperer==6.0.0"
            )
        return count

    def clipped(self, trace: NDArray[np.int16]) -> bool:
        """Whether any sample is at either end of the ADC's range."""
        return bool(trace.min() <= 0 or trace.max() >= 2**self.bits - 1)

    def hold_reset(self, held: bool) -> None:
        """Pull the target's nRST low, or let it go so that it boots from flash."""
        with package.usb():
            self.driver.io.pdic = "low"  # BOOT0, which an interrupted programmer leaves high
            self.driver.io.nrst = "low" if held else "high_z"

    def close(self) -> None:
        """Let go of the USB device."""
        with suppress(*package.usb_failures()):
            self.driver.dis()
