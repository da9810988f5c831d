"""The power model of a calibrated chip, in the whole numbers that the native core sums."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pqlab_sim.layout import TERMS

STRICT_TERMS = TERMS[: TERMS.index("square-a")]
"""Those that a chip weighs."""
NOISE_UNIT = 256
"""The standard deviation of the table of noise levels."""

_ONE = 1 << 12  # as in chip_power.h
_LARGEST_SAMPLE = 4095
_NOISE_REACH = 4.4  # in standard deviations


@dataclass(frozen=True)
class ChipPower:
    """A sample for each phase of the clock: the weighted terms of its cycle, and Gaussian noise.

    Attributes:
        weights: By term, what one bit adds in each phase. A term that is left out adds nothing.
        noise: The standard deviation in each phase, in the same unit.
        name: What a report calls it.
        assumed: The terms whose weights were not measured.
    """

    weights: Mapping[str, tuple[float, ...]]
    noise: tuple[float, ...]
    name: str = "a chip"
    assumed: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        """The SHA-256 of its figures, by which a campaign knows them."""
        figures = np.vstack([self._matrix(), self.noise]).astype("<f8")
        return hashlib.sha256(figures.tobytes()).hexdigest()

    @property
    def gain(self) -> float:
        """A sample's steps for each unit. All terms at 32 bits at once would just not clip."""
        swing = 32 * np.abs(self._matrix()).sum(axis=0) + _NOISE_REACH * np.array(self.noise)
        return float(_LARGEST_SAMPLE / swing.max())

    def fixed_point(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The weights by term and phase, and what multiplies a noise level in each phase."""
        scale = self.gain * _ONE
        noise = np.array(self.noise) * scale / NOISE_UNIT
        return np.rint(self._matrix() * scale).astype(np.int32), np.rint(noise).astype(np.int32)

    def _matrix(self) -> NDArray[np.float64]:
        matrix = np.zeros((len(STRICT_TERMS), len(self.noise)))
        for term, weights in self.weights.items():
            matrix[STRICT_TERMS.index(term)] = weights
        return matrix
