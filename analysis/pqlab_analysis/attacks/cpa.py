"""Correlation power analysis (Brier, Clavier and Olivier, CHES 2004), in tiles of bounded size."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.attacks import chance
from pqlab_analysis.attacks.correlation import Correlations, Products, widened
from pqlab_analysis.attacks.intermediates import Integers
from pqlab_analysis.attacks.result import CpaPart, History
from pqlab_analysis.attacks.subject import Subject
from pqlab_analysis.attacks.tiles import Tally, tiles
from pqlab_analysis.central import offsets
from pqlab_analysis.moments import Floats
from pqlab_analysis.workers import Workers, in_order

TASK_TRACES = 1 << 13
_FIRST_STOP, _STOPS_PER_OCTAVE = 8, 4
_OUT_OF_REACH = 0.9  # a threshold that hardly a measured leak attains


def stops(traces: int) -> list[int]:
    """The numbers of traces at which the guesses are ranked."""
    steps = range(_STOPS_PER_OCTAVE * traces.bit_length())
    rising = (round(_FIRST_STOP * 2 ** (step / _STOPS_PER_OCTAVE)) for step in steps)
    return [*(count for count in rising if count < 0.95 * traces), traces]


class _Sums:
    """The products of some parts with some samples, about the trace `first`."""

    def __init__(self, first: Subject, parts: Sequence[int]) -> None:
        model, (known, block) = first.intermediate, first.first()
        self.origin = block[0].astype(np.float64)
        self.origins = {
            part: model.predictions(model.operands(known.inputs, part), part)[0] for part in parts
        }
        self.products = {
            part: Products.empty(len(model.guesses), len(origin), len(self.origin))
            for part, origin in self.origins.items()
        }
        self.lacking = np.zeros(len(self.origin), bool)
        self.extremes = np.zeros((2, len(self.origin)))

    def add(self, subject: Subject) -> None:
        for known, block in subject.blocks():
            samples = offsets(block, self.origin)
            self.lacking |= subject.lacking(block)
            self.extremes = widened(self.extremes, samples)
            with np.errstate(over="ignore", invalid="ignore"):
                for part, products in self.products.items():
                    model, origin = subject.intermediate, self.origins[part]
                    products.add(model, part, origin, known.inputs, samples)

    def merge(self, other: "_Sums") -> None:
        self.lacking |= other.lacking
        self.extremes = widened(self.extremes, other.extremes)
        for part, products in self.products.items():
            products.merge(other.products[part])

    def correlations(self, part: int, discounted: bool) -> Correlations:
        found = self.products[part].correlations(discounted)
        found.values[:, self.lacking] = 0
        return found

    def peaks(self, discounted: bool) -> list[tuple[Floats, int]]:
        found = (self.correlations(part, discounted) for part in self.products)
        return [(np.maximum(r.max(axis=1), -r.min(axis=1)), freedom) for r, freedom, _ in found]


def _sum(
    first: Subject, parts: Sequence[int], pieces: Sequence[Subject]
) -> tuple[_Sums, list[list[tuple[Floats, int]]]]:
    """A task: the sums of all pieces, and the peaks after each but the last."""
    sums, peaks = _Sums(first, parts), []
    for piece in pieces:
        sums.add(piece)
        if piece is not pieces[-1]:
            peaks.append(sums.peaks(first.intermediate.discounted))
    return sums, peaks


@dataclass
class _Standing:
    """What the samples so far show of one part. The arrays have an entry for each guess."""

    history: Floats
    """With a row for each stop."""
    freedoms: list[int]
    peaks: Floats
    samples: NDArray[np.intp]
    beyond: Floats
    """The discounted correlation at the same sample."""
    beyond_freedom: int
    reach: Floats
    """That of the same sample."""
    at_best: Floats
    """The correlation with the sample at which the best guess peaks."""
    curves: list[Floats]

    def join(self, right: "_Standing") -> None:
        """Add the next strip of samples."""
        if np.abs(right.peaks).max() > np.abs(self.peaks).max():
            self.at_best = right.at_best
        higher = np.abs(right.peaks) > np.abs(self.peaks)
        for name in ("peaks", "samples", "beyond", "reach"):
            np.copyto(getattr(self, name), getattr(right, name), where=higher)
        np.maximum(self.history, right.history, out=self.history)
        self.curves += right.curves


def _standing(
    tile: Subject, sums: _Sums, part: int, earlier: Sequence[tuple[Floats, int]]
) -> _Standing:
    values, freedom, scales = sums.correlations(part, tile.intermediate.discounted)
    sizes, guesses = np.abs(values), np.arange(len(values))
    places = sizes.argmax(axis=1)
    peaks = np.clip(values[guesses, places], -1, 1)
    beyond, beyond_freedom, _ = sums.correlations(part, True)
    return _Standing(
        np.minimum([*(row for row, _ in earlier), np.abs(peaks)], 1),
        [*(each for _, each in earlier), freedom],
        peaks,
        tile.columns.start + places,
        beyond[guesses, places],
        beyond_freedom,
        sums.products[part].reach(sums.extremes, scales)[places],
        values[:, places[np.abs(peaks).argmax()]].copy(),
        [np.minimum(sizes.max(axis=0), 1)],
    )


def _likeness(subject: Subject, first: Subject, part: int, best: int) -> tuple[Products, Floats]:
    """A task that reads only the inputs: the products of all predictions with the best one, and
    that one's extremes."""
    model = subject.intermediate
    alone = replace(model, guesses=model.guesses[best : best + 1])
    origin = model.predictions(model.operands(next(first.known()).inputs, part), part)[0]
    products, extremes = Products.empty(len(model.guesses), len(origin), 1), np.zeros((2, 1))
    for known in subject.known():
        predicted = alone.predictions(model.operands(known.inputs, part), part)[:, :1]
        products.add(model, part, origin, known.inputs, predicted - origin[best])
        extremes = widened(extremes, predicted - origin[best])
    return products, extremes


def _history(found: _Standing, counts: list[int], followed: int, level: float) -> History:
    own = found.history[:, followed]
    tied = np.abs(found.history[-1] - own[-1]) <= chance.TIE
    ahead = (found.history > own[:, None] + chance.TIE).sum(axis=1)
    level_with = (np.abs(found.history - own[:, None]) <= chance.TIE)[:, ~tied].sum(axis=1)
    return History(
        np.array(counts),
        own.copy(),
        found.history[:, ~tied].max(axis=1, initial=0),
        np.where(own > 0, 1 + ahead + level_with, len(tied)),
        np.array([chance.critical_correlation(level, each) for each in found.freedoms]),
    )


class Attack:
    """Ranks the guesses for some parts of the key. `rights` has each right guess's place."""

    def __init__(
        self, subject: Subject, parts: Sequence[int], rights: dict[int, int], alpha: float
    ) -> None:
        self._subject, self._parts, self._rights, self._alpha = subject, parts, rights, alpha
        self._guesses: Integers = subject.intermediate.guesses
        self.tests = len(parts) * len(self._guesses) * len(subject.columns)
        self.tally = Tally(subject.columns)
        self._stops = stops(len(subject))
        cuts = {*range(TASK_TRACES, len(subject), TASK_TRACES), *self._stops}
        self._cuts = [0, *sorted(cuts)]

    def _tile(
        self, tile: Subject, parts: Sequence[int], workers: Workers, done: Callable[[int], None]
    ) -> list[_Standing]:
        """The first task ranks its own traces. Each later one ends at a stop, or before it."""
        head = [cut for cut in self._cuts if cut <= TASK_TRACES]
        runs = [head, *itertools.pairwise(self._cuts[len(head) - 1 :])]
        first = tile.traces(0, 1)
        tasks = (
            partial(_sum, first, parts, [tile.traces(*ends) for ends in itertools.pairwise(run)])
            for run in runs
        )
        total, peaks = _Sums(first, parts), []
        for run, (sums, early) in zip(runs, in_order(workers, tasks), strict=True):
            total.merge(sums)
            peaks += early
            if run[-1] in self._stops[:-1]:
                peaks.append(total.peaks(tile.intermediate.discounted))
            done(run[-1] - run[0])
        self.tally.note(tile.columns, total.products[parts[0]].xx > 0, total.lacking)
        return [_standing(tile, total, p, [row[n] for row in peaks]) for n, p in enumerate(parts)]

    def _alike(self, part: int, best: int, workers: Workers) -> tuple[Floats, float]:
        """Each prediction's correlation with the best one, and that one's reach."""
        subject, first = self._subject, self._subject.traces(0, 1)
        tasks = (
            partial(_likeness, subject.traces(top, top + 4 * TASK_TRACES), first, part, best)
            for top in range(0, len(subject), 4 * TASK_TRACES)
        )
        results = in_order(workers, tasks)
        one, extremes = next(results)
        total = Products.empty(len(self._guesses), len(one.h), 1)
        for products, more in itertools.chain([(one, extremes)], results):
            total.merge(products)
            extremes = widened(extremes, more)
        values, _, scales = total.correlations(subject.intermediate.discounted)
        return values[:, 0], float(total.reach(extremes, scales)[0])

    def _doubt(self, peak: float, stray: float, freedom: int) -> str | None:
        """What else than the key could have made a peak. One trace adds at most `stray` to it."""
        if peak < 2 * stray:
            return "one stray trace"
        independent = int(freedom / self._subject.repeats)
        if peak <= chance.critical_correlation(self._alpha / self.tests, independent):
            return "repeated inputs"
        return None

    def _judge(self, part: int, found: _Standing, workers: Workers) -> CpaPart:
        level, freedom, sizes = self._alpha / self.tests, found.freedoms[-1], np.abs(found.peaks)
        best, threshold = int(sizes.argmax()), chance.critical_correlation(level, freedom)
        tied = sizes >= sizes[best] - chance.TIE
        above = sizes[best] > threshold and freedom >= chance.LEAST_FREEDOM
        beyond = abs(found.beyond[best]) > chance.critical_correlation(level, found.beyond_freedom)
        open_, doubt = np.ones(len(sizes), bool), None
        if above and beyond:
            alike, reach = self._alike(part, best, workers)
            doubt = self._doubt(sizes[best], reach * found.reach[best], freedom)
            added = chance.adds_to(found.peaks[best], found.at_best, alike)
            each = self._alpha / (len(self._parts) * len(sizes))
            # Further parts raise the threshold, but that must not excuse a rival.
            weak = sizes <= chance.critical_correlation(level * len(self._parts), freedom)
            less = weak | chance.clearly_less(sizes[best], sizes, alike, freedom, each)
            open_ = tied | ~(less & (added > chance.critical_correlation(level, freedom - 1)))
        right = self._rights.get(part)
        return CpaPart(
            part=part,
            guesses=self._guesses,
            peaks=found.peaks,
            peak_samples=found.samples,
            curve=np.concatenate(found.curves),
            threshold=threshold,
            above_chance=bool(above and beyond),
            ties=tuple(self._guesses[tied].tolist()),
            candidates=tuple(self._guesses[open_].tolist()) if not (doubt or open_.all()) else (),
            doubt=doubt,
            right=None if right is None else int(self._guesses[right]),
            history=_history(found, self._stops, best if right is None else right, level),
        )

    def run(self, workers: Workers, progress: Callable[[float], None]) -> Iterator[CpaPart]:
        """The outcome for each part, in order."""
        subject, work = self._subject, 0

        def done(weight: int, traces: int) -> None:
            nonlocal work
            work += weight * traces
            progress(work / (len(subject) * len(subject.columns) * len(self._parts)))

        for parts, strips in tiles(self._parts, len(self._guesses), subject.columns):
            standings: list[_Standing] = []
            for columns in strips:
                report = partial(done, len(parts) * len(columns))
                found = self._tile(replace(subject, columns=columns), parts, workers, report)
                for standing, more in zip(standings, found, strict=False):
                    standing.join(more)
                standings = standings or found
            for part, standing in zip(parts, standings, strict=True):
                yield self._judge(part, standing, workers)

    def defects(self, outcomes: Sequence[CpaPart]) -> list[str]:
        """Why some part could not have shown its key."""
        highest = max(each.threshold for each in outcomes)
        if highest > _OUT_OF_REACH or len(self._subject) < 2 + chance.LEAST_FREEDOM:
            return [f"{len(self._subject):,} traces are too few to tell a correlation from chance."]
        noun = self._subject.intermediate.noun
        if blind := [each.part for each in outcomes if len(each.ties) == len(each.guesses)]:
            return [f"No guess differs from another for {noun} {blind[0]}: its input must vary."]
        mute = [e.part for e in outcomes if e.right is not None and not e.history.right[-1]]
        return [
            f"The right value of {noun} {part} predicts nothing that the input does not show by "
            "itself, so this attack cannot find it."
            for part in mute[: len(mute) == len(outcomes)]
        ]
