"""Gathers what one pass over the traces shows of each trace and each sample."""

import numpy as np

from pqlab_analysis.moments import Floats, Moments
from pqlab_analysis.segments import Material
from pqlab_analysis.soundness.findings import named
from pqlab_analysis.soundness.periods import Course
from pqlab_analysis.soundness.samples import Samples
from pqlab_analysis.soundness.typical import (
    ENERGY,
    FARTHEST,
    FLAT,
    LEVEL,
    LIKENESS,
    OVER_RANGE,
    PILOTS,
    Compared,
    Quartiles,
    Typical,
)

VARIES, FAR, MARKED = 1, 2, 4
"""The bits of `Survey.flags`: a trace is not flat, has a far value, or one that is over range."""

_FOLLOWED = 8192  # traces whose level and likeness are kept


class Survey:
    """It holds 13 bytes for each trace, and nothing for each sample.

    Attributes:
        prints: Equal for equal traces.
        energy: Each trace's sum of squared distances from the typical trace.
        summed: The samples in that sum.
    """

    def __init__(self, material: Material, power: int = 1) -> None:
        """`power` is the highest to which a test raises a sample."""
        self.material = material
        count = len(material.labels)
        self.samples = Samples(material.table.dtype, power)
        self.prints = np.zeros(count, np.uint64)
        self.energy = np.zeros(count, np.float32)
        self.flags = np.zeros(count, np.uint8)
        self._every = -(-count // _FOLLOWED)
        self._followed = np.zeros((-(-count // self._every), 2))
        self._open: dict[range, tuple[Quartiles, Typical]] = {}
        self.summed, self._power, self._base = 0, 0.0, 0.0

    def begin(self, columns: range) -> Typical:
        """What to compare the traces with, in a strip of samples."""
        pilots = self.material.pilots(PILOTS, columns)[1]
        quartiles = Quartiles.of(pilots)
        self._open[columns] = quartiles, Typical.of(pilots, quartiles)
        return self._open[columns][1]

    def add(self, rows: range, compared: Compared) -> None:
        """Some traces of a strip."""
        part, facts = slice(rows.start, rows.stop), compared.facts
        self.prints[part] *= np.uint64(3)
        self.prints[part] += compared.prints
        self.energy[part] += facts[:, ENERGY]
        farthest, flags = facts[:, FARTHEST], self.flags[part]
        flags |= (facts[:, FLAT] == 0).view(np.uint8)
        if farthest.max() >= 0:
            flags |= (FAR * (farthest >= 0) + MARKED * (farthest >= OVER_RANGE)).astype(np.uint8)
        some = facts[-rows.start % self._every :: self._every, [LEVEL, LIKENESS]]
        with np.errstate(invalid="ignore"):  # Over-range markers make these sums infinite.
            self._followed[-(-rows.start // self._every) :][: len(some)] += some

    def end(self, columns: range, classes: tuple[Moments, Moments], excess: Floats) -> None:
        """A strip is done. `classes` has its true means."""
        quartiles, typical = self._open.pop(columns)
        squares = excess / typical.inverse.astype(np.float64) ** 2
        self.samples.add(columns.start, quartiles, classes, squares)
        self.summed += typical.summed
        self._power += typical.power
        self._base += typical.base

    def far_traces(self) -> str:
        """Names those that have a far value."""
        return named("trace", np.flatnonzero(self.flags & FAR))

    def course(self) -> Course:
        """Traces from all over the set, in order."""
        kept = np.flatnonzero(self.material.labels[:: self._every] < 2)
        level, likeness = self._followed[kept].T
        summed = max(self.summed, 1)
        return Course(
            kept * self._every,
            self.material.labels[kept * self._every],
            level / summed,
            self.energy[kept * self._every].astype(np.float64) / summed,
            (likeness - self._base) / self._power if self._power else None,
        )
