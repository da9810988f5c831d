"""The encodings of NTRU and NTRU Prime against the specifications."""

import numpy as np
import pytest

from pqlab_capture.targets.neon.calls import Within
from support.neon.twins import room
from support.oracles import ntru_encodings as spec
from support.oracles.ntru_encodings import (
    COUNTS,
    CYCLIC_LENGTH,
    CYCLIC_SETS,
    Q4591_LENGTH,
    RADIX_FORMS,
    TRITS_LENGTH,
    P,
    byte_strings,
    patterns,
    trits,
)
from support.oracles.polynomials import padded

GUARD = room(32)


@pytest.fixture
def check(caller):
    """Holds a call to its output, between guards, and to the cost of the test's other calls."""
    costs = set()

    def call(name, expected, source, *numbers):
        source, expected = (np.frombuffer(data, np.uint8) for data in (source, expected))
        out = room(len(expected) + 2 * len(GUARD))
        inside = Within(2 + len(numbers), len(GUARD))
        done = caller.call(f"pqlab_{name}_neon", inside, source, *numbers, out)
        np.testing.assert_array_equal(done.arrays[0], source)
        np.testing.assert_array_equal(done.arrays[1], np.concatenate([GUARD, expected, GUARD]))
        costs.add(done.cost)
        assert len(costs) == 1
        return done.result

    return call


@pytest.mark.parametrize("count", COUNTS)
def test_pack5(check, rng, count):
    for values in spec.trit_polynomials(rng, count):
        check("trits_pack5", spec.pack5(values), trits(values), count)


@pytest.mark.parametrize("count", COUNTS)
def test_unpack5(check, rng, count):
    for data in byte_strings(rng, (count + 4) // 5):
        check("trits_unpack5", spec.unpack5(data, count), data, count)


def test_pack4(check, rng):
    for values in spec.trit_polynomials(rng, P):
        check("trits_pack4", spec.pack4(values), trits(values))


def test_unpack4_reports_a_field_of_three(check, rng):
    for data in (*byte_strings(rng, 191), *spec.fields_of_three(rng)):
        expected, invalid = spec.unpack4(data)
        assert check("trits_unpack4", expected, data) == invalid


@pytest.mark.parametrize("count", COUNTS)
def test_from_bytes(check, rng, count):
    for data in byte_strings(rng, count):
        check("trits_from_bytes", trits(data), data, count)


@pytest.mark.parametrize("count", [1, 677, P, 820, TRITS_LENGTH])
def test_reduce(check, rng, count):
    for numbers in spec.numbers_to_reduce(rng, count):
        check("trits_reduce", trits(numbers[:count]), numbers, count)


@pytest.mark.parametrize(("count", "bits"), CYCLIC_SETS)
def test_cyclic_pack_ignores_high_bits_and_later_entries(check, rng, count, bits):
    for values in patterns(rng, 0, 2**16 - 1, CYCLIC_LENGTH):
        check("cyclic_pack", spec.pack_bits(values[:count], bits), np.uint16(values), count, bits)


@pytest.mark.parametrize(("count", "bits"), CYCLIC_SETS)
def test_cyclic_unpack(check, rng, count, bits):
    for data in byte_strings(rng, (count * bits + 7) // 8):
        values = spec.unpack_bits(data, count, bits)
        total = check("cyclic_unpack", padded(values, CYCLIC_LENGTH, np.uint16), data, count, bits)
        assert (total - sum(values)) % 2**bits == 0


@pytest.mark.parametrize("form", RADIX_FORMS)
def test_encode_every_coefficient(check, rng, form):
    for values in spec.q4591_polynomials(rng):
        expected = spec.encode_q4591(values, RADIX_FORMS[form][0])
        check(f"q4591_encode{form}", expected, padded(values, Q4591_LENGTH, np.int16))


@pytest.mark.parametrize("form", RADIX_FORMS)
def test_decode_any_bytes(check, rng, form):
    step, size = RADIX_FORMS[form]
    for data in spec.q4591_strings(rng, step, size):
        check(f"q4591_decode{form}", spec.decode_q4591(data, step), data)
