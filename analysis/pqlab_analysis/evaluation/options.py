"""Which tests to run on which samples."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pqlab_analysis.central import ORDERS
from pqlab_analysis.defaults import MAX_SHIFT
from pqlab_analysis.errors import InputError
from pqlab_analysis.evaluation.bivariate import MOST_POINTS, Points
from pqlab_analysis.scan import Criteria
from pqlab_analysis.traces.trace_set import Stage, TraceSet

Window = tuple[int, int | None]
"""The samples start <= sample < end. An end of None is that of the trace."""


def within(window: Window, samples: int, option: str) -> range:
    """The samples of a window, which must all exist."""
    start, end = window[0], samples if window[1] is None else window[1]
    if not 0 <= start < end <= samples:
        raise InputError(
            f"{option} asks for samples {start}:{end}, but a trace has {samples:,}; "
            f"choose START < END within 0:{samples}"
        )
    return range(start, end)


@dataclass(frozen=True)
class Options:
    """The options of `pqlab analyze` that decide the result."""

    order: int = 1
    chi_square: bool = False
    bivariate: Sequence[Window] = ()
    samples: Window = (0, None)
    align: Window | None = None
    max_shift: int = MAX_SHIFT
    stages: Sequence[tuple[str, Window]] = ()
    criteria: Criteria = field(default_factory=Criteria)
    traces: Window = (0, None)

    def __post_init__(self) -> None:
        if self.order not in ORDERS:
            raise InputError(f"order {self.order!r} is not supported: choose 1, 2 or 3")
        if self.max_shift < 1:
            raise InputError(f"--max-shift must be at least 1, not {self.max_shift}")

    def chosen(self, count: int) -> range:
        """The traces to test, of so many."""
        start, end = self.traces[0], count if self.traces[1] is None else self.traces[1]
        if not 0 <= start < end <= count:
            raise InputError(
                f"--traces asks for traces {start}:{end}, but there are {count:,}; "
                f"choose START < END within 0:{count}"
            )
        return range(start, end)

    def points(self, traces: TraceSet) -> Points:
        """The samples of the bivariate test, which must come from one execution."""
        windows = [within(window, traces.shape[1], "--bivariate") for window in self.bivariate]
        chosen = {sample for window in windows for sample in window[: MOST_POINTS + 1]}
        if len(chosen) > MOST_POINTS:
            raise InputError(f"--bivariate takes at most {MOST_POINTS:,} samples; choose fewer")
        seams = traces.origin.seams
        if chosen and (first := bisect.bisect(seams, min(chosen))) < bisect.bisect(
            seams, max(chosen)
        ):
            raise InputError(
                f"--bivariate reaches across sample {seams[first]:,}, where another stitched "
                "window begins; windows are separate executions, so choose samples of one"
            )
        return np.array(sorted(chosen), np.int64)

    def pattern(self, traces: TraceSet) -> range | None:
        """The samples to align on."""
        if self.align is None:
            return None
        if traces.origin.seams or traces.origin.simulated:
            cause = "stitched from separate executions" if traces.origin.seams else "simulated"
            raise InputError(
                f"these traces are {cause}, so no shift aligns them; leave out --align"
            )
        return within(self.align, traces.shape[1], "--align")

    def stages_in(self, traces: TraceSet, tested: range) -> list[Stage]:
        """The user's stages, or else the file's, as far as they are tested."""
        windows = [(name, within(w, traces.shape[1], "--stage")) for name, w in self.stages]
        stages = [Stage(name, w.start, w.stop) for name, w in windows] or traces.origin.stages
        cut = (Stage(s.name, max(s.start, tested.start), min(s.end, tested.stop)) for s in stages)
        return [stage for stage in cut if stage.start < stage.end]
