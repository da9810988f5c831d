"""How a campaign's seed gives random bytes, and from them the class of each trace."""

import hashlib

import numpy as np
from numpy.typing import NDArray

GROUPS = range(4)
"""The traces of a class go to its two halves in turn: `group = 2 * half + class`."""

_BLOCK = 32  # bytes that Philox gives for each step of its counter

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
