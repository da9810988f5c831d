import doctest
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pqlab_analysis import ttest
from pqlab_analysis.ttest import TTest
from support.paths import DOCS

pytestmark = pytest.mark.filterwarnings("error")


def campaign(traces=60, samples=5):
    random = np.random.default_rng(3)
    groups = random.permutation(traces) % 2
    return random.integers(0, 100, (traces, samples)) + 20 * groups[:, None], groups


def fed(traces, groups):
    test = TTest()
    test.update(traces, groups)
    return test


def two_pass(traces, groups):
    a, b = (traces[groups == label].astype(np.float64) for label in (0, 1))
    return (b.mean(0) - a.mean(0)) / np.sqrt(a.var(0, ddof=1) / len(a) + b.var(0, ddof=1) / len(b))


def assert_same(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9)


def test_the_documented_examples_run():
    manual = DOCS / "reference" / "statistics.md"
    for outcome in doctest.testmod(ttest), doctest.testfile(str(manual), False, encoding="utf-8"):
        assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("shape", [(4, 3), (300, 2500), (140_000, 2), (6, 70_000)])
def test_t_equals_scipy_across_tiles(shape):
    _, groups = campaign(shape[0], 1)
    traces = np.random.default_rng(4).normal(0.5 * groups[:, None], 1 + groups[:, None], shape)
    expected = stats.ttest_ind(traces[groups == 1], traces[groups == 0], equal_var=False)
    assert_same(fed(traces, groups).t(), expected.statistic)


@pytest.mark.parametrize("dtype", [*"bBhHiIqQefdg", ">i2", ">u8", ">f4"])
def test_every_numeric_type_gives_the_same_t(dtype):
    traces, groups = campaign()
    t = fed(np.asfortranarray(traces.astype(dtype)), groups.astype(bool)).t()
    assert t.dtype == np.float64
    assert_same(t, two_pass(traces, groups))


@pytest.mark.parametrize(
    "offset", [np.float64(1e15), np.int8(-128), np.int64(-(2**63)), np.uint64(2**64 - 200)]
)
def test_a_large_offset_costs_no_precision(offset):
    traces, groups = campaign()
    moved = traces.astype(offset.dtype) + offset
    test = fed(moved[:25], groups[:25])
    test.merge(fed(moved[25:], groups[25:]))
    assert_same(test.t(), two_pass(traces, groups))


@settings(deadline=None, max_examples=50)
@given(st.lists(st.integers(0, 60), max_size=6), st.booleans())
def test_any_batching_and_merging_gives_the_same_t(cuts, by_merging):
    traces, groups = campaign()
    test = TTest()
    for rows in np.split(np.arange(60), sorted(cuts)):
        if by_merging:
            test.merge(pickle.loads(pickle.dumps(fed(traces[rows], groups[rows]))))
        else:
            test.update(traces[rows], groups[rows])
    assert test.counts == (30, 30)
    assert_same(test.t(), two_pass(traces, groups))


def test_merged_tests_stay_independent():
    traces, groups = campaign()
    source, copy = fed(traces, groups), TTest()
    copy.merge(source)
    copy.update(traces * 3, 1 - groups)
    assert_same(source.t(), two_pass(traces, groups))


def test_constant_floats_are_exact():
    groups = np.arange(101) % 3 % 2
    traces = np.array([[0.1, 0.1, 0.3], [0.1, np.nextafter(0.1, 1), 0.1]])[groups]
    test = fed(traces[:7], groups[:7])
    test.merge(fed(traces[7:], groups[7:]))
    assert test.t().tolist() == [0, 1e9, -1e9]


def test_temporary_memory_is_a_fraction_of_the_batch():
    traces = np.zeros((4000, 4000), np.int8)
    tracemalloc.start()
    fed(traces, np.arange(4000) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < traces.nbytes / 4


def spoilt(value):
    traces = np.ones((4, 5))
    traces[3, 2] = value
    return traces


@pytest.mark.parametrize(
    ("traces", "groups", "message"),
    [
        (np.ones(5), [0], r"shape \(traces, samples\)"),
        (np.ones((2, 0)), [0, 1], "at least one sample"),
        ([[1, 2], [3]], [0, 1], "same number of samples"),
        (np.ones((2, 6)), [0, 1], "6 samples, but earlier ones had 5"),
        (np.ones((2, 5), complex), [0, 1], "integers or floats"),
        (np.ones((2, 5)), [0, 1, 0], "one label for each trace"),
        (np.ones((2, 5)), [0, 2], "trace 1 has 2"),
        (np.ones((2, 5)), [np.nan, 1], "trace 0 has nan"),
        (np.ones((2, 5)), ["0", "1"], "the numbers 0 and 1"),
        (spoilt(np.nan), [0, 0, 1, 1], "sample 2 of trace 3 is NaN"),
        (spoilt(-np.inf), [0, 0, 0, 1], "sample 2 of trace 3 is infinite"),
        (spoilt(1e200), [0, 0, 1, 1], "sample 2 overflows"),
    ],
)
def test_a_refused_update_names_the_cause_and_changes_nothing(traces, groups, message):
    test = fed(*campaign())
    before = test.t()
    with pytest.raises(ValueError, match=message):
        test.update(traces, groups)
    assert test.counts == (30, 30)
    np.testing.assert_array_equal(test.t(), before)


def test_misuse_is_named():
    with pytest.raises(ValueError, match="order 4"):
        TTest(order=4)
    with pytest.raises(ValueError, match="order 3"):
        fed(*campaign()).t(order=3)
    with pytest.raises(ValueError, match="group 0 has 2 and group 1 has 1"):
        fed(np.ones((3, 2)), [0, 0, 1]).t()
    with pytest.raises(ValueError, match="4 samples"):
        fed(*campaign()).merge(fed(*campaign(samples=4)))
    with pytest.raises(TypeError, match="not with list"):
        TTest().merge([])


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2"])
def test_extreme_integers_give_the_very_t_of_their_floats(dtype):
    rng, limits = np.random.default_rng(5), np.iinfo(dtype)
    traces = rng.integers(limits.min, limits.max, (2111, 70), dtype, endpoint=True)
    traces[1:, 0], traces[1:, 1], traces[::7, 2] = limits.min, limits.max, limits.min
    groups, tests = rng.integers(0, 2, len(traces)), (TTest(), TTest())
    for test, values in zip(tests, (traces, traces.astype(np.float64)), strict=True):
        test.update(values, groups)
    assert np.array_equal(tests[0].t(), tests[1].t())
