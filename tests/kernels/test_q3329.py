"""Both twins of each kernel mod 3329 against the definitions, at the extremes of their ranges."""

import itertools

import numpy as np
import pytest

from codegen.common import q3329_checksum
from codegen.common.asm import Assembly
from codegen.cortex_m4 import q3329_frame as q3329_m4
from codegen.cortex_m4 import q3329_multiply as q3329_multiply_m4
from codegen.cortex_m4 import q3329_ntt as q3329_ntt_m4
from codegen.cortex_m4 import q3329_pack as q3329_pack_m4
from support.oracles.polynomials import centre, negacyclic, pack, unpack

Q, CENTRED, OPERAND = 3329, 1664, 4096
SCALE = -pow(2**32, -1, Q) % Q
DISCARD, ADD_PLAIN, ADD_SCALED = 0, 1, -1353
WIDTHS = [1, 4, 5, 10, 11]

# FIPS 203, (4.12): pair i is the polynomial modulo x^2 - ROOTS[i].
ROOTS = np.array([pow(17, 2 * int(f"{i:07b}"[::-1], 2) + 1, Q) for i in range(128)])
POWERS = np.array([[pow(int(root), j, Q) for j in range(128)] for root in ROOTS])
EVERY_HALFWORD = np.arange(-(2**15), 2**15).reshape(-1, 256)


@pytest.fixture
def run(any_target):
    def call(name, *arguments):
        words = [item % 2**32 if isinstance(item, int) else item for item in arguments]
        return any_target.call(f"pqlab_q3329_{name}{any_target.suffix}", *words)

    return call


def poly(values):
    return np.array(values, np.int16)


def factor(value):
    return round(2**32 * (value % Q) / Q)


def ntt(a):
    return (POWERS @ a.astype(np.int64).reshape(128, 2) % Q).ravel()


def pointwise(a, b):
    (a0, a1), (b0, b1) = (x.astype(np.int64).reshape(128, 2).T for x in (a, b))
    return np.stack([a0 * b0 + a1 * b1 * ROOTS, a0 * b1 + a1 * b0], axis=1).ravel()


def extremes(rng, low, high, count=2):
    """Polynomials at the ends of a range, and some within it."""
    yield from (np.full(256, end) for end in (low, high))
    for _ in range(count):
        yield rng.choice([low, high], 256)
        yield rng.integers(low, high + 1, 256)


def interleave(data):
    bits = unpack(data, 1).reshape(-1, 32, 2).transpose(0, 2, 1)
    return np.frombuffer(pack(bits, 1), np.uint32).copy()


def test_forward(run, rng):
    for a in extremes(rng, -OPERAND, OPERAND, 10):
        run("forward", result := poly(a))
        assert np.array_equal(result % Q, ntt(a))


@pytest.mark.parametrize("sign", [1, -1])
def test_forward_where_every_layer_adds_the_most(run, sign):
    a = np.zeros((128, 2), np.int64)
    a[0] = sign * OPERAND
    for word in 2 ** np.arange(7):
        a[word] = sign * CENTRED * pow(int(POWERS[0, word]), -1, Q) % Q
    run("forward", result := poly(a.ravel()))
    assert np.array_equal(result % Q, ntt(a))
    assert result[1] == sign * (OPERAND + 7 * CENTRED)


def test_inverse(run, rng):
    # The sums of the first two layers, then one word that adds the most in each later layer.
    worst = np.repeat(np.isin(np.arange(128), [0, 1, 2, 3, 4, 8, 16, 32, 64]) * CENTRED, 2)
    for a in (worst, -worst, *extremes(rng, -CENTRED, CENTRED, 10)):
        run("inverse", result := poly(a))
        assert np.abs(result).max() <= CENTRED
        assert np.array_equal(ntt(result) * SCALE % Q, a % Q)


def test_kernels_together_multiply_in_the_ring(run, rng):
    a, b = rng.integers(0, Q, (2, 256))
    left, right, product = poly(a), poly(b), poly([0] * 256)
    run("forward", left)
    run("reduce", left, factor(1))
    run("forward", right)
    run("multiply", product, left, right, DISCARD, 0, 256)
    run("inverse", product)
    assert np.array_equal(product, centre(negacyclic(a, b), Q))


@pytest.mark.parametrize("weight", [DISCARD, ADD_PLAIN, ADD_SCALED, CENTRED])
@pytest.mark.parametrize("rank", [1, 2, 3, 4])
def test_products(run, rng, rank, weight):
    halfwords = list(extremes(rng, -(2**15), 2**15 - 1, 1))
    for a, b in itertools.product(extremes(rng, -OPERAND, OPERAND, 1), halfwords):
        left, right = (poly([np.roll(x, j) for j in range(rank)]) for x in (a, b))
        total = poly(b[::-1])
        expected = SCALE * (weight * b[::-1] + sum(map(pointwise, left, right)))
        if rank == 1:
            run("multiply", total, left, right, weight, 0, 256)
        else:
            run("dot", total, left, right, weight, rank)
        assert np.array_equal(total, centre(expected, Q))


@pytest.mark.parametrize(("first", "length"), [(0, 4), (4, 60), (100, 8), (252, 4)])
def test_product_of_a_part_leaves_the_rest(run, rng, first, length):
    a, b, before = rng.integers(0, Q, (3, 256))
    part, total = slice(first, first + length), poly(before)
    run("multiply", total, poly(a[part]), poly(b), ADD_SCALED, first, length)
    before[part] = centre(before + SCALE * pointwise(a, b), Q)[part]
    assert np.array_equal(total, before)


def test_add_and_subtract(run, rng):
    a, b = rng.integers(-(2**14), 2**14, (2, 256))
    for name, expected in (("add", a + b), ("subtract", a - b)):
        run(name, result := poly(a), poly(b))
        assert np.array_equal(result, expected)


@pytest.mark.parametrize("value", [1, ADD_SCALED])
def test_reduce_and_pack_every_halfword(run, value):
    for a in EVERY_HALFWORD:
        run("pack", packed := bytearray(384), poly(a), factor(value))
        run("reduce", reduced := poly(a), factor(value))
        assert np.array_equal(reduced, a * value % Q)
        assert packed == pack(reduced, 12)


@pytest.mark.parametrize("d", WIDTHS)
def test_compress_every_halfword(run, d):
    for a in EVERY_HALFWORD:
        run("compress", packed := bytearray(32 * d), poly(a), d)
        assert packed == pack(((a % Q << d) + Q // 2) // Q, d)


@pytest.mark.parametrize("d", WIDTHS[1:])
def test_mismatch_passes_every_value_and_sees_every_bit(run, rng, d):
    bound = CENTRED + 2 if d >= 10 else 2 * Q
    for a in np.resize(rng.permutation(2 * bound + 1) - bound, (bound // 128 + 1, 256)):
        packed = pack(((a % Q << d) + Q // 2) // Q, d)
        assert run("mismatch", packed, poly(a), d) == 0
    for bit in (*range(32 * d), *range(224 * d, 256 * d)):
        forged = (int.from_bytes(packed, "little") ^ 1 << bit).to_bytes(32 * d, "little")
        assert run("mismatch", forged, poly(a), d) != 0


def test_weigh(run, rng):
    for a, b in itertools.product(extremes(rng, -OPERAND, OPERAND), extremes(rng, -2047, 2047)):
        assert run("weigh", poly(a), poly(b)) % 2**32 == int(a @ b) % 2**32
        repeated = int(a @ np.tile(b[:16], 16))
        assert run("weigh_columns", poly(a), poly(b[:16])) % 2**32 == repeated % 2**32


def checksum(a, weights=None):
    return int(centre(SCALE * (a.astype(np.int64) @ (weights or q3329_checksum.weights())), Q))


def test_the_checksum_survives_the_inverse(run, rng):
    transformed = q3329_checksum.transformed(q3329_checksum.weights())
    for a in extremes(rng, -CENTRED, CENTRED):
        run("inverse", result := poly(a))
        assert checksum(result) == checksum(a, transformed)


def test_checksums_of_noise_and_message(any_target, run, rng):
    for data in (*(bytes([byte]) * 128 for byte in (0, 0x33, 0xCC, 0xFF)), rng.bytes(128)):
        for name, argument in (("binomial2", interleave(data)), ("message", data[:32])):
            run(f"add_{name}", added := poly([0] * 256), argument)
            found = any_target.call(f"pqlab_q3329_checksum_of_{name}", argument)
            assert found % 2**32 == checksum(added) % 2**32


@pytest.mark.parametrize("d", WIDTHS)
def test_decompress_every_value(run, rng, d):
    for y in (rng.permutation(2048) % 2**d).reshape(-1, 256):
        run("decompress", result := poly([0] * 256), pack(y, d), d)
        assert np.array_equal(result, (Q * y + 2 ** (d - 1)) >> d)


@pytest.mark.parametrize("d", [4, 5])
def test_decode_every_field_at_every_edge(run, rng, d):
    edges = np.add.outer([832, 833, 2496, 2497], [-Q, 0, Q]).ravel()
    fields, differences = rng.permutation(np.resize([*np.ndindex(2**d, 12)], (512, 2))).T
    v = (Q * fields + 2 ** (d - 1)) >> d
    for w in (v - edges[differences], rng.integers(-Q, Q + 1, 512)):
        for part in np.arange(512).reshape(2, 256):
            near = w[part].clip(-Q, Q)
            run("decode", message := bytearray(32), poly(near), d, pack(fields[part], d))
            assert message == pack((2 * ((v[part] - near) % Q) + Q // 2) // Q, 1)


def test_add_message(run, rng):
    for message in (bytes(32), b"\xff" * 32, rng.bytes(32)):
        a = rng.integers(-2000, 2000, 256)
        run("add_message", result := poly(a), message)
        assert np.array_equal(result, a + 1665 * unpack(message, 1))


def test_unpack_every_value(run, rng):
    for values in np.split(rng.permutation(4096), [32, 2048]):
        run("unpack", result := poly([0] * len(values)), pack(values, 12), len(values))
        assert np.array_equal(result, values)


@pytest.mark.parametrize("others", [0, 2047, Q - 1])
def test_one_unreduced_value_is_found_wherever_it_stands(run, others):
    for place, value in itertools.product(range(30, 64), (Q - 1, Q, 4095)):
        values = np.full(64, others)
        values[place] = value
        assert bool(run("unreduced", pack(values, 12), 64)) == (value >= Q)


@pytest.mark.parametrize(("wanted", "groups"), [(256, 7), (256, 1), (1, 7), (32, 7), (33, 3)])
def test_accept(run, rng, wanted, groups):
    edge = rng.choice([Q - 1, Q], 112)
    for candidates in (np.zeros(112), np.full(112, 4095), edge, rng.integers(0, 4096, 112)):
        expected = []
        for group in candidates.reshape(-1, 16)[:groups]:
            expected += list(group[group < Q]) if len(expected) < wanted else []
        out = poly([-1] * min(16 * groups, wanted + 15))
        count = run("accept", out, wanted, interleave(pack(candidates, 12)), groups)
        assert out[:count].tolist() == expected


@pytest.mark.parametrize("weight", [DISCARD, ADD_SCALED])
@pytest.mark.parametrize("acceptance", [0.05, 0.5, 0.81, 1])
def test_product_with_a_polynomial_sampled_block_by_block(run, rng, acceptance, weight):
    for b in extremes(rng, -(2**15), 2**15 - 1):
        total, progress, accepted = poly(b[::-1]), np.array([weight, 0, -1, -1], np.int32), []
        while len(accepted) < 256:
            assert progress[1] == len(accepted)
            block = np.where(rng.random(112) < acceptance, rng.integers(Q - 99, Q, 112), Q)
            accepted += list(block[block < Q])
            run("multiply_block", total, interleave(pack(block, 12)), poly(b), progress)
        assert progress[1] >= 256
        expected = SCALE * (weight * b[::-1] + pointwise(poly(accepted[:256]), b))
        assert np.array_equal(total, centre(expected, Q))


@pytest.mark.parametrize(
    ("name", "eta"), [("binomial2", 2), ("add_binomial2", 2), ("binomial3", 3)]
)
def test_binomial(run, rng, name, eta):
    for patterns in (np.arange(256), *rng.integers(0, 64, (4, 256))):
        data = pack(patterns, 2 * eta)
        up, down = unpack(data, 1).reshape(256, 2, eta).sum(axis=2).T
        before = rng.integers(-30000, 30000, 256)
        result, lanes = poly(before), interleave(data)
        if eta == 3:
            result[-96:] = lanes.view(np.int16)
        run(name, result, *[lanes] * (eta == 2))
        assert np.array_equal(result, up - down + before * name.startswith("add"))


@pytest.mark.parametrize(
    ("write", "limit"),
    [
        (q3329_ntt_m4.forward, 2 * Q),
        (q3329_ntt_m4.inverse, Q),
        (q3329_multiply_m4.dot, 2 * OPERAND),
        (q3329_pack_m4.compress, 23),
        (lambda _, offset: q3329_m4.check_offset(offset), 10),
    ],
    ids=["forward", "inverse", "dot", "compress", "offset"],
)
def test_contract_that_cannot_be_kept_is_refused(write, limit):
    with pytest.raises(AssertionError):
        write(Assembly(), limit)
