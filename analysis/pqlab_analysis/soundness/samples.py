"""Looks over the samples of a set of traces: which are stuck, and how finely they are resolved."""

import math
from collections import Counter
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


class Samples:
    """Takes strips of samples from left to right, in flat memory.

    Attributes:
        swamped: The samples whose variance comes in good part from far values.
        bits: About how many bits of chance a trace holds, were its samples independent.
    """

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self._dtype = dtype
        self.count = 0
        self.swamped = Chosen()
        self.bits = 0.0
        self._piles: dict[float, Chosen] = {}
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
        self.swamped.add(first, excess > SWAMPED * classes[0].merge(classes[1]).m2)
        spread, piled = pilots.upper - pilots.lower, pilots.piled
        if step:
            self.bits += float(np.log2(1 + spread / step).sum())
            self._step = min(self._step, step)
        for value in _commonest(centre[piled]):
            self._piles.setdefault(value, Chosen()).add(first, piled & (centre == value))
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

    @property
    def coarse(self) -> bool:
        """Whether samples repeat their values by nature, being free of noise or having less of it
        than a step of the converter. A stuck sample or an equal trace is then no fault."""
        if self.blank:
            return False
        low, high = self._quartiles
        if high - low <= _SEVERAL * self._step or (
            not self._negative and high <= _WEIGHTS * self._step
        ):
            return True
        # Clipping piles values up at the extremes alone, and a dead stretch at one value.
        constant, quiet = (
            [count for value, count in found.items() if value not in self._centres]
            for found in (self._constant, self._quiet)
        )
        enough = max(0.02 * self.count, 2)
        return (len(constant) >= _SEVERAL and sum(constant) >= enough) or sum(quiet) >= enough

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
        coarse = self.coarse
        piles = [
            (v, pile) for v, pile in self._piles.items() if not coarse or self._is_full_scale(v)
        ]
        found = []
        for value, pile in sorted(piles, key=lambda item: -item[1].count)[:_SEVERAL]:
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
        return found


def _widened(span: tuple[float, float], low: Floats, high: Floats) -> tuple[float, float]:
    return min(span[0], float(low.min())), max(span[1], float(high.max()))
