"""Cuts the parts of a key and the samples into tiles whose sums fit a fixed memory."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.segments import strips

TILE_SUMS = 1 << 23
_LEAST_WIDTH = 256


def tiles(
    parts: Sequence[int], rows: int, columns: range
) -> Iterator[tuple[Sequence[int], list[range]]]:
    """Groups of parts, each with `rows` sums for a sample; and the strips of samples for each."""
    most = max(TILE_SUMS // (rows * min(len(columns), _LEAST_WIDTH)), 1)
    for group in strips(range(len(parts)), most):
        widest = max(TILE_SUMS // (rows * len(group)), 1)
        yield parts[group.start : group.stop], strips(columns, widest)


class Tally:
    """Which samples could show a leak."""

    def __init__(self, columns: range) -> None:
        self._first = columns.start
        self.varying = np.zeros(len(columns), bool)
        self.lacking = np.zeros(len(columns), bool)

    def note(self, columns: range, varying: NDArray[np.bool_], lacking: NDArray[np.bool_]) -> None:
        """What a tile showed."""
        place = slice(columns.start - self._first, columns.stop - self._first)
        self.varying[place], self.lacking[place] = varying & ~lacking, lacking
