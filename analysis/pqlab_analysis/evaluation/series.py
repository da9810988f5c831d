"""Keeps, of one statistic over all samples, what a report needs, and writes the rest to a file."""

import heapq
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.array_file import write_array_header
from pqlab_analysis.envelope import EnvelopeBuilder
from pqlab_analysis.moments import Floats
from pqlab_analysis.result import NOWHERE, Leak, StageRun
from pqlab_analysis.traces.trace_set import Stage

MOST_LEAKS = 10_000


class Series:
    """Takes strips from left to right. In the .npy `file`, a sample that is not tested is 0."""

    def __init__(
        self, name: str, samples: int, tested: range, stages: Sequence[Stage], file: BinaryIO | None
    ) -> None:
        self._name = name
        self._stages = stages
        self._file = file
        self._peaks = np.zeros(len(stages))
        self._leaking = np.zeros(len(stages), bool)
        self._runs: list[tuple[float, int, int]] = []
        self._run_end = -1
        self.envelope = EnvelopeBuilder(tested.start, tested.stop, detailed=True)
        self.peak, self.peak_sample, self.leaking = 0.0, tested.start, 0
        if file is not None:
            write_array_header(file, (samples,), np.dtype("<f8"))
            file.truncate(file.tell() + 8 * samples)
            file.seek(8 * tested.start, 1)

    def add(self, columns: range, values: Floats, leaking: NDArray[np.bool_]) -> None:
        """Add the next samples."""
        if self._file is not None:
            self._file.write(values.astype("<f8", copy=False).data)
        self.envelope.add(np.arange(columns.start, columns.stop), values)
        size = np.abs(values)
        if size.max() > self.peak:
            self.peak, self.peak_sample = float(size.max()), columns.start + int(size.argmax())
        self.leaking += int(np.count_nonzero(leaking))
        for number, stage in enumerate(self._stages):
            if stage.start < columns.stop and columns.start < stage.end:
                part = slice(max(stage.start - columns.start, 0), stage.end - columns.start)
                self._peaks[number] = max(self._peaks[number], size[part].max())
                self._leaking[number] |= leaking[part].any()
        edges = np.flatnonzero(np.diff(leaking, prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2).tolist():
            at = start + int(size[start:stop].argmax())
            self._add_run(columns[start:stop], float(values[at]), columns[at])

    def _add_run(self, samples: range, value: float, sample: int) -> None:
        length = len(samples)
        if samples.start == self._run_end:  # It goes on from the last strip.
            earlier, its_sample, its_length = self._runs.pop()
            length += its_length
            if abs(earlier) >= abs(value):
                value, sample = earlier, its_sample
        if len(self._runs) >= 2 * MOST_LEAKS:
            self._runs = self._strongest()
        self._runs.append((value, sample, length))
        self._run_end = samples.stop

    def _strongest(self) -> list[tuple[float, int, int]]:
        return heapq.nlargest(MOST_LEAKS, self._runs, key=lambda run: abs(run[0]))

    def leaks(self) -> list[Leak]:
        """A leak for each run of adjacent leaking samples, strongest first."""
        return [
            Leak(NOWHERE, self._name, value, sample, self._stage_at(sample), length)
            for value, sample, length in self._strongest()
        ]

    def _stage_at(self, sample: int) -> str:
        return next((s.name for s in self._stages if s.start <= sample < s.end), "")

    def stages(self) -> list[StageRun]:
        """Each stage with its peak."""
        return [
            StageRun(*stage, float(peak), bool(leak))
            for stage, peak, leak in zip(self._stages, self._peaks, self._leaking, strict=True)
        ]
