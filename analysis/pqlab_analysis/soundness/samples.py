"""Looks over the samples of a set of traces: which are stuck, and how finely they are resolved."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pqlab_analysis.moments import Floats, Moments
from pqlab_analysis.soundness.findings import SHOWN_RUNS, Mask, runs_of, spell
from pqlab_analysis.soundness.typical import Quartiles

SWAMPED = 0.2
"""Far values that make up this share of a sample's variance take a tenth from its t."""

_MOST_VALUES = 16  # that are told apart in a strip of samples
_WEIGHTS = 64  # Hamming weights and distances of two words reach no further
_SEVERAL = 3
_FULL_SCALES = (1023, 4095)
# Variances, in steps squared. Noise of half a step gives 0.32 or more, wherever its mean lies.
_AUDIBLE, _SILENT = 0.3, 0.05


@dataclass
class Chosen:
    """How many samples have some property, and the first of them."""

    count: int = 0
    runs: list[range] = field(default_factory=list)

    def add(self, first: int, mask: Mask) -> None:
        """Add the next samples, of which the first has the number `first`."""
        indices = np.flatnonzero(mask) + first
        self.count += len(indices)
        for run in runs_of(indices):
            if self.runs and self.runs[-1].stop == run.start:
                self.runs[-1] = range(self.runs[-1].start, run.stop)
            elif len(self.runs) <= SHOWN_RUNS:
                self.runs.append(run)

    def __str__(self) -> str:
        return spell("sample", self.count, self.runs)


def _commonest(values: Floats) -> dict[float, int]:
    """The two extremes, and the values that occur most, with their counts."""
    distinct, counts = np.unique(values, return_counts=True)
    kept = [0, -1, *np.argsort(-counts, kind="stable")[:_MOST_VALUES]] if len(counts) else []
    return {float(distinct[k]): int(counts[k]) for k in kept}


def _gather(found: dict[float, Chosen], first: int, mask: Mask, values: Floats) -> None:
    for value in _commonest(values[mask]):
        found.setdefault(value, Chosen()).add(first, mask & (values == value))


class Samples:
    """Takes strips of samples from left to right, in flat memory.

    Attributes:
        swamped: The samples whose variance, or that of their `power`, comes in good part from far
            values.
        bits: About how many bits of chance a trace holds, were its samples independent.
    """

    def __init__(self, dtype: np.dtype[Any], power: int) -> None:
        self._dtype, self._power = dtype, power
        self.count = 0
        self.swamped = Chosen()
        self.bits = 0.0
        self._piles: dict[float, Chosen] = {}
        self._silent: dict[float, Chosen] = {}
        self._marked: dict[float, Chosen] = {}
        self._audible = 0
        self._constant: Counter[float] = Counter()
        self._quiet: Counter[float] = Counter()
        self._centres = self._quartiles = (math.inf, -math.inf)
        self._step = math.inf
        self._negative = False

    def add(
        self, first: int, pilots: Quartiles, classes: tuple[Moments, Moments], excess: Floats
    ) -> None:
        """`excess` is the sum of the far values' squared distances, in each sample's unit."""
        centre, step = pilots.centre, pilots.step
        self.count += len(centre)
        both = classes[0].merge(classes[1])
        variance = both.m2 / both.count
        self.swamped.add(first, excess > (SWAMPED * both.count) ** (1 / self._power) * variance)
        spread, piled = pilots.upper - pilots.lower, pilots.piled
        if step:
            self.bits += float(np.log2(1 + spread / step).sum())
            self._step = min(self._step, step)
        self._audible += int(np.count_nonzero(variance >= _AUDIBLE * step**2))
        _gather(self._piles, first, piled, centre)
        _gather(self._silent, first, piled & (variance <= _SILENT * step**2), centre)
        _gather(self._marked, first, ~np.isnan(pilots.marker), pilots.marker)
        for group in classes:
            self._constant.update(_commonest(group.mean[group.m2 == 0]))
        varies = pilots.least < pilots.greatest
        self._quiet.update(_commonest(centre[varies & (spread <= 1.5 * step)]))
        self._centres = _widened(self._centres, centre, centre)
        self._quartiles = _widened(self._quartiles, pilots.lower, pilots.upper)
        self._negative |= bool(pilots.lower.min() < 0)

    @property
    def blank(self) -> bool:
        """Whether most traces hold one value throughout."""
        piled = sum(pile.count for pile in self._piles.values())
        return self._quartiles[0] == self._quartiles[1] and piled == self.count

    def _at_inner_levels(self, counts: Mapping[float, int]) -> list[int]:
        """Clipping piles values up at the extremes alone, and a dead stretch at one value."""
        return [count for value, count in counts.items() if value not in self._centres]

    @property
    def _enough(self) -> float:
        return max(0.02 * self.count, 2)

    @property
    def _few_values(self) -> bool:
        low, high = self._quartiles
        constant = self._at_inner_levels(self._constant)
        return (
            high - low <= _SEVERAL * self._step
            or (not self._negative and high <= _WEIGHTS * self._step)
            or (len(constant) >= _SEVERAL and sum(constant) >= self._enough)
        )

    @property
    def coarse(self) -> bool:
        """Whether samples take few values, being free of noise or having about a step of it."""
        quiet = sum(self._at_inner_levels(self._quiet)) >= self._enough
        return not self.blank and (self._few_values or quiet)

    @property
    def noiseless(self) -> bool:
        """Whether there is so little noise that a constant sample or an equal trace is no fault."""
        silent = {value: pile.count for value, pile in self._silent.items()}
        audible = self._audible >= 0.9 * (self.count - sum(silent.values()))
        natural = len(self._at_inner_levels(silent)) >= _SEVERAL
        return self.coarse and (self._few_values or natural or not audible)

    def _is_full_scale(self, value: float) -> bool:
        limits = [*_FULL_SCALES]
        if self._dtype.kind in "iu":
            limits += [np.iinfo(self._dtype).max, np.iinfo(self._dtype).min or limits[0]]
        return value in self._centres and value in limits

    def stuck(self) -> list[str]:
        """Why some samples cannot show a leak."""
        if self.blank:
            return [
                f"Nearly every value is {self._quartiles[0]:g}, so the traces hold no signal. "
                "Check the probe, and the program that saved them."
            ]
        piles = self._piles
        if self.coarse:
            at_limits = {value: pile for value, pile in piles.items() if self._is_full_scale(value)}
            piles = at_limits if self.noiseless else self._silent | at_limits
        found = []
        for value, pile in _largest(piles):
            clipped = value != 0 and value in self._centres
            found.append(
                f"Half of the traces or more have the value {value:g} in {pile}. "
                + (
                    "A clipped sample hides its leak: capture with less gain or another offset"
                    if clipped
                    else "A dead sample shows no leak: capture it again"
                )
                + ", or test only the others with --samples."
            )
        for value, pile in _largest({} if self.noiseless or found else self._marked):
            found.append(
                f"Many traces have the value {value:g}, far from all others, in {pile}. A marker "
                "or a short read hides leaks: remove those traces, or test only the other samples "
                "with --samples."
            )
        return found


def _largest(piles: dict[float, Chosen]) -> list[tuple[float, Chosen]]:
    return sorted(piles.items(), key=lambda item: -item[1].count)[:_SEVERAL]


def _widened(span: tuple[float, float], low: Floats, high: Floats) -> tuple[float, float]:
    return min(span[0], float(low.min())), max(span[1], float(high.max()))
