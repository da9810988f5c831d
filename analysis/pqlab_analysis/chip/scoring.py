"""Judges a fit on traces that it has not seen."""

from dataclasses import replace

import numpy as np

from pqlab_analysis.chip.fitting import Fit, usable_cycles
from pqlab_analysis.chip.paired import Floats, Indices, Paired, correlations, summed, unit
from pqlab_analysis.chip.result import Score
from pqlab_analysis.chip.weights import blocks, free_weights, near, predict


def _plain(paired: Paired, path: Indices) -> tuple[Indices, Floats]:
    """The cycles in which `power` varies, and its correlation with their samples and with those
    of the cycle before and the cycle after."""
    activity, phases = paired.activity, paired.phases
    cycles, found = [np.empty(0, np.intp)], [np.empty((0, 3 * phases))]
    for start, stop in blocks(paired, path):
        which = near(paired, path, start, stop)
        weights, into = activity.plain[activity.terms[which]], path[activity.slots[which]] - start
        r = unit(summed(paired.signals(which), weights, into, stop - start))
        r = r @ unit(paired.samples(start - 1, stop + 1)).T
        rows = np.unique(into[(weights > 0) & (into >= 0) & (into < stop - start)])
        cycles.append(rows + start)
        found.append(r[rows[:, None], rows[:, None] * phases + np.arange(3 * phases)])
    return np.concatenate(cycles), np.vstack(found)


def _scored_samples(fitted: Paired, held: Paired, path: Indices) -> tuple[Indices, Floats]:
    """One sample for each cycle in which `power` varies, and its correlation there in `held`.

    The sample is the one that suits `power` best in `fitted`, so the choice favours it.
    """
    phases = fitted.phases
    cycles, r = _plain(fitted, path)
    if not len(cycles):
        return cycles, r[:, 0]
    sign, delay = max(
        ((sign, delay) for sign in (1, -1) for delay in range(2 * phases + 1)),
        key=lambda choice: (choice[0] * r[:, choice[1] :][:, :phases]).max(axis=1).mean(),
    )
    columns = delay + (sign * r[:, delay : delay + phases]).argmax(axis=1)
    samples = (cycles - 1) * phases + columns
    inside = np.flatnonzero((samples >= 0) & (samples < len(fitted.measured)))
    return samples[inside], sign * _plain(held, path)[1][inside, columns[inside]]


def _free(fitted: Paired, held: Paired, path: Indices, sample: int) -> float:
    cycle, phase = divmod(sample, fitted.phases)
    which = near(fitted, path, cycle, cycle + 1)
    weights = free_weights(fitted.signals(which), fitted.samples(cycle, cycle + 1)[[phase]])
    predicted = weights @ held.signals(which)
    return float(correlations(predicted, held.samples(cycle, cycle + 1)[[phase]])[0])


def _agreement(expected: Floats, found: Floats, traces: int) -> tuple[float, float]:
    """How alike the predicted and the found correlations are, from 0 to 1; and the z of that.

    If the code matches in a share of its cycles and nowhere else, the first is about that share.
    """
    expected, found = expected[expected > 0], found[expected > 0]
    shared, squares = float(expected @ found), float(expected @ expected)
    if shared <= 0:
        return 0.0, 0.0
    beyond_chance = max(float(found @ found) - len(found) / traces, shared**2 / squares)
    return shared**2 / squares / beyond_chance, shared * (traces / squares) ** 0.5


def score(fitted: Paired, held: Paired, fit: Fit) -> tuple[Score, tuple[float, ...]]:
    """The score, and the noise in each phase: its median over the cycles that handle data."""
    activity, phases = fitted.activity, fitted.phases
    usable = usable_cycles(activity, fit.path, fitted.cycles)
    fitted, held = (replace(p, activity=activity.only(activity.known)) for p in (fitted, held))
    found, expected, left = np.zeros((3, held.cycles, phases))
    for start, stop in blocks(held, fit.path):
        predicted = predict(held, fit.path, fit.weights, start, stop)
        measured = held.samples(start, stop)
        spread = measured.std(axis=1)
        share = predicted.std(axis=1) / np.where(spread > 0, spread, np.inf)
        found[start:stop] = correlations(predicted, measured).reshape(-1, phases)
        expected[start:stop] = np.minimum(share, 1).reshape(-1, phases)
        left[start:stop] = (measured - predicted).std(axis=1, ddof=1).reshape(-1, phases)
    busy = np.flatnonzero(usable & expected.any(axis=1))
    # One phase of each cycle, since the noise of neighbouring samples is not independent.
    best = (busy, expected[busy].argmax(axis=1))
    agreement, z = _agreement(expected[best], found[best], held.count)
    samples, plain = _scored_samples(fitted, held, fit.plain_path)
    kept = usable[samples // phases]
    samples, plain = samples[kept], plain[kept]
    free = np.array([_free(fitted, held, fit.path, sample) for sample in samples.tolist()])
    noise = np.median(left[busy], axis=0) if len(busy) else np.zeros(phases)
    chosen = found.ravel()[samples]
    return Score(samples // phases, plain, chosen, free, agreement, z), tuple(noise.tolist())
