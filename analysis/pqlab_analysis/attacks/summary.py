"""The results of `cpa` and `snr` in words, as tables and as JSON, for a terminal and a report."""

import math

import numpy as np

from pqlab_analysis.attacks.result import (
    Assessment,
    CpaPart,
    CpaResult,
    SnrPart,
    SnrResult,
    counted,
)

_MOST_LISTED = 6

Rows = list[list[str]]
"""The first has the titles."""


def extent(result: Assessment) -> str:
    """What was tested."""
    kind = {True: "simulated ", False: "measured ", None: ""}[result.simulated]
    return f"{result.traces:,} {kind}traces, samples {result.samples.start}:{result.samples.stop}"


def _outcome(result: CpaResult, part: CpaPart) -> str:
    if not part.above_chance:
        explained = part.peak > part.threshold and not result.defects
        return "none: the input's own leakage may explain it" if explained else "none"
    if part.doubt:
        return f"none: {part.doubt} may explain it"
    if not 0 < len(part.candidates) <= (2 if part.stands_out else 1) * _MOST_LISTED:
        left = len(part.candidates or part.guesses)
        return f"{left:,} guesses tie" if part.stands_out else f"none: {left:,} remain open"
    listed = ", ".join(map(result.intermediate.spell, part.candidates))
    if not part.stands_out:
        return f"none: {listed} remain open"
    return f"{listed} tie" if part.ties[1:] else listed


def cpa_rows(result: CpaResult) -> Rows:
    """A row for each part."""
    known, model = result.parts[0].right is not None, result.intermediate
    rows = [[model.noun.capitalize(), "Peak |r|", "Sample", "Next |r|", "Stands out"]]
    rows[0] += ["Right", "Its |r|", "Rank", "First from"] * known
    for part in result.parts:
        rival = np.abs(part.peaks)[~np.isin(part.guesses, part.ties)].max(initial=0)
        place = str(part.peak_sample) if part.peak else ""
        row = [str(part.part), f"{part.peak:.4f}", place, f"{rival:.4f}", _outcome(result, part)]
        if part.right is not None:
            needed = counted(part.traces_needed, "trace") if part.traces_needed else ""
            row += [
                model.spell(part.right),
                f"{part.history.right[-1]:.4f}",
                f"{part.rank:,}",
                needed,
            ]
        rows.append(row)
    return rows


def cpa_notes(result: CpaResult) -> list[str]:
    """What the numbers mean."""
    model, noun = result.intermediate, result.intermediate.noun
    notes = [
        f"Chance stays below |r| = {result.threshold:.3g} (alpha {result.alpha:g}, over "
        f"{len(model.guesses):,} guesses, {counted(len(result.samples), 'sample')} and "
        f"{counted(len(result.parts), noun)})."
    ]
    if model.discounted:
        notes.append("Correlations are partial: what the input shows by itself is discounted.")
    if any(part.stands_out and part.ties[1:] for part in result.parts):
        notes.append(
            "Guesses that tie have the same |r|: their predictions are equal but for scale and "
            "sign, so more traces will not part them."
        )
    if any(part.above_chance and not (part.stands_out or part.doubt) for part in result.parts):
        notes.append(
            "Where guesses remain open, take more traces, or narrow --samples to one peak."
        )
    mute = [str(p.part) for p in result.parts if p.right is not None and not p.history.right[-1]]
    if mute and not result.defects:
        notes.append(
            f"This attack cannot find {noun} {', '.join(mute)}: the right value predicts nothing "
            "that the input does not show by itself."
        )
    if result.traces_needed:
        notes.append(f"Every right value ranks first from {result.traces_needed:,} traces on.")
    if result.leak and result.parts[0].right is None:
        notes.append("A guess that stands out fits this model best; check it against the device.")
    if not result.leak:
        notes.append("More traces, or another intermediate value, may still find the key.")
    return notes


def snr_rows(result: SnrResult) -> Rows:
    """A row for each part."""
    titles = ["Classes", "Peak SNR", "Sample", "Chance", "Limit", "Samples above", "Corrected"]
    return [[result.intermediate.noun.capitalize(), *titles]] + [
        [
            *(str(part.part), f"{part.classes:,}", f"{part.peak:.4g}"),
            str(part.peak_sample) if part.peak else "",
            *(f"{x:.3g}" if math.isfinite(x) else "none" for x in (part.chance, part.threshold)),
            f"{part.leaking_samples:,}",
            f"{part.corrected:.3g}" if part.leaking_samples else "",
        ]
        for part in result.parts
    ]


def snr_notes(result: SnrResult) -> list[str]:
    """What the numbers mean."""
    notes = [
        "Chance is the usual SNR of noise alone, which stays below Limit (alpha "
        f"{result.alpha:g}, over {counted(len(result.samples), 'sample')} and "
        f"{counted(len(result.parts), result.intermediate.noun)})."
    ]
    if doubted := [str(part.part) for part in result.parts if part.doubt]:
        notes.append(
            f"The peak of {result.intermediate.noun} {', '.join(doubted)} does not count: repeated "
            "inputs may explain it. Take traces of more inputs."
        )
    if any(p.peak > p.threshold and not (p.leaking_samples or p.doubt) for p in result.parts):
        notes.append(
            "A peak above the limit does not count if a few stray traces could have made it."
        )
    if result.leak:
        notes.append(
            "The input's own leakage counts too, so a peak does not show that the key leaks."
        )
    return notes


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _cpa_part(part: CpaPart) -> dict[str, object]:
    names = "part peak peak_sample threshold above_chance stands_out best candidates doubt right"
    return {
        **{name: getattr(part, name) for name in f"{names} rank recovered traces_needed".split()},
        "history": {name: values.tolist() for name, values in vars(part.history).items()},
    }


def _snr_part(part: SnrPart) -> dict[str, object]:
    names = ("part", "classes", "peak", "peak_sample", "corrected", "leaking_samples", "doubt")
    bounds = {"chance": _finite(part.chance), "threshold": _finite(part.threshold)}
    return {name: getattr(part, name) for name in names} | bounds


def to_json(result: CpaResult | SnrResult) -> dict[str, object]:
    """All but the values of each sample and of each guess."""
    names = "headline leak inconclusive name simulated traces alpha tests defects warnings command"
    common = {name: getattr(result, name) for name in names.split()} | {
        "intermediate": result.intermediate.name,
        "samples": [result.samples.start, result.samples.stop],
        "setup": dict(result.setup),
    }
    if isinstance(result, SnrResult):
        return common | {"parts": [_snr_part(part) for part in result.parts]}
    return common | {
        "partial": result.intermediate.discounted,
        "traces_needed": result.traces_needed,
        "parts": [_cpa_part(part) for part in result.parts],
    }


def table_and_notes(result: CpaResult | SnrResult) -> tuple[Rows, list[str]]:
    """Of either result."""
    if isinstance(result, SnrResult):
        return snr_rows(result), [*result.defects, *snr_notes(result)]
    return cpa_rows(result), [*result.defects, *cpa_notes(result)]
