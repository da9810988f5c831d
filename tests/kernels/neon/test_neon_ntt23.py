"""ML-DSA's kernels at the ends of their ranges."""

import numpy as np
import pytest

from codegen.common.ntt23_ring import MAX_TERMS, PRODUCT, RESULT, SUM, TRANSFORMED, Q
from pqlab_capture.targets.neon.calls import Within
from support.neon.twins import agree, byte_strings, extremes, room, signed, unpacks_in_place

GAMMAS = ((Q - 1) // 88, (Q - 1) // 32)
INPUT = 7 * Q // 8


def test_transforms(caller, rng):
    agree(caller, "ntt23_forward", zip(signed(rng, np.int32, Q)), modulus=Q, bound=TRANSFORMED)
    agree(caller, "ntt23_inverse", zip(signed(rng, np.int32, SUM)), modulus=Q, bound=RESULT)


@pytest.mark.parametrize("terms", [1, 4, MAX_TERMS])
def test_dot(caller, rng, terms):
    a = signed(rng, np.int32, TRANSFORMED, 256 * terms)
    calls = [(room(256, np.int32), x, y, terms) for x in a for y in (a[0], a[-1])]
    agree(caller, "ntt23_dot", calls, modulus=Q, bound=PRODUCT)
    for operand in (1, 2):
        agree(caller, "ntt23_dot", [(Within(operand, 0), a[-1], a[-2], terms)])


def test_combine(caller, rng):
    a = signed(rng, np.int32, 2**20)
    agree(caller, "ntt23_combine", [(x, a[-1], -1, 1024) for x in a])
    agree(caller, "ntt23_combine", [(x, Within(0, 0), -1, 0) for x in a])


@pytest.mark.parametrize("width", [3, 4, 18, 20])
def test_pack(caller, rng, width):
    inputs = [*signed(rng, np.int32, 2 ** (width - 1)), *signed(rng, np.int32, 2**31 - 1)]
    agree(caller, "pack23", [(room(32 * width), a, width) for a in inputs])


@pytest.mark.parametrize("width", [3, 4, 10, 13, 18, 20])
def test_unpack(caller, rng, width):
    inputs = byte_strings(rng, 32 * width)
    agree(caller, "unpack23", [(room(256, np.int32), data, width) for data in inputs])
    assert unpacks_in_place(caller, "unpack23", inputs[-1], width)


def around(step, limit):
    """Polynomials with every multiple of `step` within the limit, and its neighbours."""
    multiples = np.arange(-(limit // step), limit // step + 1) * step
    values = np.add.outer(multiples, np.arange(-2, 3)).clip(-limit, limit)
    return list(np.resize(values, (values.size // 256 + 1, 256)).astype(np.int32))


def test_split(caller, rng):
    inputs = [*signed(rng, np.int32, Q - 1), *around(2**12, Q - 1)]
    agree(caller, "pack23_split", [(room(320), room(416), t) for t in inputs])


@pytest.mark.parametrize("gamma2", GAMMAS)
def test_high_parts_and_hints(caller, rng, gamma2):
    size = 192 if gamma2 == GAMMAS[0] else 128
    inputs = [*signed(rng, np.int32, INPUT), *around(gamma2, INPUT)]
    agree(caller, "round23_pack_high", [(room(size), w, gamma2) for w in inputs])
    changes = signed(rng, np.int32, 1)[-2:] + signed(rng, np.int32, 2**18 - 1)[-5:]
    calls = [
        (room(32), w, (w + c).clip(-INPUT, INPUT) - w, gamma2) for w in inputs for c in changes
    ]
    agree(caller, "round23_hints", calls)


def alone(values):
    """Each value in a polynomial of zeros, at a place that moves through every lane."""
    return [
        np.where(np.arange(256) == 37 * i % 256, value, 0).astype(np.int32)
        for i, value in enumerate(values)
    ]


@pytest.mark.parametrize("bound", [1, 2**17 - 78, 2**30 - 2])
def test_exceeds(caller, bound):
    inputs = alone([bound - 1, bound, 1 - bound, -bound, 2**30 - 1] * 8)
    agree(caller, "round23_exceeds", [(a, bound) for a in inputs], returns=True)


@pytest.mark.parametrize("gamma2", GAMMAS)
def test_low_exceeds(caller, gamma2):
    for bound in (1, gamma2 - 78, gamma2 - 1):
        offsets = [sign * bound + near for sign in (1, -1) for near in range(-2, 3)]
        steps = (-(INPUT // gamma2 // 2) + 1, -1, 0, 1, INPUT // gamma2 // 2 - 1)
        inputs = alone([2 * gamma2 * step + offset for step in steps for offset in offsets])
        agree(caller, "round23_low_exceeds", [(w, gamma2, bound) for w in inputs], returns=True)


@pytest.mark.parametrize("half", [0, 1])
def test_add_half(caller, rng, half):
    numbers = signed(rng, np.int32, 511)
    pairs = [first + 1024 * second for first in numbers for second in (numbers[2], numbers[-1])]
    agree(caller, "round23_add_half", [(numbers[-2], pair, half) for pair in pairs])


def states(rng):
    """Also with candidates on either side of Q: many, and few."""
    near = [rng.choice([Q - 1, Q, Q + 2**23 - 1], 56, p=[1 - p, p / 2, p / 2]) for p in (0.9, 0.1)]
    blocks = [b"".join(int(value).to_bytes(3, "little") for value in values) for values in near]
    return [*byte_strings(rng, 200), *(np.frombuffer(b + bytes(32), np.uint8) for b in blocks)]


@pytest.mark.parametrize("wanted", [1, 7, 8, 55, 256])
def test_uniform(caller, rng, wanted):
    calls = [(room(wanted, np.int32), wanted, state) for state in states(rng)]
    agree(caller, "uniform23", calls, returns=True, constant_time=False)
    for state in states(rng):
        sums = extremes(rng, np.uint32, 0, 2**23 - 1, wanted)
        sums = [total.view(np.uint8).reshape(-1, 4)[:, :3].flatten() for total in sums]
        factors = signed(rng, np.int32, TRANSFORMED, wanted)
        calls = [(sums[i], factors[j], wanted, state) for i, j in ((0, 1), (1, 0), (-1, -1))]
        agree(caller, "sum23_add_uniform", calls, returns=True)


@pytest.mark.parametrize("eta", [2, 4])
@pytest.mark.parametrize("wanted", [1, 9, 100, 256])
def test_short(caller, rng, eta, wanted):
    for state in byte_strings(rng, 200):
        tuned, twin = (
            caller.call(f"pqlab_short23_{suffix}", room(wanted, np.int32), wanted, state, eta)
            for suffix in ("neon", "portable")
        )
        assert tuned.result == twin.result
        assert (tuned.arrays[0] == twin.arrays[0])[: twin.result].all()
