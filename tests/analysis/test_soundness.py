"""No verdict that the data cannot support, and every verdict that it can."""

import json

import numpy as np
import pytest
from scipy import stats

import pqlab
import verdict_trials as trials
from pqlab_analysis import segments
from pqlab_analysis.soundness import repeats
from pqlab_analysis.traces.table import Table
from verdict_trials import LEAKING, analyse, make, outcome

SEEDS = range(2)
MENDED = {
    "one glitched trace": "unfilled",
    "5% of traces are loud noise": "outlying",
    "over-range markers": "over range",
    "unfilled end, labelled 0": "unfilled",
    "2% of traces are zero": "unfilled",
    "the set 9 times": "repeated",
    "a noise-free set 9 times": "repeated",
    "each trace 6 times": "repeated",
    "the set 9 times, shuffled, little noise": "repeated",
}
REFUSED = {
    "5 clipped samples": "127 in 5 samples (118:123)",
    "40 dead samples": "0 in 40 samples (100:140)",
    "jitter of 40 samples": "misaligned",
    "jitter of one pulse": "misaligned",
    "shifted after a resume": "misaligned",
    "a tail of noise": "lack the waveform",
    "5 clipped samples, little noise, in volts": "0.508 in 5 samples (118:123)",
    "a marker in 30% of the traces": "-9999, far from all others, in sample 120",
    "30% of the traces end early": "0, far from all others",
    "a tail of noise, labelled 0": "lack the waveform",
    "a tail of noise, after a faint waveform": "lack the waveform",
    "3 traces in a group": "has 3 traces",
}


def capture(leak=False, seed=0, groups=None):
    return trials.Capture(np.random.default_rng(seed), leak, groups)


def welch(values, groups):
    return stats.ttest_ind(values[groups == 1], values[groups == 0], equal_var=False).statistic


def said(result):
    return " ".join(result.defects + result.warnings)


@pytest.mark.parametrize("name", trials.SOUND)
def test_sound_traces_keep_their_verdict(name):
    for seed in SEEDS:
        assert outcome(analyse(*make(name, False, seed))) == "pass"
        assert outcome(analyse(*make(name, True, seed))) == "leak"


@pytest.mark.parametrize("name", trials.FAULTY)
def test_faulty_traces_get_no_wrong_verdict(name):
    for seed in SEEDS:
        assert outcome(analyse(*make(name, False, seed))) != "leak"
        assert outcome(analyse(*make(name, True, seed))) != "pass"


@pytest.mark.filterwarnings("ignore:Precision loss")
@pytest.mark.parametrize("name", MENDED)
def test_the_verdict_is_that_of_the_rest(name, monkeypatch):
    monkeypatch.setattr(segments, "TASK_VALUES", 1 << 15)
    monkeypatch.setattr(Table, "strip", 90)
    assert analyse(*make(name, False, 0)).passed
    values, groups = make(name, True, 0)
    result = analyse(values, groups)
    assert result.leak and list(result.set_aside) == [MENDED[name]]
    assert f"Set aside as {MENDED[name]}" in said(result)
    rest = np.delete(np.arange(len(groups)), result.set_aside[MENDED[name]])
    assert len(rest) == result.traces == result.history[-1][0] and 400 <= len(rest) <= 1010
    peak = result.verdict.peak_index
    expected = welch(values[rest, peak].astype(float), groups[rest])
    assert result.verdict.max_abs_t == pytest.approx(abs(expected))


@pytest.mark.parametrize("name", REFUSED)
def test_no_verdict_names_its_cause(name):
    result = analyse(*make(name, False, 0))
    assert result.inconclusive and REFUSED[name] in " ".join(result.defects)


@pytest.mark.parametrize("dtype", ["u2", "i2", "i4", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize("first", [0, 7])
def test_a_glitch_is_found_in_every_type(dtype, first, monkeypatch):
    made = capture(leak=True)
    values = made.codes().astype(dtype)
    values[first] = made.random.integers(20_000, 30_000, values.shape[1])
    assert abs(welch(values.astype(float), made.groups)).max() < 4.5
    result = analyse(values, made.groups)
    assert result.leak and result.set_aside["outlying"].tolist() == [first]
    monkeypatch.setenv("PQLAB_PORTABLE", "1")
    assert analyse(values, made.groups).verdict == result.verdict


def test_the_files_hold_the_last_pass(tmp_path):
    made = capture(leak=True)
    values = made.codes().astype(np.float32)
    values[0, 3], values[500], values[600] = 9.9e37, 0, values[1]
    analyse(values, made.groups, out=tmp_path, order=2, bivariate=(0, 5))
    aside = {"over range": [0], "unfilled": [500], "repeated": [600]}
    assert json.loads((tmp_path / "set-aside.json").read_text()) == aside
    stored = json.loads((tmp_path / "result.json").read_text())
    assert stored["set_aside"] == dict.fromkeys(aside, 1) and stored["traces"] == 997
    rest = np.delete(np.arange(1000), [0, 500, 600])
    expected = welch(values[rest].astype(float), made.groups[rest])
    np.testing.assert_allclose(np.load(tmp_path / "t.npy"), expected, atol=1e-9)
    assert "trace 500" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_spikes_are_pulled_in_and_named():
    made = capture(leak=True)
    values = made.codes()
    values[[4, 9], LEAKING] = 9000
    result = analyse(values, made.groups)
    (test,) = result.further
    assert result.leak and not result.verdict.leak and test.peak_samples == (LEAKING,)
    assert "of sample 120" in said(result) and "2 traces (4, 9)" in said(result)


@pytest.mark.parametrize(
    ("name", "options"), [("order-2", {"order": 2}), ("bivariate", {"bivariate": (115, 125)})]
)
def test_one_spike_hides_no_leak_of_the_second_order(name, options, tmp_path):
    made = capture(groups=np.arange(3000) % 2)
    values = made.codes()
    values[9, LEAKING] += 250  # under a third of the variance, but most of its square's
    assert analyse(values, made.groups, **options).passed
    values[:, LEAKING] += made.groups * made.random.choice([-8, 8], 3000)
    result = analyse(values, made.groups, out=tmp_path, **options)
    assert [test.name for test in result.further if test.leaking] == [f"winsorised-{name}"]
    assert result.leak and "far values pulled in" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("end", [500, 1000])
def test_each_class_may_end_early_if_it_was_captured_alone(end):
    made = capture(groups=np.arange(1000) < 500)
    values = made.codes()
    values[end - 60 : end] = 0
    assert analyse(values, made.groups).passed
    assert "may be the leak" in said(analyse(np.roll(values, -5, axis=0), made.groups))


def test_outliers_of_one_class_are_not_explained_away():
    made = capture()
    values = made.codes()
    ones = np.flatnonzero(made.groups)
    values[ones[:20]] = 900 * made.normal()[:20]
    assert "0 are in group 0 and 20 in group 1" in " ".join(analyse(values, made.groups).defects)
    values[ones[:90]] = 2000 + 8 * made.normal()[:90]
    assert analyse(values, made.groups).leak


@pytest.mark.parametrize(
    ("where", "to", "cause"),
    [
        (slice(None), 0, "no signal"),
        ((slice(None, None, 3), 7), 9.9e37, "Over-range markers"),
        (slice(None, None, 6), np.arange(200) * np.arange(167)[:, None], "Too many traces"),
    ],
)
def test_too_many_faults_leave_no_verdict(where, to, cause):
    made = capture()
    values = made.codes().astype(float)
    values[where] = to
    result = analyse(values, made.groups)
    assert result.inconclusive and cause in " ".join(result.defects)


def test_a_rare_value_of_a_quiet_sample_is_no_marker():
    made = capture()
    values = made.codes()
    values[:, 7] = 500 + made.random.integers(0, 3, 1000)
    values[::5, 7] = 550
    assert analyse(values, made.groups).passed
    values[::5, 7] = 5500
    assert "5500, far from all others, in sample 7" in said(analyse(values, made.groups))


def test_a_coarse_converter_can_still_clip():
    made = capture()
    values = (made.codes() / 20).round().astype(np.int8)
    values[:, 5] = 127
    assert "127 in sample 5" in " ".join(analyse(values, made.groups).defects)


@pytest.mark.parametrize(
    ("tail", "cause"),
    [(lambda noise: 500 + noise, "less than half"), (lambda noise: 560 + 8 * noise, "level")],
)
def test_a_change_in_the_capture_is_located_and_its_remedy_works(tail, cause):
    made = capture()
    values = made.codes(waveform=False)
    values[600:] = tail(made.normal()[600:]).round()
    assert "about number 600 on" in (fault := analyse(values, made.groups).defects[0])
    assert cause in fault and "--traces :600" in fault
    part = analyse(values, made.groups, trace_range=(0, 600))
    assert part.passed and part.traces == 600 and "--traces 0:600" in part.command
    assert analyse(values, made.groups, trace_range=(600, None), order=2).traces == 400
    with pytest.raises(pqlab.InputError, match="there are 1,000"):
        analyse(values, made.groups, trace_range=(0, 1001))


def test_alignment_mends_a_resume_and_is_checked_too():
    values, groups = make("shifted after a resume", False, 0)
    values[17] = 0
    result = analyse(values, groups, align=(0, 200), max_shift=90)
    assert "misaligned" not in said(result) and result.set_aside["unfilled"].tolist() == [17]
    # The second half of each trace has a jitter of its own.
    made = capture()
    early, late = made.codes(), make("jitter of 40 samples", False, 0)[0]
    long = np.hstack([early, late, late[::-1]])
    assert "misaligned" in said(analyse(long, made.groups, align=(20, 180), max_shift=5))


def test_a_leak_between_blocks_must_outweigh_the_drift():
    made = capture(groups=np.arange(1000) >= 500)
    values = made.codes() + np.linspace(0, 12, 1000)[:, None]
    result = analyse(values, made.groups)
    assert result.verdict.leak and result.inconclusive and "drift" in result.defects[0]
    values[500:, LEAKING] += 24
    result = analyse(values, made.groups)
    assert result.leak and "does not explain" in said(result)


def test_a_small_class_that_is_quiet_by_chance_is_no_leak():
    made = capture(groups=np.arange(1000) % 80 == 0)
    values = made.codes()
    values[made.groups, 9] = values[:, 9].mean() + 6 + np.arange(13) % 2
    result = analyse(values, made.groups)
    assert result.verdict.leak and result.inconclusive and "13 traces" in result.defects[0]


def test_a_column_of_labels_is_no_leak():
    made = capture()
    values = made.codes()
    values[:, 0] = made.groups
    result = analyse(values, made.groups)
    assert result.inconclusive and "column of labels" in result.defects[0]
    assert analyse(values, made.groups, samples=(1, None)).passed


def test_a_classic_hit_that_nothing_confirms_is_no_pass():
    made = capture(leak=True)
    values = made.codes()
    result = analyse(values, made.groups, alpha=1e-90)
    assert result.inconclusive and "unconfirmed" in result.defects[0]
    assert analyse(values, made.groups, threshold=30).passed


@pytest.mark.parametrize("values", [2, 50, 5000])
def test_traces_that_are_equal_by_chance_are_no_copies(values):
    prints = np.random.default_rng(values).integers(0, values, 20_000).astype(np.uint64)
    assert not repeats.copies_beyond_chance(prints).any()
    prints[9000:10_000] = prints[2000:3000]
    found = repeats.copies_beyond_chance(prints)
    assert found[9000:10_000].all() and found.sum() < 1020
