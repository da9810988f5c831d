"""The stack profile of ML-DSA: its own kernels and packing, and its peak stack."""

import numpy as np
import pytest
from dilithium_py.utilities.utils import decompose

from codegen.common.ntt23_ring import TRANSFORMED
from support.library.mldsa_calls import ML_DSA, Q, kernel
from support.oracles.polynomials import pack, unpack

# Bytes of keygen, sign and verify.
LIMITS = [(4400, 5400, 2700), (4400, 6600, 2700), (4400, 8136, 2700)]


def state_of(target, candidates):
    state = np.zeros(50, np.uint32)
    kernel(target, "keccak_xor_lanes", state, pack(candidates, 24), 21)
    return state


@pytest.mark.parametrize("wanted", [1, 7, 8, 9, 55, 56, 256])
def test_sum_takes_the_accepted_candidates_at_the_extremes(any_target, rng, wanted):
    edges = [0, Q - 1, Q, 2**23 - 1, 2**23, 2**23 + Q - 1, 2**24 - 1]
    blocks = [*rng.choice(edges, (6, 56)), np.full(56, Q - 1), np.full(56, Q)]
    for block in [*blocks, rng.integers(2**24, size=56)]:
        a = [value for value in (block % 2**23).tolist() if value < Q][:wanted]
        b = rng.choice([-TRANSFORMED, TRANSFORMED, rng.integers(Q)], 56).astype(np.int32)
        before = rng.choice([0, 2**23 - 1, rng.integers(Q)], 56)
        total = bytearray(pack(before, 24))
        state = state_of(any_target, block)
        assert kernel(any_target, "sum23_add_uniform", total, b, wanted, state) == len(a)
        after, products = unpack(bytes(total), 24), np.array(a, np.int64) * b[: len(a)] % Q
        np.testing.assert_array_equal(after[len(a) :], before[len(a) :])
        np.testing.assert_array_equal((before - after)[: len(a)] * 2**32 % Q, products)
        assert after.max() < 2**23


def test_sum_keeps_every_residue(any_target, rng):
    values = rng.choice([-Q, -Q + 1, -1, 0, 1, Q - 1, Q, rng.integers(Q)], 256).astype(np.int32)
    total, back = bytearray(768), np.zeros(256, np.int32)
    any_target.call("pqlab_sum23_pack", total, values)
    any_target.call("pqlab_sum23_unpack", back, bytes(total))
    np.testing.assert_array_equal(back % Q, values % Q)
    assert unpack(bytes(total), 24).max() < 2**23


@pytest.mark.parametrize("steps", [44, 16])
def test_short_form_of_w_keeps_the_low_part_and_whether_the_high_one_is_zero(any_target, steps):
    gamma2 = (Q - 1) // (2 * steps)
    edges = np.add.outer(gamma2 * np.arange(-7 * steps // 4 + 1, 7 * steps // 4), [-2, -1, 0, 1, 2])
    for w in np.resize(edges, (3, 256)).astype(np.int32):
        packed, short = bytearray(640), np.zeros(256, np.int32)
        any_target.call("pqlab_mldsa_pack_low", packed, w, gamma2)
        any_target.call("pqlab_mldsa_unpack_low", short, bytes(packed), gamma2)
        for value, kept in zip(w.tolist(), short.tolist(), strict=True):
            high, low = decompose(value % Q, 2 * gamma2, Q)
            assert kept == low + 2 * gamma2 * (high != 0)


@pytest.mark.parametrize(
    ("dsa", "limits"), list(zip(ML_DSA, LIMITS, strict=True)), ids=[dsa.name for dsa in ML_DSA]
)
def test_peak_stack(m4_for, dsa, limits):
    m4, made = m4_for("stack"), []
    operations = [
        lambda: made.extend(dsa.keygen(m4, bytes(32))),
        lambda: made.append(dsa.sign(m4, made[1], b"m")),
        lambda: made.append(dsa.verify(m4, made[0], made[2], b"m")),
    ]
    for operation, limit in zip(operations, limits, strict=True):
        assert len(m4.stack_after(operation)) <= limit
    assert made[3]
