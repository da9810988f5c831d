"""Schoolbook arithmetic and bit packing, as the tests' reference."""

import numpy as np


def negacyclic(a, b):
    """The product in Z[x]/(x^256 + 1)."""
    full = np.append(np.convolve(a.astype(np.int64), b.astype(np.int64)), 0)
    return full[:256] - full[256:]


def inner_product(left, right):
    return sum(negacyclic(a, b) for a, b in zip(left, right, strict=True))


def pack(values, width):
    bits = (np.ravel(values).astype(np.int64)[:, None] >> np.arange(width)) & 1
    return np.packbits(bits.astype(np.uint8), bitorder="little").tobytes()


def unpack(data, width):
    bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
    return bits.reshape(-1, width).astype(np.int64) @ (1 << np.arange(width))


def centre(values, modulus):
    return (values + modulus // 2) % modulus - modulus // 2


def padded(values, length, kind):
    return np.pad(np.asarray(values), (0, length - len(values))).astype(kind)


def compress(values, width, q=3329):
    return ((values % q << width) + q // 2) // q % 2**width
