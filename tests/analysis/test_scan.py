import math

import numpy as np
import pytest
from scipy import special, stats

from pqlab_analysis import significance
from pqlab_analysis.moments import Moments
from pqlab_analysis.scan import Criteria, Scan

pytestmark = pytest.mark.filterwarnings("error")


def moments_of(traces):
    return Moments(len(traces), traces.mean(axis=0), len(traces) * traces.var(axis=0))


def halves_of(*groups):
    return [[moments_of(half) for half in np.array_split(group, 2)] for group in groups]


def gaussian_halves(random, half_traces, samples, effect=0.0):
    """Moments drawn from their exact distributions, which is far faster than drawing traces."""
    return [
        [
            Moments(
                half_traces,
                random.normal(mean, half_traces**-0.5, samples),
                random.chisquare(half_traces - 1, samples),
            )
            for _ in range(2)
        ]
        for mean in (0, effect)
    ]


@pytest.mark.parametrize("sizes", [(4, 6), (8, 60), (200, 200)])
def test_leaks_are_those_of_scipy_at_the_sidak_level(sizes):
    random = np.random.default_rng(5)
    samples = 4000
    shift = np.geomspace(0.01, 1000, samples) * random.choice([-1, 1], samples)
    group0 = random.normal(0, random.uniform(0.01, 3, samples), (sizes[0], samples))
    group1 = random.normal(shift, 1, (sizes[1], samples))
    expected = stats.ttest_ind(group1, group0, equal_var=False)
    level = 1 - (1 - 0.01) ** (1 / samples)

    scan = Scan(Criteria(alpha=0.01), samples)
    chunks = {
        first: scan.add(first, halves_of(*(g[:, first : first + 1000] for g in (group0, group1))))
        for first in (2000, 0, 3000, 1000)
    }
    found = [chunks[first] for first in sorted(chunks)]
    verdict = scan.verdict(sizes)

    leaking = expected.pvalue < level
    peak = np.abs(expected.statistic).argmax()
    assert 0 < leaking.sum() < samples
    np.testing.assert_allclose(np.hstack([f.t for f in found]), expected.statistic, 1e-11, 1e-9)
    np.testing.assert_array_equal(np.hstack([f.leaking for f in found]), leaking)
    assert (verdict.leak, verdict.leaking_samples) == (True, leaking.sum())
    assert verdict.peak_index == peak
    assert verdict.max_abs_t == pytest.approx(abs(expected.statistic[peak]))
    assert verdict.threshold == pytest.approx(stats.t.isf(level / 2, expected.df[peak]))


@pytest.mark.parametrize("level", [0.5, 1e-5, 5e-14])
def test_the_table_of_critical_values_never_overrules_the_p_value(level):
    random = np.random.default_rng(6)
    freedom = np.append(2 ** random.uniform(1, 31, 3000), 2.0 ** np.arange(1, 30))
    nudge = random.choice([-1, 1], len(freedom)) * 10 ** random.uniform(-9, -0.5, len(freedom))
    magnitude = -special.stdtrit(freedom, level / 2) * (1 + nudge)
    np.testing.assert_array_equal(
        significance.significant(magnitude, freedom, level),
        2 * stats.t.sf(magnitude, freedom) < level,
    )


def test_few_p_values_are_computed_when_most_samples_are_near_the_level(monkeypatch):
    computed = []
    stdtr = special.stdtr
    monkeypatch.setattr(special, "stdtr", lambda df, t: computed.append(len(t)) or stdtr(df, t))
    halves = gaussian_halves(np.random.default_rng(7), 10, 30_000, effect=3.5)
    assert 0.2 < Scan(Criteria(), 10**8).add(0, halves).leaking.mean() < 0.8
    assert 0 < sum(computed) < 600


def test_the_sidak_level_keeps_its_digits_for_many_tests():
    assert significance.sidak_level(1e-9, 2 * 10**8) == pytest.approx(5e-18, rel=1e-8, abs=0)


def test_false_alarms_come_at_the_rate_alpha():
    families, tests, alpha = 2000, 200, 0.1
    halves = gaussian_halves(np.random.default_rng(8), 25, families * tests)
    found = Scan(Criteria(alpha), tests).add(0, halves)
    rate = found.leaking.reshape(families, tests).any(axis=1).mean()
    assert rate == pytest.approx(alpha, abs=3.5 * math.sqrt(alpha * (1 - alpha) / families))


@pytest.mark.parametrize(
    ("half_traces", "criteria"),
    [(5000, Criteria()), (50, Criteria()), (10, Criteria(threshold=4.5))],
)
def test_the_smallest_effect_is_found_nine_times_in_ten(half_traces, criteria):
    scan = Scan(criteria, 10**6)
    effect = scan.verdict((2 * half_traces, 2 * half_traces)).smallest_effect
    halves = gaussian_halves(np.random.default_rng(9), half_traces, 20_000, effect)
    assert scan.add(0, halves).leaking.mean() == pytest.approx(0.9, abs=0.01)


def test_the_smallest_effect_grows_as_the_campaign_shrinks():
    scan = Scan(Criteria(), 10**6)
    effects = [scan.verdict((n, n)).smallest_effect for n in (10**9, 1000, 10, 3, 2, 1)]
    assert (np.diff(effects) > 0).all()
    assert effects[-1] == math.inf


def test_a_set_threshold_replaces_the_level():
    halves = gaussian_halves(np.random.default_rng(10), 50, 1000)
    scan = Scan(Criteria(threshold=2), 1000)
    found = scan.add(0, halves)
    np.testing.assert_array_equal(found.leaking, np.abs(found.t) > 2)
    verdict = scan.verdict((100, 100))
    assert (verdict.leak, verdict.threshold, verdict.alpha) == (True, 2, None)
    assert not Scan(Criteria(), 1000).add(0, halves).leaking.any()


def test_the_classic_test_needs_one_sign_in_both_halves():
    def half(t):  # The standard error of the difference is 1.
        return Moments(100, np.array(t, float), np.full(len(t), 100 * 99 / 2))

    zero = half([0] * 6)
    halves = [[zero, zero], [half([4.6, -4.6, 9, 9, 4.4, 0]), half([4.6, -9, -9, 4.4, 9, 0])]]
    scan = Scan(Criteria(), 6)
    classic = scan.add(0, halves).classic
    assert (classic.dtype, classic.tolist()) == (np.int8, [1, -1, 0, 0, 0, 0])
    assert scan.verdict((200, 200)).classic_hits == 2


@pytest.mark.parametrize(("value", "peak"), [(1.0, 0), (2.0, 1e9)])
def test_constant_peaks_get_the_threshold_of_equal_variances(value, peak):
    scan = Scan(Criteria(), 6)
    for first in (3, 0):
        scan.add(first, halves_of(np.ones((50, 3)), np.full((50, 3), value)))
    verdict = scan.verdict((50, 50))
    assert (verdict.leak, verdict.max_abs_t, verdict.peak_index) == (peak > 0, peak, 0)
    assert verdict.threshold == pytest.approx(stats.t.isf(1e-5 / 12, 98), rel=1e-5)


def test_each_sample_is_judged_by_its_own_count():
    count = np.array([0, 2, 500])
    m2 = (2.0 * count) * (2 * count - 1) / 4  # The standard error of the difference is 1.
    halves = [[Moments(count, mean * (count > 0), m2)] * 2 for mean in (0.0, 10.0)]
    found = Scan(Criteria(), 3).add(0, halves)
    assert found.t.tolist() == pytest.approx([0, 10, 10])
    assert found.leaking.tolist() == [False, False, True]


def test_an_empty_family_has_no_leak():
    scan = Scan(Criteria(), 0)
    scan.add(0, halves_of(np.ones((4, 0)), np.ones((4, 0))))
    verdict = scan.verdict((4, 4))
    assert (verdict.leak, verdict.max_abs_t) == (False, 0)
    assert math.isfinite(verdict.threshold)


@pytest.mark.parametrize("name", ["alpha", "threshold"])
@pytest.mark.parametrize("value", [0, -1, 1e9, math.nan, math.inf])
def test_impossible_criteria_are_refused(name, value):
    with pytest.raises(ValueError, match=name):
        Criteria(**{name: value})
