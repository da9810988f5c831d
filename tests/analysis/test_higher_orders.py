"""`TTest` at orders 2 and 3."""

import numpy as np
import pytest

from pqlab import TTest
from support.analysis.reference import noise, univariate


def fed(traces, groups, batch=10**9, **options):
    test = TTest(order=3, **options)
    for top in range(0, len(traces), batch):
        test.update(traces[top : top + batch], groups[top : top + batch])
    return test


@pytest.mark.parametrize(
    ("dtype", "offset"),
    [
        ("i1", 0), ("u1", 200), ("i2", -32_000), ("u2", 65_000), (">i2", 0), ("i4", 2**30),
        ("i8", 2**62), ("f2", 0), ("f4", 1e5), ("f8", 0), ("f8", 1e12),
    ],
)  # fmt: skip
@pytest.mark.parametrize("batch", [7, 10**9])
def test_each_order_is_the_two_pass_one(dtype, offset, batch):
    values, groups = noise(2500, 9)
    scaled = (8 * values * (1 + groups[:, None] / 4)).astype("i8" if "f" not in dtype else "f8")
    traces = (scaled + offset).astype(dtype)
    test = fed(traces, groups, batch)
    for order in 1, 2, 3:
        np.testing.assert_allclose(test.t(order), univariate(traces, groups, order), atol=1e-9)
    assert np.abs(test.t(2)).min() > 4.5 > np.abs(test.t(1)).max()


def test_an_outlier_in_the_first_trace_costs_no_precision():
    traces, groups = noise(3000, 4)
    traces[0] = 1e4
    for order in 1, 2, 3:
        expected = univariate(traces, groups, order)
        np.testing.assert_allclose(fed(traces, groups).t(order), expected, atol=1e-7)


def test_merging_equals_one_pass():
    traces, groups = noise()
    traces += 1e9
    test = fed(traces[:90], groups[:90])
    test.merge(fed(traces[90:], groups[90:]))
    for order in 1, 2, 3:
        np.testing.assert_allclose(test.t(order), univariate(traces, groups, order), atol=1e-9)
    with pytest.raises(ValueError, match="the other has 1"):
        test.merge(TTest())


def test_threads_and_instruction_sets_change_no_bit(monkeypatch):
    traces, groups = noise(600, 9000)
    expected = fed(traces, groups, jobs=1).t(3)
    np.testing.assert_array_equal(fed(traces, groups, jobs=3).t(3), expected)
    monkeypatch.setenv("PQLAB_PORTABLE", "1")
    np.testing.assert_array_equal(fed(traces, groups).t(3), expected)


def test_constant_samples_differ_at_the_first_order_alone():
    groups = np.arange(100) % 2
    test = fed(np.column_stack((np.full(100, 0.1), 0.3 + groups / 7)), groups, 9)
    assert [test.t(order).tolist() for order in (1, 2, 3)] == [[0, 1e9], [0, 0], [0, 0]]
