"""Traces that leak a known value, for the tests of `cpa` and `snr`."""

from pathlib import Path

import numpy as np

from pqlab_analysis.attacks.intermediates import aes_sbox
from pqlab_analysis.traces.table import Memory
from pqlab_analysis.traces.trace_set import Fields, TraceSet

KEY = np.frombuffer(bytes.fromhex("2b7e151628aed2a6abf7158809cf4f3c"), np.uint8)
SAMPLE_TYPES = ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "?")


def ones(values):
    """The Hamming weight of 32 bits."""
    return (np.asarray(values, np.int64)[..., None] >> np.arange(32) & 1).sum(axis=-1)


def held(samples, groups=None, origin=None, **fields):
    """An array as a set of traces."""
    tables = Fields({name: Memory(np.asarray(values)) for name, values in fields.items()})
    extra = {"origin": origin} if origin else {}
    return TraceSet(Path("held"), "NumPy", Memory(np.asarray(samples)), tables, groups, **extra)


def aes_traces(count=400, parts=2, noise=1.0, seed=0, width=12):
    """Samples and plaintexts. The S-box of byte b leaks at sample 3 + b."""
    rng = np.random.default_rng(seed)
    plain = rng.integers(0, 256, (count, parts), np.uint8)
    samples = rng.normal(scale=noise, size=(count, width))
    samples[:, 3 : 3 + parts] += ones(aes_sbox()[plain ^ KEY[:parts]])
    return samples, plain


def at_an_offset(small, dtype):
    """Whole numbers from 0 to 100 in this type, as far from 0 as they stay exact; and as they are
    there, less the offset."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return small > 50, (small > 50).astype(float)
    offset = 2 ** np.finfo(dtype).nmant if dtype.kind == "f" else np.iinfo(dtype).max - 100
    return small.astype(dtype) + dtype.type(offset), small.astype(float)
