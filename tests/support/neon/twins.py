"""Holds a Neon kernel to its portable twin."""

import numpy as np

from pqlab_capture.targets.neon.calls import Within


def extremes(rng, kind, low, high, count=256):
    """Arrays at both ends of a range, in the patterns that add up in an NTT, and random ones."""
    index = np.arange(count)
    choices = [index < 0, index >= 0, *(index >> bit & 1 for bit in range(8))]
    choices += [rng.integers(2, size=count) for _ in range(4)]
    ends = [np.where(choice, high, low) for choice in choices]
    anything = [rng.integers(low, high + 1, count) for _ in range(4)]
    return [array.astype(kind) for array in (*ends, *anything)]


def signed(rng, kind, bound, count=256):
    return extremes(rng, kind, -bound, bound, count)


def byte_strings(rng, count):
    return extremes(rng, np.uint8, 0, 255, count)


def room(count, kind=np.uint8):
    return np.full(count, 0x6E, kind)


def agree(caller, name, calls, *, modulus=None, bound=None, returns=False, constant_time=True):
    """The first array agrees mod `modulus` and is within `bound`; the others are equal.

    Every call takes as many instructions, unless the kernel's time may depend on its data.
    """
    costs = set()
    for arguments in calls:
        tuned = caller.call(f"pqlab_{name}_neon", *arguments)
        twin = caller.call(f"pqlab_{name}_portable", *arguments)
        costs.add(tuned.cost)
        assert not returns or tuned.result == twin.result
        if modulus:
            got = tuned.arrays.pop(0).astype(np.int64)
            assert not ((got - twin.arrays.pop(0)) % modulus).any()
            assert bound is None or abs(got).max() <= bound
        for got, expected in zip(tuned.arrays, twin.arrays, strict=True):
            np.testing.assert_array_equal(got, expected)
    assert len(costs) == 1 if constant_time else costs


def unpacks_in_place(caller, name, data, *numbers):
    """Whether the input may be the last bytes of the 32-bit output."""
    apart = caller.call(f"pqlab_{name}_neon", room(256, np.int32), data, *numbers)
    joined = np.concatenate([room(1024 - len(data)), data])
    inside = caller.call(f"pqlab_{name}_neon", joined, Within(0, 1024 - len(data)), *numbers)
    return inside.arrays[0].tobytes() == apart.arrays[0].tobytes()
