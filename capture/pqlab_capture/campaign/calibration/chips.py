"""A chip profile as the simulator and a bench need it."""

import difflib
import os

from pqlab_analysis.chip.profile import Chip, read_chip
from pqlab_capture.errors import InputError
from pqlab_sim.chip_power import STRICT_TERMS, ChipPower


def load_chip(path: str | os.PathLike[str]) -> Chip:
    """Read a profile, whose terms must be those of the leakage model."""
    chip = read_chip(path)
    for name in chip.terms:
        if name not in STRICT_TERMS:
            close = difflib.get_close_matches(name.lower(), STRICT_TERMS, 1)
            remedy = f"did you mean {close[0]!r}?" if close else "use those of the strict model"
            raise InputError(f"{path} weighs {name!r}, which is no term; {remedy}")
    return chip


def chip_power(chip: Chip, name: str) -> ChipPower:
    """Its power model, under a name for reports."""
    weights = {term: chip.term(term).weights for term in STRICT_TERMS}
    assumed = tuple(term for term in STRICT_TERMS if term not in chip.terms)
    return ChipPower(weights, chip.noise, name, assumed)


def require_rate(chip: Chip, per_cycle: float) -> None:
    """Refuse traces that lack a sample for each of its phases."""
    if per_cycle < chip.phases:
        raise InputError(
            f"the chip profile has {chip.phases} samples a cycle, and the traces only "
            f"{per_cycle:g}; sample faster, or calibrate at this rate"
        )
