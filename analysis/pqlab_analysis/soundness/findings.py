"""What the checks of a set of traces find, and the words for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

SHOWN_RUNS = 6
_ONE_SIDED = 1e-4


@dataclass
class Findings:
    """Sentences for a report, by what they mean for the verdict."""

    hiding: list[str] = field(default_factory=list)
    """Faults that could hide a leak. Any rules out a pass."""
    feigning: list[str] = field(default_factory=list)
    """Faults that could also feign one. Any rules out both verdicts."""
    notes: list[str] = field(default_factory=list)
    """What the reader should know, though it changes no verdict."""
    coarse: bool = False
    """Whether samples take few values, as without noise."""

    def extend(self, other: "Findings") -> None:
        """Add the sentences of `other`."""
        self.hiding += other.hiding
        self.feigning += other.feigning
        self.notes += other.notes


def is_one_sided(table: ArrayLike) -> bool:
    """Whether the class has a part in which traces have a fault, by Fisher's test of the counts."""
    from scipy import stats  # slow to load, and sound traces do without it

    return bool(stats.fisher_exact(table).pvalue < _ONE_SIDED)


def runs_of(indices: Indices) -> list[range]:
    """The first runs of adjacent numbers among rising indices: one more than `spell` shows."""
    breaks = np.flatnonzero(np.diff(indices) > 1)[: SHOWN_RUNS + 1] + 1
    parts = np.split(indices, breaks)[: SHOWN_RUNS + 1]
    return [range(int(part[0]), int(part[-1]) + 1) for part in parts if len(part)]


def spell(noun: str, count: int, runs: Sequence[range]) -> str:
    """Such as "trace 7", or "21 traces (7, 980:1000)". A range leaves out its end."""
    words = [f"{run.start}:{run.stop}" if len(run) > 1 else f"{run.start}" for run in runs]
    if count == 1:
        return f"{noun} {words[0]}"
    shown = words[:SHOWN_RUNS] + ["..."] * (len(words) > SHOWN_RUNS)
    return f"{count:,} {noun}s ({', '.join(shown)})"


def named(noun: str, indices: Indices) -> str:
    """`spell` for rising indices."""
    return spell(noun, len(indices), runs_of(indices))
