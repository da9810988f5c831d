"""Imitations of the scope's `io`, `clock`, `gain` and `adc`. An unknown name is an error."""

from fractions import Fraction
from types import SimpleNamespace

_SETTLE_SECONDS = 0.5


class Strict:
    """Has only the names of its class, and none once the cable is out."""

    def __init__(self, bench, usb):
        self._bench, self._usb, self._model = bench, usb, bench.model

    def __getattribute__(self, name):
        if not name.startswith("_") and name != "dis":
            self._usb.check()
        return super().__getattribute__(name)

    def __setattr__(self, name, value):
        if not name.startswith("_"):
            self._usb.check()
            if not hasattr(type(self), name):
                raise AttributeError(f"a {self._model.name} has no setting {name!r} here")
        super().__setattr__(name, value)


class Setting:
    """A value that must pass `valid(owner, value)`; `then(owner)` follows each change."""

    def __init__(self, default, valid, then=lambda owner: None):
        self._default, self._valid, self._then = default, valid, then

    def __set_name__(self, owner, name):
        self._name = name

    def __get__(self, owner, kind):
        return self if owner is None else vars(owner).get(self._name, self._default)

    def __set__(self, owner, value):
        if not self._valid(owner, value):
            raise ValueError(f"{self._name} cannot be {value!r}")
        vars(owner)[self._name] = value
        self._then(owner)


def _pin(_, state):
    return state in ("low", "high", "high_z", "default")


def _whole(low, high):
    return lambda _, value: type(value) is int and low <= value <= high


class Io(Strict):
    def _drive(self):
        self._bench.board.boot0 = self.pdic == "high"
        self._bench.board.set_reset(self.nrst == "low")

    nrst = Setting("high_z", _pin, _drive)
    pdic = Setting("high_z", _pin, _drive)
    pdid = Setting("high_z", _pin)
    tio1 = Setting("high_z", lambda _, state: state == "serial_rx")
    tio2 = Setting("high_z", lambda _, state: state == "serial_tx")
    tio3 = Setting("high_z", _pin)


class Gain(Strict):
    db = Setting(0.0, lambda gain, db: gain._model.gain_range[0] <= db <= gain._model.gain_range[1])


class Clock(Strict):
    _hz = 0
    _locked = False
    _aligned = True
    _changed_at = 0.0
    _reading = None

    @property
    def clkgen_freq(self):
        return float(self._hz)

    @clkgen_freq.setter
    def clkgen_freq(self, wanted):
        source = self._model.oscillator_hz
        self._hz = round(source * Fraction(wanted / source).limit_denominator(255))
        self._reading = None
        self.reset_dcms()

    def reset_dcms(self):
        self._locked = not self._bench.dice.strikes("no_lock")
        self._changed_at = self._bench.now
        self._bench.board.set_clock(self._hz)

    @property
    def clkgen_locked(self):
        return self._hz > 0

    @property
    def adc_locked(self):
        return self._locked


class LiteClock(Clock):
    adc_src = Setting("clkgen_x4", lambda _, source: source in ("clkgen_x1", "clkgen_x4"))

    @property
    def _rate(self):
        return self._hz * int(self.adc_src[-1])

    @property
    def adc_freq(self):
        """A counter: low until it has settled, and the first reading is kept."""
        if self._reading is None:
            settled = (self._bench.now - self._changed_at) / _SETTLE_SECONDS
            self._reading = round(self._rate * min(settled, 1))
        return self._reading


class HuskyClock(Clock):
    clkgen_src = Setting("system", lambda _, source: source == "system")

    def _align(self):
        self._aligned = True

    adc_mul = Setting(4, _whole(1, 255), _align)

    def reset_dcms(self):
        """The ADC is left out of step with the target, until `adc_mul` is set."""
        super().reset_dcms()
        self._aligned = False

    @property
    def _rate(self):
        return self._hz * self.adc_mul

    @property
    def adc_freq(self):
        return float(self._rate)


class Adc(Strict):
    """As on the real one, `samples` has no upper check. Settings start as someone left them."""

    _stream_bytes = _uncleared = 0
    samples = Setting(5000, _whole(0, 2**32 - 1))
    offset = Setting(0, _whole(0, 2**32 - 1))
    decimate = Setting(2, _whole(1, 65535))
    presamples = Setting(100, _whole(0, 2**17))
    timeout = Setting(2.0, lambda _, seconds: seconds >= 0)
    stream_mode = Setting(False, lambda adc, _: adc._model.stream_rate > 0)

    @property
    def oa(self):
        return SimpleNamespace(
            hwMaxSamples=self._model.max_samples, _stream_rx_bytes=self._stream_bytes
        )

    @property
    def trig_count(self):
        if self._bench.foreign_bitstream:
            return -1
        run = self._bench.board.run
        return self._uncleared + (run.trigger_samples if run else 0)


class HuskyAdc(Adc):
    _flags = ""
    bits_per_sample = Setting(8, lambda _, bits: bits in (8, 12))

    @property
    def errors(self):
        return self._flags or False

    @errors.setter
    def errors(self, _):
        self._flags = ""
