"""Saber's packing, sampler and inner products against NumPy."""

import numpy as np
import pytest

from support.oracles.polynomials import centre, inner_product, pack, unpack


def patterns(rng, size):
    return [bytes(size), b"\xff" * size, b"\x0f" * size, rng.bytes(size), rng.bytes(size)]


@pytest.mark.parametrize(
    ("name", "width", "keep"), [("q", 13, 13), ("p", 10, 10), ("q_mod_p", 13, 10)]
)
def test_unpacking_centres(kernel_target, rng, name, width, keep):
    for data in patterns(rng, 32 * width):
        out = np.zeros(256, np.int32)
        kernel_target.call(f"pqlab_saber_unpack_{name}", out, data)
        np.testing.assert_array_equal(out, centre(unpack(data, width), 2**keep))


def test_packing_and_rounding(kernel_target, rng):
    for data in patterns(rng, 512):
        values = np.frombuffer(data, np.int16).astype(np.int32)
        packed, rounded = bytearray(416), bytearray(320)
        kernel_target.call("pqlab_saber_pack_q", packed, values)
        kernel_target.call("pqlab_saber_round", rounded, values.astype(np.uint16))
        assert packed == pack(values, 13)
        assert rounded == pack((values + 4) >> 3, 10)


def test_message_coding(kernel_target, saber, rng):
    shift, h2 = 10 - saber.t_bits, {3: 196, 4: 228, 6: 252}[saber.t_bits]
    for v in rng.integers(2**16, size=(16, 256), dtype=np.uint16):
        message, c = rng.bytes(32), rng.bytes(32 * saber.t_bits)
        encoded, decoded = bytearray(len(c)), bytearray(32)
        kernel_target.call("pqlab_saber_encode", encoded, v, message, saber.t_bits)
        kernel_target.call("pqlab_saber_decode", decoded, v, c, saber.t_bits)
        assert encoded == pack((v - 512 * unpack(message, 1) + 4) >> shift, saber.t_bits)
        assert decoded == pack((v - (unpack(c, saber.t_bits) << shift) + h2) >> 9, 1)


def test_sampler_on_every_field(kernel_target, saber):
    for fields in np.resize(np.arange(2**saber.mu), (4, 256)):
        for shifted in range(4):  # each value in each place of a word
            data, out = pack(np.roll(fields, shifted), saber.mu), np.zeros(256, np.int32)
            kernel_target.call("pqlab_saber_binomial", out, data, saber.mu)
            weights = unpack(data, 1).reshape(256, 2, -1).sum(axis=2)
            np.testing.assert_array_equal(out, weights[:, 0] - weights[:, 1])


def operands(rng, rank, low, high):
    """Pairs of b' and s: random, then those with the largest products."""
    shape = (rank, 256)
    yield rng.integers(1024, size=shape), rng.integers(low, high + 1, size=shape)
    for public in (511, 512):
        for secret in (low, high):
            yield np.full(shape, public), np.full(shape, secret)


def test_inner_product(target, saber, rng):
    for public, secret in operands(rng, saber.rank, -saber.mu // 2, saber.mu // 2):
        out = np.zeros(256, np.uint16)
        target.call(
            "pqlab_saber_inner_product", saber.symbol, out, pack(secret, 13), pack(public, 10)
        )
        np.testing.assert_array_equal(out, inner_product(public, secret) % 1024)


def test_masked_inner_product_multiplies_each_share(kernel_target, saber, rng):
    for public, share0 in operands(rng, saber.rank, -512, 511):
        share1 = rng.integers(8192, size=share0.shape)
        outs = np.zeros((2, 256), np.uint16)
        inputs = pack(share0, 13), pack(share1, 13), pack(public, 10)
        kernel_target.call("pqlab_masked_saber_inner_product", saber.symbol, *outs, *inputs)
        expected = [inner_product(public, share) % 1024 for share in (share0, share1)]
        np.testing.assert_array_equal(outs, expected)
