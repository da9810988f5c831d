"""kernels/pack23.h and kernels/short23.h against their definitions."""

import numpy as np
import pytest

from support.library.mldsa_calls import Q, dirty, kernel, packed

TOPS = {3: 2, 4: 4, 10: 0, 13: 2**12, 18: 2**17, 20: 2**19}


def field_patterns(rng, width):
    largest = 2**width - 1
    return [np.full(256, largest), rng.choice([0, largest], 256), rng.integers(2**width, size=256)]


@pytest.mark.parametrize("width", [3, 4, 18, 20])
def test_pack_cuts_fields_to_their_width(any_target, rng, width):
    for fields in field_patterns(rng, width):
        out, excess = dirty(32 * width), rng.integers(-9, 9, 256) << width
        kernel(any_target, "pack23", out, np.int32(TOPS[width] - fields + excess), width)
        assert out == packed(fields, width)


@pytest.mark.parametrize("width", TOPS)
def test_unpack(any_target, rng, width):
    for fields in field_patterns(rng, width):
        out = np.zeros(256, np.int32)
        kernel(any_target, "unpack23", out, packed(fields, width), width)
        assert np.array_equal(out, TOPS[width] - (fields << (13 if width == 10 else 0)))


def test_split(any_target, rng):
    edges = [0, 1, 4095, 4096, 4097, 8191, 8192, Q - 4098, Q - 4097, Q - 4096, Q - 2, Q - 1]
    for t in (rng.choice(edges, 256) * rng.choice([-1, 1], 256), rng.integers(1 - Q, Q, 256)):
        t1, t0 = dirty(320), dirty(416)
        kernel(any_target, "pack23_split", t1, t0, np.int32(t))
        low = (t % Q + 4095) % 8192 - 4095
        assert (t1, t0) == (packed((t % Q - low) >> 13, 10), packed(4096 - low, 13))


@pytest.mark.parametrize("eta", [2, 4])
def test_short(any_target, rng, eta):
    limit = 15 if eta == 2 else 9
    blocks = [rng.integers(16, size=272) for _ in range(3)]
    for nibbles in (*blocks, rng.integers(limit, size=272), rng.integers(limit, 16, 272)):
        state = np.zeros(50, np.uint32)
        kernel(any_target, "keccak_xor_lanes", state, packed(nibbles, 4) + rng.bytes(64), 25)
        for wanted in (1, 15, 16, 17, 32, 100, 256, 272):
            expected = (eta - nibbles[nibbles < limit] % (2 * eta + 1))[:wanted].tolist()
            out = np.full(wanted, 99, np.int32)
            assert kernel(any_target, "short23", out, wanted, state, eta) == len(expected)
            assert out.tolist() == expected + [99] * (wanted - len(expected))
