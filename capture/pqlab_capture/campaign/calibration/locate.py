"""Gives each leak of measured traces its instruction."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pqlab_analysis.chip.blame import blame
from pqlab_analysis.chip.fitting import follow
from pqlab_analysis.chip.profile import Chip
from pqlab_analysis.chip.warp import Start
from pqlab_analysis.chip.weights import LAGS
from pqlab_analysis.result import Leak
from pqlab_capture.campaign.calibration.rerun import STRETCH, Progress, Rerun

MOST_CYCLES = 100_000
"""Every cycle before a leak has to be aligned, so later ones keep no instruction."""

_TRACES = 2000
_OVERLAP = 64  # cycles: a path is least certain at its end


def locate_leaks(
    rerun: Rerun,
    chip: Chip,
    leaks: Sequence[Leak],
    cycle_of: Callable[[Leak], int],
    progress: Progress,
) -> tuple[list[Leak], list[str]]:
    """The same leaks with their places and terms, and a warning if some have none.

    `cycle_of` gives a leak's cycle among those of `rerun`.
    """
    assert rerun.classes is not None
    count, located = min(len(rerun.traces), _TRACES), list(leaks)
    waiting = {i: cycle_of(leak) for i, leak in enumerate(leaks) if leak.term != "length"}
    wanted, why = len(waiting), "they lie outside the code that was simulated"
    end = min(max(waiting.values(), default=0) + _OVERLAP, rerun.cycles, MOST_CYCLES)
    first, modelled, start = 0, rerun.first_cycle, rerun.start
    while waiting:
        progress("locating leaks", first / end)
        cycles = range(first, min(first + STRETCH, rerun.cycles))
        paired, branch = rerun.stretch(cycles, modelled, chip.phases, count, lambda *_: None)
        paired = replace(paired, classes=None)
        fit = follow(paired, chip, start)
        reached = min(len(cycles) - _OVERLAP * (cycles.stop < end), fit.path[-1] + LAGS[-1] + 1)
        for index, cycle in list(waiting.items()):
            if fit.path[0] + LAGS[0] <= cycle - first < reached:
                address, term = blame(paired, rerun.classes[:count], fit, cycle - first)
                located[index] = replace(leaks[index], place=rerun.place(address), term=term)
                del waiting[index]
        slot = int(np.searchsorted(fit.path, len(cycles) - 2 * _OVERLAP))
        if slot == len(fit.path) and branch:
            why = f"the traces take different branches in {branch.function}"
        elif cycles.stop >= MOST_CYCLES:
            why = f"only the first {MOST_CYCLES:,} cycles are aligned; trace one stage or window"
        if slot == len(fit.path) or cycles.stop >= end:
            break
        first, modelled = cycles.stop - 2 * _OVERLAP, int(paired.activity.cycles[slot])
        start = Start(cycles.start + int(fit.path[slot]) - first, 1)
    warning = f"{len(waiting):,} of {wanted:,} leaks have no source line, as {why}."
    return located, [warning] if waiting else []
