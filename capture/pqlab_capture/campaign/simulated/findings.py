"""From leaking samples to the instructions, terms and stages that they belong to."""

import bisect
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.moments import Floats
from pqlab_analysis.result import Leak, Place, StageRun
from pqlab_sim import Image
from pqlab_sim.layout import TERMS, Indices, Layout


def place(image: Image, address: int) -> Place:
    """An instruction's function, source line and text."""
    where = image.locate(address)
    return Place(where.function, where.file, where.line, address, image.disassemble(address))


class Findings:
    """Collects t-values piece by piece. Its size depends on the code, not on the trace."""

    def __init__(self, layout: Layout, image: Image, stage_names: Sequence[str]) -> None:
        self._layout = layout
        self._names = [
            stage_names[segment.stage] if segment.stage < len(stage_names) else ""
            for segment in layout.segments
        ]
        self._starts = [segment.start for segment in layout.segments]
        self._stage_peaks = np.zeros(len(self._starts))
        self._stage_leaks = np.zeros(len(self._starts), bool)
        cells = 2 * len(layout.addresses) * len(TERMS)  # an instruction, then an interrupt at it
        self._samples = np.zeros(cells, np.int64)
        self._peak = np.zeros(cells)
        self._t = np.zeros(cells)
        self._cycle = np.zeros(cells, np.int64)
        self.place = cache(partial(place, image))

    def _segment_at(self, cycle: int) -> int:
        return max(bisect.bisect_right(self._starts, cycle) - 1, 0)

    def stage_at(self, cycle: int) -> str:
        """The name of the stage that runs at `cycle`."""
        return self._names[self._segment_at(cycle)]

    def mark_leaking(self, cycle: int) -> None:
        """Count the stage at `cycle` as leaking."""
        self._stage_leaks[self._segment_at(cycle)] = True

    def add_peaks(self, cycles: Indices, t: Floats) -> None:
        """Note the stages' peaks. `cycles` must not fall."""
        first, last = self._segment_at(int(cycles[0])), self._segment_at(int(cycles[-1]))
        cuts = np.searchsorted(cycles, self._starts[first + 1 : last + 1])
        for segment, part in enumerate(np.split(t, cuts), first):
            peak = np.abs(part).max(initial=0)
            self._stage_peaks[segment] = max(self._stage_peaks[segment], peak)

    def add_leaks(self, steps: Indices, terms: Indices, cycles: Indices, t: Floats) -> None:
        """Note leaking samples."""
        self._stage_leaks[np.searchsorted(self._starts, _distinct(cycles), "right") - 1] = True
        changes = np.flatnonzero(np.diff(steps, prepend=-1))
        numbers = np.searchsorted(self._layout.addresses, self._layout.address_of(steps[changes]))
        numbers = 2 * numbers + self._layout.in_interrupt(steps[changes])
        cells = np.repeat(numbers * len(TERMS), np.diff(changes, append=len(steps))) + terms
        np.add.at(self._samples, cells, 1)
        magnitude = np.abs(t)
        better = np.flatnonzero(magnitude > self._peak[cells])
        np.maximum.at(self._peak, cells[better], magnitude[better])
        # Backwards, so that the first of equal peaks is written last.
        best = better[magnitude[better] == self._peak[cells[better]]][::-1]
        self._t[cells[best]] = t[best]
        self._cycle[cells[best]] = cycles[best]

    def _numbered(self, number: int) -> Place:
        at = self.place(int(self._layout.addresses[number // 2]))
        return replace(at, instruction=f"interrupt before {at.instruction}") if number % 2 else at

    def leaks(self) -> list[Leak]:
        """One row for each instruction and term: the strongest first, then the earliest."""
        cells = np.flatnonzero(self._samples)
        cells = cells[np.lexsort((self._cycle[cells], -self._peak[cells]))]
        columns = (
            cells // len(TERMS),
            cells % len(TERMS),
            self._t[cells],
            self._cycle[cells],
            self._samples[cells],
        )
        return [
            Leak(self._numbered(number), TERMS[term], t, cycle, self.stage_at(cycle), samples)
            for number, term, t, cycle, samples in zip(*(c.tolist() for c in columns), strict=True)
        ]

    def stages(self) -> list[StageRun]:
        """The runs of the named stages."""
        return [
            StageRun(name, segment.start, segment.end, float(peak), bool(leak))
            for name, segment, peak, leak in zip(
                self._names,
                self._layout.segments,
                self._stage_peaks,
                self._stage_leaks,
                strict=True,
            )
            if name
        ]


def _distinct(values: Indices) -> NDArray[np.int64]:
    """`values` without immediate repeats."""
    return np.asarray(values[np.diff(values, prepend=-1) != 0], np.int64)
