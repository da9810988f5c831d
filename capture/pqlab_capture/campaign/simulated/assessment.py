"""Reads a campaign's totals once, and tests every sample."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np

from pqlab_analysis.array_file import write_array_header
from pqlab_analysis.envelope import DETAIL_BINS
from pqlab_analysis.files import replacing
from pqlab_analysis.moments import Floats
from pqlab_analysis.scan import Criteria, EnvelopeBuilder, Found, Scan
from pqlab_capture.campaign.simulated.divergence import DivergenceTests
from pqlab_capture.campaign.simulated.findings import Findings
from pqlab_capture.campaign.simulated.totals import Piece, Totals

_MOST_CLASSIC_HITS = 100_000  # so many cannot all stay below the Sidak level


class Assessment:
    """All tests of one campaign. With `t_file`, the t-values are written there as .npy,
    and there is a `detail` to zoom into."""

    def __init__(
        self, totals: Totals, findings: Findings, criteria: Criteria, t_file: Path | None = None
    ) -> None:
        self._layout = layout = totals.layout
        self._findings = findings
        cycles = layout.start, layout.start + layout.cycles
        self._envelope = EnvelopeBuilder(*cycles)
        self._detail = EnvelopeBuilder(*cycles, DETAIL_BINS) if t_file else None
        self.classic_hits: dict[int, float] = {}
        """Sample and t of the classic test's first hits."""

        divergence = DivergenceTests(totals)
        tests = layout.samples + divergence.count
        scan = Scan(criteria, tests)
        with nullcontext() if t_file is None else replacing(t_file) as output:
            if output is not None:
                write_array_header(output, (layout.samples,), np.dtype("<f8"))
            for start in totals.chunk_starts:
                for piece in totals.pieces(start):
                    halves = [[piece.moments(k), piece.moments(k + 2)] for k in (0, 1)]
                    found = scan.add(piece.start, halves)
                    self._note(piece, found)
                    if output is not None:
                        output.write(found.t.astype("<f8", copy=False).data)

        self.verdict = scan.verdict(totals.class_traces)
        self.envelope = self._envelope.finish()
        self.detail = self._detail.finish() if self._detail else None
        self.disagreements = divergence.run(criteria, tests, findings)
        self.lengths = (int(divergence.lengths[0]), int(divergence.lengths[-1]))
        peak = self.verdict.peak_index
        self.peak_cycle = int(layout.describe(peak, peak + 1)[2][0])

    @property
    def leak(self) -> bool:
        """Whether any test falls below the level."""
        return self.verdict.leak or bool(self.disagreements.leaks)

    def add_recurring(self, again: "Assessment") -> bool:
        """Count as leaks the classic hits that a campaign with a fresh seed has too."""
        recurring = [
            (sample, t)
            for sample, t in self.classic_hits.items()
            if t * again.classic_hits.get(sample, 0) > 0
        ]
        for sample, t in recurring:
            self._findings.add_leaks(*self._layout.describe(sample, sample + 1), np.array([t]))
        return bool(recurring)

    def _note(self, piece: Piece, found: Found) -> None:
        steps, terms, cycles = self._layout.describe(piece.start, piece.stop)
        t: Floats = found.t
        if found.leaking.any():
            chosen = np.flatnonzero(found.leaking)
            self._findings.add_leaks(steps[chosen], terms[chosen], cycles[chosen], t[chosen])
        if len(self.classic_hits) < _MOST_CLASSIC_HITS:
            hits = np.flatnonzero(found.classic)
            self.classic_hits.update(
                zip((hits + piece.start).tolist(), t[hits].tolist(), strict=True)
            )
        if (cycles[1:] < cycles[:-1]).any():  # steps off the main path come last
            order = np.argsort(cycles, kind="stable")
            cycles, t = cycles[order], t[order]
        self._envelope.add(cycles, t)
        if self._detail:
            self._detail.add(cycles, t)
        self._findings.add_peaks(cycles, t)
