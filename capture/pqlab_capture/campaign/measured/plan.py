"""What the user asks of a measured campaign."""

from dataclasses import dataclass, field
from pathlib import Path

from pqlab_analysis.scan import Criteria
from pqlab_capture.campaign.measured.workload import Stage


@dataclass(frozen=True)
class ScopePlan:
    """How to test a workload on a bench."""

    traces: int
    directory: Path
    seed: int = 0
    stage: Stage | None = None
    """What the trigger surrounds; None for the whole operation."""
    stage_is_default: bool = False
    """If so, the whole operation stands in where the code has no such stage."""
    window: tuple[int, int] | None = None
    rate_is_default: bool = False
    """If so, the scope's sampling rate gives way to one that streams, or to a stored campaign's."""
    identical: bool = False
    gain_db: float | None = None
    """None finds one, or keeps that of the campaign that is resumed."""
    criteria: Criteria = field(default_factory=Criteria)
    restart: bool = False
    consent: bool = False
    """To a very long run, to one that may fill the disk, and to discarding measured traces."""
