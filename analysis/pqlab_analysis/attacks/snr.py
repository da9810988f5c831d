"""The signal-to-noise ratio (Mangard, CT-RSA 2004) of stored traces, in tiles of bounded size."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.attacks import chance
from pqlab_analysis.attacks.intermediates import Intermediate
from pqlab_analysis.attacks.ratio import MOST_CLASSES, SNR
from pqlab_analysis.attacks.result import SnrPart
from pqlab_analysis.attacks.subject import Known, Subject
from pqlab_analysis.attacks.tiles import Tally, tiles
from pqlab_analysis.errors import InputError
from pqlab_analysis.moments import Floats
from pqlab_analysis.workers import Workers, in_order

TASK_TRACES = 1 << 16
_OUT_OF_REACH = 4  # a threshold that hardly a measured leak attains

Classes = Mapping[int, NDArray[Any]]
"""For each part, its values in rising order."""


def _values(model: Intermediate, known: Known, part: int) -> NDArray[Any]:
    key = np.zeros((1, 1), np.int64) if known.keys is None else known.keys[:, part : part + 1]
    values = model.values(model.operands(known.inputs, part), key, part)[:, 0]
    return np.rint(model.power(values)) if model.weighted else values


def _classes(subject: Subject, parts: Sequence[int]) -> Classes:
    """It reads only the inputs."""
    model, found = subject.intermediate, dict[int, NDArray[Any]]()
    for known in subject.known():
        for part in parts:
            values = _values(model, known, part)
            found[part] = np.union1d(found.get(part, values[:0]), values)
            if len(found[part]) > MOST_CLASSES:
                raise InputError(
                    f"{model.noun} {part} takes more than {MOST_CLASSES:,} values; make classes "
                    "of their weights, with --leakage weight"
                )
    return found


def _sum(subject: Subject, classes: Classes) -> tuple[SNR, NDArray[np.bool_]]:
    """A task: the sums, and the samples that some trace lacks."""
    sums, lacking = _empty(classes), np.zeros(len(subject.columns), bool)
    for known, block in subject.blocks():
        labels = [
            np.searchsorted(values, _values(subject.intermediate, known, part))
            for part, values in classes.items()
        ]
        sums.update(block, np.transpose(labels))
        lacking |= subject.lacking(block)
    return sums, lacking


def _empty(classes: Classes) -> SNR:
    return SNR(max(map(len, classes.values())), jobs=1)


class Survey:
    """Finds where some parts of a value leak."""

    def __init__(self, subject: Subject, parts: Sequence[int], alpha: float) -> None:
        model = subject.intermediate
        if subject.keys is None and model.needs_key():
            raise InputError(f"the classes of {model.name} depend on the key; add --key")
        self._subject, self._parts = subject, parts
        self._classes = _classes(subject, parts)
        self.tests = len(parts) * len(subject.columns)
        self._level = alpha / self.tests
        self.tally = Tally(subject.columns)

    def _tile(
        self, tile: Subject, parts: Sequence[int], workers: Workers, done: Callable[[int], None]
    ) -> Floats:
        classes = {part: self._classes[part] for part in parts}
        pieces = [tile.traces(top, top + TASK_TRACES) for top in range(0, len(tile), TASK_TRACES)]
        results = in_order(workers, (partial(_sum, piece, classes) for piece in pieces))
        total, lacking = _empty(classes), np.zeros(len(tile.columns), bool)
        for piece, (sums, lacks) in zip(pieces, results, strict=True):
            total.merge(sums)
            lacking |= lacks
            done(len(piece) * len(parts) * len(tile.columns))
        self.tally.note(tile.columns, total.varying(), lacking)
        return np.where(lacking, 0, [total.values(), total.least_values()])

    def _judge(self, part: int, values: Floats, least: Floats) -> SnrPart:
        traces, classes = len(self._subject), len(self._classes[part])
        threshold = chance.critical_snr(self._level, traces, classes)
        independent = int(traces / self._subject.repeats)
        sure = int(np.count_nonzero(least > chance.critical_snr(self._level, independent, classes)))
        return SnrPart(
            part=part,
            classes=classes,
            snr=values.copy(),
            peak_sample=self._subject.columns[int(values.argmax())],
            chance=(classes - 1) / (traces - classes) if traces > classes else np.inf,
            threshold=threshold,
            leaking_samples=sure,
            doubt="repeated inputs" if not sure and (least > threshold).any() else None,
        )

    def run(self, workers: Workers, progress: Callable[[float], None]) -> Iterator[SnrPart]:
        """The outcome for each part, in order."""
        subject, work = self._subject, 0

        def done(more: int) -> None:
            nonlocal work
            work += more
            progress(work / (len(subject) * self.tests))

        rows = max(map(len, self._classes.values()))
        for parts, strips in tiles(self._parts, rows, subject.columns):
            found = [self._tile(replace(subject, columns=c), parts, workers, done) for c in strips]
            for part, values, least in zip(parts, *np.concatenate(found, axis=2), strict=True):
                yield self._judge(part, values, least)

    def defects(self, outcomes: Sequence[SnrPart]) -> list[str]:
        """Why some part could not have shown a leak."""
        noun, traces = self._subject.intermediate.noun, len(self._subject)
        if all(each.classes == 1 for each in outcomes):
            return [f"Every {noun} has the same value in all traces; give inputs that vary."]
        return [
            f"{traces:,} traces are too few for the {each.classes:,} values of {noun} {each.part}; "
            "take more, or use --leakage weight."
            for each in outcomes
            if each.classes > 1 and each.threshold > _OUT_OF_REACH
        ][:1]
