"""Measured traces with the code and the inputs that made them, a stretch of cycles at a time."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.chip.paired import Paired, Rows
from pqlab_analysis.chip.warp import EARLIEST, Start
from pqlab_analysis.result import Place
from pqlab_analysis.traces.trace_set import TraceSet
from pqlab_capture.campaign.calibration.activity import simulate_activity
from pqlab_capture.campaign.calibration.code import Code
from pqlab_capture.campaign.calibration.inputs import Input
from pqlab_capture.campaign.simulated.findings import place
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import InputError

STRETCH = 4000
"""The chip's cycles that are in memory at once."""
MOST_CELLS = 16_000_000
"""And their number times that of the traces."""

Progress = Callable[[str, float], None]
"""Called with the phase, and the share of it that is done."""

_DRIFT = 0.05
_BLOCK_SAMPLES = 1 << 22


@dataclass(frozen=True)
class Rerun:
    """All that it takes to simulate what was measured."""

    code: Code
    traces: TraceSet
    inputs: Mapping[str, Input]
    samples: range
    per_cycle: float
    """Samples in a cycle of the chip."""
    first_cycle: int
    """The modelled cycle at about which `samples` begin."""
    triggered: bool
    """Whether they begin so many of the chip's cycles after the code does, as in a campaign."""
    classes: NDArray[np.uint8] | None = None

    @property
    def cycles(self) -> int:
        """The chip's, in `samples`."""
        return int(len(self.samples) / self.per_cycle)

    @property
    def start(self) -> Start:
        """Where the simulation is expected to begin. The later, the more the chip has drifted."""
        return Start(0, 1 + _DRIFT * self.first_cycle if self.triggered else math.inf)

    @cached_property
    def place(self) -> Callable[[int], Place]:
        """From an address to its function and source line."""
        return cache(partial(place, self.code.machine.image))

    def read_inputs(self, count: int) -> dict[str, Bytes]:
        """Those of the first traces."""
        return {name: each.read(count) for name, each in self.inputs.items()}

    def _measured(self, cycles: range, phases: int, count: int) -> Rows:
        """Each phase is the mean of its samples."""
        steps = np.arange(cycles.start * phases, cycles.stop * phases + 1)
        edges = self.samples.start + np.floor(steps * self.per_cycle / phases + 0.5).astype(int)
        columns = range(int(edges[0]), int(edges[-1]))
        measured = np.empty((len(edges) - 1, count), np.float32)
        at_once = max(_BLOCK_SAMPLES // len(columns), 1)
        for first in range(0, count, at_once):
            rows = range(first, min(first + at_once, count))
            block = self.traces.table.read(rows, columns).astype(np.float32)
            sums = np.add.reduceat(block, edges[:-1] - columns.start, axis=1)
            measured[:, first : rows.stop] = (sums / np.diff(edges)).T
        if not np.isfinite(measured).all():
            trace = int(np.isfinite(measured).all(axis=0).argmin())
            raise InputError(
                f"trace {trace:,} of {self.traces.path} has a sample that is no finite number; "
                "remove that trace, or choose other --samples"
            )
        return measured

    def stretch(
        self, cycles: range, modelled: int, phases: int, count: int, progress: Progress
    ) -> tuple[Paired, Place | None]:
        """Some of the chip's cycles in the first `count` traces, with the simulation from cycle
        `modelled` on; and the branch at which that ends, if the traces part there."""
        window = (modelled, modelled + len(cycles) * 5 // 4 + EARLIEST)
        activity, branch = simulate_activity(
            self.code,
            self.code.rows(self.read_inputs(count)),
            window,
            lambda done: progress("simulating", done / count),
        )
        classes = None if self.classes is None else self.classes[:count]
        paired = Paired(
            activity, self._measured(cycles, phases, count), phases, range(count), classes
        )
        return paired, None if branch is None else self.place(branch)
