"""What a calibration found."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from pqlab_analysis.chip.paired import Floats, Indices
from pqlab_analysis.chip.profile import Chip
from pqlab_analysis.result import Leak, Place


@dataclass(frozen=True)
class Score:
    """Correlations with the held-out traces, at one sample of each scored cycle."""

    cycles: Indices
    """The chip's cycles in which the `power` model varies."""
    plain: Floats
    """Of `power` with equal weights."""
    profile: Floats
    """Of the chip's weights, which are the same in every cycle."""
    free: Floats
    """Of weights that are fitted to each cycle by itself."""
    agreement: float
    """From 0 to 1: whether the traces correlate in the cycles in which the weights say so."""
    z: float
    """How far that correlation is above chance, in standard deviations."""

    @property
    def medians(self) -> dict[str, float]:
        """Those of "plain", "profile" and "free"; none if no cycle could be scored."""
        names = ("plain", "profile", "free") if len(self.cycles) else ()
        return {name: float(np.median(getattr(self, name))) for name in names}


@dataclass(frozen=True)
class Residue:
    """An instruction at which the traces depend on data in a way that no term explains."""

    place: Place
    cycle: int
    """The chip's cycle in which that is strongest."""
    cycles: int
    """In how many cycles it shows."""
    correlation: float
    t: float
    resembles: str
    """What it correlates with."""


@dataclass(frozen=True)
class Calibration:
    """A chip profile, how well it fits, and what it does not explain."""

    name: str
    """The experiment or the function."""
    simulated: bool | None
    """Whether the traces themselves were simulated; None for those of another tool."""
    chip: Chip
    """The profile that was fitted, or else the one that was given."""
    errors: Mapping[str, float]
    """By term: the standard error of its greatest weight. Empty if the profile was given."""
    unmeasured: list[str]
    """The terms that the profile lacks."""
    traces: tuple[int, int]
    """How many were fitted, and how many were held out."""
    modelled: Indices
    """The modelled cycle of each instruction in the traces."""
    aligned: Indices
    """The chip's cycle of each. Cycle 0 is the first of the samples that were used."""
    score: Score
    residues: list[Residue]
    """Leakage that no term explains, the strongest first."""
    leaks: list[Leak] = field(default_factory=list)
    """Where the two classes differ, if there are classes. Each `cycle` is a sample's number."""
    setup: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    command: str = ""

    @property
    def extent(self) -> tuple[int, int]:
        """The cycles that were aligned: as the model counts them, and as the chip took them."""
        modelled, aligned = (int(np.ptp(cycles)) + 1 for cycles in (self.modelled, self.aligned))
        return modelled, aligned

    @property
    def headline(self) -> str:
        """The outcome in one line, without a full stop."""
        if not (medians := self.score.medians):
            return "Aligned; no cycle depends on the inputs alone, so none is scored"
        return (
            f"Median correlation {medians['profile']:.2f} with the chip's weights, "
            f"{medians['plain']:.2f} with equal weights"
        )

    def sentences(self) -> list[str]:
        """What the headline rests on."""
        (fitted, held), (modelled, aligned) = self.traces, self.extent
        kind = {True: "simulated ", False: "measured ", None: ""}[self.simulated]
        found = [
            f"{'Fitted' if self.errors else 'Aligned'} on {fitted:,} {kind}traces, and scored on "
            f"{held:,} others in {len(self.score.cycles):,} cycles.",
            f"The code's {modelled:,} modelled cycles took {aligned:,} in the traces, from cycle "
            f"{self.aligned[0]:,} on.",
        ]
        if medians := self.score.medians:
            found.insert(1, f"Free weights in each cycle reach {medians['free']:.2f}.")
        return found

    def to_json(self) -> dict[str, Any]:
        """As plain Python values."""

        def flat(finding: Leak | Residue) -> dict[str, Any]:
            fields = asdict(finding)
            if isinstance(finding, Leak):
                fields["sample"] = fields.pop("cycle")
            return {**fields.pop("place"), **fields}

        return {
            "name": self.name,
            "simulated": self.simulated,
            "headline": self.headline,
            "fitted_traces": self.traces[0],
            "held_out_traces": self.traces[1],
            "modelled_cycles": self.extent[0],
            "chip_cycles": self.extent[1],
            "scored_cycles": len(self.score.cycles),
            "median_correlation": self.score.medians,
            "agreement": self.score.agreement,
            "chip": self.chip.to_json(),
            "errors": dict(self.errors),
            "unmeasured": self.unmeasured,
            "unexplained": [flat(residue) for residue in self.residues],
            "leaks": [flat(leak) for leak in self.leaks],
            "setup": self.setup,
            "warnings": self.warnings,
            "command": self.command,
        }
