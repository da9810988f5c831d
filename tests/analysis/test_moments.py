from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pqlab_analysis.moments import Moments, degrees_of_freedom, welch

pytestmark = pytest.mark.filterwarnings("error")

values = st.integers(-4096, 4096)
histograms = st.lists(st.tuples(values, st.integers(1, 10**9 // 4)), min_size=1, max_size=4)


def summed(traces):
    traces = np.asarray(traces, np.int64)
    return Moments.from_sums(len(traces), traces.sum(axis=0), (traces**2).sum(axis=0))


def sums_of(histogram):
    return [sum(times * value**power for value, times in histogram) for power in range(3)]


def repeated(*histogram):
    count, total, squares = sums_of(histogram)
    return Moments.from_sums(count, [total], [squares])


@pytest.mark.parametrize("sizes", [(2, 2), (3, 40), (5000, 4000)])
def test_t_and_freedom_equal_scipy(sizes):
    random = np.random.default_rng(1)
    group0 = random.integers(-4096, -3000, (sizes[0], 60))
    group1 = random.integers(-3600, -3500, (sizes[1], 60))
    group0[0], group1[0] = -2999, -3499  # SciPy warns of constant samples.
    expected = stats.ttest_ind(group1, group0, equal_var=False)
    moments = summed(group0), summed(group1)
    np.testing.assert_allclose(welch(*moments), expected.statistic, rtol=0, atol=1e-9)
    np.testing.assert_allclose(degrees_of_freedom(*moments), expected.df, rtol=1e-12)


@settings(deadline=None)
@given(histograms)
def test_sums_convert_as_exact_fractions_do(histogram):
    count, total, squares = sums_of(histogram)
    moments = repeated(*histogram)
    assert moments.mean[0] == total / count
    exact = float(squares - Fraction(total**2, count))
    assert moments.m2[0] == pytest.approx(exact, rel=1e-14, abs=0)


@pytest.mark.parametrize(("usual", "odd"), [(4096, 4095), (4095, 4096), (-4096, -4095)])
def test_one_odd_trace_in_a_billion_is_not_cancelled(usual, odd):
    assert repeated((usual, 10**9 - 1), (odd, 1)).m2[0] == pytest.approx(1 - 1e-9, rel=1e-14)


@settings(deadline=None)
@given(values, values, st.lists(st.integers(1, 10**9 // 2), min_size=4, max_size=4))
def test_constants_give_zero_or_a_signed_1e9(first, second, counts):
    group0 = repeated((first, counts[0])).merge(repeated((first, counts[1])))
    same, other = (
        repeated((value, counts[2])).merge(repeated((value, counts[3])))
        for value in (first, second)
    )
    assert group0.m2[0] == 0
    assert welch(group0, same)[0] == 0
    assert welch(group0, other)[0] == 1e9 * np.sign(second - first)
    assert degrees_of_freedom(group0, other)[0] >= 1


def test_a_constant_class_has_the_freedom_of_the_other():
    fixed, varying = repeated((3, 100)), repeated((0, 5), (2, 5))
    assert degrees_of_freedom(fixed, varying)[0] == pytest.approx(9)
    assert welch(fixed, varying)[0] == pytest.approx(-6)


def test_samples_with_fewer_than_two_traces_give_zero():
    counts = np.array([0, 1, 2], np.uint32)
    sparse = Moments.from_sums(counts, 9 * counts, 81 * counts)
    full = summed(np.zeros((5, 3)))
    assert welch(full, sparse).tolist() == [0, 0, 1e9]
    assert welch(sparse, full).tolist() == [0, 0, -1e9]
    assert welch(full, summed(np.zeros((0, 3)))).tolist() == [0, 0, 0]
    assert np.isfinite(degrees_of_freedom(sparse, full)).all()


@pytest.mark.parametrize("cut", [0, 1, 17, 30])
def test_merging_equals_two_passes_over_all_traces(cut):
    traces = np.random.default_rng(2).integers(4000, 4096, (30, 8))
    merged = summed(traces[:cut]).merge(summed(traces[cut:]))
    assert merged.count == 30
    np.testing.assert_allclose(merged.mean, traces.mean(axis=0), rtol=1e-14)
    np.testing.assert_allclose(merged.m2, 30 * traces.var(axis=0), rtol=1e-12)


def test_the_mean_of_no_traces_is_ignored_by_a_merge():
    empty = Moments(np.array([0, 0]), np.array([1e6, 0.0]), np.zeros(2))
    some = Moments(np.array([3, 0]), np.array([0.1, 0.0]), np.zeros(2))
    for merged in empty.merge(some), some.merge(empty):
        assert (merged.mean[0], merged.m2[0]) == (0.1, 0)


def test_float_sums_are_refused():
    with pytest.raises(TypeError, match="float64"):
        Moments.from_sums(2, [1.5], [2.5])
