"""From ML-KEM's ciphertexts and keys, as files hold them, to coefficients."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pqlab_analysis.attacks.inputs import Decoded
from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.table import Block, Table

_CIPHERTEXT_BYTES = (768, 1088, 1568)
_SECRET_BYTES = {1632: 768, 2400: 1152, 3168: 1536}  # of a whole key, and of its vector s
_POLYNOMIAL_BYTES = 512  # as halfwords
_LARGEST_COEFFICIENT = 1 << 12


def _decode12(keys: Block) -> Block:
    """ByteDecode12 (FIPS 203, algorithm 6) of the start of decapsulation keys."""
    triples = keys[:, : _SECRET_BYTES.get(keys.shape[1])].reshape(len(keys), -1, 3)
    low, middle, high = np.moveaxis(triples.astype(np.int16), -1, 0)
    pairs: Block = np.stack([low | (middle & 15) << 8, middle >> 4 | high << 4], -1)
    return pairs.reshape(len(keys), -1)


def _halfwords(block: Block) -> Block:
    return np.ascontiguousarray(block).view("<i2")


def _of_bytes(decode: Callable[[Block], Block], block: Block) -> Block:
    if block.dtype.itemsize > 1 and not np.isin(block, range(256)).all():
        raise InputError("an encoded ciphertext or key must be bytes; check --inputs and --key")
    return decode(block.astype(np.uint8))


def _first(table: Table) -> Block:
    return table.read(range(min(table.shape[0], 16)), range(table.shape[1]))


def _holds_bytes(table: Table) -> bool:
    first = _first(table)
    return table.dtype.itemsize == 1 or bool(first.min() >= 0 and 127 < first.max() < 256)


def _as_halfwords(table: Table) -> Table | None:
    """If its rows could be some coefficients, or whole polynomials."""
    width = table.shape[1]
    fits = not width % (2 if width < _POLYNOMIAL_BYTES else _POLYNOMIAL_BYTES)
    return Decoded(table, partial(_of_bytes, _halfwords)) if fits else None


def as_operands(table: Table, source: str, operands: Callable[[Block], Block]) -> tuple[Table, str]:
    """`operands` turns ciphertexts into the values that the target multiplies by its key."""
    if table.shape[1] in _CIPHERTEXT_BYTES and _holds_bytes(table):
        how = "as ciphertexts, transformed as pqlab's Cortex-M4 code does it"
        return Decoded(table, partial(_of_bytes, operands)), f"{source}, {how}"
    if table.dtype.itemsize > 1:
        return table, source
    if halfwords := _as_halfwords(table):
        return halfwords, f"{source}, as little-endian 16-bit operands"
    raise InputError(
        f"{source} has {table.shape[1]:,} bytes for a trace, which are no ML-KEM ciphertext; give "
        "whole ciphertexts, or the operands as 16-bit integers"
    )


def as_coefficients(table: Table, source: str) -> Table:
    """Of a decapsulation key, of its encoded s, or of halfwords; or else the numbers themselves."""
    width = table.shape[1]
    halfwords = table.dtype.itemsize == 1 and source != "given" and _as_halfwords(table)
    if halfwords and np.abs(_first(halfwords).astype(int)).max() < _LARGEST_COEFFICIENT:
        return halfwords
    if width in _SECRET_BYTES or (width in _SECRET_BYTES.values() and _holds_bytes(table)):
        return Decoded(table, partial(_of_bytes, _decode12))
    if table.dtype.itemsize == 1:
        raise InputError(
            f"--key has {width:,} bytes, which are no ML-KEM decapsulation key; give an encoded "
            "key, or a file with its coefficients as numbers"
        )
    return table
