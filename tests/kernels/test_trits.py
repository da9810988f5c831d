"""kernels/trits.h against the specifications."""

import numpy as np
import pytest

from support.oracles import ntru_encodings as spec
from support.oracles.ntru_encodings import COUNTS, TRITS_LENGTH, P, byte_strings, trits


@pytest.fixture
def kernel(any_target):
    """Calls a twin. On the simulated cores, every call of a test must take as long."""
    cycles = set()

    def call(name, *arguments):
        result = any_target.call(f"pqlab_trits_{name}_portable", *arguments)
        cycles.add(getattr(any_target, "cycles", None))
        assert len(cycles) == 1
        return result

    return call


def room():
    return np.full(TRITS_LENGTH, 99, np.int8)


@pytest.mark.parametrize("count", COUNTS)
def test_pack5(kernel, rng, count):
    for values in spec.trit_polynomials(rng, count):
        out = bytearray(b"\x6e" * ((count + 4) // 5))
        kernel("pack5", out, trits(values), count)
        assert out == spec.pack5(values)


@pytest.mark.parametrize("count", COUNTS)
def test_unpack5_of_any_bytes(kernel, rng, count):
    for data in byte_strings(rng, (count + 4) // 5):
        kernel("unpack5", out := room(), data, count)
        assert np.array_equal(out, spec.unpack5(data, count))


def test_pack4(kernel, rng):
    for values in spec.trit_polynomials(rng, P):
        kernel("pack4", out := bytearray(b"\x6e" * 191), trits(values))
        assert out == spec.pack4(values)


def test_unpack4_reports_a_field_of_three(kernel, rng):
    for data in (*byte_strings(rng, 191), *spec.fields_of_three(rng)):
        expected, invalid = spec.unpack4(data)
        assert kernel("unpack4", out := room(), data) == invalid
        assert np.array_equal(out, expected)


@pytest.mark.parametrize("count", COUNTS)
def test_from_every_byte_in_every_lane(kernel, rng, count):
    lanes = np.resize(np.repeat(np.arange(256, dtype=np.uint8), 4), (2, count))
    for data in (*byte_strings(rng, count), *map(bytes, lanes)):
        kernel("from_bytes", out := room(), data, count)
        assert np.array_equal(out, trits(data))


@pytest.mark.parametrize("count", [1, 677, P, 820, TRITS_LENGTH])
def test_reduce(kernel, rng, count):
    for numbers in spec.numbers_to_reduce(rng, count):
        kernel("reduce", out := room(), numbers, count)
        assert np.array_equal(out, trits(numbers[:count]))
