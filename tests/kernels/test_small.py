"""kernels/small.h against the twins. The library has them in every profile."""

import numpy as np
import pytest

from codegen.common.ntt23_ring import RESULT, SUM, TRANSFORMED, Q
from support.library.mldsa_calls import kernel
from support.library.residue import observe


@pytest.fixture(params=["m4", "m3"])
def core(request):
    return request.getfixturevalue(f"kernel_{request.param}")


def test_permutation(core, rng):
    for state in [np.zeros(50), np.full(50, 2**32 - 1), *rng.integers(2**32, size=(8, 50))]:
        twin, small = state.astype(np.uint32), state.astype(np.uint32)
        core.call("pqlab_keccak_f1600_portable", twin)
        kernel(core, "keccak_f1600_small", small)
        np.testing.assert_array_equal(small, twin)


def test_permutation_leaves_no_spilled_word(core, rng):
    states = rng.integers(2**32, size=(2, 50), dtype=np.uint32)
    calls = [lambda state=state: kernel(core, "keccak_f1600_small", state) for state in states]
    assert len(observe(core, calls)) == 1


@pytest.mark.parametrize("lanes", [0, 1, 2, 25])
def test_lanes(core, rng, lanes):
    data, twin = rng.bytes(8 * lanes), rng.integers(2**32, size=2 * lanes, dtype=np.uint32)
    small = twin.copy()
    core.call("pqlab_keccak_xor_lanes_portable", twin, data, lanes)
    kernel(core, "keccak_xor_lanes_small", small, data, lanes)
    np.testing.assert_array_equal(small, twin)
    expected, extracted = bytearray(8 * lanes), bytearray(8 * lanes)
    core.call("pqlab_keccak_extract_lanes_portable", expected, twin, lanes)
    kernel(core, "keccak_extract_lanes_small", extracted, twin, lanes)
    assert extracted == expected


@pytest.mark.parametrize(
    ("name", "bound", "result"), [("forward", Q, TRANSFORMED), ("inverse", SUM, RESULT)]
)
def test_transforms_at_the_ends_of_their_ranges(kernel_m4, rng, name, bound, result):
    signs = [np.ones(256), *(1 - 2 * (np.arange(256) >> bit & 1) for bit in range(8))]
    polys = [side * bound * sign for sign in signs for side in (1, -1)]
    for a in [*polys, *rng.integers(-bound, bound + 1, (8, 256))]:
        twin, small = a.astype(np.int32), a.astype(np.int32)
        kernel_m4.call(f"pqlab_ntt23_{name}_portable", twin)
        kernel(kernel_m4, f"ntt23_{name}_small", small)
        np.testing.assert_array_equal(small % Q, twin % Q)
        assert np.abs(small).max() <= result


@pytest.mark.parametrize("wanted", [1, 8, 9, 55, 56, 256])
def test_sum_with_sampled_entries(kernel_m4, rng, wanted):
    def as_bytes(fields):
        return b"".join(int(field).to_bytes(3, "little") for field in fields)

    edges = [0, Q - 1, Q, 2**23 - 1, 2**23, 2**23 + Q - 1, 2**24 - 1]
    for block in [*rng.choice(edges, (4, 56)), np.full(56, Q), rng.integers(2**24, size=56)]:
        state = np.zeros(50, np.uint32)
        kernel(kernel_m4, "keccak_xor_lanes", state, as_bytes(block), 21)
        b = rng.choice([-TRANSFORMED, TRANSFORMED, rng.integers(Q)], 56).astype(np.int32)
        before = as_bytes(rng.choice([0, 2**23 - 1, rng.integers(Q)], 56))
        results = []
        for version in ("portable", "small_m4"):
            total = bytearray(before)
            count = kernel_m4.call(f"pqlab_sum23_add_uniform_{version}", total, b, wanted, state)
            fields = np.frombuffer(total, np.uint8).reshape(56, 3) @ [1, 2**8, 2**16]
            assert fields.max() < 2**23
            results.append((count, (fields % Q).tolist()))
        assert results[0] == results[1]
