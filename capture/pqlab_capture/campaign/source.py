"""What a campaign needs of the simulator or of a bench."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic, TypeVar

from pqlab_analysis.result import Result
from pqlab_analysis.soundness.findings import Findings
from pqlab_capture.campaign.assessment import Assessment, Evidence
from pqlab_capture.campaign.plan import Design, Plan
from pqlab_capture.campaign.progress import Phase
from pqlab_capture.campaign.store import Store

E = TypeVar("E", bound=Evidence)


class Source(ABC, Generic[E]):
    """Makes the traces of one design under one plan.

    Attributes:
        model: What a report says that the samples are: a leakage model's name, or "measured".
    """

    simulated: ClassVar[bool]

    def __init__(self, design: Design, plan: Plan, model: str) -> None:
        self.design = design
        self.plan = plan
        self.model = model

    @property
    def writes_t(self) -> bool:
        """Whether each sample's t is wanted, in t.npy and in a plot that can be zoomed."""
        return True

    @abstractmethod
    def settings(self, seed: int) -> dict[str, Any]:
        """Everything that decides the traces. The first difference is the one reported."""

    def adopted_settings(self) -> set[str]:
        """Those that `resume` takes from the stored campaign, so that they need not match."""
        return set()

    @abstractmethod
    def begin(self) -> dict[str, Any]:
        """Get ready for a new campaign, and give the attributes that its store starts with.

        Whatever is stored is discarded only after this has succeeded.
        """

    @abstractmethod
    def resume(self, store: Store) -> None:
        """Get ready to continue a stored campaign, whose settings match."""

    @abstractmethod
    def begin_confirmation(self, saved: int) -> dict[str, Any] | None:
        """As `begin`, for a second run that has `saved` traces already; None if it may not run."""

    @abstractmethod
    def collect(self, store: Store, seed: int, phase: Phase) -> E:
        """Bring the store to the plan's number of traces, and give what they show."""

    @abstractmethod
    def conclude(
        self, result: Result, store: Store, evidence: E, assessment: Assessment
    ) -> tuple[Result, Findings]:
        """Add the set-up and the source's own checks to a result, for the judge."""

    def close(self) -> None:
        """End whatever may still write to the store."""
