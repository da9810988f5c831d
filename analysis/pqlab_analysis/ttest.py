"""The streaming t-test on arrays of traces."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pqlab_analysis.central import ORDERS, CentralSums, require_finite
from pqlab_analysis.moments import Floats, welch
from pqlab_analysis.workers import available_cores


class TTest:
    """Welch's t-test between two groups of traces, of orders 1 to 3, in one pass.

    For each sample, with the mean m, unbiased variance v and number of traces n of each group::

        t = (m1 - m0) / sqrt(v0 / n0 + v1 / n1)

    Order 1 applies that to the values x, order 2 to (x - mean)^2 and order 3 to
    ((x - mean) / deviation)^3, each with its own group's mean and standard deviation.

    At order 1, a sample that is constant in both groups gives 0 if the constants are equal, and
    1e9 with the sign of their difference if not. No |t| is larger, and none is NaN. Memory does
    not grow with the number of traces.

    Args:
        order: The highest order that `t` can give.
        jobs: Threads for large batches; by default one for each core. No result depends on it.

    Example:
        Two batches of traces with three samples, of which the second leaks:

        >>> from pqlab import TTest
        >>> test = TTest()
        >>> test.update([[1, 10, 7], [2, 20, 7]], groups=[0, 1])
        >>> test.update([[3, 12, 7], [2, 22, 7]], groups=[0, 1])
        >>> test.t().round(2).tolist()
        [0.0, 7.07, 0.0]
    """

    def __init__(self, order: int = 1, *, jobs: int | None = None) -> None:
        if order not in ORDERS:
            raise ValueError(f"order {order!r} is not supported: choose 1, 2 or 3")
        if jobs is not None and jobs < 1:
            raise ValueError(f"the jobs must be at least 1, not {jobs}")
        self._order = int(order)
        self._jobs = jobs
        self._groups: list[CentralSums] = []

    @property
    def counts(self) -> tuple[int, int]:
        """The number of traces so far in group 0 and in group 1."""
        return (self._groups[0].count, self._groups[1].count) if self._groups else (0, 0)

    def update(self, traces: ArrayLike, groups: ArrayLike) -> None:
        """Add a batch of traces.

        Args:
            traces: Shape (traces, samples), of any integer or floating-point type. It may be a
                memory map: it is never copied whole.
            groups: Shape (traces,), 0 or 1 for each trace.

        Raises:
            ValueError: A shape, type, label or value is wrong. Nothing has been added.
        """
        values = as_array(traces)
        labels = _as_labels(groups, len(values))
        drafts = self._drafts(values.shape[1])
        for label, draft in enumerate(drafts):
            draft.add(values, np.flatnonzero(labels == label), self._jobs or available_cores())
        if not all(np.isfinite(draft.values[0]).all() for draft in drafts):
            require_finite(values)
        self._keep(drafts)

    def merge(self, other: "TTest") -> None:
        """Add all the traces that `other`, a test of the same order, has seen. It is unchanged."""
        if not isinstance(other, TTest):
            raise TypeError(f"a TTest merges with another TTest, not with {type(other).__name__}")
        if other._order != self._order:
            raise ValueError(f"this test has order {self._order}, but the other has {other._order}")
        if other._groups:
            drafts = self._drafts(len(other._groups[0].origin))
            for draft, group in zip(drafts, other._groups, strict=True):
                draft.merge(group)
            self._keep(drafts)

    def t(self, order: int = 1) -> Floats:
        """The t-values of one order, group 1 minus group 0, as float64 of shape (samples,).

        Raises:
            ValueError: A group has fewer than two traces, or the order is above the test's.
        """
        if order not in ORDERS[: self._order]:
            raise ValueError(
                f"order {order!r} is not available: this test was made with order={self._order}"
            )
        if min(self.counts) < 2:
            raise ValueError(
                "a t-test needs at least 2 traces in each group, "
                f"but group 0 has {self.counts[0]} and group 1 has {self.counts[1]}"
            )
        return welch(*(group.moments(int(order), self._groups[0].origin) for group in self._groups))

    def _drafts(self, samples: int) -> list[CentralSums]:
        if not self._groups:
            return [CentralSums.empty(self._order, samples) for _ in range(2)]
        if (earlier := len(self._groups[0].origin)) != samples:
            raise ValueError(f"these traces have {samples} samples, but earlier ones had {earlier}")
        return [group.copy() for group in self._groups]

    def _keep(self, drafts: list[CentralSums]) -> None:
        for draft in drafts:
            draft.require_finite()
        if any(draft.count for draft in drafts):
            self._groups = drafts


def as_array(traces: ArrayLike) -> NDArray[Any]:
    """A batch of traces, checked for its shape and type."""
    try:
        values = np.asarray(traces)
    except ValueError as error:
        raise ValueError("traces must all have the same number of samples") from error
    if values.ndim != 2 or values.shape[1] == 0:
        raise ValueError(
            f"traces must have shape (traces, samples) with at least one sample, not {values.shape}"
        )
    if values.dtype.kind not in "biuf":
        raise ValueError(f"traces must be integers or floats, not {values.dtype}")
    return values


def _as_labels(groups: ArrayLike, traces: int) -> NDArray[Any]:
    labels = np.asarray(groups)
    if labels.shape != (traces,):
        raise ValueError(
            f"groups must have shape ({traces},), one label for each trace, not {labels.shape}"
        )
    if labels.dtype.kind not in "biuf":
        raise ValueError(f"groups must be the numbers 0 and 1, not of type {labels.dtype}")
    wrong = np.flatnonzero((labels != 0) & (labels != 1))
    if len(wrong):
        raise ValueError(f"groups must be 0 or 1, but trace {wrong[0]} has {labels[wrong[0]]}")
    return labels
