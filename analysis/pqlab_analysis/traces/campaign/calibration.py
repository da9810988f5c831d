"""The attribute `calibration` of a measured campaign: its windows, its gain and its trigger."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

LEVEL_CYCLES = 1000
"""The signal's level is taken over so many cycles."""

_FAINT = 1 / 3


class Window(NamedTuple):
    """What one execution captures, in samples from the trigger."""

    offset: int
    samples: int
    stream: bool = False


class Span(NamedTuple):
    """A stage's run, in cycles from the trigger."""

    name: str
    start: int
    end: int


@dataclass(frozen=True)
class Coverage:
    """The cycles start <= cycle < end after the trigger. A trace is its windows, end to end."""

    start: int
    end: int
    samples_per_cycle: int
    windows: list[Window]
    stages: list[Span]

    @property
    def samples(self) -> int:
        """Samples in a trace."""
        return (self.end - self.start) * self.samples_per_cycle


def level_window(coverage: Coverage, trigger_samples: int) -> Window:
    """Where the signal is judged: a trace's first cycles, or the cycles around a short trace."""
    per_cycle = coverage.samples_per_cycle
    start = max(min(coverage.start, trigger_samples // per_cycle - LEVEL_CYCLES), 0)
    return Window(start * per_cycle, LEVEL_CYCLES * per_cycle)


@dataclass(frozen=True)
class Calibration:
    """What a campaign keeps from its pilots. A resumed one uses the same."""

    coverage: Coverage
    trigger_samples: int
    """The length that every trace's trigger is compared with."""
    gain_db: float
    automatic_gain: bool
    level: float
    """The standard deviation in `level_window`, in ADC codes."""
    shift: int
    """The samples by which two pilots were apart, if that is beyond `jitter`; else 0."""
    jitter: int = 0
    """The samples by which a sound scope's traces, and its trigger's length, may be off."""

    @property
    def level_window(self) -> Window:
        """A trace that is shorter than this is cut from it, as alone it may well be flat."""
        return level_window(self.coverage, self.trigger_samples)

    def excess_cycles(self, trigger_samples: NDArray[np.int64]) -> NDArray[np.float64]:
        """By how many whole cycles each of these triggers is longer, unless it is only jitter."""
        longer = trigger_samples - self.trigger_samples
        longer = np.where(abs(longer) > self.jitter, longer, 0)
        return np.asarray(np.trunc(longer / self.coverage.samples_per_cycle))

    def is_faint(self, captured: NDArray[np.int16]) -> bool:
        """Whether samples that begin with `level_window` have lost their signal."""
        return float(captured[: self.level_window.samples].std()) < _FAINT * self.level

    def to_json(self) -> dict[str, Any]:
        """For the store's attributes."""
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The inverse of `to_json`."""
        lists = {
            "windows": [Window(*window) for window in stored["coverage"]["windows"]],
            "stages": [Span(*span) for span in stored["coverage"]["stages"]],
        }
        return cls(**{**stored, "coverage": Coverage(**stored["coverage"] | lists)})
