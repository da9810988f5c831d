"""kernels/round23.h against FIPS 204's Decompose, at every step and tie within the input bound."""

import numpy as np
import pytest

from support.library.mldsa_calls import Q, kernel, packed
from support.oracles.fips204 import decompose

INPUT = 7 * Q // 8
each_gamma2 = pytest.mark.parametrize("gamma2", [(Q - 1) // 88, (Q - 1) // 32])


def around(gamma2, distance, reach=2):
    """The inputs that are close to `distance` away from a multiple of 2 gamma2."""
    centres = np.arange(-44, 45)[:, None, None] * 2 * gamma2
    values = (centres + np.array([[-distance], [distance]]) + np.arange(-reach, reach + 1)).ravel()
    return values[np.abs(values) <= INPUT]


def polys(rng, values):
    """All the values, shuffled among random inputs."""
    others = rng.integers(-INPUT, INPUT + 1, 256 + -(len(values) + 2) % 256)
    return rng.permutation([*values, -INPUT, INPUT, *others]).astype(np.int32).reshape(-1, 256)


@each_gamma2
def test_pack_high(any_target, rng, gamma2):
    width = 6 if gamma2 < 2**17 else 4
    for w in polys(rng, [*around(gamma2, gamma2), *around(gamma2, 0)]):
        out = bytearray(32 * width)
        kernel(any_target, "round23_pack_high", out, w, gamma2)
        assert out == packed(decompose(w, gamma2)[0], width)


@pytest.mark.parametrize(
    ("gamma2", "beta"), [((Q - 1) // 88, 78), ((Q - 1) // 32, 196), ((Q - 1) // 32, 120)]
)
def test_low_exceeds(any_target, rng, gamma2, beta):
    bound = gamma2 - beta
    values = np.array([*around(gamma2, bound), *around(gamma2, gamma2, 0)], np.int32)
    fails = np.abs(decompose(values, gamma2)[1]) >= bound
    passing = np.resize(values[~fails], (2, 256))
    assert set(passing.ravel()) == set(values[~fails])
    for w in passing:
        assert kernel(any_target, "round23_low_exceeds", w, gamma2, bound) == 0
    for place, value in enumerate(values[fails]):
        w = passing[0].copy()
        w[place % 256] = value
        assert kernel(any_target, "round23_low_exceeds", w, gamma2, bound) == 1, value
    all_fail = np.resize(values[fails], 256)
    assert kernel(any_target, "round23_low_exceeds", all_fail, gamma2, bound) == 1


@pytest.mark.parametrize("bound", [1, 2**19 - 196, 2**30 - 1])
def test_exceeds(any_target, rng, bound):
    passing = rng.choice([1 - bound, 0, bound - 1], 256).astype(np.int32)
    assert kernel(any_target, "round23_exceeds", passing, bound) == 0
    for place in range(0, 256, 15):
        for value in (bound, -bound, 2**30 - 1, 1 - 2**30):
            a = passing.copy()
            a[place] = value
            assert kernel(any_target, "round23_exceeds", a, bound) == 1


@pytest.mark.parametrize("half", [0, 1])
def test_add_half(any_target, rng, half):
    halves = rng.choice([-511, -196, -1, 0, 1, 196, 511], (2, 256))
    before = rng.integers(-Q, Q, 256, np.int32)
    after, pairs = before.copy(), (halves[0] + 1024 * halves[1]).astype(np.int32)
    kernel(any_target, "round23_add_half", after, pairs, half)
    assert np.array_equal(after - before, halves[half])


@each_gamma2
def test_hints(any_target, rng, gamma2):
    for w in polys(rng, np.repeat(around(gamma2, gamma2), 3)):
        change = rng.choice([1 - 2**18, -gamma2, -2, -1, 0, 1, 2, gamma2, 2**18 - 1], 256)
        change = (np.clip(w + change, -INPUT, INPUT) - w).astype(np.int32)
        bits = np.full(8, 0xEEEEEEEE, np.uint32)
        kernel(any_target, "round23_hints", bits, w, change, gamma2)
        expected = decompose(w, gamma2)[0] != decompose(w + change, gamma2)[0]
        assert np.array_equal(np.unpackbits(bits.view(np.uint8), bitorder="little"), expected)
