"""Correlation attacks: against plain NumPy, and what they claim."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import pqlab
from pqlab_analysis.attacks import census, chance, cpa, leakage, subject, tiles
from pqlab_analysis.attacks.intermediates import BUILT_IN, Q, aes_sbox
from pqlab_analysis.traces.trace_set import Origin
from support.leaky import KEY, SAMPLE_TYPES, aes_traces, at_an_offset, held, ones


def attack(*arguments, **keywords):
    try:
        return pqlab.cpa(*arguments, **{"jobs": 1} | keywords)
    except pqlab.InconclusiveError as error:
        return error.result


def pearson(predictions, samples):
    h, x = (values - values.mean(axis=0) for values in (predictions, samples))
    scale = np.outer(np.linalg.norm(h, axis=0), np.linalg.norm(x, axis=0))
    return h.T @ x / np.where(scale > 1e-6, scale, np.inf)


def test_the_sbox_is_that_of_the_standard():
    assert aes_sbox()[[0x00, 0x01, 0x53, 0xFF]].tolist() == [0x63, 0x7C, 0xED, 0x16]
    assert sorted(aes_sbox()) == list(range(256))


def test_weights_are_of_32_bits_or_of_64():
    values = np.array([0, 1, -1, 255, -(2**31), 2**40 + 1, -(2**40)])
    assert leakage.weight(values).tolist() == [0, 1, 32, 8, 1, 2, 24]
    assert leakage.weight(np.array([-1, 3], np.int8)).tolist() == [32, 2]


def test_the_flips_of_an_addition_are_the_mean_of_real_ones():
    sums = np.random.default_rng(0).integers(0, 2**32, 40_000)
    values = np.array([0, 1, -1, 0x5555, -77_123_456, 0x18000, 2**31 - 1], np.int32)
    real = [ones(sums ^ (sums + int(value))).mean() for value in values]
    assert leakage.flips_of_addition(values) == pytest.approx(real, abs=0.06)


def test_the_montgomery_product_is_reduced_and_congruent():
    operands, guesses = np.arange(-32768, 32768, 97), np.arange(-1664, 1665, 13)
    values = BUILT_IN["mlkem-montgomery"].values(operands, guesses[None], 0).astype(int)
    assert np.abs(values).max() < Q
    assert not ((values * 2**16 - np.outer(operands, guesses)) % Q).any()


@pytest.mark.parametrize("dtype", SAMPLE_TYPES)
@settings(max_examples=4, derandomize=True, deadline=None)
@given(count=st.integers(12, 300), width=st.integers(2, 9), seed=st.integers(0, 2**32))
def test_peaks_and_ranks_are_those_of_numpy(dtype, count, width, seed):
    rng = np.random.default_rng(seed)
    plain, small = rng.integers(0, 256, (count, 2)), rng.integers(0, 101, (count, width))
    small[:, 1] = 7
    samples, exact = at_an_offset(small, dtype)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cpa, "TASK_TRACES", 50)
        patch.setattr(tiles, "TILE_SUMS", 256 * 4)
        result = attack(held(samples), inputs=plain, key=KEY[:2])
    for part in result.parts:
        h = ones(aes_sbox()[plain[:, [part.part]] ^ np.arange(256)])
        r = pearson(h, exact)
        assert np.abs(part.peaks) == pytest.approx(np.abs(r).max(axis=1), abs=1e-10)
        assert part.peaks == pytest.approx(r[np.arange(256), part.peak_samples], abs=1e-10)
        assert part.curve == pytest.approx(np.abs(r).max(axis=0), abs=1e-10)
        assert part.curve[1] == 0
        history = part.history
        for n, right, rank in zip(history.traces, history.right, history.ranks, strict=True):
            peaks = np.abs(pearson(h[:n], exact[:n])).max(axis=1)
            assert right == pytest.approx(peaks[part.right], abs=1e-10)
            assert (peaks > right + 1e-8).sum() < rank <= (peaks > right - 1e-8).sum()


@pytest.mark.parametrize("name", ["mlkem-product", "mlkem-sum", "mlkem-montgomery"])
def test_a_partial_correlation_is_that_of_the_residuals(name):
    rng, model = np.random.default_rng(1), BUILT_IN[name]
    operands, samples = rng.integers(-20_000, 20_000, 500), rng.normal(size=(500, 3))
    predictions = model.predictions(operands, 0)
    controls = np.column_stack([np.ones(500), predictions[:, Q:]])
    h, x = (
        values - controls @ np.linalg.lstsq(controls, values, rcond=1e-11)[0]
        for values in (predictions[:, :Q], samples)
    )
    (part,) = attack(held(samples + 1e6), name, inputs=operands).parts
    assert np.abs(part.peaks) == pytest.approx(np.abs(pearson(h, x)).max(axis=1), abs=1e-7)


def test_the_threshold_is_students_at_bonferronis_level():
    samples, plain = aes_traces(count=100)
    result = attack(held(samples), inputs=plain, alpha=0.01)
    t = stats.t.isf(0.01 / (2 * 256 * 12) / 2, 98)
    assert result.threshold == pytest.approx(t / np.sqrt(t**2 + 98))
    assert chance.critical_correlation(1e-100, 10**9) == pytest.approx(21.3 / 10**4.5, rel=0.01)


def test_noise_exceeds_the_threshold_as_often_as_alpha_says():
    rng = np.random.default_rng(2)
    plain, noise = rng.integers(0, 256, 60), rng.normal(size=(60, 2000))
    (part,) = attack(held(noise), inputs=plain).parts
    assert (part.above_chance, part.best, part.candidates) == (False, None, ())
    share = (part.curve > chance.critical_correlation(0.1 / 256, 58)).mean()
    assert 0.07 < share < 0.115


@pytest.mark.parametrize("count", [5, 14, 40, 300])
def test_coarse_or_heavy_tailed_noise_is_not_above_chance(count):
    rng = np.random.default_rng(5)
    noise = np.hstack([rng.normal(0, 0.2, (count, 200)).round(), rng.standard_t(2, (count, 200))])
    result = attack(held(noise), inputs=rng.integers(0, 256, (count, 2)))
    assert not any(part.above_chance for part in result.parts)


def test_the_key_stands_out_and_a_wrong_key_is_not_called_recovered():
    samples, plain = aes_traces()
    result = attack(held(samples, plaintext=plain), key=bytes([KEY[0], 0]))
    assert [(part.best, part.peak_sample) for part in result.parts] == [(0x2B, 3), (0x7E, 4)]
    assert [part.recovered for part in result.parts] == [True, False]
    assert result.parts[0].traces_needed < 40
    assert result.traces_needed is None
    assert result.headline == "A guess stands out for 2 of 2 bytes; it is right for 1"


def test_a_plaintext_that_leaks_names_no_key():
    samples, plain = aes_traces(count=5000)
    samples[:, 3:5] = ones(plain) + samples[:, :2]
    result = attack(held(samples), inputs=plain)
    assert all(part.peak > part.threshold for part in result.parts)
    assert (result.headline, result.inconclusive) == ("No guess stands out", False)


@pytest.mark.parametrize("least", [0, -1664])
def test_a_public_reduction_names_no_montgomery_factor(least):
    rng = np.random.default_rng(0)
    u = rng.normal(scale=6000, size=2000).astype(int)
    leak = ones(((u - least) % Q + least) & 0xFFFF)[:, None] + rng.normal(size=(2000, 2))
    assert not attack(held(leak), "mlkem-montgomery", inputs=u).parts[0].above_chance


def test_two_guesses_that_leak_alike_name_no_winner():
    samples, plain = aes_traces(parts=1)
    samples[:, 8] += ones(aes_sbox()[plain[:, 0] ^ 0x99])
    with pytest.raises(pqlab.InconclusiveError, match="No guess stands out, though") as caught:
        pqlab.cpa(held(samples), inputs=plain)
    assert caught.value.result.parts[0].candidates == (0x2B, 0x99)


def test_a_value_ties_with_its_complement():
    samples, plain = aes_traces(parts=1, count=2000)
    samples[:, 3] = ones(plain[:, 0] ^ 0x2B) + samples[:, 0]
    result = attack(held(samples), lambda x, guess, p: x[:, p] ^ guess, inputs=plain, key=b"\x2b")
    assert (result.parts[0].candidates, result.parts[0].rank) == ((0x2B, 0xD4), 1)
    assert result.headline.endswith("it is right for 1, 1 of them in a tie")


@pytest.mark.parametrize("name", ["mlkem-product", "mlkem-sum"])
@pytest.mark.parametrize("masked", [False, True])
def test_a_coefficient_comes_out_unless_it_is_masked(name, masked):
    rng, count = np.random.default_rng(3), 8000 if masked else 1500
    u = rng.normal(scale=6000, size=count).astype(int)
    product = u * (rng.integers(-1664, 1665, count) if masked else 1234)
    sums = rng.integers(0, 2**32, count)
    leak = ones(product) if name == "mlkem-product" else ones(sums ^ (sums + product))
    traces = held(np.column_stack([ones(u), ones(sums ^ (sums + u)), leak]))
    result = attack(traces, name, inputs=u, key=[1234 + Q], guesses=(-1664, 1665))
    (part,) = result.parts
    assert (part.right, part.above_chance) == (1234, not masked)
    assert part.candidates == (() if masked else (-1234, -617, 617, 1234))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x, p: (x * 0, p), "No sample varies"),
        (lambda x, p: (x, p * 0), "its input must vary"),
        (lambda x, p: (x[:12], p[:12]), "12 traces are too few"),
    ],
)
def test_traces_that_could_show_nothing_give_no_verdict(change, cause):
    samples, plain = change(*aes_traces())
    with pytest.raises(pqlab.InconclusiveError, match=cause) as caught:
        pqlab.cpa(held(samples), inputs=plain, key=KEY[:2])
    assert caught.value.result.traces_needed is None


@pytest.mark.parametrize(
    ("value", "cause"), [(np.nan, "5 of trace 77 is NaN"), (1e200, "overflows")]
)
def test_a_sample_that_is_no_number_is_refused(value, cause):
    samples, plain = aes_traces()
    samples[77, 5] = value
    with pytest.raises(ValueError, match=cause):
        pqlab.cpa(held(samples), inputs=plain)
    assert pqlab.cpa(held(samples), inputs=plain, trace_range=(78, None)).leak


def test_a_sample_that_a_trace_lacks_is_left_out():
    samples, plain = aes_traces()
    samples[plain[:, 0] == 0x2B, 9] = samples[0, 9] = -32768
    result = attack(held(samples, origin=Origin(absent=-32768)), inputs=plain)
    assert result.parts[0].curve[9] == 0
    assert result.warnings == ("1 sample that some traces lack went untested.",)


def test_of_a_campaign_the_class_with_one_key_is_attacked():
    samples, plain = aes_traces(count=800)
    rng = np.random.default_rng(4)
    groups = rng.integers(0, 2, 800).astype(np.uint8)
    keys = np.where(groups[:, None], KEY[:2], rng.integers(0, 256, (800, 2)))
    result = attack(held(samples, groups, plaintext=plain, key=keys), trace_range=(10, 700))
    kept = 10 + np.flatnonzero(groups[10:700])
    alone = attack(held(samples[kept]), inputs=plain[kept], key=KEY[:2])
    assert (result.traces, result.setup["Class"]) == (len(kept), "only group 1: group 1")
    assert result.parts[1].history.right == pytest.approx(alone.parts[1].history.right)
    with pytest.raises(ValueError, match="differs between traces"):
        pqlab.cpa(held(samples, plaintext=plain, key=keys))


def test_a_fixed_class_is_left_out_though_no_label_names_it():
    samples, plain = aes_traces(count=800)
    plain[::2], samples[::2] = 7, samples[::2] + 20
    result = attack(held(samples), inputs=plain, trace_range=(100, None))
    assert result.warnings == ("350 traces that share one input were left out.",)
    assert [part.best for part in result.parts] == [0x2B, 0x7E]


@pytest.mark.parametrize("fixed", [slice(5000), slice(5000, None)])
def test_a_fixed_class_is_left_out_of_traces_that_are_sorted_by_class(monkeypatch, fixed):
    monkeypatch.setattr(subject, "_BLOCK_VALUES", 256 * 700)
    monkeypatch.setattr(census, "_SAMPLED", 100)
    samples, plain = aes_traces(count=10_000, parts=4)
    plain[fixed], samples[fixed] = 7, samples[fixed] + 20
    result = attack(held(samples), inputs=plain, parts=[0])
    assert result.warnings == ("5,000 traces that share one input were left out.",)
    assert result.parts[0].best == 0x2B


def test_a_class_is_chosen_by_more_than_the_rest_of_a_block(monkeypatch):
    monkeypatch.setattr(subject, "_BLOCK_VALUES", 256 * 100)
    samples, plain = aes_traces()
    groups = np.arange(400, dtype=np.uint8) % 2
    keys = np.where(groups[:, None], KEY[:2], plain[::-1])
    result = attack(held(samples, groups, plaintext=plain, key=keys), trace_range=(98, None))
    assert result.traces == 151


@pytest.mark.parametrize("glitch", [0, 100])
def test_a_glitch_names_no_key_but_a_leak_of_a_rare_value_does(glitch):
    def zero(inputs, guess, part):
        return inputs[:, part] == guess

    rng = np.random.default_rng(0)
    plain, samples = rng.integers(0, 256, (3000, 2)), rng.normal(size=(3000, 4))
    samples[glitch, 1] = 300
    samples[:, 2] += 9 * zero(plain, 0x7E, 1)
    noise, leak = attack(held(samples), zero, inputs=plain).parts
    assert (noise.above_chance, noise.best, noise.doubt) == (True, None, "one stray trace")
    assert (leak.peak_sample, leak.doubt) == (2, None)
    (leak,) = attack(held(samples[:, 2:]), zero, inputs=plain, parts=[1]).parts
    assert leak.best == 0x7E


@pytest.mark.parametrize("order", [np.repeat(np.arange(200), 50), np.tile(np.arange(200), 50)])
def test_repeated_inputs_name_no_key_from_what_other_bytes_leak(order):
    samples, plain = aes_traces(count=200, parts=8, noise=0)
    noisy = samples[order, 3:4] + np.random.default_rng(0).normal(0, 0.5, (10_000, 1))
    result = attack(held(noisy), inputs=plain[order])
    assert [part.best for part in result.parts] == [0x2B] + [None] * 7
    assert {part.doubt for part in result.parts[1:]} == {"repeated inputs"}
    assert result.warnings[0].startswith("Each input occurs about 50 times")


def test_no_result_depends_on_the_jobs(monkeypatch):
    monkeypatch.setattr(cpa, "TASK_TRACES", 64)
    samples, plain = aes_traces()
    one, three = (attack(held(samples), inputs=plain, jobs=jobs).parts[0] for jobs in (1, 3))
    assert np.array_equal(one.peaks, three.peaks)


def test_one_number_is_one_part_as_on_the_command_line():
    samples, plain = aes_traces(parts=4)
    for call in (attack, pqlab.snr):
        assert [each.part for each in call(held(samples), inputs=plain, parts=3).parts] == [3]
        for wrong in ("0:3", 1.5, [None], [(0, 1, 2)], (0, 1.5)):
            with pytest.raises(ValueError, match="parts must be"):
                call(held(samples), inputs=plain, parts=wrong)


@pytest.mark.parametrize(("rival", "best"), [(0.2, 0x2B), (0.288, None), (0.33, None)])
def test_fewer_parts_give_no_weaker_verdict(rival, best):
    """The second rival is above the limit of chance for one part, and below that for 16."""
    noise, plain = aes_traces(parts=16, width=20)

    def correlated(guess, r, other):
        columns = [np.ones(len(plain)), ones(aes_sbox()[plain[:, 0] ^ guess]), other]
        return np.linalg.qr(np.transpose(columns))[0] @ [0, r, np.sqrt(1 - r * r)]

    samples = [correlated(0x2B, 0.45, noise[:, 0]), correlated(0x51, rival, noise[:, 1])]
    one, every = (
        attack(held(np.transpose(samples)), inputs=plain, parts=(0, end)).parts[0]
        for end in (1, 16)
    )
    assert one.threshold < 0.288 < every.threshold
    assert one.best == every.best == best
