"""Values in shares, as masked/gadgets/poly.h lays them out."""

import numpy as np

MASKS = "support_masks"
WIDE_Q = 8380417
# The coefficient that each bit of a plane stands for.
_WORD, _BIT = np.divmod(np.arange(256), 32)
_ORDER = 2 * (_WORD + 8 * (_BIT % 16)) + _BIT // 16


def start_masks(target, seed=1, failing_call=0):
    target.call("support_masks_start", seed, failing_call)


def arithmetic(rng, values, modulus):
    mask = rng.integers(0, modulus, 256)
    return np.array([(values - mask) % modulus, mask], np.uint16)


def arithmetic_value(poly, modulus):
    assert 0 <= poly.min() <= poly.max() < modulus
    return poly.sum(axis=0) % modulus


def boolean(rng, data):
    mask = np.frombuffer(rng.bytes(len(data)), np.uint8)
    return np.array([np.frombuffer(data, np.uint8) ^ mask, mask])


def boolean_value(shares):
    return (shares[0] ^ shares[1]).tobytes()


def to_planes(values):
    bits = np.asarray(values)[_ORDER] >> np.arange(16)[:, None] & 1
    return np.packbits(bits.astype(np.uint8), bitorder="little").view(np.uint16)


def from_planes(share, count):
    bits = np.unpackbits(share.view(np.uint8), bitorder="little").reshape(16, 256)[:count]
    values = np.zeros(256, np.int64)
    values[_ORDER] = (bits.astype(np.int64) << np.arange(count)[:, None]).sum(axis=0)
    return values


def in_planes(rng, values):
    return boolean(rng, to_planes(values).tobytes()).view(np.uint16)


def planes_value(poly, count):
    return from_planes(poly[0] ^ poly[1], count)


def wide(rng, values):
    """Shares mod ML-DSA's Q, as any representatives that a gadget must take."""
    mask = rng.integers(0, WIDE_Q, 256)
    shares = np.array([(values - mask) % WIDE_Q, mask]) + WIDE_Q * rng.integers(-128, 128, (2, 256))
    return shares.astype(np.int32)


def in_polynomials(values):
    """Rows of 256, the last filled up from the start."""
    return np.resize(values, -(-len(values) // 256) * 256).reshape(-1, 256)
