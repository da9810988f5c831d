"""The window against Compress, wherever its rounding errors could matter."""

import numpy as np
import pytest

from support.library import shares
from support.library.calls import OK
from support.library.shares import MASKS, in_polynomials
from support.oracles.polynomials import compress, pack

Q = 3329
WIDTHS = [4, 5, 10, 11]
# By the noise, from -2 to 2: a nibble that gives it.
NIBBLES = np.array([0b1100, 0b0100, 0b0101, 0b0001, 0b0011])


@pytest.fixture
def target(kernel_target):
    shares.start_masks(kernel_target)
    return kernel_target


def meets(target, rng, product, nibbles, message, expected, width):
    noise, bits = (shares.boolean(rng, each) for each in (pack(nibbles, 4), pack(message, 1)))
    out = np.full((2, 256), 0xEEEE, np.uint16)
    terms = product.astype(np.int16), noise.tobytes() + bits.tobytes()
    assert target.call("support_window", out, *terms, pack(expected, width), width, MASKS) == OK
    return shares.planes_value(out, width) == 2**width - 1


def product_for(rng, values, noise, message, width):
    """Shares from all over the range that is allowed."""
    product = values - noise - (width <= 5) * message * 1665
    mask = rng.integers(-Q, Q + 1, 256)
    return np.array([(product - mask) % Q - Q * rng.integers(0, 2, 256), mask])


@pytest.mark.parametrize("width", WIDTHS)
def test_every_value_meets_its_own_and_neither_neighbour(target, rng, width):
    for values in in_polynomials(np.arange(Q)):
        nibbles, message = rng.integers(0, 16, 256), rng.integers(0, 2, 256)
        noise = (nibbles[:, None] >> np.arange(4) & 1) @ [1, 1, -1, -1]
        product, own = product_for(rng, values, noise, message, width), compress(values, width)
        for off in 0, 1, -1, rng.integers(1, 2**width, 256):
            met = meets(target, rng, product, nibbles, message, (own + off) % 2**width, width)
            assert (met == (off == 0)).all()


@pytest.mark.parametrize("width", WIDTHS)
def test_the_kernels_centre_every_interval(target, width):
    """So all intervals of one length are the same case to the gates."""
    integers = np.arange(-Q, 2 * Q)
    rounded = ((integers << width) + Q // 2) // Q
    for values in in_polynomials(np.arange(2**width)):
        middle = (np.searchsorted(rounded, values) + np.searchsorted(rounded, values + 1) - 1) / 2
        for a in -Q, 0, Q:
            share, out = np.full(256, a, np.int16), values.astype(np.uint16)
            step = (-Q << 15 - width) % 2**32
            target.call(f"pqlab_share_turn_from{target.suffix}", out, share, step, 0)
            error = (out - (a + 3 - middle) * 2**15 / Q + 2**14) % 2**15 - 2**14
            assert -1.04 < error.min() <= error.max() < 0.04
    for values in in_polynomials(np.arange(-Q, Q + 1)):
        out = np.zeros(256, np.int16)
        target.call(f"pqlab_share_turn{target.suffix}", out, values.astype(np.int16))
        error = (out - values * 2.0**15 / Q + 2**14) % 2**15 - 2**14
        assert -1.02 < error.min() <= error.max() < 0.02


@pytest.mark.parametrize("width", WIDTHS)
def test_both_sides_of_both_ends_under_every_mask(kernel_host, rng, width):
    """For an interval of each length, with the least and the most noise, and either message."""
    shares.start_masks(kernel_host)
    lengths = np.bincount(compress(np.arange(Q), width))
    for c in lengths.argmin(), lengths.argmax():
        around = np.arange(-300, 300) + c * Q // 2**width
        first, last = around[compress(around, width) == c][[0, -1]]
        cases = np.meshgrid([first - 1, first, last, last + 1], [-2, 2], [0, 1], np.arange(Q))
        for value, noise, message, mask in zip(
            *(in_polynomials(each.ravel()) for each in cases), strict=True
        ):
            product = np.array([(value - noise - (width <= 5) * message * 1665 - mask) % Q, mask])
            expected = np.full(256, c)
            met = meets(kernel_host, rng, product, NIBBLES[noise + 2], message, expected, width)
            assert (met == (compress(value, width) == c)).all()
