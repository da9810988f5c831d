"""From measured traces and their simulation to a chip profile, or to the reason why not."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.chip.fitting import Fit, fit, follow
from pqlab_analysis.chip.paired import Paired
from pqlab_analysis.chip.profile import MOST_PHASES, Chip, Term
from pqlab_analysis.chip.residue import find_residues
from pqlab_analysis.chip.result import Calibration, Score
from pqlab_analysis.chip.scoring import score
from pqlab_capture.campaign.calibration.rerun import MOST_CELLS, STRETCH, Progress, Rerun
from pqlab_capture.campaign.plan import Variant
from pqlab_capture.errors import InputError

FEWEST_FITTED, FEWEST_HELD = 150, 50
FEWEST = FEWEST_FITTED + FEWEST_HELD
FEWEST_CYCLES = 16
LEAST_Z = 6.0
LEAST_AGREEMENT = 0.7
"""docs/results/calibration.md has what the right ELF and wrong ones reach on a real chip."""

_MOST_WARP = 0.5  # cycles by which an instruction differs from the model, on average
_MOST_FACTS = 512  # input bytes that a residue is compared with
_VAGUE = 4  # a term is not measured if its error is over this part of the strongest weight


def _split(rerun: Rerun, cycles: int, fitted: int | None) -> tuple[int, int]:
    """How many traces are fitted, and how many are used in all."""
    count = min(len(rerun.traces), MOST_CELLS // cycles)
    chosen = count * 3 // 4 if fitted is None else fitted
    if count < FEWEST:
        raise InputError(
            f"{rerun.traces.path} has {count:,} traces; a calibration needs at least {FEWEST}"
        )
    if not FEWEST_FITTED <= chosen <= count - FEWEST_HELD:
        raise InputError(
            f"--fit must be from {FEWEST_FITTED} to {count - FEWEST_HELD:,}, which leaves "
            f"{FEWEST_HELD} of the {count:,} traces that are used to score it"
        )
    return chosen, count


def _first_execution(rerun: Rerun) -> int:
    """The cycles for which the inputs hold. Later windows of a stitched trace had other masks."""
    seams = rerun.traces.origin.seams
    if not seams or rerun.traces.origin.variant != Variant.MASKED.value:
        return rerun.cycles
    return max(int((seams[0] - rerun.samples.start) / rerun.per_cycle), 0)


def _require_known(paired: Paired) -> None:
    known = paired.activity.known
    if known.sum() < len(known) / 2:
        raise InputError(
            f"{1 - known.mean():.0%} of what this code handles depends on random words that the "
            "chip drew itself, so no weight can be fitted; calibrate on unmasked code or with "
            "masks off, and give that profile as --chip here"
        )


def _require_match(found: Score, given: bool) -> None:
    if found.z < LEAST_Z:
        raise InputError(
            "the traces do not follow the simulation at all, so nothing is fitted; check that each "
            "input belongs to its trace, that this ELF ran, and --samples-per-cycle. If all is "
            "right, the noise needs more traces"
        )
    if found.agreement < LEAST_AGREEMENT:
        profile = ", that --chip is of this chip," * given
        raise InputError(
            f"the traces follow the simulation only in places (agreement {found.agreement:.2f}, "
            f"below {LEAST_AGREEMENT}), as those of other code with the same inputs would; check "
            f"that this very ELF ran{profile} and that --samples-per-cycle is right, or choose the "
            "--samples in which it ran"
        )


def _profile(
    names: tuple[str, ...], fitted: Fit, noise: tuple[float, ...]
) -> tuple[Chip, dict[str, float]]:
    """The profile, and the standard error of each term's greatest weight."""
    weights = fitted.weights
    peaks = (np.arange(len(names)), np.abs(weights.values).argmax(axis=1))
    errors = weights.errors[peaks] * np.maximum(noise, np.finfo(np.float32).tiny)[peaks[1]]
    sure = weights.strengths > _VAGUE * errors
    doubts = np.maximum(errors, weights.hidden - weights.strengths)
    measured = np.flatnonzero(_VAGUE * doubts < weights.strengths.max(initial=0, where=sure))
    if not len(measured):
        raise InputError("the traces follow the code, but no weight is certain; use more traces")

    def rounded(values: Any) -> tuple[float, ...]:
        return tuple(float(f"{value:.5g}") for value in values)

    terms = {names[t]: Term(rounded(weights.values[t]), int(weights.delays[t])) for t in measured}
    return Chip(terms, rounded(noise)), {names[t]: float(errors[t]) for t in measured}


def _facts(rerun: Rerun, count: int) -> dict[str, NDArray[Any]]:
    facts = {} if rerun.classes is None else {"the class": rerun.classes[:count]}
    for name, rows in rerun.read_inputs(count).items():
        varying = np.flatnonzero((rows != rows[0]).any(axis=0))
        for byte in varying[: max(_MOST_FACTS - len(facts), 0)]:
            facts[f"the weight of {name}[{byte}]"] = np.unpackbits(rows[:, [byte]], 1).sum(axis=1)
    return facts


def calibrate(
    rerun: Rerun, given: Chip | None, fitted: int | None, progress: Progress
) -> Calibration:
    """Fit a profile to the first `fitted` traces, or align a `given` one there; score the rest."""
    cycles, warnings = range(min(rerun.cycles, STRETCH, _first_execution(rerun))), []
    if len(cycles) < FEWEST_CYCLES:
        raise InputError(
            f"the samples cover {len(cycles)} cycles, and a calibration needs {FEWEST_CYCLES}; "
            "check --samples and --samples-per-cycle"
        )
    fitted, count = _split(rerun, len(cycles), fitted)
    if count < len(rerun.traces):
        warnings.append(f"Only the first {count:,} traces are used; fewer --samples allow more.")
    phases = given.phases if given else min(int(rerun.per_cycle), MOST_PHASES)
    paired, branch = rerun.stretch(cycles, rerun.first_cycle, phases, count, progress)
    activity, start = paired.activity, rerun.start
    if not len(activity.slots):
        cause = (
            f"before the traces take different branches in {branch.function}"
            if branch
            else "in these cycles"
        )
        raise InputError(
            f"nothing that the code handles {cause} differs between the traces; vary its inputs"
        )
    first, held = (replace(paired, traces=part) for part in (range(fitted), range(fitted, count)))
    progress("fitting", 0)
    if given:
        found = follow(replace(first, classes=None), given, start)
    else:
        _require_known(paired)
        found = fit(first, start, lambda share: progress("fitting", share))
    progress("scoring", 0)
    scored, noise = score(first, held, found)
    if not given or len(scored.cycles) >= FEWEST_CYCLES:
        _require_match(scored, bool(given))
    else:
        warnings.append(
            "Too few cycles depend on the inputs alone to show that this ELF made these traces."
        )
    chip, errors = (given, {}) if given else _profile(activity.names, found, noise)
    progress("scoring", 0.5)
    inside = (found.path >= 0) & (found.path < len(cycles))
    if not inside.any():
        raise InputError("the code does not run in these samples; check --samples and --window")
    if len(cycles) < rerun.cycles and not inside[-1]:
        warnings.append(
            f"Only the first {len(cycles):,} cycles are used; --samples chooses others."
        )
    warp = np.abs(np.diff(found.path[inside] - activity.cycles[inside])).sum() / inside.sum()
    if warp > _MOST_WARP:
        warnings.append(
            f"An instruction's time differs from the model's by {warp:.1f} cycles on average. "
            "Unless the chip has wait states, another build of this code may have run."
        )
    if branch and inside[-1]:
        warnings.append(
            f"The traces take different branches in {branch.function}, at {branch.address:#010x}. "
            "Only the cycles before that are used."
        )
    return Calibration(
        rerun.code.name,
        rerun.traces.origin.simulated,
        chip,
        errors,
        [name for name in activity.names if name not in chip.terms],
        (fitted, count - fitted),
        activity.cycles[inside],
        found.path[inside],
        scored,
        find_residues(paired, found.path, _facts(rerun, count), rerun.place),
        warnings=warnings,
    )
