"""Finds the gain at which traces fill much of the ADC's range and do not clip."""

import math
from collections.abc import Callable, Sequence

from pqlab_capture.campaign.measured.waveform import Samples, likeness, swing
from pqlab_capture.errors import TargetError
from pqlab_capture.hardware.scope import Scope

AIM = 0.6
"""The swing of the pilots. The rest is room for the rarer peaks of a long campaign."""
LEAST_SWING = 0.05
"""Below this, a trace has too few codes to show much."""
LEAST_LIKENESS = 0.3
"""Over 1,000 cycles of independent noise, a correlation has a standard error of about 0.03."""

_GROUPS = 4  # with two, hum at a random phase would often pass
_GROUP_SIZES = (1, 4, 16)
_FIRST_DB = 25.0
_CLIPPED_STEP_DB = -10.0
_GREATEST_STEP_DB = 20.0
_CLOSE_DB = 1.0
_MOST_STEPS = 8

NO_SIGNAL = "check the SMA cable from the target's measuring output to the scope's signal input"


def find_gain(scope: Scope, pilots: Callable[[], Sequence[Samples]], first: float | None) -> float:
    """Set and return the gain, from `first` if given. `pilots` captures at the current gain."""
    low, high = scope.gain_range
    gain = _FIRST_DB if first is None else first
    for attempt in reversed(range(_MOST_STEPS)):
        scope.gain_db = gain
        traces = pilots()
        level = max(swing(trace, scope.bits) for trace in traces)
        step = min(20 * math.log10(AIM / level), _GREATEST_STEP_DB)
        if clipped := any(map(scope.clipped, traces)):
            step = _CLIPPED_STEP_DB
        wanted = min(max(round(2 * (gain + step)) / 2, low), high)
        if abs(wanted - gain) <= (0 if clipped else _CLOSE_DB) or not attempt:
            break
        gain = wanted
    if clipped:
        raise TargetError(
            f"the signal clips even at {gain:g} dB; "
            "measure at the shunt, without an amplifier, or add an attenuator"
        )
    require_signal(scope, traces, gain)
    return gain


def require_signal(scope: Scope, traces: Sequence[Samples], gain: float) -> None:
    """Refuse traces that are nearly flat: they would pass any test."""
    codes = max(int(trace.max()) - int(trace.min()) for trace in traces)
    if codes < LEAST_SWING * 2**scope.bits:
        remedy = NO_SIGNAL if gain >= scope.gain_range[1] else f"change --gain, or {NO_SIGNAL}"
        raise TargetError(
            f"the signal spans only {codes} of {2**scope.bits} codes at {gain:g} dB; {remedy}"
        )


def require_activity(scope: Scope, pilot: Callable[[], Samples]) -> list[Samples]:
    """Refuse a signal that does not follow the code, and return the pilots that this took.

    Enough gain makes noise fill the ADC, but only the target draws one pattern in every execution.
    A noisy bench gets further tries, with means of more pilots.
    """
    traces: list[Samples] = []
    for size in _GROUP_SIZES:
        traces += [pilot() for _ in range(_GROUPS * size - len(traces))]
        groups = [traces[at : at + size] for at in range(0, len(traces), size)]
        if (found := likeness(groups, scope.samples_per_cycle)) >= LEAST_LIKENESS:
            return traces
    raise TargetError(
        f"the signal is only noise at {scope.gain_db:g} dB: means of {size} executions correlate "
        f"by {found:.2f}, and need {LEAST_LIKENESS}; {NO_SIGNAL}"
    )


def require_same_level(level: float, before: float) -> None:
    """Refuse to add traces to a campaign whose signal had another standard deviation."""
    if not before / 2 <= level <= before * 2:
        raise TargetError(
            f"the signal varies by {level:.3g} codes, and did by {before:.3g} when the campaign "
            f"began; restore the bench as it was, and {NO_SIGNAL}"
        )
