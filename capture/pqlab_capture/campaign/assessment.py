"""Tests every sample of a campaign, simulated or measured, in one pass over its sums."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.array_file import write_array_header
from pqlab_analysis.envelope import EnvelopeBuilder
from pqlab_analysis.files import replacing
from pqlab_analysis.moments import Floats, Moments, welch
from pqlab_analysis.result import CLASSIC_THRESHOLD, Divergence, Leak, StageRun
from pqlab_analysis.scan import Criteria, Found, Scan

Indices = NDArray[np.integer[Any]]
Halves = Sequence[Sequence[Moments]]
"""The moments of some samples, as `halves[class][half]`."""


class Evidence(ABC):
    """The sums of a campaign's traces. It knows where each sample lies, and so names the leaks.

    Attributes:
        samples: How many there are in a trace.
        span: The cycles in which they lie.
        other_tests: How many tests `test_divergences` adds to the family.
        cycles: Those of the longest trace.
        history: (traces, peak |t|), as the traces grew.
    """

    most_classic_hits: ClassVar[float] = math.inf
    """No more are remembered."""

    samples: int
    span: range
    other_tests: int
    cycles: int
    class_traces: tuple[int, int]
    history: list[tuple[int, float]]

    @property
    def leaks_otherwise(self) -> bool:
        """Whether the source's own checks of the traces have found a leak."""
        return False

    @property
    def sound(self) -> bool:
        """Whether those checks leave no doubt that the traces could have shown one."""
        return True

    @abstractmethod
    def pieces(self) -> Iterator[tuple[int, Halves]]:
        """All samples in order, some at a time, each piece with the number of its first."""

    @abstractmethod
    def note(self, start: int, found: Found) -> tuple[Indices, Floats]:
        """Note the tests of a piece. Returns its cycles and its t, in the order of time."""

    @abstractmethod
    def add_leak(self, sample: int, t: float) -> None:
        """Count one more sample as leaking."""

    @abstractmethod
    def test_divergences(self, criteria: Criteria, tests: int) -> list[Divergence]:
        """Test whatever else differs among the traces, at the level for a family of `tests`."""

    @abstractmethod
    def cycle_of(self, sample: int) -> int:
        """The cycle in which a sample lies."""

    @abstractmethod
    def cycles_covered(self) -> int:
        """The cycles whose samples are tested."""

    @abstractmethod
    def leaks(self) -> list[Leak]:
        """The leaks of samples and of divergences."""

    @abstractmethod
    def stages(self) -> list[StageRun]:
        """The runs of the stages, each with its peak."""


class Assessment:
    """All tests of one campaign.

    With `t_file`, the t-values are written there as .npy, and there is a `detail` to zoom into.

    Attributes:
        classic_hits: The samples that pass the classic test, in rising order.
    """

    def __init__(self, evidence: Evidence, criteria: Criteria, t_file: Path | None = None) -> None:
        self._evidence = evidence
        tests = evidence.samples + evidence.other_tests
        scan = Scan(criteria, tests)
        envelope = EnvelopeBuilder(evidence.span.start, evidence.span.stop, detailed=bool(t_file))
        with nullcontext() if t_file is None else replacing(t_file) as output:
            self.classic_hits, self._classic_t = self._scan(scan, envelope, output)
        self.verdict = scan.verdict(evidence.class_traces)
        self.envelope, self.detail = envelope.finish(), envelope.detail()
        self.divergences = evidence.test_divergences(criteria, tests)
        self.peak_cycle = evidence.cycle_of(self.verdict.peak_index)

    def _scan(
        self, scan: Scan, envelope: EnvelopeBuilder, output: BinaryIO | None
    ) -> tuple[Indices, Floats]:
        """Returns the samples and the t of the classic hits."""
        evidence = self._evidence
        if output is not None:
            write_array_header(output, (evidence.samples,), np.dtype("<f8"))
        samples, values, count = [], [], 0
        for start, halves in evidence.pieces():
            found = scan.add(start, halves)
            envelope.add(*evidence.note(start, found))
            if count < evidence.most_classic_hits:
                hits = np.flatnonzero(found.classic)
                samples.append(start + hits)
                values.append(found.t[hits])
                count += len(hits)
            if output is not None:
                output.write(found.t.astype("<f8", copy=False).data)
        return np.concatenate(samples), np.concatenate(values)

    @property
    def leak(self) -> bool:
        """Whether any test falls below the level."""
        return self.verdict.leak or any(divergence.leak for divergence in self.divergences)

    def leaks(self) -> list[Leak]:
        """The strongest first."""
        return sorted(self._evidence.leaks(), key=lambda leak: -abs(leak.t))

    def add_recurring(self, again: Evidence) -> bool:
        """Count as leaks the classic hits where a fresh campaign passes 4.5 with the same sign.

        All of its traces form one test: it has no search for a sample to pay for.
        """
        recurred = False
        for start, halves in again.pieces():
            first, end = np.searchsorted(self.classic_hits, [start, start + len(halves[0][0].mean)])
            if first == end:
                continue
            hits, t = self.classic_hits[first:end], self._classic_t[first:end]
            fresh = welch(*(early.merge(late).take(hits - start) for early, late in halves))
            recurring = np.sign(t) * fresh > CLASSIC_THRESHOLD
            for sample, value in zip(hits[recurring].tolist(), t[recurring].tolist(), strict=True):
                self._evidence.add_leak(sample, value)
                recurred = True
        return recurred
