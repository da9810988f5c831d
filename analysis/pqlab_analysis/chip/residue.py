"""Looks for leakage that no term explains, whatever its weight.

Each cycle gets free weights for every signal that could show in it. What they leave over should be
noise. It is correlated with the signals of other cycles nearby, and with other things that are
known of each trace, such as its inputs.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.chip.fitting import usable_cycles
from pqlab_analysis.chip.paired import Indices, Paired, unit
from pqlab_analysis.chip.result import Residue
from pqlab_analysis.chip.weights import blocks, free_weights, near
from pqlab_analysis.defaults import ALPHA
from pqlab_analysis.result import Place
from pqlab_analysis.significance import critical_t, sidak_level

_REACH = 16  # cycles, either way, from which a signal may have strayed


def slot_at(path: Indices, cycle: int) -> int:
    """The slot that runs in one of the chip's cycles."""
    return max(int(np.searchsorted(path, cycle, "right")) - 1, 0)


def find_residues(
    paired: Paired, path: Indices, facts: Mapping[str, NDArray[Any]], place: Callable[[int], Place]
) -> list[Residue]:
    """One for each instruction, the strongest first. Each of `facts` has a value for each trace."""
    usable = usable_cycles(paired.activity, path, paired.cycles)
    activity = paired.activity.only(paired.activity.known)
    paired, labels = replace(paired, activity=activity, classes=None), list(facts)
    others = paired.centred(
        np.array([*facts.values()]).reshape(len(facts), paired.measured.shape[1])
    )
    peaks, tests = [], 0
    for start, stop in blocks(paired, path):
        wide = near(paired, path, start - _REACH, stop + _REACH)
        signals = unit(np.vstack([paired.signals(wide), others]))
        left, used = paired.samples(start, stop).reshape(stop - start, paired.phases, -1), []
        for cycle, samples in enumerate(left, start):
            which = near(paired, path, cycle, cycle + 1)
            own = signals[which.start - wide.start : which.stop - wide.start]
            samples -= free_weights(own, samples) @ own
            used.append(len(own))
        r = (unit(left.reshape(-1, paired.count)) @ signals.T).reshape(stop - start, -1)
        tests += r.size
        for row in np.flatnonzero(usable[start:stop] & r.any(axis=1)).tolist():
            best, freedom = int(np.abs(r[row]).argmax()), paired.count - used[row] - 2
            square = min(float(r[row, best]) ** 2, 1 - 1e-9)
            t = (square * max(freedom, 0) / (1 - square)) ** 0.5
            peaks.append((t, square**0.5, start + row, wide, best % len(signals), freedom))

    def resembles(wide: slice, row: int, cycle: int) -> str:
        if (signal := wide.start + row) >= wide.stop:
            return labels[int(signal - wide.stop)]
        slot = activity.slots[signal]
        away = cycle - int(path[slot])
        return (
            f"{activity.names[activity.terms[signal]]} of "
            f"`{place(int(activity.addresses[slot])).instruction}`, "
            f"{abs(away)} cycles {'earlier' if away > 0 else 'later'}"
        )

    found: dict[int, Residue] = {}
    level = sidak_level(ALPHA, tests)
    for t, size, cycle, wide, row, freedom in sorted(peaks, key=lambda peak: -peak[0]):
        if t > critical_t(level, max(freedom, 1)):
            address = int(activity.addresses[slot_at(path, cycle)])
            first = found.get(address) or Residue(
                place(address), cycle, 0, size, t, resembles(wide, row, cycle)
            )
            found[address] = replace(first, cycles=first.cycles + 1)
    return list(found.values())
