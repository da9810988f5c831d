"""FIPS 204's NTT and Decompose as their definitions read."""

import numpy as np

from support.library.mldsa_calls import Q

POINTS = [pow(1753, 2 * int(f"{i:08b}"[::-1], 2) + 1, Q) for i in range(256)]
POWERS = np.array([[pow(point, j, Q) for j in range(256)] for point in POINTS])


def transform(a):
    return POWERS @ (a.astype(np.int64) % Q) % Q


def decompose(w, gamma2):
    """Algorithm 36."""
    r = w.astype(np.int64) % Q
    low = (r + gamma2 - 1) % (2 * gamma2) - (gamma2 - 1)
    wraps = r - low == Q - 1
    return np.where(wraps, 0, (r - low) // (2 * gamma2)), low - wraps
