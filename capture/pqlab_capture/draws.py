"""Every random choice of a campaign, as a function of the seed alone.

Each trace's class is a coin toss. The traces of a class go to its two halves in turn, which makes
four groups: `group = 2 * half + class`. A trace is named by its group and its rank there, and its
inputs follow from that name, so any part of a campaign can run alone and in any order.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

GROUPS = range(4)

_BLOCK = 32  # bytes that Philox gives for each step of its counter
_TOSSES = 1 << 23  # drawn at a time

Bytes = NDArray[np.uint8]


def derive_seed(seed: int, label: str) -> int:
    """An unrelated 64-bit seed."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{label}".encode()).digest()[:8], "little")


def random_rows(seed: int, label: str, rows: range, size: int) -> Bytes:
    """Some rows of an endless table of uniform bytes."""
    blocks = -(-size // _BLOCK)
    generator = np.random.Philox(key=derive_seed(seed, label), counter=rows.start * blocks)
    words = generator.random_raw(len(rows) * blocks * _BLOCK // 8).astype("<u8", copy=False)
    return words.view(np.uint8).reshape(len(rows), blocks * _BLOCK)[:, :size]


def classes(seed: int, traces: range) -> Bytes:
    """The class of each of these traces."""
    per_row = 8 * _BLOCK
    rows = range(traces.start // per_row, -(-traces.stop // per_row))
    tosses = np.unpackbits(random_rows(seed, "class", rows, _BLOCK), bitorder="little")
    return tosses[traces.start % per_row :][: len(traces)]


def group_sizes(seed: int, traces: int) -> list[int]:
    """How many of the first `traces` traces fall in each group."""
    ones = sum(
        int(np.count_nonzero(classes(seed, range(start, min(start + _TOSSES, traces)))))
        for start in range(0, traces, _TOSSES)
    )
    by_class = (traces - ones, ones)
    return [(by_class[group % 2] + 1 - group // 2) // 2 for group in GROUPS]


def trace_numbers(group: int, ranks: range) -> NDArray[np.uint64]:
    """The numbers that seed these traces' RNG and noise in the simulator."""
    return np.arange(4 * ranks.start + group, 4 * ranks.stop, 4, dtype=np.uint64)
