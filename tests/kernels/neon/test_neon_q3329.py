"""ML-KEM's kernels at the ends of their ranges."""

import numpy as np
import pytest

from codegen.common.q3329 import OPERAND, SCALE, Q, factor
from pqlab_capture.targets.neon.calls import Within
from support.neon.twins import agree, byte_strings, extremes, room, signed

WEIGHTS = (0, 1, -1353, 1664, -1664)
EVERY_HALFWORD = np.arange(2**16).astype(np.int16).reshape(-1, 256)


def anything(rng, count=256):
    return extremes(rng, np.int16, -(2**15), 2**15 - 1, count)


def test_forward(caller, rng):
    agree(caller, "q3329_forward", zip(signed(rng, np.int16, OPERAND)), modulus=Q)


def test_inverse(caller, rng):
    agree(caller, "q3329_inverse", zip(signed(rng, np.int16, Q)), modulus=Q, bound=Q)


@pytest.mark.parametrize("rank", [2, 3, 4])
@pytest.mark.parametrize("suffix", ["neon", "portable"])
def test_asymmetric_product_is_the_plain_one(caller, rng, rank, suffix):
    count = 256 * rank
    operands = anything(rng), signed(rng, np.int16, OPERAND, count), anything(rng, count)
    for before, a, b in zip(*operands, strict=True):
        space = room(count // 2, np.int16)
        twisted = caller.call(f"pqlab_q3329_twist_{suffix}", space, b, rank).arrays[0]
        for weight in WEIGHTS:
            name = f"pqlab_q3329_dot_twisted_{suffix}"
            got = caller.call(name, before, a, b, twisted, weight, rank).arrays[0]
            plain = caller.call("pqlab_q3329_dot_portable", before, a, b, weight, rank).arrays[0]
            assert abs(got.astype(int)).max() <= Q
            assert not ((got - plain) % Q).any()


@pytest.mark.parametrize(("first", "length"), [(0, 256), (4, 44), (252, 4), (240, 16)])
@pytest.mark.parametrize("weight", WEIGHTS)
def test_multiply(caller, rng, first, length, weight):
    operands = anything(rng), signed(rng, np.int16, OPERAND, length), anything(rng)
    calls = [(*arrays, weight, first, length) for arrays in zip(*operands, strict=True)]
    agree(caller, "q3329_multiply", calls, modulus=Q, bound=Q if length == 256 else None)


def test_multiply_block(caller, rng):
    """Blocks that are all rejected, all kept, or keep few, leave every number of values waiting."""
    for b in anything(rng):
        blocks = [np.full(168, 255), np.where(np.arange(168) < 5, 0, 255), np.zeros(168)]
        blocks = [*blocks, *rng.integers(256, size=(4, 168))]
        sums = []
        for suffix in ("neon", "portable"):
            total, progress = b[::-1], np.array([-1353, 0, 0, 0], np.int32)
            for block in blocks:
                name = f"pqlab_q3329_multiply_block_{suffix}"
                total, _, _, progress = caller.call(
                    name, total, block.astype(np.uint8), b, progress
                ).arrays
            assert progress[1] >= 256
            sums.append(total)
        assert not ((sums[0] - sums[1]) % Q).any()


def test_decode_and_add_message(caller, rng):
    a = signed(rng, np.int16, 2**14 - 1)
    for d in (4, 5):
        operands = zip(signed(rng, np.int16, Q), byte_strings(rng, 32 * d), strict=True)
        agree(caller, "q3329_decode", [(room(32), w, d, packed) for w, packed in operands])
    agree(caller, "q3329_add_message", zip(a, byte_strings(rng, 32), strict=True))


@pytest.mark.parametrize("w", [1, pow(SCALE, -1, Q), Q - 1])
def test_pack_every_halfword(caller, w):
    agree(caller, "q3329_pack", [(room(384), a, factor(w)) for a in EVERY_HALFWORD])


@pytest.mark.parametrize("length", [32, 1024])
def test_unpack(caller, rng, length):
    inputs = byte_strings(rng, length * 3 // 2)
    agree(caller, "q3329_unpack", [(room(length, np.int16), data, length) for data in inputs])


@pytest.mark.parametrize("value", [Q - 1, Q, 4095])
def test_unreduced_at_every_place(caller, value):
    for place in range(64):
        data = np.frombuffer((value << 12 * place).to_bytes(96, "little"), np.uint8)
        for suffix in ("neon", "portable"):
            found = caller.call(f"pqlab_q3329_unreduced_{suffix}", data, 64).result
            assert bool(found) == (value >= Q)


@pytest.mark.parametrize("d", [1, 4, 5, 10, 11])
def test_compress_and_decompress(caller, rng, d):
    agree(caller, "q3329_compress", [(room(32 * d), a, d) for a in EVERY_HALFWORD])
    inputs = byte_strings(rng, 32 * d)
    agree(caller, "q3329_decompress", [(room(256, np.int16), data, d) for data in inputs])
    a = anything(rng)[-1]
    apart = caller.call("pqlab_q3329_compress_neon", room(32 * d), a, d).arrays[0]
    in_place = caller.call("pqlab_q3329_compress_neon", Within(1, 0), a, d).arrays[0]
    assert in_place.tobytes()[: 32 * d] == apart.tobytes()


@pytest.mark.parametrize("d", [4, 5, 10, 11])
@pytest.mark.parametrize("suffix", ["neon", "portable"])
def test_mismatch(caller, rng, d, suffix):
    name = f"pqlab_q3329_mismatch_{suffix}"
    for a in signed(rng, np.int16, 2 * Q):
        packed = caller.call("pqlab_q3329_compress_portable", room(32 * d), a, d).arrays[0]
        assert caller.call(name, packed, a, d).result % 2**32 == 0
    for bit in (*range(8 * d), *range(240 * d, 256 * d)):
        forged = packed.copy()
        forged[bit // 8] ^= 1 << bit % 8
        assert caller.call(name, forged, a, d).result % 2**32 != 0


@pytest.mark.parametrize(("wanted", "groups"), [(1, 7), (17, 7), (256, 7), (256, 1)])
def test_accept(caller, rng, wanted, groups):
    near = sum(int(v) << 12 * i for i, v in enumerate(rng.integers(Q - 1, Q + 1, 16 * groups)))
    near = np.frombuffer(near.to_bytes(24 * groups, "little"), np.uint8)
    space = room(min(16 * groups, wanted + 15), np.int16)
    for lanes in (near, *byte_strings(rng, 24 * groups)):
        tuned, twin = (
            caller.call(f"pqlab_q3329_accept_{suffix}", space, wanted, lanes, groups)
            for suffix in ("neon", "portable")
        )
        assert tuned.result == twin.result
        assert (tuned.arrays[0] == twin.arrays[0])[: twin.result].all()


def test_binomials(caller, rng):
    calls = list(zip(signed(rng, np.int16, 2**15 - 3), byte_strings(rng, 128), strict=True))
    agree(caller, "q3329_binomial2", calls)
    agree(caller, "q3329_add_binomial2", calls)
    agree(caller, "q3329_binomial3", zip(byte_strings(rng, 512)))
