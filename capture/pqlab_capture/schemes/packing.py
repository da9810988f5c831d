"""Numbers of any width as bytes, lowest bit first, which is how every family packs them."""

import numpy as np
from numpy.typing import NDArray

N = 256
"""The coefficients of a polynomial of ML-KEM, ML-DSA and Saber."""

Numbers = NDArray[np.int64]


def to_bits(numbers: Numbers, width: int) -> bytes:
    """The low `width` bits of each number, and zeros to the end of a byte."""
    bits = (numbers[..., None] >> np.arange(width) & 1).astype(np.uint8)
    return np.packbits(bits, bitorder="little").tobytes()


def first_numbers(data: bytes, count: int, width: int) -> Numbers:
    """The inverse of `to_bits`, for the first `count` numbers."""
    bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")[: count * width]
    return np.asarray(bits.reshape(count, width).astype(np.int64) @ (1 << np.arange(width)))


def from_bits(data: bytes, width: int) -> Numbers:
    """The inverse of `to_bits` for whole polynomials, with a row for each."""
    return first_numbers(data, 8 * len(data) // width, width).reshape(-1, N)
