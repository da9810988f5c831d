"""The bivariate second-order test: Welch's t on (x - mean x) * (y - mean y) for pairs of samples.

Each class is centred on its own means, which a first pass finds.
"""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.central import CentralSums, moments_of_sums, offsets
from pqlab_analysis.errors import InputError
from pqlab_analysis.moments import Floats, Moments
from pqlab_analysis.scan import Scan
from pqlab_analysis.segments import Material, Progress, Segment, strips
from pqlab_analysis.soundness.typical import PILOTS, WINSORISED, Quartiles
from pqlab_analysis.traces.table import Block
from pqlab_analysis.traces.trace_set import Labels
from pqlab_analysis.workers import Workers, in_order

MOST_POINTS = 4096

Points = NDArray[np.int64]
"""Distinct samples, rising."""

_TILE = 512
_RUN = 1 << 12  # Points within one such stretch are read together.


def _runs(points: Points) -> list[Points]:
    return np.split(points, np.flatnonzero(np.diff(points // _RUN)) + 1)


def _winsorising_bounds(material: Material, points: Points) -> Floats:
    """The least and the greatest value that each point may have."""
    pilots = [
        material.pilots(PILOTS, range(run[0], run[-1] + 1))[1][:, run - run[0]]
        for run in _runs(points)
    ]
    quartiles = Quartiles.of(np.hstack(pilots))
    return quartiles.centre + np.outer([-WINSORISED, WINSORISED], quartiles.scale())


def _read_points(
    segment: Segment, points: Points, bounds: Floats | None
) -> Iterator[tuple[Block, Labels]]:
    runs = _runs(points)
    width = 8 * len(points) // segment.table.dtype.itemsize
    for rows, part in segment.spans(max(width, *(int(run[-1] - run[0]) + 1 for run in runs))):
        blocks = [segment.read(rows, range(run[0], run[-1] + 1))[:, run - run[0]] for run in runs]
        block = np.ascontiguousarray(np.hstack(blocks))
        yield block if bounds is None else block.clip(*bounds), segment.labels[part]


def _sum_means(
    segment: Segment, points: Points, bounds: Floats | None, absent: int | None
) -> list[CentralSums]:
    classes = [CentralSums.empty(1, len(points)) for _ in range(2)]
    for block, labels in _read_points(segment, points, bounds):
        if absent is not None and (missing := (block == absent).any(axis=0)).any():
            raise InputError(
                f"not every trace reaches sample {points[missing.argmax()]:,}; leave it out of "
                "--bivariate"
            )
        for label, sums in enumerate(classes):
            sums.add(block, np.flatnonzero(labels == label))
    return classes


def _sum_products(
    segment: Segment,
    points: Points,
    bounds: Floats | None,
    down: range,
    across: range,
    classes: list[CentralSums],
) -> Floats:
    """By class: the sums of the products, and of their squares, for one tile of pairs."""
    used = np.union1d(down, across)
    left, right = slice(0, len(down)), slice(len(used) - len(across), None)
    totals = np.zeros((2, 2, len(down), len(across)))
    for block, labels in _read_points(
        segment, points[used], None if bounds is None else bounds[:, used]
    ):
        for label, sums in enumerate(classes):
            x = offsets(block[labels == label], sums.origin[used]) - sums.values[0, used]
            with np.errstate(over="ignore", invalid="ignore"):
                totals[label, 0] += x[:, left].T @ x[:, right]
                x *= x
                totals[label, 1] += x[:, left].T @ x[:, right]
    return totals


def count_pairs(points: Points) -> int:
    """The number of tests. A point is paired with itself too."""
    return len(points) * (len(points) + 1) // 2


def bivariate(
    material: Material,
    points: Points,
    scan: Scan,
    workers: Workers,
    progress: Progress,
    winsorise: bool = False,
) -> Floats:
    """The symmetric matrix of t. `scan` judges each pair once."""
    bounds = _winsorising_bounds(material, points) if winsorise else None
    classes = [CentralSums.empty(1, len(points)) for _ in range(2)]
    segments = list(material.segments(min(4 * len(points), 8 * _TILE)))
    means = (partial(_sum_means, segment, points, bounds, material.absent) for segment in segments)
    for found in in_order(workers, means):
        for ours, theirs in zip(classes, found, strict=True):
            ours.merge(theirs)
        progress("centring", sum(sums.count for sums in classes) / sum(material.sizes))

    tiles = list(itertools.combinations_with_replacement(strips(range(len(points)), _TILE), 2))
    tasks = (
        partial(_sum_products, s, points, bounds, *tile, classes)
        for tile in tiles
        for s in segments
    )
    results = in_order(workers, tasks)
    t = np.zeros((len(points), len(points)))
    for number, (down, across) in enumerate(tiles):
        totals = np.zeros((2, 2, len(down), len(across)))
        for done, part in enumerate(itertools.islice(results, len(segments)), 1):
            totals += part
            progress("pairing", (number + done / len(segments)) / len(tiles))
        if not np.isfinite(totals).all():
            raise InputError("the products of two samples overflow: scale the traces down")
        i, j = np.nonzero(np.less_equal.outer(np.array(down), np.array(across)))
        moments: list[Moments] = [
            moments_of_sums(sums.count, total[i, j], squares[i, j])
            for sums, (total, squares) in zip(classes, totals, strict=True)
        ]
        i, j = i + down.start, j + across.start
        t[i, j] = t[j, i] = scan.add_classes(0, *moments).t
    return t
