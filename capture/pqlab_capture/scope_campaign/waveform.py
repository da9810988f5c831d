"""What a single trace shows of the bench: its level, and whether it lines up with another."""

import math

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
    likeness = np.correlate(b, a[most:-most], "valid") / compared
    # Six standard errors of a difference of two correlations, were the cycles independent.
    margin = 6 * math.sqrt(2 * samples_per_cycle / compared)
    best = int(likeness.argmax())
    return best - most if likeness[best] - likeness[most] > margin else 0


def _activity(trace: Samples, samples_per_cycle: int) -> NDArray[np.float64]:
    """The trace without the clock's own wave, which fits at any whole cycle; of variance 1."""
    cycles = trace[: len(trace) - len(trace) % samples_per_cycle].reshape(-1, samples_per_cycle)
    rest: NDArray[np.float64] = (cycles - cycles.mean(axis=0)).ravel()
    return rest / (float(rest.std()) or 1.0)
