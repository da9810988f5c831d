"""Inputs and schoolbook answers for kernels/trits_multiply.h."""

import numpy as np

LENGTH, PRIME_DEGREE = 864, 761
DEGREES = [677, 701, PRIME_DEGREE, 821]
LEAVES = [88, 96, 104]


def padded(values):
    return np.pad(values, (0, LENGTH - len(values))).astype(np.int8)


def schoolbook(a, b, n):
    full = np.append(np.convolve(a[:n].astype(int), b[:n].astype(int)), 0)
    folded = full[:n] + full[n:]
    folded += np.append(0, full[n:-1]) if n == PRIME_DEGREE else -folded[-1]
    return padded((folded + 1) % 3 - 1)


def random_pair(rng, n):
    return [padded(values) for values in rng.integers(-1, 2, (2, n))]


def pairs(rng, n):
    """Constants give the largest sums in the plain products, and steps in Karatsuba's others."""
    index = np.arange(n)
    constants = [padded(np.full(n, value)) for value in (-1, 0, 1)]
    steps = [padded(-(index // (leaf << level) % 2)) for leaf in LEAVES for level in range(3)]
    ends = [padded(index == place) for place in (0, 1, n - 1)]
    cases = [(a, b) for a in constants for b in constants]
    cases += [(a, b) for a in steps for b in (a, padded(-1 - a[:n]), padded(1 + 2 * a[:n]))]
    cases += [(a, b) for a in ends for b in (a, random_pair(rng, n)[0])]
    cases += [tuple(map(padded, rng.choice([-1] * 9 + [0, 1], (2, n)))) for _ in range(3)]
    return cases + [random_pair(rng, n) for _ in range(4)]
