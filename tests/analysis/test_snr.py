"""The signal-to-noise ratio: against plain NumPy, and what it claims."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import pqlab
from pqlab import SNR
from pqlab_analysis.attacks import snr, tiles
from pqlab_analysis.attacks.intermediates import aes_sbox
from support.leaky import KEY, SAMPLE_TYPES, aes_traces, at_an_offset, held, ones


def naive(samples, labels):
    fitted = np.zeros(samples.shape)
    for label in np.unique(labels):
        fitted[labels == label] = samples[labels == label].mean(axis=0)
    within = (samples - fitted).var(axis=0)
    return fitted.var(axis=0) / np.where(samples.var(axis=0) > 0, within, np.inf)


def of(samples, labels, classes=256, jobs=1):
    found = SNR(classes, jobs=jobs)
    found.update(samples, labels)
    return found


@pytest.mark.parametrize("dtype", SAMPLE_TYPES)
@settings(max_examples=6, derandomize=True, deadline=None)
@given(
    count=st.integers(60, 300),
    width=st.integers(2, 300),
    parts=st.integers(1, 3),
    cuts=st.lists(st.integers(0, 60), max_size=3),
    merged=st.booleans(),
)
def test_any_batching_and_merging_gives_the_snr_of_numpy(dtype, count, width, parts, cuts, merged):
    rng = np.random.default_rng([count, width])
    labels, small = rng.integers(1, 8, (count, parts)), rng.integers(0, 101, (count, width))
    small[:, 1] = 7
    samples, exact = at_an_offset(small, dtype)
    total = SNR(9)
    for rows in np.split(np.arange(count), sorted(cuts)):
        if merged:
            total.merge(of(samples[rows], labels[rows], 9))
        else:
            total.update(samples[rows], labels[rows])
    expected = np.array([naive(exact, column) for column in labels.T])
    assert total.values() == pytest.approx(expected, abs=1e-11)
    assert not total.values()[:, 1].any()
    assert total.least_values() == pytest.approx(of(exact, labels, 9).least_values(), abs=1e-11)


@pytest.mark.parametrize("dtype", ["i2", "u2"])
@pytest.mark.parametrize("count", [2**15, 70_000])
@pytest.mark.parametrize("parts", [1, 2])
def test_no_sum_of_extreme_integers_overflows(dtype, count, parts):
    limits = np.iinfo(dtype)
    samples = np.tile(np.array([limits.min, limits.max], dtype), (count, 1))
    samples[[0, 5, 9]] = limits.max, limits.min
    labels = np.zeros((count, parts), int)
    labels[4:7] = 1
    expected = naive(samples.astype(float), labels[:, 0])
    assert of(samples, labels, 2).values()[-1] == pytest.approx(expected, rel=1e-6)


def test_types_and_layouts_may_change_between_batches():
    rng = np.random.default_rng(0)
    whole, labels = rng.integers(0, 200, (90, 80)), rng.integers(0, 4, (90, 2))
    batches = [
        whole[:30].astype("u1"),
        whole[30:60].astype(">i2"),
        np.asfortranarray(whole[60:] + 0.5),
    ]
    total = SNR(4)
    for batch, some in zip(batches, np.split(labels, 3), strict=True):
        total.update(batch, some)
    assert total.values()[1] == pytest.approx(naive(np.vstack(batches), labels[:, 1]))


@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_neither_threads_nor_the_instruction_set_change_a_bit(dtype, monkeypatch):
    rng = np.random.default_rng(1)
    samples, labels = rng.normal(0, 99, (700, 4500)).astype(dtype), rng.integers(0, 9, (700, 2))
    expected = of(samples, labels, 9).values()
    assert expected[0] == pytest.approx(naive(samples.astype(float), labels[:, 0]))
    assert np.array_equal(of(samples, labels, 9, jobs=3).values(), expected)
    monkeypatch.setenv("PQLAB_PORTABLE", "1")
    assert np.array_equal(of(samples, labels, 9).values(), expected)


@pytest.mark.parametrize(
    ("samples", "labels", "cause"),
    [
        ([[1.0, np.nan]], [0], "sample 1 of trace 0 is NaN"),
        ([[1, 2]], [2], "from 0 to 1"),
        ([[1, 2]], [-1], "from 0 to 1"),
        ([[1, 2]], [0.5], "must be integers"),
        ([[1, 2]], [0, 1], "a row for each"),
        ([[1, 2, 3]], [0], "3 samples"),
        ([[1, 2]], [[0, 1]], "2 labels each"),
    ],
)
def test_a_refused_batch_changes_nothing(samples, labels, cause):
    total = of([[1, 5], [2, 5], [4, 6]], [0, 0, 1], 2)
    with pytest.raises(ValueError, match=cause):
        total.update(samples, labels)
    assert total.values()[0] == pytest.approx([25 / 3, 1e9])


@pytest.mark.parametrize("leakage", ["value", "weight"])
def test_a_file_gives_the_same_in_any_tiles_and_with_a_key_that_varies(leakage, monkeypatch):
    monkeypatch.setattr(snr, "TASK_TRACES", 300)
    monkeypatch.setattr(tiles, "TILE_SUMS", 40 if leakage == "weight" else 1100)
    samples, plain = aes_traces(count=2000)
    masks = np.random.default_rng(2).integers(0, 256, plain.shape)
    traces = held(samples + 1e7, plaintext=plain ^ masks, key=KEY[:2] ^ masks)
    result = pqlab.snr(traces, "aes-sbox", leakage=leakage, samples=(2, None))
    for part in result.parts:
        values = aes_sbox()[plain[:, part.part] ^ KEY[part.part]]
        labels = ones(values) if leakage == "weight" else values
        assert part.snr == pytest.approx(naive(samples[:, 2:], labels), rel=1e-6)
        assert (part.peak_sample, part.leaking_samples) == (3 + part.part, 1)
        assert part.corrected == pytest.approx(2, rel=0.12)  # the variance of a byte's weight


def test_noise_gives_the_stated_chance_and_passes_the_limit_as_often_as_alpha_says():
    rng = np.random.default_rng(3)
    noise, labels = rng.normal(size=(200, 4000)), rng.integers(0, 40, 200)
    result = pqlab.snr(held(noise), inputs=labels)
    (part,) = result.parts
    assert result.headline == "No SNR is above chance"
    assert part.snr.mean() == pytest.approx(part.chance, rel=0.03)
    freedom = (part.classes - 1, 200 - part.classes)
    assert part.threshold == pytest.approx(stats.f.isf(1e-5 / 4000, *freedom) * part.chance)
    (one,) = pqlab.snr(held(noise), inputs=labels, samples=(0, 1), alpha=0.1).parts
    assert (part.snr > one.threshold).mean() == pytest.approx(0.1, abs=0.015)


def test_one_glitch_in_a_rare_class_is_no_leak():
    rng = np.random.default_rng(4)
    noise, labels = rng.normal(size=(500, 5)), rng.integers(0, 8, 500)
    labels[17], noise[17, 2] = 8, 60
    (part,) = pqlab.snr(held(noise), inputs=labels).parts
    assert (part.peak > 10 * part.threshold, part.leaking_samples) == (True, 0)


@pytest.mark.parametrize("count", [14, 40, 300, 3000])
def test_coarse_or_heavy_tailed_noise_is_no_leak(count):
    rng = np.random.default_rng(5)
    noise = np.hstack([rng.normal(0, 0.2, (count, 500)).round(), rng.standard_t(2, (count, 500))])
    try:
        result = pqlab.snr(held(noise), inputs=rng.integers(0, 256, (count, 4)))
    except pqlab.InconclusiveError as error:
        result = error.result
    assert not result.leak
    assert count < 300 or any(part.peak > part.threshold for part in result.parts)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x, p: (x * 0, p), "No sample varies"),
        (lambda x, p: (x, p * 0), "the same value in all traces"),
        (lambda x, p: (x[:15], p[:15]), "15 traces are too few"),
    ],
)
def test_traces_that_could_show_nothing_give_no_verdict(change, cause, tmp_path):
    samples, plain = change(*aes_traces())
    with pytest.raises(pqlab.InconclusiveError, match=cause):
        pqlab.snr(held(samples), inputs=plain, out=tmp_path)
    assert "No verdict" in (tmp_path / "report.html").read_text()


def test_weights_need_the_key_and_a_function_does_not():
    samples, plain = aes_traces()
    with pytest.raises(ValueError, match="add --key"):
        pqlab.snr(held(samples), "aes-sbox", inputs=plain, leakage="weight")
    result = pqlab.snr(held(samples), lambda x, _key, part: x[:, part] >> 6, inputs=plain)
    assert result.parts[1].snr == pytest.approx(naive(samples, plain[:, 1] >> 6))


def repeated(inputs, times, parts):
    """The first byte leaks, and no other."""
    samples, plain = aes_traces(count=inputs, parts=parts, noise=0)
    order = np.tile(np.arange(inputs), times)
    noise = np.random.default_rng(0).normal(0, 0.5, (len(order), 1))
    return held(samples[order, 3:4] + noise), plain[order]


def test_repeated_inputs_give_no_verdict_from_what_another_byte_leaks():
    traces, plain = repeated(1000, 10, 8)
    every = pqlab.snr(traces, inputs=plain)
    assert [part.leaking_samples for part in every.parts] == [1] + [0] * 7
    assert [part.doubt for part in every.parts] == [None] + ["repeated inputs"] * 7
    with pytest.raises(pqlab.InconclusiveError, match="repeated inputs may explain"):
        pqlab.snr(traces, inputs=plain, parts=(1, 8))


def test_inputs_that_recur_under_other_keys_are_no_repeats():
    samples, plain = aes_traces(count=2000, parts=8)
    few = plain[np.arange(2000) % 20]
    result = pqlab.snr(held(samples, plaintext=few, key=few ^ plain ^ KEY[:8]), "aes-sbox")
    assert (result.leak, result.warnings) == (True, ())
