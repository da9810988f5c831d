"""Calls of the 32-bit NTT kernels, and inputs for them."""

import numpy as np


def run(target, ring, kernel, *arrays):
    """Returns the kernel's first argument."""
    arrays = [array if array.dtype == np.uint16 else array.astype(np.int32) for array in arrays]
    target.call(f"pqlab_{ring.name}_{kernel}{target.suffix}", *arrays)
    return arrays[0].astype(np.int64)


def inverse(target, ring, total):
    if ring.share_bias:
        started = run(target, ring, "inverse_start", total)
        return run(target, ring, "inverse_finish", np.zeros(256, np.uint16), started)
    return run(target, ring, "inverse", np.zeros(256, np.uint16), total)


def product(target, ring, left, right):
    total = np.zeros(256)
    for pair in zip(left, right, strict=True):
        transformed = [run(target, ring, "forward", operand) for operand in pair]
        total = run(target, ring, "multiply_add", total, *transformed)
    return inverse(target, ring, total)


def extremes(rng, bound):
    """Constant, alternating and random signs at the bound; then values within it."""
    signs = [np.ones(256), -np.ones(256), (-1) ** np.arange(256), *rng.choice([-1, 1], (4, 256))]
    within = rng.integers(-bound, bound + 1, (3, 256))
    return [*(bound * sign.astype(np.int64) for sign in signs), *within]


def nibbles(small):
    halfwords = ((small.reshape(4, 64) & 15) << 4 * np.arange(4)[:, None]).sum(axis=0)
    return halfwords.astype(np.uint16)
