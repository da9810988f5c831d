"""What became of one row of the matrix."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from pqlab_analysis.result import Result
from pqlab_capture.campaign.matrix.rows import Row, image_name
from pqlab_capture.firmware.cpus import DEFAULT_CPU

ERROR = "error"
"""The verdict of a row that could not be run. It is tried again."""

_PLACES = 5
_CONFIRMATIONS: dict[bool | None, list[str]] = {
    True: ["A hit of the classic test recurred with a fresh seed."],
    False: ["A hit of the classic test did not recur with a fresh seed."],
}


@dataclass(frozen=True)
class Entry:
    """Its fields are the keys in matrix.json."""

    name: str
    experiment: str
    model: str
    profile: str
    extreme: bool
    masks: bool
    seed: int
    image_sha256: str
    expected: str | None
    verdict: str
    seconds: float
    traces: int = 0
    max_abs_t: float = 0.0
    threshold: float = 0.0
    cycles: int = 0
    cycles_covered: int = 0
    leaking_terms: dict[str, int] = field(default_factory=dict)
    """How many instructions leak in each term."""
    leaks: list[dict[str, Any]] = field(default_factory=list)
    """The strongest few."""
    notes: list[str] = field(default_factory=list)
    buffers: str | None = "ccm"
    stack: str | None = "sram"
    interrupts: int | None = None
    cpu: str = DEFAULT_CPU
    ticks: int = 0
    """The fewest that a trace served."""
    kernel_ticks: int = 0
    """The same for Zephyr's own clock handler."""

    @property
    def image(self) -> str:
        """Which of the matrix's images it ran."""
        return image_name(self.cpu, self.profile)

    @property
    def as_expected(self) -> bool:
        """Version 1 has rows that expect nothing. They must still reach a verdict."""
        return self.verdict in ([self.expected] if self.expected else ["leak", "no leak"])

    @property
    def cause(self) -> list[str]:
        """Its strongest leak and its first note, if it has them."""
        places = ["{function} ({file}:{line}), {term}".format(**leak) for leak in self.leaks[:1]]
        return [*places, *self.notes[:1]]


def blank_entry(row: Row, seed: int) -> Entry:
    """One with the row's conditions, and no result yet."""
    known: dict[str, Any] = asdict(row) | {"name": row.name, "expected": row.expected, "traces": 0}
    return Entry(**known, seed=seed, image_sha256="", verdict=ERROR, seconds=0.0)


def figures(result: Result) -> dict[str, Any]:
    """The fields of an entry that a campaign's result gives."""
    whole = result.cycles_covered == result.cycles and result.verdict.max_abs_t > 0
    passed = result.passed and whole
    confirmation = _CONFIRMATIONS.get(result.classic_recurred, [])
    return {
        "verdict": "leak" if result.leak else "no leak" if passed else "inconclusive",
        "traces": result.traces,
        "max_abs_t": result.verdict.max_abs_t,
        "threshold": result.verdict.threshold,
        "cycles": result.cycles,
        "cycles_covered": result.cycles_covered,
        "leaking_terms": dict(Counter(leak.term for leak in result.leaks).most_common()),
        "leaks": [
            asdict(leak.place) | {"term": leak.term, "t": leak.t} for leak in result.leaks[:_PLACES]
        ],
        "notes": confirmation + result.defects + result.warnings,
    }
