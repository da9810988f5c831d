"""Alignment and weights need each other, so each is found from the other in turn."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pqlab_analysis.chip.paired import Activity, Flags, Indices, Paired
from pqlab_analysis.chip.profile import Chip
from pqlab_analysis.chip.warp import Start, first_path, refined_path
from pqlab_analysis.chip.weights import LAGS, Weights, blocks, fit_weights, predict

_ROUNDS = 5
_BUS_DATA = ("weight-c", "latch-c", "load-bus", "data-bus", "store-bus", "memory-overwrite")


@dataclass(frozen=True)
class Fit:
    """Where the slots lie on the chip, and how their terms show there."""

    path: Indices
    weights: Weights
    plain_path: Indices
    """The alignment that equal weights give."""


def usable_cycles(activity: Activity, path: Indices, cycles: int) -> Flags:
    """The chip's cycles that no signal reaches which depends on its own random words."""
    reached = (path[activity.slots[~activity.known], None] + np.array(LAGS)).ravel()
    return ~np.isin(np.arange(cycles), reached)


def fit(paired: Paired, start: Start, progress: Callable[[float], None]) -> Fit:
    """Find both, from the signals that the inputs decide.

    A late term and a late instruction look alike at first, and no small step leads from one to
    the other. So the search runs twice: with no term late, and with a bus's data a cycle behind
    its address, as on the Cortex-M's AHB. The one that explains more is kept.
    """
    activity = paired.activity
    known = replace(paired, activity=activity.only(activity.known))
    late = np.isin(activity.names, _BUS_DATA).astype(np.intp)
    starts = [(first_path(known, activity.plain, lags, start), lags) for lags in (0 * late, late)]
    found = []
    for number, (path, lags) in enumerate(starts):
        delays = lags * paired.phases
        for done in range(1, _ROUNDS + 1):
            usable = usable_cycles(activity, path, paired.cycles)
            weights, explained = fit_weights(known, path, usable, delays)
            progress((number + done / _ROUNDS) / len(starts))
            if done == _ROUNDS or np.array_equal(path, moved := refined_path(known, path, weights)):
                break
            path, delays = moved, weights.delays
        found.append((explained, Fit(path, weights, starts[0][0])))
    return max(found, key=lambda each: each[0])[1]


def _weights_of(chip: Chip, names: tuple[str, ...]) -> Weights:
    terms = [chip.term(name) for name in names]
    values = np.array([term.weights for term in terms])
    delays = np.array([term.delay for term in terms])
    return Weights(values, delays, np.zeros_like(values), np.zeros(len(terms)))


def _scale(paired: Paired, path: Indices, weights: Weights) -> float:
    """The factor by which these traces' gain differs from that of the weights."""
    shared = squares = 0.0
    for start, stop in blocks(paired, path):
        predicted = predict(paired, path, weights, start, stop)
        shared += float(np.vdot(predicted, paired.samples(start, stop)))
        squares += float(np.vdot(predicted, predicted))
    return shared / squares if squares else 1.0


def follow(paired: Paired, chip: Chip, start: Start) -> Fit:
    """Align with the weights of a profile, at whatever gain the traces have.

    Signals that depend on random words take part. They were simulated with other words than the
    chip drew, but if they leak, they follow the class as the chip's do.
    """
    weights = _weights_of(chip, paired.activity.names)
    lags = weights.lags[np.arange(len(weights.delays)), np.abs(weights.values).argmax(axis=1)]
    plain_path = first_path(paired, paired.activity.plain, 0 * lags, start)
    path = first_path(paired, weights.strengths, lags, start)
    for _ in range(2):
        weights = replace(weights, values=weights.values * _scale(paired, path, weights))
        path = refined_path(paired, path, weights)
    return Fit(path, weights, plain_path)
