"""Tells from a few traces whether a set is misaligned. A leak that wanders is averaged away."""

import numpy as np
from scipy import fft

from pqlab_analysis.matching import correlations, mean_pattern
from pqlab_analysis.moments import Floats
from pqlab_analysis.segments import Material
from pqlab_analysis.soundness.findings import Indices, named
from pqlab_analysis.soundness.typical import PILOTS

TOLERATED_LAG = 1
"""A trigger that is not in step with the converter moves a trace by one sample."""

_PILOTS = 128
_FEWEST, _SHORTEST, _LONGEST = 20, 32, 3072
_PLACES = 3
_SCOUTED = 1 << 15
_TOLERATED_SHARE = 0.1
_CLEAR = 25.0  # twice the logarithm of the likelihood ratio: five standard deviations


def _tamed(block: Floats) -> Floats:
    """Each trace about its median, and cut off where a lone spike could outweigh a waveform."""
    rest = block - np.median(block, axis=1, keepdims=True)
    size = np.abs(rest)
    bound = np.maximum(4.5 * np.median(size, axis=1), 2 * size.mean(axis=1))[:, None]
    return np.asarray(np.clip(rest, -bound, bound) / np.where(bound > 0, bound, 1))


def _independent(pattern: Floats, rest: Floats) -> float:
    """How many independent samples a correlation of the pattern with such noise is worth."""
    ours = np.abs(fft.rfft(pattern - pattern.mean())) ** 2
    theirs = np.mean(np.abs(fft.rfft(rest, axis=1)) ** 2, axis=0)
    overlap = float(np.mean(ours * theirs))
    return len(pattern) * (min(ours.mean() * theirs.mean() / overlap, 1) if overlap else 1)


def _between_samples(fits: Floats) -> Floats:
    """Correlations, with each peak raised to that of the parabola through it and its neighbours."""
    before, here, after = fits[:, :-2], fits[:, 1:-1], fits[:, 2:]
    peaks = (here > before) & (here > after)
    bend = np.where(peaks, 2 * here - before - after, np.inf)
    return np.asarray(
        np.clip(fits + np.pad((after - before) ** 2 / (8 * bend), ((0, 0), (1, 1))), 0, 1)
    )


def _near(fits: Floats, place: int) -> Floats:
    return np.asarray(
        fits[:, max(place - TOLERATED_LAG, 0) : place + TOLERATED_LAG + 1].max(axis=1)
    )


def _displaced(teachers: Floats, pupils: Floats) -> tuple[Indices, Indices]:
    """Which pupils clearly fit the teachers' pattern away from the usual place, and how far."""
    limit = teachers.shape[1] // 4
    if (pattern := mean_pattern(teachers, limit)) is None:
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    fits = _between_samples(correlations(pupils, pattern))
    places, best = fits.argmax(axis=1), fits.max(axis=1)
    usual = int((fits**2).sum(axis=0).argmax())
    there = _near(fits, usual)
    # Where a waveform nearly repeats, the teachers may have been moved for no gain.
    if np.ptp(unmoved := teachers[:, limit:-limit].mean(axis=0)):
        there = np.maximum(there, _near(_between_samples(correlations(pupils, unmoved)), limit))
    windows = np.take_along_axis(pupils, places[:, None] + np.arange(len(pattern)), axis=1)
    windows -= windows.mean(axis=1, keepdims=True)
    unit = (pattern - pattern.mean()) / np.linalg.norm(pattern - pattern.mean())
    rest = windows - np.outer(windows @ unit, unit)
    gain = (best**2 - there**2) / np.maximum(1 - best**2, 1e-3)
    clear = gain * _independent(pattern, rest) > _CLEAR
    rows = np.flatnonzero(clear & ((there < 0.9 * best) | (gain > 0.5)))
    return rows, places[rows] - usual


def _liveliest(material: Material, part: range) -> range:
    """The stretch of `part`, or of its middle if it is long, in which the traces move most."""
    if len(part) <= _LONGEST:
        return part
    part = part[max(len(part) - _SCOUTED, 0) // 2 :][:_SCOUTED]
    traces = material.pilots(PILOTS // 6, part)[1].astype(np.float64)
    running = np.cumsum(np.abs(traces - traces.mean(axis=1, keepdims=True)).mean(axis=0))
    # The pattern is the middle half of a stretch.
    middles = (running[_LONGEST // 2 :] - running[: -(_LONGEST // 2)])[_LONGEST // 4 :]
    return part[int(middles[: len(part) - _LONGEST + 1].argmax()) :][:_LONGEST]


def misalignment(material: Material, tested: range, remedy: str) -> list[str]:
    """Compare traces from all over the set, early, midway and late in the samples."""
    if len(tested) < _SHORTEST or sum(material.sizes) < _FEWEST:
        return []
    count = min(-(-len(tested) // _LONGEST), _PLACES)
    for k in range(count):
        part = tested[len(tested) * k // count : len(tested) * (k + 1) // count]
        stretch = _liveliest(material, part)
        numbers, block = material.pilots(_PILOTS, stretch)
        traces = _tamed(block.astype(np.float64))
        # The pattern comes from other traces than those that it is to judge.
        rows, lags = _displaced(traces[0::2], traces[1::2])
        if len(rows) > max(_TOLERATED_SHARE * len(numbers[1::2]), 3):
            return [
                f"The traces are misaligned, which hides leaks: of {len(numbers[1::2])} compared "
                f"in samples {stretch.start}:{stretch.stop}, {named('trace', numbers[1::2][rows])} "
                f"lie up to {np.abs(lags).max():,} samples from the others. {remedy}"
            ]
    return []
