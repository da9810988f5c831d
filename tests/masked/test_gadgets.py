"""Each gadget against its unmasked meaning, on the host and on the Cortex-M4."""

import numpy as np
import pytest

from support.library import shares
from support.library.calls import OK
from support.library.shares import MASKS, in_polynomials
from support.oracles.polynomials import compress, pack

Q = 3329
WIDE_Q = 67084289
MODULI = [Q, 8192]


@pytest.fixture
def target(kernel_target):
    shares.start_masks(kernel_target)
    return kernel_target


def dirty_poly():
    return np.full((2, 256), 0xEEEE, np.uint16)


def dirty_wide():
    return np.full((2, 256), -0x11111112, np.int32)


@pytest.mark.parametrize("count", range(1, 17))
def test_transpositions(target, rng, count):
    values = rng.integers(0, 2**count, 256)
    share = values.astype(np.uint16)
    target.call("pqlab_share_to_planes", share, count)
    assert (shares.from_planes(share, count) == values).all()
    share[16 * count :] = 0xEEEE
    target.call("pqlab_share_from_planes", share, count)
    assert (share == values).all()


@pytest.mark.parametrize("width", [1, 3, 4, 5, 6, 8, 10, 11, 12, 13])
def test_packing(target, rng, width):
    values = rng.integers(0, 2**16, 256)
    packed, share = bytearray(32 * width), dirty_poly()[0]
    target.call("pqlab_share_pack", packed, values.astype(np.uint16), width)
    assert packed == pack(values % 2**width, width)
    target.call(f"pqlab_share_unpack{target.suffix}", share, bytes(packed), width)
    assert (share == values % 2**width).all()
    share = dirty_poly()[0]
    target.call("pqlab_share_unpack_planes", share, bytes(packed), width)
    assert (shares.from_planes(share, width) == values % 2**width).all()


def test_bits_to_a_plane(target):
    for values in np.arange(256) >> np.arange(8)[:, None] & 1:
        share = dirty_poly()[0]
        target.call("pqlab_plane_from_bits", share, pack(values, 1))
        assert (shares.from_planes(share, 1) == values).all()


GATES = {
    "and": (2, lambda x, y, _: [x & y, y], False),
    "add": (3, lambda x, carry, y: [(x + carry + y) % 2, (x + carry + y) // 2, y], False),
    "add_shares": (2, lambda x, carry, _: [(x + carry) % 2, (x + carry) // 2], True),
}


def run_gate(target, name):
    """Every combination of six input shares and the fresh bit stands in the 256 positions."""
    bits = (np.arange(256) >> np.arange(7)[:, None] & 1).astype(np.uint8)
    poly = np.zeros((2, 16, 32), np.uint8)
    poly[:, :3] = np.packbits(bits[:6], axis=1).reshape(2, 3, 32)
    gate = f"pqlab_masked_{name}{target.suffix}"
    target.call("support_gate", gate, GATES[name][0], poly, np.packbits(bits[6]))
    return bits[:6].reshape(2, 3, 256), np.unpackbits(poly, axis=2)


@pytest.mark.parametrize("name", GATES)
def test_gates_on_every_input(kernel_host, kernel_m4, name):
    operands, meaning, adds_shares = GATES[name]
    before, after = run_gate(kernel_m4, name)
    x, y, z = before[0] ^ before[1]
    expected = meaning(before[:, 0].sum(axis=0) if adds_shares else x, y, z)
    assert ((after[0] ^ after[1])[:operands] == expected).all()
    assert (after == run_gate(kernel_host, name)[1]).all()


@pytest.mark.parametrize("modulus", MODULI)
def test_masks_are_the_two_leading_digits_of_a_random_fraction(target, rng, modulus):
    for word in (0, 1, 2**31, 2**32 - 1, *map(int, rng.integers(0, 2**32, 20))):
        low, high = divmod(word * modulus**2 >> 32, modulus)
        assert target.call("support_pair_mask", word, modulus) == low | high << 16


@pytest.mark.parametrize("modulus", MODULI)
def test_refresh_keeps_every_value(target, rng, modulus):
    for values in in_polynomials(np.arange(modulus)):
        poly = shares.arithmetic(rng, values, modulus)
        before = poly.copy()
        assert target.call("pqlab_masked_refresh", poly, modulus, MASKS) == OK
        assert (shares.arithmetic_value(poly, modulus) == values).all()
        assert (poly != before).mean() > 0.95


@pytest.mark.parametrize("length", [4, 32, 256, 352])
def test_refresh_and_release_of_bytes(target, rng, length):
    value, out = rng.bytes(length), bytearray(length)
    both = shares.boolean(rng, value)
    before = both.copy()
    assert target.call("support_release", out, both, length, 0, MASKS) == OK
    assert out == value == shares.boolean_value(both)
    assert (both.view(np.uint32) != before.view(np.uint32)).all()


@pytest.mark.parametrize("modulus", MODULI)
def test_release_of_a_polynomial(target, rng, modulus):
    values, out = rng.integers(0, modulus, 256), dirty_poly()[0]
    poly = shares.arithmetic(rng, values, modulus)
    assert target.call("support_release", out, poly, 512, modulus, MASKS) == OK
    assert (out == values).all()


@pytest.mark.parametrize(
    ("factor", "offset", "modulus"), [(1665, 0, Q), (Q - 1, 5, Q), (16, 5, 8192)]
)
@pytest.mark.parametrize("seed", [0, 1, 2, 3])
def test_lift_of_every_pair_of_five_bit_shares(target, factor, offset, modulus, seed):
    shares.start_masks(target, seed)
    for pairs in in_polynomials(np.arange(1024)):
        first, second = np.divmod(pairs, 32)
        poly = np.array([first, second], np.uint16)
        assert target.call("pqlab_masked_lift", poly, factor, offset, modulus, MASKS) == OK
        expected = first // 2 - second // 2 + factor * ((first ^ second) & 1) - offset
        assert (shares.arithmetic_value(poly, modulus) == expected % modulus).all()


@pytest.mark.parametrize("modulus", [37, WIDE_Q])
def test_wide_lift_of_every_pair_of_five_bit_shares(target, modulus):
    """With the small modulus, masks often reach its ends."""
    for pairs in in_polynomials(np.tile(np.arange(1024), 4)):
        first, second = np.divmod(pairs, 32)
        poly, wide = np.array([first, second], np.uint16), dirty_wide()
        assert target.call("pqlab_masked_lift32", wide, poly, 16, 5, modulus, MASKS) == OK
        expected = first // 2 - second // 2 + 16 * ((first ^ second) & 1) - 5
        assert (wide.sum(axis=0) % modulus == expected % modulus).all()
        hidden = first // 2 + 64 % modulus * (first & 1) - wide[0]
        assert 0 <= hidden.min() < modulus / 16 < modulus * 15 / 16 < hidden.max() < modulus
        assert np.abs(wide).max() <= modulus + 32


@pytest.mark.parametrize("modulus", MODULI)
@pytest.mark.parametrize("eta", [2, 3, 4, 5])
def test_binomial_of_every_input(target, rng, eta, modulus):
    weight = np.array([number.bit_count() for number in range(2**eta)])
    for fields in in_polynomials(np.tile(np.arange(4**eta), 2)):
        poly, (first, second) = dirty_poly(), shares.boolean(rng, pack(fields, 2 * eta))
        arguments = (poly, first.tobytes(), second.tobytes(), eta, modulus, MASKS)
        assert target.call("pqlab_masked_binomial", *arguments) == OK
        expected = weight[fields % 2**eta] - weight[fields >> eta]
        assert (shares.arithmetic_value(poly, modulus) == expected % modulus).all()


@pytest.mark.parametrize(("bits", "kept"), [(14, 10), (10, 1), (11, 3), (11, 4), (11, 6), (13, 13)])
def test_truncation_of_every_value(target, rng, bits, kept):
    for values in in_polynomials(np.arange(2**bits)):
        poly = shares.arithmetic(rng, values + (rng.integers(0, 8, 256) << bits), 2**16)
        assert target.call("pqlab_masked_truncate", poly, bits, kept, MASKS) == OK
        assert (shares.planes_value(poly, kept) == values >> bits - kept).all()


@pytest.mark.parametrize("bits", [1, 4, 5, 10, 11])
def test_compression_of_every_value(target, rng, bits):
    for values in in_polynomials(np.arange(Q)):
        poly = shares.arithmetic(rng, values, Q)
        assert target.call("pqlab_masked_compress", poly, bits, MASKS) == OK
        assert (shares.planes_value(poly, bits) == compress(values, bits)).all()


@pytest.mark.parametrize("bits", [1, 4, 5, 10, 11])
def test_compression_of_every_sharing_of_the_values_nearest_to_a_rounding_edge(target, bits):
    """Two shares lose under 2.2 units of 2^-13, and only one value is within 3.6 above an edge."""
    twice_the_distance = (2 * (np.arange(Q) << bits) + Q) % (2 * Q)
    for value in np.argsort(twice_the_distance)[[0, 1, -1]]:
        for masks in in_polynomials(np.arange(Q)):
            poly = np.array([(value - masks) % Q, masks], np.uint16)
            assert target.call("pqlab_masked_compress", poly, bits, MASKS) == OK
            assert (shares.planes_value(poly, bits) == compress(value, bits)).all()


@pytest.mark.parametrize("bits", [1, 4, 5, 10, 11])
@pytest.mark.parametrize("multiple", [-4, 3])
def test_compression_of_unreduced_shares_at_a_rounding_edge(target, bits, multiple):
    twice_the_distance = (2 * (np.arange(Q) << bits) + Q) % (2 * Q)
    for value in np.argsort(twice_the_distance)[[0, -1]]:
        for masks in in_polynomials(np.arange(Q)):
            signed = np.array([(value - masks) % Q, masks], np.int16) + multiple * Q
            poly = signed.view(np.uint16)
            assert target.call("pqlab_masked_compress", poly, bits, MASKS) == OK
            assert (shares.planes_value(poly, bits) == compress(value, bits)).all()


@pytest.mark.parametrize("bits", [4, 11])
def test_compression_of_a_sum_leaves_the_addend(target, rng, bits):
    values = rng.integers(0, Q, 256)
    addend = rng.integers(-1664, 1665, (2, 256)).astype(np.int16)
    poly, given = shares.arithmetic(rng, (values - addend.sum(axis=0)) % Q, Q), addend.copy()
    assert target.call("pqlab_masked_compress_sum", poly, addend, bits, MASKS) == OK
    assert (shares.planes_value(poly, bits) == compress(values, bits)).all()
    assert (addend == given).all()


def verdict(target, rng, comparisons):
    equal = np.zeros((2, 8), np.uint32)
    target.call("pqlab_masked_compare_start", equal)
    for values, expected, width in comparisons:
        poly = shares.in_planes(rng, values)
        target.call("pqlab_masked_match", poly, pack(expected, width), width)
        assert target.call("pqlab_masked_require_planes", equal, poly, width, MASKS) == OK
    accepted, rejected = rng.bytes(32), rng.bytes(32)
    secret, rejection = shares.boolean(rng, accepted), shares.boolean(rng, rejected)
    assert target.call("pqlab_masked_select", secret, rejection, equal, MASKS) == OK
    return {accepted: True, rejected: False}[shares.boolean_value(secret)]


@pytest.mark.parametrize("width", [3, 4, 5, 6, 10, 11])
def test_comparison_sees_a_flip_in_each_plane_whatever_follows(target, rng, width):
    values = rng.integers(0, 2**width, 256)
    same = (values, values, width)
    assert verdict(target, rng, [same, same])
    for bit in range(width):
        flipped = values ^ (np.arange(256) == rng.integers(256)) << bit
        assert not verdict(target, rng, [(values, flipped, width), same])


@pytest.mark.parametrize(("modulus", "most"), [(Q, 2), (Q, 3), (8192, 5)])
def test_smallness_at_both_edges_wherever_a_share_wraps(target, rng, modulus, most):
    values = np.resize([*range(-7, 8), modulus // 2], 256)
    near_zero = np.arange(256) // 16
    for mask in near_zero, -near_zero, rng.integers(0, modulus, 256):
        poly = (np.array([values - mask, mask]) % modulus).astype(np.uint16)
        before = np.frombuffer(rng.bytes(32) if mask[0] else b"\xff" * 32, np.uint8)
        equal = shares.boolean(rng, before.tobytes())
        assert target.call("pqlab_masked_require_small", equal, poly, most, modulus, MASKS) == OK
        expected = shares.from_planes(np.tile(before, 16), 1) & (abs(values) <= most)
        assert (shares.from_planes(np.tile(equal[0] ^ equal[1], 16), 1) == expected).all()


def test_comparison_sees_a_flip_in_each_coefficient(target, rng):
    values = rng.integers(0, 8, 256)
    for place in np.identity(256, np.int64):
        assert not verdict(target, rng, [(values, values ^ place, 3)])
