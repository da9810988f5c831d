"""What a single trace shows of the bench: its level, and whether it lines up with another."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.int16]

_MOST_COMPARED = 20_000
_MOST_SHIFT_CYCLES = 16


def swing(trace: Samples, bits: int) -> float:
    """How far the trace goes from the middle of the ADC's range: 0 not at all, 1 to a rail."""
    middle = 1 << bits - 1
    return max(int(trace.max()) + 1 - middle, middle - int(trace.min())) / middle


def shift(first: Samples, second: Samples, samples_per_cycle: int) -> int:
    """The samples by which `second` clearly lags `first`; 0 if aligned, or too noisy to tell."""
    most = _MOST_SHIFT_CYCLES * samples_per_cycle
    a, b = (_activity(trace[:_MOST_COMPARED], samples_per_cycle) for trace in (first, second))
    compared = len(a) - 2 * most
    if compared < 4 * most:
        return 0
    fit = np.correlate(b, a[most:-most], "valid") / compared
    # Six standard errors of a difference of two correlations, were the cycles independent.
    margin = 6 * math.sqrt(2 * samples_per_cycle / compared)
    best = int(fit.argmax())
    return best - most if fit[best] - fit[most] > margin else 0


def likeness(groups: Sequence[Sequence[Samples]], samples_per_cycle: int) -> float:
    """The lowest correlation between the activity of two groups' mean traces; near 0 for noise."""
    means = np.array([_activity(np.mean(group, axis=0), samples_per_cycle) for group in groups])
    products = means @ means.T / means.shape[1]
    return float(products[np.triu_indices(len(groups), 1)].min())


def _activity(trace: Samples | NDArray[np.float64], samples_per_cycle: int) -> NDArray[np.float64]:
    """The trace without the clock's own wave, which fits at any whole cycle; of variance 1."""
    cycles = trace[: len(trace) - len(trace) % samples_per_cycle].reshape(-1, samples_per_cycle)
    rest: NDArray[np.float64] = (cycles - cycles.mean(axis=0)).ravel()
    return rest / (float(rest.std()) or 1.0)
