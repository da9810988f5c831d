"""Plain polynomial arithmetic for the definitions of NTRU and NTRU Prime. Lowest degree first."""

import numpy as np

from pqlab_capture.schemes.packing import Numbers


def centred(numbers: Numbers, modulus: int) -> Numbers:
    """The representatives nearest to zero; for an even modulus, from -modulus / 2."""
    return (numbers + modulus // 2) % modulus - modulus // 2


def inverse(polynomial: Numbers, modulus: Numbers, prime: int) -> Numbers | None:
    """By Euclid's algorithm, with as many coefficients as `modulus` has. None if there is none."""
    size = len(modulus)
    # Each pair is a remainder, and the multiple of the polynomial that it is.
    high, low = np.zeros((2, 2, size), np.int64)
    high[0], low[0, : len(polynomial)], low[1, 0] = modulus % prime, polynomial % prime, 1
    while low[0].any():
        top, degree = (int(np.flatnonzero(pair[0])[-1]) for pair in (high, low))
        unit = pow(int(low[0, degree]), -1, prime)
        if degree == 0:
            return centred(low[1] * unit, prime)
        shift = top - degree
        if shift >= 0:
            high[:, shift:] = (
                high[:, shift:] - high[0, top] * unit * low[:, : size - shift]
            ) % prime
        if shift < 0 or not high[0].any():
            high, low = low, high
    return None
