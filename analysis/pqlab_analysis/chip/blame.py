"""From a cycle in which measured traces leak to the instruction and the term behind it."""

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.chip.fitting import Fit
from pqlab_analysis.chip.paired import Paired, correlations, unit
from pqlab_analysis.chip.residue import slot_at
from pqlab_analysis.chip.weights import near, predict
from pqlab_analysis.result import CLASSIC_THRESHOLD

UNEXPLAINED = "unexplained"
"""No term leaks there in the simulation. The instruction is the one that runs in that cycle."""
UNALIGNED = "unaligned"
"""The same, where nothing nearby ties the traces to the simulation, so it may have drifted."""

_NEARBY = 16  # cycles


def _is_tied(paired: Paired, fit: Fit, cycle: int) -> bool:
    start, stop = cycle - _NEARBY, cycle + _NEARBY + 1
    predicted = predict(paired, fit.path, fit.weights, start, stop)
    best = correlations(predicted, paired.samples(start, stop)).max()
    return bool(best * paired.count**0.5 > CLASSIC_THRESHOLD)


def blame(paired: Paired, classes: NDArray[np.uint8], fit: Fit, cycle: int) -> tuple[int, str]:
    """The address and the term: of the signal that should part the classes most in that cycle."""
    activity, weights = paired.activity, fit.weights
    which = near(paired, fit.path, cycle, cycle + 1)
    signals, terms, slots = paired.signals(which), activity.terms[which], activity.slots[which]
    contrast = unit(paired.centred(classes[None]))[0]
    leaks = np.abs(unit(signals) @ contrast) * paired.count**0.5 > CLASSIC_THRESHOLD
    shown = fit.path[slots, None] + weights.lags[terms] == cycle
    effects = np.abs(signals @ contrast) * np.abs(weights.values[terms] * shown).max(axis=1) * leaks
    if effects.any():
        best = effects.argmax()
        return int(activity.addresses[slots[best]]), activity.names[terms[best]]
    address = int(activity.addresses[slot_at(fit.path, cycle)])
    return address, UNEXPLAINED if _is_tied(paired, fit, cycle) else UNALIGNED
