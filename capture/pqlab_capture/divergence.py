"""Tests whether the path, an address, a latency or the length tells the classes apart.

Wherever some trace did otherwise than the pilot, "did otherwise" is one more sample, 0 or 1, and
gets the same t-test as the rest. A difference that does not depend on the class is no leak.
"""

from dataclasses import dataclass

import numpy as np

from pqlab_analysis.moments import Moments
from pqlab_analysis.result import Divergence, Leak
from pqlab_analysis.scan import Criteria, Scan
from pqlab_capture.findings import Findings
from pqlab_capture.totals import Totals
from pqlab_sim.layout import Indices
from pqlab_sim.tally import Kind


@dataclass(frozen=True)
class Disagreements:
    """The places where traces disagree, and those of them that leak."""

    divergences: list[Divergence]
    leaks: list[Leak]


class DivergenceTests:
    """The tests that a campaign's tallies call for."""

    def __init__(self, totals: Totals) -> None:
        self._totals = totals
        self._steps = {kind: self._indices(kind) for kind in (Kind.OTHER_PATH, Kind.OTHER_DATA)}
        self.lengths = self._indices(Kind.LENGTH)
        self.count = sum(map(len, self._steps.values())) + (len(self.lengths) > 1)

    def _indices(self, kind: Kind) -> Indices:
        return np.unique(np.hstack([group.tally.entries(kind)[0] for group in self._totals.groups]))

    def _indicators(self, kind: Kind) -> list[Moments]:
        steps = self._steps[kind]
        visits = self._totals.visits(Kind.STEP_EDGE, steps)
        others = [
            group.tally.lookup(kind, steps) * (count > 0)
            for group, count in zip(self._totals.groups, visits, strict=True)
        ]
        return [Moments.from_sums(n, k, k) for n, k in zip(visits, others, strict=True)]

    def _length_moments(self) -> list[Moments]:
        moments = []
        for group in self._totals.groups:
            lengths, counts = group.tally.entries(Kind.LENGTH)
            excess = (lengths - self.lengths[0]).astype(float)
            mean = excess @ counts / max(group.traces, 1)
            m2 = (excess - mean) ** 2 @ counts
            moments.append(Moments(group.traces, np.array([mean]), np.array([m2])))
        return moments

    def run(self, criteria: Criteria, tests: int, findings: Findings) -> Disagreements:
        """Test everything at the level for a family of `tests`. One row for each instruction."""
        layout = self._totals.layout
        scan = Scan(criteria, tests)
        strongest: dict[tuple[int, str], tuple[bool, float, int]] = {}
        leaking_steps: dict[tuple[int, str], int] = {}

        def note(step: int, kind: str, t: float, leaks: bool) -> None:
            steps = np.array([step])
            address, cycle = int(layout.address_of(steps)[0]), int(layout.cycle_of(steps)[0])
            if kind == "address" and findings.place(address).instruction[1:4] == "div":
                kind = "latency"
            key = (address, kind)
            if key not in strongest or (leaks, abs(t)) > (
                strongest[key][0],
                abs(strongest[key][1]),
            ):
                strongest[key] = (leaks, t, cycle)
            if leaks:
                leaking_steps[key] = leaking_steps.get(key, 0) + 1
                findings.mark_leaking(cycle)

        for kind, name in ((Kind.OTHER_PATH, "path"), (Kind.OTHER_DATA, "address")):
            if len(self._steps[kind]):
                groups = self._indicators(kind)
                found = scan.add(0, (groups[0::2], groups[1::2]))
                for step, t, leaks in zip(self._steps[kind], found.t, found.leaking, strict=True):
                    note(int(step), name, float(t), bool(leaks))
        if len(self.lengths) > 1:
            groups = self._length_moments()
            found = scan.add(0, (groups[0::2], groups[1::2]))
            # The length has no place of its own: name the first at which it can change.
            causes = [*self._steps[Kind.OTHER_PATH], *self._steps[Kind.OTHER_DATA], 0]
            note(int(causes[0]), "length", float(found.t[0]), bool(found.leaking[0]))

        rows = sorted(strongest.items(), key=lambda row: (-row[1][0], -abs(row[1][1]), row[1][2]))
        return Disagreements(
            [Divergence(findings.place(at), kind, t, leak) for (at, kind), (leak, t, _) in rows],
            [
                Leak(
                    findings.place(at),
                    kind,
                    t,
                    cycle,
                    findings.stage_at(cycle),
                    leaking_steps[at, kind],
                )
                for (at, kind), (leak, t, cycle) in rows
                if leak
            ],
        )
