"""kernels/cyclic_pack.h and kernels/q4591_pack.h against the specifications."""

import numpy as np
import pytest

from support.oracles import ntru_encodings as spec
from support.oracles.ntru_encodings import CYCLIC_LENGTH, CYCLIC_SETS, Q4591_LENGTH, RADIX_FORMS, P
from support.oracles.polynomials import padded

BUILDS = [("host", "portable"), ("m4", "portable"), ("m3", "portable")]
portable = pytest.mark.parametrize("kernel", BUILDS, ids="-".join, indirect=True)
with_assembly = pytest.mark.parametrize(
    "kernel", [*BUILDS, ("m4", "m4")], ids="-".join, indirect=True
)


@pytest.fixture
def kernel(request):
    """Calls a kernel. On the simulated cores, every call of a test must take as long."""
    core, suffix = request.param
    target, cycles = request.getfixturevalue(f"kernel_{core}"), set()

    def call(name, *arguments):
        result = target.call(f"pqlab_{name}_{suffix}", *arguments)
        cycles.add(getattr(target, "cycles", None))
        assert len(cycles) == 1
        return result

    return call


@portable
@pytest.mark.parametrize(("count", "bits"), CYCLIC_SETS)
def test_cyclic_pack_ignores_high_bits_and_later_entries(kernel, rng, count, bits):
    for values in spec.patterns(rng, 0, 2**16 - 1, CYCLIC_LENGTH):
        out = bytearray(b"\x6e" * ((count * bits + 7) // 8))
        kernel("cyclic_pack", out, np.uint16(values), count, bits)
        assert out == spec.pack_bits(values[:count], bits)


@portable
@pytest.mark.parametrize(("count", "bits"), CYCLIC_SETS)
def test_cyclic_unpack(kernel, rng, count, bits):
    for data in spec.byte_strings(rng, (count * bits + 7) // 8):
        out, values = np.full(CYCLIC_LENGTH, 99, np.uint16), spec.unpack_bits(data, count, bits)
        assert (kernel("cyclic_unpack", out, data, count, bits) - sum(values)) % 2**bits == 0
        assert np.array_equal(out, padded(values, CYCLIC_LENGTH, np.uint16))


@with_assembly
@pytest.mark.parametrize("form", RADIX_FORMS)
def test_encode_every_coefficient(kernel, rng, form):
    step, size = RADIX_FORMS[form]
    for values in spec.q4591_polynomials(rng):
        out = bytearray(b"\x6e" * size)
        kernel(f"q4591_encode{form}", out, padded(values, Q4591_LENGTH, np.int16))
        assert out == spec.encode_q4591(values, step)


@with_assembly
@pytest.mark.parametrize("form", RADIX_FORMS)
def test_decode_any_bytes(kernel, rng, form):
    step, size = RADIX_FORMS[form]
    for data in spec.q4591_strings(rng, step, size):
        kernel(f"q4591_decode{form}", out := np.full(Q4591_LENGTH, 99, np.int16), data)
        assert np.array_equal(out, spec.decode_q4591(data, step))


@pytest.mark.parametrize("form", RADIX_FORMS)
def test_oracle_decodes_to_the_nearest_step(rng, form):
    step, size = RADIX_FORMS[form]
    values = rng.integers(-spec.HALF, spec.HALF + 1, P)
    data = spec.encode_q4591(values, step)
    decoded = spec.decode_q4591(data, step)[:P]
    assert len(data) == size
    assert abs(decoded - values).max() == step // 2
    assert not (decoded % step).any()


@pytest.mark.parametrize("suffix", ["portable", "m4"])
@pytest.mark.parametrize("form", RADIX_FORMS)
def test_encoding_wipes_its_scratch(kernel_m4, rng, form, suffix):
    """Two polynomials leave stacks that differ in no more than a few saved registers."""

    def stack_after(values):
        arguments = bytearray(RADIX_FORMS[form][1]), padded(values, Q4591_LENGTH, np.int16)
        name = f"pqlab_q4591_encode{form}_{suffix}"
        return np.frombuffer(kernel_m4.stack_after(lambda: kernel_m4.call(name, *arguments)), "u1")

    first, second = map(stack_after, rng.integers(-spec.HALF, spec.HALF + 1, (2, P)))
    assert len(first) > P
    assert np.count_nonzero(first != second) <= 16
