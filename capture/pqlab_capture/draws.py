"""Every random choice of a campaign, as a function of the seed alone.

Each trace's class is a coin toss. The traces of a class go to its two halves in turn, which makes
four groups: `group = 2 * half + class`. A trace is named by its group and its rank there, and its
inputs follow from that name, so any part of a campaign can run alone and in any order.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.traces.campaign.seeds import GROUPS, Bytes, classes, derive_seed, random_rows

__all__ = [
    "GROUPS",
    "Bytes",
    "by_group",
    "classes",
    "derive_seed",
    "group_sizes",
    "random_rows",
    "trace_numbers",
]

_TOSSES = 1 << 23  # drawn at a time


def group_sizes(seed: int, traces: int) -> list[int]:
    """How many of the first `traces` traces fall in each group."""
    ones = sum(
        int(np.count_nonzero(classes(seed, range(start, min(start + _TOSSES, traces)))))
        for start in range(0, traces, _TOSSES)
    )
    by_class = (traces - ones, ones)
    return [(by_class[group % 2] + 1 - group // 2) // 2 for group in GROUPS]


def by_group(seed: int, traces: range) -> Iterator[tuple[int, NDArray[np.intp], range]]:
    """Each group that has some of these traces, their places among `traces`, and their ranks."""
    tosses, before = classes(seed, traces), group_sizes(seed, traces.start)
    for group in GROUPS:
        klass, half = group % 2, group // 2
        first = (half + before[klass] + before[klass + 2]) % 2
        if len(members := np.flatnonzero(tosses == klass)[first::2]):
            yield group, members, range(before[group], before[group] + len(members))


def trace_numbers(group: int, ranks: range) -> NDArray[np.uint64]:
    """The numbers that seed these traces' RNG and noise in the simulator."""
    return np.arange(4 * ranks.start + group, 4 * ranks.stop, 4, dtype=np.uint64)
