"""What goes wrong on the imitated bench, and when."""

import random
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass

When = float | Collection[int] | Callable[[dict[str, bytes]], bool]


@dataclass
class Faults:
    """A `When` is a probability, or the numbers of the occasions, counted from 0, that go wrong.

    A fault of a run or a capture may also be a function of the run's inputs. Fields can be changed
    while the bench is in use.
    """

    # For each run that the scope is armed for:
    missed_trigger: When = 0.0
    """The capture times out and leaves a forced trace of noise."""
    hang: When = 0.0
    """The target stops before the trigger, until it is reset."""
    length_change: When = 0.0
    """The operation starts some cycles late, so the trigger is longer and the trace shifted."""
    jitter: int = 0
    """Every trace is shifted at random by up to so many samples either way. The trigger's length
    stays right."""
    # For each edge of the trigger, on a Husky alone:
    late_edge: When = 0.5
    """The asynchronous input sees it one sample late. This is how a sound Husky may behave."""
    # For each arming:
    accumulated_count: When = 0.0
    """`trig_count` is not cleared, so the next trigger's length is added to it."""
    # For each capture:
    stale_trace: When = 0.0
    """The previous trace stays. A Lite or Pro reports failure; a Husky only logs it."""
    short_stream: When = 0.0
    """A stream's last block is lost. A Husky reports failure; a Pro gives zeros and no warning."""
    unlock: When = 0.0
    """The ADC's clock unlocks: captures succeed, and hold noise, until the clocks are reset."""
    unplug: When = 0.0
    """The USB cable is out until `Bench.plug_in`."""
    # For each frame:
    corrupt_request: When = 0.0
    corrupt_reply: When = 0.0
    # For each reset of the clocks:
    no_lock: When = 0.0
    # For each block that the bootloader is to write:
    refused_write: When = 0.0
    # For each erase:
    stuck_flash: When = 0.0
    """The bootloader acknowledges everything, changes nothing and reads back no data."""


class Dice:
    """Decides the faults. Each kind has its own seeded stream; `struck` counts them."""

    def __init__(self, faults, seed):
        self.faults = faults
        self.occasions = Counter()
        self.struck = Counter()
        self.random = random.Random(seed)
        self._streams = {name: random.Random(f"{name} {seed}") for name in vars(faults)}

    def shift(self):
        """The samples by which `jitter` moves the next trace."""
        most = int(self.faults.jitter)
        shift = self._streams["jitter"].randint(-most, most)
        self.struck["jitter"] += shift != 0
        return shift

    def strikes(self, name, inputs=None):
        when, occasion = getattr(self.faults, name), self.occasions[name]
        self.occasions[name] += 1
        if callable(when):
            hit = bool(when(inputs or {}))
        elif isinstance(when, int | float):
            hit = self._streams[name].random() < when
        else:
            hit = occasion in when
        self.struck[name] += hit
        return hit


class NoisyWire:
    """Flips one bit in each frame that the fault `name` strikes."""

    def __init__(self, dice, name):
        self._dice, self._name = dice, name
        self._position = 0
        self._victim = None

    def carry(self, data):
        carried = bytearray(data)
        for index, byte in enumerate(data):
            if byte and self._position == 0:
                struck = self._dice.strikes(self._name)
                self._victim = self._dice.random.randrange(5) if struck else None
            if byte and self._position == self._victim:
                carried[index] ^= 1 << self._dice.random.randrange(8)
            self._position = self._position + 1 if byte else 0
        return bytes(carried)
