"""The time and the disk space that a measured campaign needs."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from pqlab_capture.campaign.progress import duration

LONG_SECONDS = 12 * 3600
"""A longer run needs the user's consent."""

_REPORT_BYTES = 2_000_000


def size(count: int) -> str:
    """Such as "12.5 GB"."""
    unit, scale = ("TB", 1e12) if count >= 1e12 else ("GB", 1e9) if count >= 1e9 else ("MB", 1e6)
    return f"{count / scale:,.1f} {unit}"


@dataclass(frozen=True)
class Cost:
    """What the traces that are still to be captured will take."""

    traces: int
    windows: int
    seconds: float
    disk_bytes: int
    """Before compression."""
    free_bytes: int

    def __str__(self) -> str:
        windows = f"{self.windows:,} window{'' if self.windows == 1 else 's'}"
        return (
            f"{self.traces:,} traces of {windows} each: about {duration(self.seconds)} "
            f"and up to {size(self.disk_bytes)}, with {size(self.free_bytes)} free"
        )

    @property
    def objection(self) -> str:
        """Why the run needs consent; empty if it does not."""
        reasons = []
        if self.seconds > LONG_SECONDS:
            reasons.append(
                f"take about {duration(self.seconds)}, over {LONG_SECONDS // 3600} hours"
            )
        if self.disk_bytes > self.free_bytes:
            reasons.append(f"need up to {size(self.disk_bytes)} of {size(self.free_bytes)} free")
        return ", and ".join(reasons)


def estimate(
    traces: int, windows: int, samples: int, field_bytes: int, seconds_each: float, folder: Path
) -> Cost:
    """The cost of `traces` traces of `samples` samples, at `seconds_each` for an execution."""
    row_bytes = 2 * samples + field_bytes + 8 * windows + 3
    disk_bytes = traces * row_bytes + 8 * samples + _REPORT_BYTES
    free = shutil.disk_usage(folder).free
    return Cost(traces, windows, traces * windows * seconds_each, disk_bytes, free)
