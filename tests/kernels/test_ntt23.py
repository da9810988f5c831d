"""kernels/ntt23.h and kernels/uniform23.h against their definitions, at the ends of the ranges."""

import numpy as np
import pytest

from codegen.common.asm import Assembly
from codegen.common.ntt23_ring import MAX_TERMS, PRODUCT, RESULT, SUM, TRANSFORMED, Q
from codegen.cortex_m4 import ntt23 as ntt23_m4
from codegen.cortex_m4 import ntt23_multiply as ntt23_multiply_m4
from support.library.mldsa_calls import kernel
from support.oracles.fips204 import transform

R_INVERSE = pow(2, -32, Q)


def extremes(rng, bound):
    """Constants, the sign patterns that make one sum or difference largest, and random words."""
    index = np.arange(256)
    signs = [np.ones(256), *(1 - 2 * (index >> bit & 1) for bit in range(8))]
    signs += [rng.choice([-1, 1], 256) for _ in range(4)]
    polys = [side * bound * sign for sign in signs for side in (1, -1)]
    polys += [rng.integers(-bound, bound + 1, 256) for _ in range(4)]
    return [poly.astype(np.int32) for poly in polys]


def test_forward(any_target, rng):
    for a in extremes(rng, Q):
        out = a.copy()
        kernel(any_target, "ntt23_forward", out)
        assert np.array_equal(out % Q, transform(a))
        assert np.abs(out).max() <= TRANSFORMED


def test_inverse(any_target, rng):
    for a in extremes(rng, SUM):
        out = a.copy()
        kernel(any_target, "ntt23_inverse", out)
        assert np.array_equal(transform(out) * R_INVERSE % Q, a % Q)
        assert np.abs(out).max() <= RESULT


@pytest.mark.parametrize("terms", range(1, MAX_TERMS + 1))
def test_dot(any_target, rng, terms):
    polys = np.array(extremes(rng, TRANSFORMED))
    choices = [np.array([[0] * terms, [side] * terms]) for side in (0, 1)]
    choices += [rng.integers(len(polys), size=(2, terms)) for _ in range(3)]
    choices.append(rng.integers(-4, 0, size=(2, terms)))
    for a, b in (polys[choice] for choice in choices):
        out = np.zeros(256, np.int32)
        kernel(any_target, "ntt23_dot", out, a, b, terms)
        assert np.array_equal(out % Q, (a.astype(np.int64) * b).sum(0) % Q * R_INVERSE % Q)
        assert np.abs(out).max() <= PRODUCT


def test_multiply_add(any_target, rng):
    polys = extremes(rng, TRANSFORMED)
    for a, b in zip(polys, polys[:1] + polys[:-1], strict=True):
        before = rng.integers(PRODUCT - SUM, SUM - PRODUCT, 256, np.int32)
        after = before.copy()
        kernel(any_target, "ntt23_multiply_add", after, a, b)
        assert np.array_equal((after - before) % Q, a.astype(np.int64) * b % Q * R_INVERSE % Q)
        assert np.abs(after - before).max() <= PRODUCT


def test_combine(any_target, rng):
    a, b = rng.integers(-(2**20), 2**20, (2, 256), np.int32)
    out = a.copy()
    kernel(any_target, "ntt23_combine", out, b, -3 % 2**32, 1024)
    assert np.array_equal(out, 1024 * b - 3 * a)


@pytest.mark.parametrize(
    ("write", "limit"),
    [(ntt23_m4.forward, 2 * Q), (ntt23_m4.inverse, 17 * Q), (ntt23_multiply_m4.dot, 7 * Q)],
    ids=["forward", "inverse", "dot"],
)
def test_generator_refuses_an_input_bound_that_is_too_wide(write, limit):
    with pytest.raises(AssertionError):
        write(Assembly(), limit)


def test_uniform_keeps_just_the_candidates_below_q(any_target, rng):
    rejections = [[], *([place] for place in (*range(8), 55)), range(8, 24), range(56)]
    for places in rejections:
        candidates = rng.integers(Q, size=56)
        candidates[rng.integers(56, size=4)] = Q - 1
        candidates[list(places)] = rng.choice([Q, 2**23 - 1], len(places))
        fields = candidates | rng.integers(2, size=56) << 23
        block = b"".join(int(field).to_bytes(3, "little") for field in fields)
        state = np.zeros(50, np.uint32)
        kernel(any_target, "keccak_xor_lanes", state, block + rng.bytes(32), 25)
        for wanted in (1, 7, 8, 9, 32, 55, 56, 256):
            expected = candidates[candidates < Q][:wanted].tolist()
            out = np.full(wanted, -1, np.int32)
            assert kernel(any_target, "uniform23", out, wanted, state) == len(expected)
            assert out.tolist() == expected + [-1] * (wanted - len(expected))
