"""Mergeable sums from which the correlation of each guess with each sample follows."""

from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np

from pqlab_analysis.attacks.class_sums import class_sums
from pqlab_analysis.attacks.intermediates import Integers, Intermediate
from pqlab_analysis.errors import InputError
from pqlab_analysis.moments import Floats

_PREDICTIONS = 1 << 18  # that are held at a time
_ROUNDING = 1e-13
_DEPENDENT = 1e-7  # the share of a variance below which the controls are taken to explain all


class Correlations(NamedTuple):
    """Of each guess, a row, with each sample. It is 0 where either does not vary."""

    values: Floats
    freedom: int
    """The degrees of freedom of their t-tests."""
    scales: Floats
    """What takes each sample's sum of squares to 1."""


def _inverse_deviation(raw: Floats, centred: Floats, explained: Floats) -> Floats:
    rest = centred - explained
    varies = (centred > _ROUNDING * raw) & (rest > _DEPENDENT * centred)
    return np.asarray(varies / np.sqrt(np.where(varies, rest, 1)))


@dataclass
class Products:
    """For one part of the key. `x` is a sample, `h` a prediction and `z` a control.

    Each is less its value in the first trace. The controls are the last of the predictions.
    """

    count: int
    x: Floats
    xx: Floats
    h: Floats
    hh: Floats
    zh: Floats
    hx: Floats

    @classmethod
    def empty(cls, guesses: int, predictions: int, samples: int) -> Self:
        """The sums of no traces."""
        x, xx, h, hh = (np.zeros(size) for size in (samples, samples, predictions, predictions))
        zh, hx = np.zeros((predictions - guesses, predictions)), np.zeros((predictions, samples))
        return cls(0, x, xx, h, hh, zh, hx)

    def add(
        self, model: Intermediate, part: int, origin: Floats, inputs: Integers, samples: Floats
    ) -> None:
        """Add traces. Those with one operand have one prediction, and so are summed first."""
        operands = model.operands(inputs, part)
        counts = np.ones(len(operands))
        self.count += len(operands)
        self.xx += np.einsum("ij,ij->j", samples, samples)
        if operands.ndim == 1:
            operands, labels, repeats = np.unique(operands, return_inverse=True, return_counts=True)
            samples, counts = class_sums(samples, labels, len(operands)), repeats.astype(np.float64)
        self.x += samples.sum(axis=0)
        step = max(_PREDICTIONS // len(self.h), 1)
        for top in range(0, len(operands), step):
            some = slice(top, top + step)
            h = model.predictions(operands[some], part)
            h -= origin
            self.h += counts[some] @ h
            self.hh += np.einsum("i,ij,ij->j", counts[some], h, h)
            self.zh += (h[:, -len(self.zh) :].T * counts[some]) @ h
            self.hx += h.T @ samples[some]

    def merge(self, other: "Products") -> None:
        """Add the traces of `other`."""
        self.count += other.count
        for each in fields(self)[1:]:
            total = getattr(self, each.name)
            total += getattr(other, each.name)

    def _whitening(self, zz: Floats) -> Floats:
        """Columns that turn the controls into uncorrelated ones whose squares sum to 1."""
        scale = _inverse_deviation(self.hh[-len(zz) :], np.diag(zz), np.zeros(len(zz)))
        sizes, directions = np.linalg.eigh(zz * np.outer(scale, scale))
        kept = sizes > _DEPENDENT
        return np.asarray(scale[:, None] * directions[:, kept] / np.sqrt(sizes[kept]))

    def correlations(self, discounted: bool) -> Correlations:
        """Pearson's; or if `discounted`, of what a linear fit to the controls leaves of both."""
        if not (np.isfinite(self.xx).all() and np.isfinite(self.hh).all()):
            raise InputError("a variance overflows: scale the traces or the function's values down")
        guesses, mean = len(self.h) - len(self.zh), self.h / self.count
        of_h, of_x = np.zeros((0, guesses)), np.zeros((0, len(self.x)))
        if discounted:
            zh = self.zh - np.outer(self.h[guesses:], mean)
            whitening = self._whitening(zh[:, guesses:]).T
            of_h = whitening @ zh[:, :guesses]
            of_x = whitening @ (self.hx[guesses:] - np.outer(mean[guesses:], self.x))
        if (freedom := self.count - 2 - len(of_h)) < 1:
            return Correlations(np.zeros((guesses, len(self.x))), 0, np.zeros(len(self.x)))
        hh, centred = self.hh[:guesses], (self.hh - self.h * mean)[:guesses]
        values = np.vstack([mean[:guesses], of_h]).T @ np.vstack([self.x, of_x])
        np.subtract(self.hx[:guesses], values, out=values)
        values *= _inverse_deviation(hh, centred, (of_h**2).sum(axis=0))[:, None]
        centred = self.xx - self.x * (self.x / self.count)
        scales = _inverse_deviation(self.xx, centred, (of_x**2).sum(axis=0))
        values *= scales
        return Correlations(values, freedom, scales)

    def reach(self, extremes: Floats, scales: Floats) -> Floats:
        """How far from its mean each sample gets. One trace adds to a correlation at most the
        product of the two sides' reaches."""
        return np.asarray(np.abs(extremes - self.x / self.count).max(axis=0) * scales)


def widened(extremes: Floats, rows: Floats) -> Floats:
    """The least and the greatest of each column, in both."""
    least, greatest = extremes
    return np.array([np.minimum(least, rows.min(axis=0)), np.maximum(greatest, rows.max(axis=0))])
