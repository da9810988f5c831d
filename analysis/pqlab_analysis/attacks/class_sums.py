"""Sums of the traces that share a label."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pqlab_analysis.moments import Floats


def class_sums(values: Floats, labels: NDArray[np.intp], classes: int) -> Floats:
    """For each class, the sum of its rows."""
    count = len(labels)
    members = sparse.csr_array((np.ones(count), (labels, np.arange(count))), (classes, count))
    return np.asarray(members @ values)
