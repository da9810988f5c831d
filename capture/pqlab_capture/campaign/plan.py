"""What is asked of a campaign, wherever its traces come from."""

import enum
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pqlab_analysis.scan import Criteria
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.experiment import Experiment, Inputs

Stage = tuple[str, int]
"""A stage's name, and which of its runs, from 0."""

WHOLE = "all"
"""As a stage: the whole operation."""


def parse_stage(text: str | None) -> Stage | None:
    """The stage that is written NAME or NAME:K; None for the whole operation."""
    if text is None or text == WHOLE:
        return None
    name, colon, run = text.partition(":")
    if colon and not run.isdecimal():
        raise InputError(f"{text!r} is no stage; write NAME, or NAME:K with K from 0")
    return name, int(run or 0)


def spell_stage(stage: Stage | None) -> str:
    """The inverse of `parse_stage`."""
    return "{}:{}".format(*stage) if stage else WHOLE


class Variant(enum.Enum):
    """Which form of the code runs. Each value is its name in a store and in a report."""

    MASKED = "masked"
    MASKS_OFF = "masks off"
    UNMASKED = "unmasked"

    @classmethod
    def of(cls, masked: bool, masks: bool) -> "Variant":
        """From whether the code has masks, and whether they are on."""
        return cls.UNMASKED if not masked else cls.MASKED if masks else cls.MASKS_OFF


@dataclass(frozen=True)
class Design:
    """What is tested: an experiment, on one form of the code, with these inputs."""

    experiment: Experiment
    variant: Variant
    inputs: Inputs


@dataclass(frozen=True)
class Plan:
    """How a design is tested."""

    traces: int
    directory: Path
    seed: int = 0
    stage: Stage | None = None
    """What the trigger surrounds; None for the whole operation."""
    window: tuple[int, int] | None = None
    """The cycles after the trigger that are traced; None for all."""
    criteria: Criteria = field(default_factory=Criteria)
    restart: bool = False

    def settings(self, design: Design, seed: int) -> dict[str, Any]:
        """What a stored campaign of either source must match. A confirmation has its own `seed`."""
        return {
            "experiment": design.experiment.name,
            "variant": design.variant.value,
            "window": list(self.window) if self.window else None,
            "seed": seed,
            "stage": spell_stage(self.stage) if self.stage else None,
            "classes": "identical" if design.inputs.identical else None,
        }
