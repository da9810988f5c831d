"""The tests of `pqlab.analyze`: each beside its definition, with a leak that only it finds."""

import numpy as np
import pytest
from scipy import stats

import pqlab
from pqlab_analysis import segments
from pqlab_analysis.evaluation import bivariate, chi_square
from pqlab_analysis.traces.table import Table
from support.analysis import reference
from support.analysis.reference import noise


@pytest.fixture
def analyze(tmp_path, monkeypatch):
    """Analyses an array in many small tasks. The report has tests of its own."""
    monkeypatch.setattr(segments, "TASK_VALUES", 1 << 15)
    monkeypatch.setattr(Table, "strip", 13)
    monkeypatch.setattr(bivariate, "_TILE", 5)
    monkeypatch.setattr("pqlab.analysis.write_outputs", lambda result, folder: None)

    def run(traces, groups, **options):
        np.save(tmp_path / "traces.npy", traces)
        return pqlab.analyze(tmp_path / "traces.npy", groups, out=tmp_path / "out", **options)

    run.load = lambda name: np.load(tmp_path / "out" / f"{name}.npy")
    return run


def leaking(result):
    return {test.name: test.peak_samples for test in result.further if test.leaking}


@pytest.mark.parametrize("offset", [0, 1e9])
def test_values_equal_their_definitions(analyze, offset):
    traces, groups = noise(1500)
    traces += offset
    points = [2, 3, 4, 5, 6, 7, 8, 17, 20, 21, 22, 29]
    result = analyze(traces, groups, order=3, bivariate=[29, (2, 9), 17, (20, 23), 4], jobs=2)
    for order, name in enumerate(("t", "t2", "t3"), 1):
        expected = reference.univariate(traces, groups, order)
        np.testing.assert_allclose(analyze.load(name), expected, atol=1e-9)
    pairs = analyze.load("bivariate")
    np.testing.assert_allclose(pairs, reference.bivariate(traces[:, points], groups), atol=1e-9)
    assert analyze.load("bivariate-samples").tolist() == points
    assert result.passed and result.verdict.tests == 3 * 30 + 12 * 13 // 2
    assert [count for count, _ in result.history] == [32, 64, 128, 256, 512, 1024, 1500]
    for count, peak in result.history:
        assert peak == pytest.approx(
            abs(reference.univariate(traces[:count], groups[:count])).max()
        )
    analyze(traces, groups, bivariate=points, jobs=1)
    np.testing.assert_array_equal(analyze.load("bivariate"), pairs)


def test_each_test_finds_its_own_leak(analyze):
    traces, groups = noise(8000)
    random, ones = np.random.default_rng(1), groups == 1
    traces[ones, 3] *= 1.3
    traces[ones, 14] = random.exponential(size=ones.sum()) - 1
    traces[ones, 27] = traces[ones, 20]
    result = analyze(traces, groups, order=3, chi_square=True, bivariate=[(15, 30)])
    assert result.leak and not result.verdict.leak
    found = {"order-2": (3,), "order-3": (14,), "chi-square": (14,), "bivariate": (20, 27)}
    assert leaking(result) == found
    assert np.flatnonzero(analyze.load("chi-square") > 8).tolist() == [3, 14]
    assert analyze(traces, random.permutation(groups), order=3, chi_square=True).passed


def test_stages_runs_and_a_window(analyze):
    traces, groups = noise(600, 40)
    traces[:, 11:19] += groups[:, None] * np.linspace(1, 2, 8)
    stages = [("before", (0, 11)), ("leak", (11, 30)), ("beyond", (38, None))]
    result = analyze(traces, groups, samples=(5, 35), stages=stages)
    t = analyze.load("t")
    assert np.flatnonzero(t).tolist() == list(range(5, 35)) and result.cycles_covered == 30
    assert [(s.name, s.start, s.leak) for s in result.stages] == [("before", 5, 0), ("leak", 11, 1)]
    (leak,) = result.leaks
    assert (leak.cycle, leak.samples, leak.stage, leak.t) == (t.argmax(), 8, "leak", t.max())
    assert result.verdict.peak_index == t.argmax() and result.verdict.classic_hits == 8


def test_chi_square_is_pearsons_for_equal_classes(analyze):
    random, groups = np.random.default_rng(2), np.arange(4000) % 2
    traces = (random.integers(0, 6, (4000, 5)) - 3).astype(np.int8)
    analyze(traces, groups, chi_square=True)
    tables = [stats.contingency.crosstab(groups, column).count for column in traces.T]
    expected = [-np.log10(stats.chi2_contingency(table).pvalue) for table in tables]
    np.testing.assert_allclose(analyze.load("chi-square"), expected, atol=1e-9)


@pytest.mark.parametrize("sizes", [(500, 500), (40, 4000)])
def test_chi_square_keeps_its_level(sizes):
    random, shape = np.random.default_rng(3), stats.binom.pmf(range(32), 31, 0.5)
    counts = np.array([random.multinomial(size, shape, 60_000) for size in sizes], np.uint32)
    scores = chi_square.scores(counts)
    assert 0.07 < np.mean(scores > 1) < 0.11 and np.mean(scores > 3) < 1.3e-3


def test_a_dropped_capture_does_not_blind_the_chi_square_test(analyze):
    values, groups = noise(3000, 2)
    values[:, 1] *= 1 + groups
    traces = (2000 + 5 * values).astype(np.int16)
    traces[0] = 0
    assert leaking(analyze(traces, groups, chi_square=True)) == {"chi-square": (1,)}


def test_a_tuple_is_one_window_of_pairs(analyze):
    analyze(*noise(), bivariate=(3, 9))
    assert analyze.load("bivariate").shape == (6, 6)


def jittered(lags, leak=0.5):
    values, groups = noise(len(lags), 300, seed=4)
    clean = 0.5 * values + 4 * np.random.default_rng(5).normal(size=300)
    clean[:, 200] += leak * groups
    return np.array([np.roll(row, lag) for row, lag in zip(clean, lags, strict=True)]), groups


def test_alignment_brings_back_a_leak_that_jitter_hid(analyze):
    lags = np.random.default_rng(6).integers(-12, 13, 600)
    traces, groups = jittered(lags)
    with pytest.raises(pqlab.InconclusiveError, match="misaligned"):
        analyze(traces, groups)
    result = analyze(traces, groups, align=(0, 120), max_shift=20, bivariate=[50, 60])
    shifts = analyze.load("shifts")
    assert np.ptp(shifts - lags) == 0 and not leaking(result)
    assert result.leak and result.verdict.peak_index == 200 + lags[0] - shifts[0]
    assert result.cycles_covered == np.count_nonzero(analyze.load("t")) == 300 - 24
    with pytest.raises(pqlab.InputError, match="share only samples"):
        analyze(traces, groups, align=(0, 120), max_shift=20, bivariate=[0, 60])


def test_alignment_hides_no_delay_that_depends_on_the_class(analyze):
    groups = jittered([0] * 600)[1]
    result = analyze(*jittered(3 * groups + np.arange(600) % 4, leak=0), align=(60, 160))
    assert not result.verdict.leak and result.leak and leaking(result) == {"shift": ()}


def test_a_failed_alignment_is_no_pass(analyze):
    traces, groups = jittered(np.arange(600) % 13 - 6, leak=0)
    assert analyze(traces, groups, align=(60, 160), max_shift=9).passed
    with pytest.raises(pqlab.InconclusiveError, match="raise --max-shift"):
        analyze(traces, groups, align=(60, 160), max_shift=6)
    with pytest.raises(pqlab.InconclusiveError, match="may follow noise"):
        analyze(*noise(600, 300), align=(60, 160))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"order": 4}, "order 4"),
        ({"samples": (5, 5001)}, "a trace has 5,000"),
        ({"bivariate": [5000]}, "a trace has 5,000"),
        ({"bivariate": [(0, None)]}, "at most 4,096"),
        ({"align": (0, 55)}, "at least 50 from both ends"),
        ({"align": (100, 200)}, "flat"),
        ({"chi_square": True}, "needs 20 traces in each group"),
        ({"alpha": 2}, "alpha"),
    ],
)
def test_options_that_do_not_fit_are_refused(analyze, options, cause):
    with pytest.raises(pqlab.InputError, match=cause):
        analyze(np.zeros((8, 5000)), [0, 1] * 4, **options)


@pytest.mark.parametrize("options", [{}, {"chi_square": True}, {"align": (8, 22), "max_shift": 3}])
@pytest.mark.parametrize(("value", "cause"), [(np.nan, "is NaN"), (-np.inf, "is infinite")])
def test_a_value_that_is_not_finite_is_located(analyze, tmp_path, options, value, cause):
    traces, groups = noise(200)
    traces[123, 17] = value
    with pytest.raises(pqlab.InputError, match=f"sample 17 of trace 123 {cause}"):
        analyze(traces, groups, **options)
    assert not list((tmp_path / "out").iterdir())


def test_an_overflow_is_no_pass(analyze):
    traces, groups = noise()
    with pytest.raises(pqlab.InputError, match="overflow"):
        analyze(traces * 1e60, groups, order=3)
