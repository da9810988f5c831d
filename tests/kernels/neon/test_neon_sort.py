"""kernels/sort.h against NumPy."""

import numpy as np
import pytest

from support.oracles.inverses import COUNTS, SORT_LENGTH, unsorted


@pytest.mark.parametrize(
    "counts",
    [COUNTS, pytest.param(range(1, SORT_LENGTH + 1), marks=pytest.mark.slow)],
    ids=["some", "all"],
)
def test_sorts_at_a_cost_that_depends_on_the_count_alone(caller, rng, counts):
    for count in counts:
        costs = set()
        for words in unsorted(rng, count):
            outcome = caller.call("pqlab_sort_neon", words, count)
            np.testing.assert_array_equal(outcome.arrays[0][:count], np.sort(words[:count]))
            costs.add(outcome.cost)
        assert len(costs) == 1
        assert outcome.cost < 20_000
