"""What a leakage assessment found: the input of plots, reports and JSON output."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

CLASSIC_THRESHOLD = 4.5
"""The |t| of the classic test, which a sample must pass in both halves of a campaign."""


@dataclass(frozen=True)
class Envelope:
    """The least and greatest t in each of equal bins of cycles, so no spike is averaged away."""

    start: int
    """The first cycle of the first bin."""
    width: int
    """Cycles per bin."""
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    on_scale: tuple[NDArray[np.float64], NDArray[np.float64]] | None = None
    """`low` and `high` without the samples at +-1e9, which would hide the rest of their bin."""


@dataclass(frozen=True)
class Verdict:
    """The outcome of one family of t-tests."""

    leak: bool
    """Whether any test falls below the Sidak level, or passes the user's threshold."""
    max_abs_t: float
    peak_index: int
    threshold: float
    """The |t| that the criterion demands at the peak sample's degrees of freedom."""
    alpha: float | None
    """The family-wise false alarm rate; None if the user set the threshold."""
    tests: int
    leaking_samples: int
    classic_hits: int
    """Samples past 4.5 with one sign in both halves."""
    smallest_effect: float
    """The least difference of means, in standard deviations, found 9 times out of 10."""
    firmness: float = math.inf
    """The greatest `moments.firmness` of a leaking sample."""


@dataclass(frozen=True)
class Place:
    """An instruction of the firmware."""

    function: str
    file: str
    line: int
    address: int
    instruction: str


NOWHERE = Place("", "", 0, 0, "")
"""The place of a finding in measured traces, where no instruction is known."""


@dataclass(frozen=True)
class Leak:
    """All leaking samples of one instruction and term; t, cycle and stage are the strongest's.

    In measured traces it is the leaking samples of one cycle.
    """

    place: Place
    term: str
    t: float
    cycle: int
    stage: str
    samples: int


@dataclass(frozen=True)
class Divergence:
    """An instruction at which traces disagree on the `path`, an `address` or the `latency`."""

    place: Place
    kind: str
    t: float
    leak: bool
    """Whether the disagreement tells the classes apart."""


@dataclass(frozen=True)
class StageRun:
    """One run of a stage, over the cycles start <= cycle < end."""

    name: str
    start: int
    end: int
    max_abs_t: float
    leak: bool


@dataclass(frozen=True)
class PairMap:
    """The greatest |t| among the pairs of each cell, for a picture."""

    samples: NDArray[np.int64]
    """The first sample of each row, and of each column."""
    cells: NDArray[np.float64]


@dataclass(frozen=True)
class FurtherTest:
    """A test beyond the first order. It is of the same family, and so has the same level."""

    name: str
    """One of "order-2", "order-3", "chi-square", "bivariate", "shift" and "winsorised"."""
    statistic: str
    """Either "t" or "-log10 p"."""
    tests: int
    leaking: int
    peak: float
    """The greatest magnitude of the statistic."""
    peak_samples: tuple[int, ...]
    threshold: float
    stages: list[StageRun] = field(default_factory=list)
    envelope: Envelope | None = None
    detail: Envelope | None = None
    pairs: PairMap | None = None
    firmness: float = math.inf


@dataclass(frozen=True)
class Result:
    """One campaign or set of traces, assessed. Unless named otherwise, figures are first-order."""

    experiment: str
    variant: str
    """For example "masked", "masks off" or "unmasked"."""
    description: str
    """What is fixed, what varies and why."""
    simulated: bool | None
    """None for traces from another tool."""
    model: str
    leak: bool
    """The overall answer: `verdict.leak`, a further test, a divergence, or a recurring hit.
    It is false too where the traces cannot support it."""
    verdict: Verdict
    class_names: tuple[str, str]
    class_traces: tuple[int, int]
    cycles: int
    """Traced cycles per trace."""
    cycles_covered: int
    """Those of `cycles` that enough traces of both classes reached to be tested."""
    peak_cycle: int
    envelope: Envelope
    history: list[tuple[int, float]]
    """(traces, peak |t|), rising in traces."""
    stages: list[StageRun] = field(default_factory=list)
    leaks: list[Leak] = field(default_factory=list)
    """Strongest first."""
    divergences: list[Divergence] = field(default_factory=list)
    classic_recurred: bool | None = None
    """Whether a hit of the classic test alone came back with a fresh seed; None if not needed."""
    setup: dict[str, str] = field(default_factory=dict)
    """Label and value: firmware identity, seed, settings."""
    command: str = ""
    """The command line that reproduces the campaign."""
    warnings: list[str] = field(default_factory=list)
    defects: list[str] = field(default_factory=list)
    """Sentences on what is wrong with the traces. Any rules out a pass."""
    detail: Envelope | None = None
    """A finer envelope, to zoom into."""
    unit: str = "cycle"
    """What the cycles here count: "cycle", or "sample" in an analysis of stored traces."""
    further: list[FurtherTest] = field(default_factory=list)
    set_aside: dict[str, NDArray[np.intp]] = field(default_factory=dict)
    """By reason, the numbers of the traces that no figure here includes."""

    @property
    def passed(self) -> bool:
        """Whether no leak was found, in traces that could have shown one."""
        return not self.leak and not self.defects

    @property
    def inconclusive(self) -> bool:
        """Whether the traces support neither verdict."""
        return not self.leak and not self.passed

    @property
    def traces(self) -> int:
        """Traces of both classes."""
        return sum(self.class_traces)
