"""How a campaign tells its caller where it stands."""

import enum
from collections.abc import Callable


class Phase(enum.StrEnum):
    """What a campaign is doing. Each value is the word that a progress line shows."""

    SURVEY = "finding paths"
    TRACES = "traces"
    STORING = "storing"
    CHECKING = "checking"
    CONFIRMATION = "fresh seed"
    CONTROL = "control"
    CARRIED_STATE = "carried state"


Progress = Callable[[str, int, float | None], None]
"""Called with the `Phase`, its traces done and the latest peak |t|."""
PhaseProgress = Callable[[int, float | None], None]
"""The same within one phase."""
Notify = Callable[[str], None]
"""Called with a line for the user, such as an estimate."""


def duration(seconds: float) -> str:
    """Such as "40 s" or "3.5 days"."""
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{max(seconds, 1):.0f} s"


def ignore(*_news: object) -> None:
    """Takes the place of any of these, for a caller who does not listen."""
