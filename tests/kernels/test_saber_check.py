"""The kernels that check Saber's re-encryption, in every twin."""

import numpy as np
import pytest

from codegen.common.ntt32_rings import NTT25
from support.library.ntt32_calls import extremes, run
from support.oracles.polynomials import inner_product, pack, unpack

Q = NTT25.modulus


def call(target, name, *arguments):
    words = [item % 2**32 if isinstance(item, int) else item for item in arguments]
    return target.call(f"pqlab_{name}{target.suffix}", *words) % 2**32


def differs(target, results, checksum):
    return call(target, "ntt25_checksum_differs", results.astype(np.int32), checksum) != 0


@pytest.mark.parametrize(("terms", "small"), [(2, 5), (3, 4), (4, 3)])
def test_true_results_have_their_checksum(any_target, rng, terms, small):
    for pair in zip(extremes(rng, NTT25.input_bound), extremes(rng, small), strict=True):
        transformed = [run(any_target, NTT25, "forward", operand) for operand in pair]
        total = np.zeros(256, np.int32)
        for _ in range(terms):
            total = run(any_target, NTT25, "multiply_add", total, *transformed).astype(np.int32)
        checksum = call(any_target, "ntt25_checksum_of_inverse", total)
        call(any_target, "ntt25_inverse", 0, total)
        np.testing.assert_array_equal(total, inner_product(*([x] * terms for x in pair)))
        assert not differs(any_target, total, checksum)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_results_pass(any_target, sign):
    results = np.full(256, sign * NTT25.result_bound)
    for multiple in (-8, 7):
        assert not differs(any_target, results, int(results.sum()) % Q + multiple * Q)


def test_an_error_in_any_result_shows(any_target, rng):
    results = rng.integers(-(2**23), 2**23, 256)
    checksum = int(results.sum()) % Q
    for place in np.eye(256, dtype=int):
        for error in (rng.choice([-1, 1, 8, 2**16]), rng.choice([-Q, Q, 2 * Q])):
            assert differs(any_target, results + error * place, checksum)


@pytest.mark.parametrize("width", [3, 4, 6, 10])
def test_mismatch_passes_what_is_rounded_and_sees_every_bit(any_target, rng, width):
    for a in rng.integers(-(2**24), 2**24, (16, 256), np.int32):
        message = rng.bytes(32)
        coded = (a + 4 - 512 * unpack(message, 1)) >> 10 - width
        packed = pack((a + 4) >> 3 if width == 10 else coded, width)
        assert call(any_target, "saber_mismatch", packed, a, width, message) == 0
    for bit in (*range(32 * width), *range(224 * width, 256 * width)):
        forged = (int.from_bytes(packed, "little") ^ 1 << bit).to_bytes(32 * width, "little")
        assert call(any_target, "saber_mismatch", forged, a, width, message) != 0
