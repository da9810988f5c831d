"""Static alignment: one shift for each trace, at which it correlates best with a pattern."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.matching import best_places, mean_pattern
from pqlab_analysis.moments import Floats
from pqlab_analysis.segments import ASIDE, Material, Progress, Segment, Shifts
from pqlab_analysis.workers import Workers, in_order

TOLERATED = 0.01
"""Above this share of traces at the largest shift, there is no pass."""
LEAST_CORRELATION = 0.5

_SHORTEST, _LONGEST = 8, 1 << 20
_PILOTS, _PILOT_VALUES = 256, 1 << 22
_WORKING_BYTES = 32  # for each sample of a block


@dataclass(frozen=True)
class Alignment:
    """How far each trace lags behind the pattern, which lies over the samples `window`."""

    window: range
    limit: int
    shifts: Shifts
    correlation: float
    """With the pattern, after shifting: the mean over the traces."""

    def shared(self, samples: int) -> range:
        """The samples that every trace still has."""
        return range(max(-int(self.shifts.min()), 0), samples - max(int(self.shifts.max()), 0))

    def describe(self) -> str:
        """For a report's set-up."""
        return (
            f"on samples {self.window.start:,} to {self.window.stop:,}; shifts from "
            f"{self.shifts.min():,} to {self.shifts.max():,} of at most {self.limit:,}; mean "
            f"correlation {self.correlation:.2f}"
        )

    def defects(self) -> list[str]:
        """Why the traces may still be misaligned, which hides leaks."""
        found = []
        at_limit = int(np.count_nonzero(np.abs(self.shifts) == self.limit))
        if at_limit > TOLERATED * len(self.shifts):
            found.append(
                f"{at_limit:,} traces needed the largest shift, {self.limit:,} samples, and may "
                f"need more. Above {TOLERATED:.0%} there is no pass; raise --max-shift."
            )
        if self.correlation < LEAST_CORRELATION:
            found.append(
                f"The traces correlate with the pattern by only {self.correlation:.2f}, so the "
                f"shifts may follow noise. Below {LEAST_CORRELATION} there is no pass; choose a "
                "distinct feature with --align."
            )
        return found


def _align_segment(segment: Segment, reach: range, pattern: Floats) -> tuple[Shifts, float]:
    width = len(reach) * _WORKING_BYTES // segment.table.dtype.itemsize
    found = [best_places(segment.read(rows, reach), pattern) for rows, _ in segment.spans(width)]
    places, fits = (np.concatenate(parts) for parts in zip(*found, strict=True))
    kept = segment.labels != ASIDE
    return np.where(kept, places, (len(reach) - len(pattern)) // 2), float(fits[kept].sum())


def align(
    material: Material, window: range, limit: int, workers: Workers, progress: Progress
) -> Alignment:
    """Find the shifts, without regard to the classes. The window shrinks to leave them room."""
    traces, samples = material.table.shape
    window = range(max(window.start, limit), min(window.stop, samples - limit))
    reach = range(window.start - limit, window.stop + limit)
    if len(window) < _SHORTEST:
        raise InputError(
            f"--align needs {_SHORTEST} samples that are at least {limit:,} from both ends of a "
            "trace; choose others, or a smaller --max-shift"
        )
    if len(reach) > _LONGEST:
        raise InputError(f"--align and --max-shift may span {_LONGEST:,} samples; choose fewer")
    pilots = material.pilots(min(_PILOTS, _PILOT_VALUES // len(reach)), reach)[1]
    if (pattern := mean_pattern(pilots, limit)) is None:
        raise InputError("the traces are flat where --align looks; choose a distinct feature")
    tasks = (partial(_align_segment, s, reach, pattern) for s in material.segments(len(reach)))
    shifts, done, total = np.empty(traces, np.int32), 0, 0.0
    for places, fit in in_order(workers, tasks):
        shifts[done : done + len(places)] = places - limit
        done, total = done + len(places), total + fit
        progress("aligning", done / traces)
    return Alignment(window, limit, shifts, total / sum(material.sizes))
