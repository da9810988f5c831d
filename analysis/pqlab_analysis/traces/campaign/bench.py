"""What a report says of the bench behind a measured campaign: its set-up, and its faults."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.traces.campaign.calibration import Calibration
from pqlab_analysis.traces.campaign.layout import Attributes

TOLERATED = 0.01
"""The share of traces that a bench may flag."""


@dataclass
class Faults:
    """Counts the traces that a bench has flagged."""

    calibration: Calibration
    class_traces: list[int] = field(default_factory=lambda: [0, 0])
    mismatches: list[int] = field(default_factory=lambda: [0, 0])
    """For each class: the traces with a trigger whose length is a cycle or more from the
    calibration's, and more than the scope's jitter."""
    clipped: int = 0
    faint: int = 0

    def add(self, groups: NDArray[np.uint8], triggers: NDArray[np.int64]) -> None:
        """Count traces of these classes, each with a row of its triggers' lengths."""
        wrong = self.calibration.excess_cycles(triggers).any(axis=1)
        for klass in (0, 1):
            self.class_traces[klass] += int(np.count_nonzero(groups == klass))
            self.mismatches[klass] += int(np.count_nonzero(groups[wrong] == klass))

    def defects(self) -> list[str]:
        """Why these traces could hide a leak."""
        traces = sum(self.class_traces)
        return [
            *_too_many(
                list(zip(self.mismatches, self.class_traces, strict=True)),
                "have a trigger of another length than the first, and misaligned traces hide leaks",
                "Either the code is not constant-time or the clock or trigger is unsteady: run "
                "`pqlab check`.",
            ),
            *_too_many(
                [(self.clipped, traces)],
                f"clip at {self.calibration.gain_db:g} dB, and a clipped sample hides its leak",
                "Repeat the campaign with a lower --gain.",
            ),
            *_too_many(
                [(self.faint, traces)],
                "have lost their signal",
                "Check the SMA cable, and add more traces.",
            ),
        ]


def _too_many(counts: Sequence[tuple[int, int]], fault: str, remedy: str) -> list[str]:
    """`counts` has the flagged traces and all traces, of each class or of both together."""
    if all(flagged <= TOLERATED * traces for flagged, traces in counts):
        return []
    parts = [f"{flagged:,} of {traces:,} traces" for flagged, traces in counts]
    if len(parts) > 1:
        parts = [f"{part} of class {number}" for number, part in enumerate(parts)]
    return [f"{' and '.join(parts)} {fault}. Above {TOLERATED:.0%} there is no pass. {remedy}"]


def scope_setup(settings: Attributes, calibration: Calibration) -> dict[str, str]:
    """The lines of a report on the bench."""
    return {
        "Target": "board on a {scope}, serial number {serial_number}".format_map(settings),
        "Firmware": f"build {settings['firmware_identity']}",
        "Clock": f"{settings['clock_hz']:,} Hz, from the scope",
        "Sampling": "{samples_per_cycle} per cycle, {bits} bits".format_map(settings),
        "Gain": f"{calibration.gain_db:g} dB, "
        + ("automatic" if calibration.automatic_gain else "set by the user"),
        "Stage": settings["stage"] or "all",
        "Seed": str(settings["seed"]),
    }
