"""What is the Cortex-M3's own: Saber's two 16-bit transforms, and what a call leaves behind."""

from functools import partial

import numpy as np
import pytest

from codegen.common.ntt32_rings import NTT25
from support.library.calls import Tape
from support.library.mlkem_calls import each
from support.library.ntt32_calls import extremes, inverse, nibbles, product, run
from support.library.residue import observe
from support.oracles.polynomials import inner_product


@pytest.fixture(params=["-O2", *(pytest.param(o, marks=pytest.mark.slow) for o in ("-O3", "-Os"))])
def m3(request, m3_for, profile):
    return m3_for(profile, request.param)


@pytest.mark.parametrize(("terms", "small"), [(2, 5), (3, 4), (4, 3)])
def test_products_equal_schoolbook(kernel_m3, rng, terms, small):
    """Two constant operands reach the ring's largest result in coefficient 255."""
    lefts, rights = extremes(rng, NTT25.input_bound), extremes(rng, small)
    for a, b in [*zip(lefts, rights, strict=True), (lefts[1], rights[0])]:
        left, right = [a] * terms, [b] * terms
        expected = inner_product(left, right) % 2**16
        np.testing.assert_array_equal(product(kernel_m3, NTT25, left, right), expected)


def test_a_product_by_quarters_equals_schoolbook(kernel_m3, rng):
    for a, small in zip(extremes(rng, 4096), extremes(rng, 8), strict=True):
        small, total = small.clip(-8, 7), np.zeros((4, 64), np.int32)
        entry = run(kernel_m3, NTT25, "forward", a).astype(np.int32).reshape(4, 64)
        for number in range(4):
            part = np.zeros(64, np.int32)
            kernel_m3.call("pqlab_ntt25_forward_quarter_m3", part, nibbles(small), number)
            kernel_m3.call(
                "pqlab_ntt25_multiply_add_quarter_m3", total[number], entry[number], part, number
            )
        expected = inner_product([a], [small]) % 2**16
        np.testing.assert_array_equal(inverse(kernel_m3, NTT25, total.ravel()), expected)


def test_the_largest_residues_multiply_as_the_smallest_do(kernel_m3, rng):
    """A transform's words may reach these bounds, though no input is known that gets there."""
    moduli, bounds = np.array([3329, 7681]), np.array([14_083, 17_406])
    for signs in (np.ones((2, 256, 2), int), rng.choice([-1, 1], (2, 256, 2))):
        large = signs * (bounds - rng.integers(2, size=(2, 256, 2)))
        sums = []
        for a, b in (large, (large + moduli // 2) % moduli - moduli // 2):
            total = np.zeros((256, 2), np.int16)
            kernel_m3.call("pqlab_ntt25_multiply_add_m3", total, *np.array([a, b], np.int16))
            sums.append(total)
        np.testing.assert_array_equal(*sums)
        assert (np.abs(sums[0]) <= moduli // 2).all()


def test_control_a_copy_left_on_the_stack_is_seen(kernel_m3, rng):
    leave = [partial(kernel_m3.call, "support_leave_residue", rng.bytes(4)) for _ in range(2)]
    assert len(observe(kernel_m3, leave)) == 2


def check_residue(m3, kem, rng, vector_bytes, coin_bytes):
    keygens = [partial(kem.keygen, m3, Tape(rng.bytes(coin_bytes))) for _ in "12"]
    assert len({stack for stack, _, _ in observe(m3, keygens)}) == 1
    pk, sk = kem.keygen(m3, Tape(rng.bytes(coin_bytes)))
    assert len(observe(m3, [partial(kem.encaps, m3, pk, Tape(rng.bytes(32))) for _ in "12"])) == 1
    ct, _ = kem.encaps(m3, pk, Tape(rng.bytes(32)))
    other = bytes(vector_bytes) + sk[vector_bytes:-32] + rng.bytes(32)
    assert len(observe(m3, [partial(kem.decaps, m3, key, ct) for key in (sk, other)])) == 1


def test_sabers_time_and_dead_stack_depend_on_no_secret(m3, saber, rng):
    check_residue(m3, saber, rng, 416 * saber.rank, 96)


@each()
def test_ml_kems_time_and_dead_stack_depend_on_no_secret(m3, kem, rng):
    check_residue(m3, kem, rng, kem.vector_bytes, 64)
