"""What a campaign of single faults has found."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from pqlab_analysis.result import Place

KEY_DAMAGED = "the key is damaged"


class Outcome(enum.StrEnum):
    """The class of one faulted run."""

    NO_EFFECT = "no effect"
    DETECTED = "detected"
    CRASH = "crash"
    HARMLESS = "harmless"
    DANGEROUS = "dangerous"


@dataclass(frozen=True)
class Finding:
    """The faults at one instruction, in one stage, that had one effect."""

    outcome: Outcome
    effect: str
    stage: str
    place: Place
    count: int
    cases: Sequence[str]
    replay: str
    """The first of them, as `--replay` takes it."""


@dataclass(frozen=True)
class Effect:
    """How many faults had one effect."""

    outcome: Outcome
    effect: str
    count: int
    is_located: bool
    """Whether the findings say where."""


@dataclass(frozen=True)
class CaseResult:
    """One input of the operation."""

    name: str
    description: str
    instructions: int
    """Of the fault-free call."""
    candidates: int
    """Those that could have been struck, within any restriction."""
    histogram: Mapping[Outcome, Sequence[int]]
    """Faults by their time, in equal parts of the call."""

    @property
    def faults(self) -> int:
        """How many were injected."""
        return sum(map(sum, self.histogram.values()))


@dataclass(frozen=True, kw_only=True)
class FaultResult:
    """The result of `pqlab.fault`. All of it is simulated."""

    name: str
    variant: str
    goal: str
    """What no fault may bring about."""
    kind: str
    """skip, flip or zero."""
    cases: Sequence[CaseResult]
    effects: Sequence[Effect]
    findings: Sequence[Finding]
    """The dangerous faults, and then those that miss the goal but deserve a look."""
    restriction: str
    """Empty if faults could strike anywhere in the call."""
    setup: Mapping[str, str]
    command: str = ""
    replayed: Mapping[str, str] = field(default_factory=dict)
    """Of a replay: the instruction, how the run ended, r0, and each output in hex."""

    @property
    def counts(self) -> dict[Outcome, int]:
        """The faults of each outcome."""
        return {o: sum(e.count for e in self.effects if e.outcome == o) for o in Outcome}

    @property
    def faults(self) -> int:
        """How many were injected, each in a run of its own."""
        return sum(self.counts.values())

    @property
    def dangerous(self) -> list[Finding]:
        """The findings that meet the goal."""
        return [each for each in self.findings if each.outcome == Outcome.DANGEROUS]

    @property
    def damaging(self) -> list[Finding]:
        """The findings that miss the goal, but leave the key damaged."""
        return [each for each in self.findings if each.effect.endswith(KEY_DAMAGED)]

    @property
    def sampled(self) -> bool:
        """Whether some candidates were left out."""
        return any(case.faults < case.candidates for case in self.cases)

    @property
    def headline(self) -> str:
        """The verdict in a few words."""
        count = self.counts[Outcome.DANGEROUS]
        if not count:
            return "No dangerous fault found"
        places = len({finding.place.address for finding in self.dangerous})
        return f"{_counted(count, 'dangerous fault')}, at {_counted(places, 'instruction')}"

    @property
    def coverage(self) -> str:
        """A sentence on what was tried."""
        noun = {"skip": "skip", "flip": "bit flip", "zero": "zeroed result"}[self.kind]
        tried = _counted(self.faults, f"simulated {noun}")
        if self.replayed:
            return f"{tried}, replayed alone"
        among = f"{sum(case.candidates for case in self.cases):,} executed instructions"
        among += "" if self.kind == "skip" else " with a result"
        among += f" ({self.restriction})" if self.restriction else ""
        among += f" in {_counted(len(self.cases), 'case')}"
        if self.sampled:
            return f"{tried}, sampled from the {among}; --exhaustive tries all"
        return f"{tried}, one at each of the {among}"

    def to_json(self) -> dict[str, object]:
        """As result.json holds it."""
        summary = {"simulated": True, "sampled": self.sampled, "faults": self.faults}
        return summary | {"counts": self.counts} | asdict(self)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
