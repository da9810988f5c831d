"""Finds the chip's cycle of each slot, by dynamic time warping.

The evidence is how traces differ from each other, not their shape: the mean trace of a real chip
is mostly instruction fetches, which no term models. A **path** gives each slot's cycle. It never
falls, and may begin before the trace and end after it.
"""

import itertools
import statistics
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pqlab_analysis.chip.paired import Floats, Indices, Paired, summed, unit
from pqlab_analysis.chip.weights import LAGS, Weights

EARLIEST = 64
"""The code may start this many cycles before the trace does."""

_MOST_SAVED, _MOST_ADDED = 2, 7  # cycles, by which one slot may differ from the model
_PENALTY = 1.0  # for each of them; twice that at an instruction of one cycle
_SHARING = 8.0  # more, for a slot that takes no cycle
_CHANCE = 12.0  # n r^2 up to here is no evidence
_BEAM = 60.0  # a start that falls so far behind the best is given up
_REACH = 6  # cycles by which a refinement moves a slot at most
_BLOCK = 32  # slots
_TRUST = 1.5  # in the fitted weights, against the penalties

_Band = Callable[[range, int, Floats], range]
"""The cycles open to some slots, given the totals of the slot before and their first cycle."""
_Evidence = Callable[[range, range], Floats]
"""For some slots and cycles, how much speaks for each slot in each cycle."""


class Start(NamedTuple):
    """The chip's cycle in which the first slot is expected."""

    cycle: int
    slack: float
    """The cycles by which it may be off for the price of one; infinite if it is unknown."""


def _penalties(steps: Indices, cost: int) -> Floats:
    """Branches and loads differ most among chips. Instructions hardly ever share a cycle."""
    penalties = _PENALTY * (1 if cost > 1 else 2) * np.abs(steps - cost)
    return np.asarray(penalties + _SHARING * ((steps == 0) & (cost > 0)))


def _best_path(
    costs: list[int], totals: Floats, first: int, band: _Band, evidence: _Evidence
) -> Indices:
    """`costs` are the cycles expected before each slot. `totals` rates starts from `first` on."""
    choices = []
    for start in range(0, len(costs), _BLOCK):
        slots = range(start, min(start + _BLOCK, len(costs)))
        cycles = band(slots, first, totals)
        for slot, scores in zip(slots, evidence(slots, cycles), strict=True):
            cost = costs[slot]
            steps = np.arange(max(cost - _MOST_SAVED, 0), cost + _MOST_ADDED + 1)
            sources = np.arange(cycles.start, cycles.stop) - steps[:, None] - first
            reached = np.append(totals, -np.inf)[np.clip(sources, -1, len(totals))]
            reached -= _penalties(steps, cost)[:, None]
            choices.append((cycles.start, steps[0], reached.argmax(axis=0).astype(np.uint8)))
            totals, first = reached.max(axis=0) + scores, cycles.start
    path = [first + int(totals.argmax())]
    for first, least, chosen in choices[:0:-1]:
        path.append(path[-1] - least - int(chosen[path[-1] - first]))
    return np.array(path[::-1], np.intp)


def _steps(cycles: Indices) -> Indices:
    return np.diff(cycles, prepend=cycles[0])


def _usual_steps(paired: Paired, path: Indices) -> list[int]:
    """The cycles before each slot: the median over the passes of its loop, and the model's own."""
    activity = paired.activity
    modelled = _steps(activity.cycles).tolist()
    addresses = activity.addresses.tolist()
    places = list(zip([0, *addresses], addresses, modelled, strict=False))
    seen = {place: [place[2]] for place in places}
    inside = (path > 0) & (path < paired.cycles)
    for place, step in itertools.compress(zip(places, _steps(path).tolist(), strict=True), inside):
        seen[place].append(step)
    usual = {place: statistics.median_low(steps) for place, steps in seen.items()}
    return [usual[place] for place in places]


def first_path(paired: Paired, strengths: Floats, lags: Indices, start: Start) -> Indices:
    """Match each slot's sum of terms with any phase, in either polarity.

    Each term has one of `strengths`, and shows `lags` cycles after its slot.
    """
    activity, phases = paired.activity, paired.phases

    def band(slots: range, first: int, totals: Floats) -> range:
        alive = first + np.flatnonzero(totals >= totals.max() - _BEAM)
        span = int(activity.cycles[slots[-1]] - activity.cycles[max(slots[0] - 1, 0)])
        return range(int(alive[0]), int(alive[-1]) + 3 * span + _MOST_ADDED)

    def evidence(slots: range, cycles: range) -> Floats:
        which = activity.of_slots(slots.start, slots.stop)
        signals, terms = paired.signals(which), activity.terms[which]
        into = activity.slots[which] - slots.start
        samples = unit(paired.samples(cycles.start + LAGS[0], cycles.stop + LAGS[-1]))
        total = np.zeros((len(slots), len(cycles)))
        for lag in np.unique(lags[terms]):
            sums = summed(signals, (strengths * (lags == lag))[terms], into, len(slots))
            r = unit(sums) @ samples[(lag - LAGS[0]) * phases :][: len(cycles) * phases].T
            squares = paired.count * (r**2).reshape(len(slots), len(cycles), -1).max(axis=2)
            total += np.log(np.maximum(squares / _CHANCE, 1))
        return total

    starts = np.arange(-EARLIEST, paired.cycles)
    totals = -_PENALTY * np.abs(starts - start.cycle) / start.slack
    return _best_path(_steps(activity.cycles).tolist(), totals, -EARLIEST, band, evidence)


def refined_path(paired: Paired, path: Indices, weights: Weights) -> Indices:
    """Move slots a little, to where the weights explain the most."""
    activity, phases = paired.activity, paired.phases

    def band(slots: range, _first: int, _totals: Floats) -> range:
        return range(int(path[slots[0]]) - _REACH, int(path[slots[-1]]) + _REACH + 1)

    def evidence(slots: range, cycles: range) -> Floats:
        which = activity.of_slots(slots.start, slots.stop)
        signals, terms = paired.signals(which), activity.terms[which]
        into = activity.slots[which] - slots.start
        samples = paired.samples(cycles.start + LAGS[0], cycles.stop + LAGS[-1])
        gain = np.zeros((len(slots), len(cycles)))
        for phase in range(phases):
            measured = samples[phase::phases]
            squares = (measured**2).sum(axis=1)
            for at, lag in enumerate(LAGS):
                shown = weights.values[terms, phase] * (weights.lags[terms, phase] == lag)
                sums = summed(signals, shown, into, len(slots))
                there = slice(at, at + len(cycles))
                saved = 2 * sums @ measured[there].T - (sums**2).sum(axis=1, keepdims=True)
                gain += saved / np.where(squares[there] > 0, squares[there], np.inf)
        # The logarithm keeps one strong match from outvoting the timing of all its neighbours.
        return np.asarray(np.sign(gain) * _TRUST * np.log1p(np.abs(gain) * paired.count / _CHANCE))

    first = int(path[0]) - _REACH
    totals = -_PENALTY * np.abs(np.arange(-_REACH, _REACH + 1))
    return _best_path(_usual_steps(paired, path), totals, first, band, evidence)
