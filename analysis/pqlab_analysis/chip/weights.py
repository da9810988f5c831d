"""Each term's weight in each phase of the clock, by least squares over all cycles at once.

A pipeline shows an instruction's terms at different times: the decoder's early, a load's data
late. So each term has a delay, in samples, and its weights cover one cycle from there on.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pqlab_analysis.chip.paired import Flags, Floats, Indices, Paired, Rows, summed
from pqlab_analysis.chip.profile import MOST_DELAY

LAGS = range(-MOST_DELAY, MOST_DELAY + 1)
"""The cycles, counted from its slot's, in which a term may show."""

_BLOCK_CYCLES = 32
_RIDGE = 1e-4  # shares a weight evenly among terms that are always equal
_ALIKE = 0.1 / _RIDGE  # by so much, the other terms raise the variance of such a one
_AS_GOOD = 0.99  # of the sum of squares that the best delays explain


@dataclass(frozen=True)
class Weights:
    """By term. `values` and `errors` have a column for each phase."""

    values: Floats
    delays: Indices
    errors: Floats
    """Standard errors, for noise of 1; infinite for a term that never varies."""
    hidden: Floats
    """The weight that it may have at another delay, where it always equals other terms."""

    @property
    def lags(self) -> Indices:
        """By term and phase: the cycle in which it shows, counted from its slot's."""
        return _lags(self.delays, self.values.shape[1])

    @property
    def strengths(self) -> Floats:
        """By term: the greatest magnitude of a weight."""
        return np.asarray(np.abs(self.values).max(axis=1))


def _lags(delays: Indices, phases: int) -> Indices:
    return np.asarray(-((np.arange(phases) - delays[:, None]) // phases))


def blocks(paired: Paired, path: Indices) -> Iterator[tuple[int, int]]:
    """The chip's cycles in which the code runs, a few at a time."""
    end = min(int(path[-1]) + LAGS[-1] + 1, paired.cycles)
    for start in range(max(int(path[0]) + LAGS[0], 0), end, _BLOCK_CYCLES):
        yield start, min(start + _BLOCK_CYCLES, end)


def near(paired: Paired, path: Indices, start: int, stop: int) -> slice:
    """The signals that may show in these cycles of the chip, if slot i is in cycle `path[i]`."""
    first, end = np.searchsorted(path, [start - LAGS[-1], stop - LAGS[0]]).tolist()
    return paired.activity.of_slots(first, end)


def predict(paired: Paired, path: Indices, weights: Weights, start: int, stop: int) -> Rows:
    """The samples of these cycles, without noise."""
    activity, phases = paired.activity, paired.phases
    which = near(paired, path, start, stop)
    signals, terms = paired.signals(which), activity.terms[which]
    cycles = path[activity.slots[which], None] - start + weights.lags[terms]
    by_phase = [
        summed(signals, weights.values[terms, phase], cycles[:, phase], stop - start)
        for phase in range(phases)
    ]
    return np.stack(by_phase, axis=1).reshape(-1, paired.count)


def _normal_equations(paired: Paired, path: Indices, usable: Flags) -> tuple[Floats, Floats]:
    """For a weight of every term at every lag, over the `usable` cycles."""
    activity, lags = paired.activity, np.array(LAGS)
    size = len(activity.names) * len(lags)
    gram, right = np.zeros(size * size), np.zeros((size, paired.phases))
    for start, stop in blocks(paired, path):
        which = near(paired, path, start, stop)
        signals = paired.signals(which)
        products = signals @ signals.T
        shared = signals @ paired.samples(start, stop).T
        shared = shared.reshape(len(signals), stop - start, paired.phases)
        at = path[activity.slots[which], None] + lags
        signal, lag = np.nonzero((at >= start) & (at < stop))
        at, taps = at[signal, lag], activity.terms[which][signal] * len(lags) + lag
        np.add.at(right, taps, shared[signal, at - start] * usable[at, None])
        a, b = np.nonzero(at[:, None] == at)
        amounts = products[signal[a], signal[b]] * usable[at[a]]
        gram += np.bincount(taps[a] * size + taps[b], amounts, size * size)
    return gram.reshape(size, size), right


def _solve(gram: Floats, right: Floats, delays: Indices) -> tuple[Floats, Floats, float]:
    """The weights, their variances and the sum of squares that they explain."""
    phases = right.shape[1]
    taps = (np.arange(len(delays))[:, None] * len(LAGS) + _lags(delays, phases) - LAGS[0]).T
    matrices = gram[taps[:, :, None], taps[:, None, :]]
    sides = right[taps, np.arange(phases)[:, None]]
    diagonal = np.einsum("pii->pi", matrices)
    varies = diagonal > 0
    diagonal += np.where(varies, _RIDGE * diagonal, 1)
    inverses = np.linalg.inv(matrices)
    values = np.einsum("pij,pj->pi", inverses, sides)
    variances = np.where(varies, np.einsum("pii->pi", inverses), np.inf)
    return values.T, variances.T, float((values * sides).sum())


def _hidden(gram: Floats, right: Floats, delays: Indices, choices: range, best: float) -> Floats:
    """Of two terms that are always equal, the search moves one away to fit the noise. Its weight
    there is a certain zero, which says nothing of the term."""
    hidden, phases = np.zeros(len(delays)), right.shape[1]
    for term, delay in itertools.product(range(len(delays)), choices):
        trial = np.where(np.arange(len(delays)) == term, delay, delays)
        squares = gram.diagonal()[term * len(LAGS) + _lags(trial, phases)[term] - LAGS[0]]
        values, variances, explained = _solve(gram, right, trial)
        if explained > _AS_GOOD * best:
            alike = np.where(squares > 0, variances[term], 0) * squares > _ALIKE
            hidden[term] = np.abs(values[term]).max(initial=hidden[term], where=alike)
    return hidden


def fit_weights(
    paired: Paired, path: Indices, usable: Flags, delays: Indices
) -> tuple[Weights, float]:
    """Move one term's delay at a time, from `delays` on, until no move explains more.

    Also returns the sum of squares that the weights explain.
    """
    gram, right = _normal_equations(paired, path, usable)
    choices = range(LAGS[0] * paired.phases, LAGS[-1] * paired.phases + 1)
    delays, best, moved = delays.copy(), _solve(gram, right, delays)[2], True
    while moved:
        moved = False
        for term, delay in itertools.product(np.unique(paired.activity.terms), choices):
            trial = np.where(np.arange(len(delays)) == term, delay, delays)
            if (explained := _solve(gram, right, trial)[2]) > best * (1 + 1e-6):
                delays, best, moved = trial, explained, True
    values, variances, _ = _solve(gram, right, delays)
    hidden = _hidden(gram, right, delays, choices, best)
    return Weights(values, delays, np.sqrt(variances), hidden), best


def free_weights(signals: Rows, samples: Rows) -> Rows:
    """A weight of its own for each signal in each of these samples: a row for each sample."""
    gram = (signals @ signals.T).astype(np.float64)
    gram[np.diag_indices_from(gram)] += _RIDGE * gram.diagonal() + (gram.diagonal() == 0)
    return np.linalg.solve(gram, signals @ samples.T).T.astype(np.float32)
