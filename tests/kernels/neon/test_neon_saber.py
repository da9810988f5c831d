"""Saber's kernels at the ends of their ranges."""

import numpy as np
import pytest

from codegen.common.ntt32_rings import NTT25
from pqlab_capture.targets.neon.calls import Within
from support.neon.twins import agree, byte_strings, extremes, room, signed, unpacks_in_place
from support.oracles.polynomials import pack, unpack

Q = NTT25.modulus
ZERO = np.zeros(256, np.int32)


def test_forward(caller, rng):
    agree(caller, "ntt25_forward", zip(signed(rng, np.int32, 4096)), modulus=Q, bound=4 * Q)


def test_inverse_of_the_largest_results_from_the_largest_sums(caller, rng):
    for result in signed(rng, np.int32, NTT25.result_bound):
        transform = caller.call("pqlab_ntt25_forward_portable", result).arrays[0]
        residues = transform.astype(np.int64) * pow(2**32, -1, Q) % Q
        for multiples in extremes(rng, np.int64, -8, 7)[::3]:
            total = (residues + Q * multiples).astype(np.int32)
            for suffix in ("neon", "portable"):
                out = caller.call(f"pqlab_ntt25_inverse_{suffix}", Within(1, 0), total).arrays[0]
                np.testing.assert_array_equal(out.view(np.int16)[:256], result.astype(np.int16))
                whole = caller.call(f"pqlab_ntt25_inverse_{suffix}", 0, total).arrays[0]
                np.testing.assert_array_equal(whole, result)


@pytest.mark.parametrize("width", [3, 4, 6, 10])
def test_mismatch(caller, rng, width):
    a, message = (
        rng.integers(-(2**24), 2**24, 256, np.int32),
        rng.integers(256, size=32, dtype="u1"),
    )
    coded = (a + 4 - 512 * unpack(message.tobytes(), 1)) >> 10 - width
    packed = np.frombuffer(pack((a + 4) >> 3 if width == 10 else coded, width), np.uint8)
    for bit in (None, *range(8 * width), *range(240 * width, 256 * width)):
        sent = packed.copy()
        if bit is not None:
            sent[bit // 8] ^= 1 << bit % 8
        found = caller.call("pqlab_saber_mismatch_neon", sent, a, width, message).result % 2**32
        assert (found == 0) == (bit is None)


def test_products(caller, rng):
    operands = signed(rng, np.int32, 4 * Q)
    calls = [(ZERO, a, b) for a in operands for b in (operands[0], operands[-1])]
    agree(caller, "ntt25_multiply_add", calls, modulus=Q, bound=2 * Q)
    for _, a, b in calls:
        plain = caller.call("pqlab_ntt25_multiply_add_portable", a, a, b).arrays[0]
        for suffix in ("neon", "portable"):
            twisted = caller.call(f"pqlab_ntt25_twist_{suffix}", room(192, np.int32), b).arrays[0]
            name = f"pqlab_ntt25_multiply_add_twisted_{suffix}"
            got = caller.call(name, a, a, b, twisted).arrays[0]
            assert abs(got - a).max() <= 2 * Q
            assert not ((got - plain) % Q).any()


@pytest.mark.parametrize("quarter", range(4))
def test_quarters(caller, rng, quarter):
    ends = [sum(8 - (signs >> k & 1) << 4 * k for k in range(4)) for signs in range(16)]
    small = [*(np.full(64, end, np.uint16) for end in ends), *byte_strings(rng, 128)]
    calls = [(room(64, np.int32), nibbles, quarter) for nibbles in small]
    agree(caller, "ntt25_forward_quarter", calls, modulus=Q, bound=15 * Q)
    operands = signed(rng, np.int32, 4 * Q, 64), signed(rng, np.int32, 15 * Q, 64)
    calls = [(ZERO[:64], a, b, quarter) for a, b in zip(*operands, strict=True)]
    agree(caller, "ntt25_multiply_add_quarter", calls, modulus=Q, bound=2 * Q)


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        *(("unpack", numbers) for numbers in ((13, 13), (13, 10), (10, 10))),
        *(("binomial", (width,)) for width in (6, 8, 10)),
    ],
)
def test_reading_fields(caller, rng, name, numbers):
    inputs = byte_strings(rng, 32 * numbers[0])
    agree(caller, f"fields_{name}", [(room(256, np.int32), data, *numbers) for data in inputs])
    assert unpacks_in_place(caller, f"fields_{name}", inputs[-1], *numbers)


def test_rounding_every_halfword(caller):
    inputs = np.arange(2**16).astype(np.uint16).reshape(-1, 256)
    agree(caller, "fields_round", [(room(320), a, 13, 10) for a in inputs])
