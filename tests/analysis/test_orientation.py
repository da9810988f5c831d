"""Matrices that fit both ways, and whose traces share no shape."""

import numpy as np
import pytest
from scipy.signal import lfilter

from pqlab import InputError, open_traces
from pqlab_analysis.groups import match_groups

SIZE = 120
LABELS = np.random.default_rng(0).permutation(SIZE) % 2


def leaking(noise, labels, rng):
    noise[:, 30] += 1.5 * labels
    return noise


SIGNS = {
    "neighbours": lambda noise, labels, rng: lfilter([1], [1, -0.6], noise),
    "variance": lambda noise, labels, rng: noise * rng.uniform(1, 4, noise.shape[1]),
    "neighbours and offsets": lambda noise, labels, rng: (
        lfilter([1], [1, -0.6], noise) + rng.normal(0, 2, (len(noise), 1))
    ),
    "leak": leaking,
}
ORDINARY = SIGNS | {
    "noise": lambda noise, labels, rng: noise,
    "offsets": lambda noise, labels, rng: noise + rng.normal(0, 0.25, (len(noise), 1)),
    "heavy tails": lambda noise, labels, rng: rng.standard_t(3, noise.shape),
    "coarse": lambda noise, labels, rng: (noise / 2).round(),
    "glitch": lambda noise, labels, rng: np.where(noise == noise.max(), 9.9e37, noise),
    "unfilled": lambda noise, labels, rng: (
        noise * (np.arange(len(noise)) < len(noise) - 5)[:, None]
    ),
}


def square(tmp_path, make, seed, turn):
    rng = np.random.default_rng(seed)
    traces = make(rng.normal(size=(SIZE, SIZE)), LABELS, rng)
    np.save(tmp_path / "t.npy", turn(traces))
    return traces, lambda **how: match_groups(open_traces(tmp_path / "t.npy", **how), LABELS)[0]


def classes(tmp_path, make, seed, turn):
    rng, paths = np.random.default_rng(seed), (tmp_path / "a.npy", tmp_path / "b.npy")
    traces = make(rng.normal(size=(2 * SIZE, 70)), np.arange(2 * SIZE) < SIZE, rng)
    for path, half in zip(paths, np.split(traces, 2), strict=True):
        np.save(path, turn(half))
    return traces, lambda **how: open_traces(paths, **how)


@pytest.mark.parametrize("form", [square, classes])
@pytest.mark.parametrize("sign", SIGNS)
def test_traces_in_columns_are_not_read_as_rows(tmp_path, form, sign):
    for seed in range(5):
        traces, opened = form(tmp_path, SIGNS[sign], seed, np.transpose)
        with pytest.raises(InputError, match=r"ambiguous.*--traces-in"):
            opened()
        np.testing.assert_array_equal(opened(traces_in="columns"), traces)
        assert opened(traces_in="rows").shape[1] == SIZE


@pytest.mark.parametrize("form", [square, classes])
@pytest.mark.parametrize("kind", ORDINARY)
def test_traces_in_rows_need_no_option(tmp_path, form, kind):
    for seed in range(5):
        traces, opened = form(tmp_path, ORDINARY[kind], seed, np.asarray)
        np.testing.assert_array_equal(opened(), traces)
