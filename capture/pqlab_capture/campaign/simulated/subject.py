"""The code under test, stopped in the simulator at the point where every trace starts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from pqlab_capture.campaign.feed import Feed
from pqlab_capture.campaign.plan import Design, Variant
from pqlab_sim import Machine
from pqlab_sim.placement import Areas


@dataclass(frozen=True)
class Rival:
    """Another layout of the shares that fits the code at least as well as the assumed one."""

    doubt: str
    """Why there is no verdict, and what to do."""
    prepare: Callable[[], "Subject"] | None
    """If the doubt holds only where the code leaks under that layout."""


@dataclass(frozen=True)
class Subject:
    """Everything that a campaign needs to know of the code under test."""

    machine: Machine
    is_call: bool
    feed: Feed
    variant: Variant
    identity: str
    """The firmware's own build identity, if it has one."""
    lead_cycles: int
    """About how long a trace runs before it is recorded, at most."""
    areas: Areas
    stages: Sequence[str] = ()
    warnings: list[str] = field(default_factory=list)
    prepare_again: Callable[..., "Subject"] | None = None
    """Makes this subject in another process, given the path of a copy of its `image`.
    With `inputs` or `masks`, it makes one that differs in those."""
    setup: dict[str, str] = field(default_factory=dict)
    """Rows for the report."""
    rivals: Callable[[], Iterable[Rival]] = tuple

    @property
    def design(self) -> Design:
        """What is tested."""
        return Design(self.feed.experiment, self.variant, self.feed.inputs)
