"""Inputs for kernels/sort.h and kernels/invert.h, and checks of inverses by multiplication."""

from functools import cache

import numpy as np

from support.oracles.polynomials import padded

SORT_LENGTH, LENGTH, FIELD_LENGTH = 832, 864, 768
PRIME, Q = 761, 4591
CYCLIC = (677, 701, 821)
COUNTS = (*range(1, 18), 31, 32, 33, 63, 64, 65, 129, 256, 511, 513, 676, 761, 820, 825, 832)


def unsorted(rng, count):
    """What follows the first `count` words must not get among them."""
    low, high = -(2**31), 2**31 - 1
    anything = rng.integers(low, high + 1, count)
    ends = rng.choice([low, low + 1, -1, 0, 1, high - 1, high], count)
    for words in (anything, np.sort(anything)[::-1], ends, rng.integers(2, size=count)):
        yield np.int32([*words, *rng.integers(low, high + 1, SORT_LENGTH - count)])


def modulus(n):
    return np.array([-1, -1, *[0] * (n - 2), 1] if n == PRIME else [1] * n)


def remainder(a, divisor, q):
    a, degree = np.array(a, np.int64) % q, len(divisor) - 1
    monic = divisor * pow(int(divisor[-1]), -1, q) % q
    for i in reversed(range(len(a) - degree)):
        a[i : i + degree + 1] = (a[i : i + degree + 1] - a[i + degree] * monic) % q
    return np.trim_zeros(a, "b")


def gcd(a, b, q):
    b = np.trim_zeros(np.array(b, np.int64) % q, "b")
    while len(b):
        a, b = b, remainder(a, b, q)
    return a


def is_inverse(out, a, n, q):
    product = np.convolve(np.int64(out), np.int64(a))
    return remainder(product, modulus(n), q).tolist() == [1]


def small_polynomials(rng, n):
    """Random ones first. The sparse and the short ones drive delta far from zero."""
    monomials = np.eye(n, dtype=np.int64)
    dense = rng.integers(-1, 2, (4, n))
    return [
        dense[0],
        monomials[0],
        -monomials[n - 1],
        np.ones(n, np.int64),
        dense[1] * (np.arange(n) < n // 3),
        dense[2] * (rng.integers(50, size=n) == 0),
        monomials[1],
        monomials[n // 2] - monomials[n - 2],
        dense[3],
    ]


@cache
def factor_mod3():
    """The factor of degree 19 of x^761 - x - 1, which it shares with x^(3^19) - x."""
    power = np.array([0, 1])
    for _ in range(19):
        power = remainder(np.kron(power, [1, 0, 0]), modulus(PRIME), 3)
    power[1] -= 1
    factor = gcd(modulus(PRIME), power, 3)
    assert len(factor) == 20
    return factor


def inputs_mod2(rng, n):
    """All but bit 0 is noise."""
    polynomials = [*small_polynomials(rng, n), np.zeros(n, np.int64)]
    return [padded(a % 2 + 2 * rng.integers(2**15, size=n), LENGTH, np.uint16) for a in polynomials]


def inputs_mod3(rng, n):
    polynomials = [*small_polynomials(rng, n), np.zeros(n)]
    if n == PRIME:
        factor = factor_mod3()
        multiple = np.convolve(factor, rng.integers(3, size=n - 19))
        polynomials += [(factor + 1) % 3 - 1, (multiple + 1) % 3 - 1]
    return [padded(a, LENGTH, np.int8) for a in polynomials]


def inputs_mod4591(rng):
    return [padded(a, FIELD_LENGTH, np.int8) for a in small_polynomials(rng, PRIME)]


def check_mod2(out, a, n):
    assert out.max() <= 1
    assert not out[n - 1 :].any()
    if len(remainder(a, modulus(n), 2)):
        assert is_inverse(out, a, n, 2)
    else:
        assert not out.any()


def check_mod3(out, mask, a, n):
    assert set(out.tolist()) <= {-1, 0, 1}
    assert not out[len(modulus(n)) - 1 :].any()
    if mask:
        assert mask == 0xFFFFFFFF
        assert is_inverse(out, a, n, 3)
    else:
        common = gcd(modulus(n), a, 3)
        assert len(common) > 1
        assert len(common) < len(modulus(n)) or not out.any()


def check_mod4591(out, small):
    assert abs(np.int64(out)).max() <= Q // 2
    assert not out[PRIME:].any()
    assert is_inverse(out, 3 * small, PRIME, Q)
