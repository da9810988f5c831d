"""The outcomes so far, in a size that depends on the code and not on the number of faults."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.faults.result import Effect, Finding, Outcome
from pqlab_capture.campaign.simulated.findings import place
from pqlab_capture.checks.faults.stages import Stages
from pqlab_capture.checks.faults.subject import Judged
from pqlab_sim import Image
from pqlab_sim.glitches import Times

_BINS = 200
_ORDER = list(reversed(Outcome))


@dataclass
class _Row:
    """The faults of one effect; of a located effect, those at one address in one stage."""

    count: int = 0
    first: dict[str, int] = field(default_factory=dict)
    """By case, the earliest time."""


_Key = tuple[str, str, int | None, str]
"""Outcome, effect, address and stage."""


class Tally:
    """The order in which faults are added makes no difference."""

    def __init__(self, lengths: Mapping[str, int]) -> None:
        self._lengths = lengths
        self._rows: dict[_Key, _Row] = {}
        self._histograms = {
            case: np.zeros((len(Outcome), min(length, _BINS)), np.int64)
            for case, length in lengths.items()
        }

    @property
    def faults(self) -> int:
        """How many have been added."""
        return sum(row.count for row in self._rows.values())

    @property
    def dangerous(self) -> int:
        """How many of them meet the goal."""
        return sum(int(each[0].sum()) for each in self._histograms.values())

    def add(
        self, case: str, times: Times, judged: Judged, addresses: NDArray[np.uint32], stages: Stages
    ) -> None:
        """`addresses` and `stages` are those of the whole call."""
        histogram = self._histograms[case]
        for number, verdict in enumerate(judged.verdicts):
            its = times[judged.which == number]
            bins = its.astype(np.int64) * histogram.shape[1] // self._lengths[case]
            np.add.at(histogram[_ORDER.index(verdict.outcome)], bins, 1)
            if not verdict.is_located:
                self._rows.setdefault((*verdict[:2], None, ""), _Row()).count += len(its)
                continue
            for time, stage in zip(its.tolist(), stages.at(its), strict=True):
                row = self._rows.setdefault((*verdict[:2], int(addresses[time]), stage), _Row())
                row.count += 1
                row.first[case] = min(row.first.get(case, time), time)

    def histogram(self, case: str) -> dict[Outcome, list[int]]:
        """Faults by their time, in equal parts of the call."""
        return dict(zip(_ORDER, self._histograms[case].tolist(), strict=True))

    def effects(self) -> list[Effect]:
        """The worst outcome first, and within it the commonest effect."""
        counts: dict[tuple[Outcome, str, bool], int] = {}
        for (outcome, effect, address, _), row in self._rows.items():
            key = Outcome(outcome), effect, address is not None
            counts[key] = counts.get(key, 0) + row.count
        effects = [Effect(o, effect, n, located) for (o, effect, located), n in counts.items()]
        return sorted(effects, key=lambda e: (_ORDER.index(e.outcome), -e.count, e.effect))

    def findings(self, image: Image) -> list[Finding]:
        """The worst outcome first, and then by effect and by source line."""
        found = []
        for (outcome, effect, address, stage), row in self._rows.items():
            if address is not None:
                cases = [case for case in self._lengths if case in row.first]
                replay, at = f"{cases[0]}:{row.first[cases[0]]}", place(image, address)
                found.append(Finding(Outcome(outcome), effect, stage, at, row.count, cases, replay))

        def order(f: Finding) -> tuple[int, str, str, int, int, str]:
            at = f.place
            return _ORDER.index(f.outcome), f.effect, at.file, at.line, at.address, f.stage

        return sorted(found, key=order)

    def to_json(self) -> dict[str, object]:
        """For `restore`."""
        rows = [[*key, asdict(row)] for key, row in self._rows.items()]
        return {"rows": rows, "histograms": {c: h.tolist() for c, h in self._histograms.items()}}

    def restore(self, stored: Mapping[str, Any]) -> Self:
        """Take up where a tally of the same cases left off."""
        rows: Sequence[Any] = stored["rows"]
        self._rows = {(o, effect, at, stage): _Row(**row) for o, effect, at, stage, row in rows}
        for case, histogram in self._histograms.items():
            histogram[...] = stored["histograms"][case]
        return self
