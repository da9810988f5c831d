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
    """The peak: the greatest |t| of any sample."""
    peak_index: int
    """The sample that has it; of equal peaks, the first."""
    threshold: float
    """The |t| that the criterion demands at the peak sample's degrees of freedom."""
    alpha: float | None
    """The family-wise false alarm rate; None if the user set the threshold."""
    tests: int
    """The number of tests, for which the threshold allows."""
    leaking_samples: int
    """How many samples pass the criterion."""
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
    """The source file; empty if the ELF does not say."""
    line: int
    address: int
    instruction: str
    """Its disassembly."""


NOWHERE = Place("", "", 0, 0, "")
"""The place of a finding in measured traces, where no instruction is known."""


@dataclass(frozen=True)
class Leak:
    """All leaking samples of one instruction and term; t, cycle and stage are the strongest's.

    In measured traces it is the leaking samples of one cycle.
    """

    place: Place
    """Empty in measured traces."""
    term: str
    """The term of the leakage model, such as "load-bus"."""
    t: float
    cycle: int
    stage: str
    samples: int
    """How many samples leak."""


@dataclass(frozen=True)
class Divergence:
    """An instruction at which traces disagree on the `path`, an `address` or the `latency`."""

    place: Place
    kind: str
    """What the traces disagree on."""
    t: float
    """The t-test of that between the classes."""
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
    """Such as "order-2", "chi-square", "bivariate", "shift" or "winsorised"."""
    statistic: str
    """Either "t" or "-log10 p"."""
    tests: int
    leaking: int
    """How many of the `tests` find a leak."""
    peak: float
    """The greatest magnitude of the statistic."""
    peak_samples: tuple[int, ...]
    """The sample of the peak, or its pair of samples."""
    threshold: float
    """The magnitude from which the statistic is a leak."""
    stages: list[StageRun] = field(default_factory=list)
    envelope: Envelope | None = None
    detail: Envelope | None = None
    pairs: PairMap | None = None
    firmness: float = math.inf


@dataclass(frozen=True)
class Result:
    """One campaign or set of traces, assessed. Unless named otherwise, figures are first-order."""

    experiment: str
    """The name of what was tested, such as "saber.decaps"."""
    variant: str
    """For example "masked", "masks off" or "unmasked"."""
    description: str
    """What is fixed, what varies and why."""
    simulated: bool | None
    """None for traces from another tool."""
    model: str
    """The leakage model of simulated traces, or "measured"."""
    leak: bool
    """The overall answer: `verdict.leak`, a further test, a divergence, or a recurring hit.
    It is false too where the traces cannot support it."""
    verdict: Verdict
    """The figures of the first-order t-test."""
    class_names: tuple[str, str]
    """What class 0 and class 1 are, such as "fixed" and "random"."""
    class_traces: tuple[int, int]
    """The number of traces in each."""
    cycles: int
    """Traced cycles per trace."""
    cycles_covered: int
    """Those of `cycles` that enough traces of both classes reached to be tested."""
    peak_cycle: int
    """The cycle with the greatest |t|."""
    envelope: Envelope
    """The course of t over the cycles, as the report plots it."""
    history: list[tuple[int, float]]
    """(traces, peak |t|), rising in traces."""
    stages: list[StageRun] = field(default_factory=list)
    """Each run of a stage, with its own peak."""
    leaks: list[Leak] = field(default_factory=list)
    """Strongest first."""
    divergences: list[Divergence] = field(default_factory=list)
    """The instructions that do not run alike in all traces."""
    classic_recurred: bool | None = None
    """Whether a hit of the classic test alone came back with a fresh seed; None if not needed."""
    setup: dict[str, str] = field(default_factory=dict)
    """Label and value: firmware identity, seed, settings."""
    command: str = ""
    """The command line that reproduces the campaign."""
    warnings: list[str] = field(default_factory=list)
    """Sentences on what to keep in mind. They change no verdict."""
    defects: list[str] = field(default_factory=list)
    """Sentences on what is wrong with the traces. Any rules out a pass."""
    detail: Envelope | None = None
    """A finer envelope, to zoom into."""
    unit: str = "cycle"
    """What the cycles here count: "cycle", or "sample" in an analysis of stored traces."""
    further: list[FurtherTest] = field(default_factory=list)
    """The tests beyond the first order that ran."""
    set_aside: dict[str, NDArray[np.intp]] = field(default_factory=dict)
    """By reason, the numbers of the traces that no figure here includes."""
    chip: str = ""
    """The profile of the chip that was simulated, if any."""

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
