"""What is asked of a bench, besides a campaign's plan."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BenchChoices:
    """How the traces are measured."""

    stage_is_default: bool = False
    """If so, the whole operation stands in where the code does not have the plan's stage."""
    rate_is_default: bool = False
    """If so, the scope's sampling rate gives way to one that streams, or to a stored campaign's."""
    gain_db: float | None = None
    """None finds one, or keeps that of the campaign that is resumed."""
    consent: bool = False
    """To a very long run, to one that may fill the disk, and to discarding measured traces."""
