"""Arrays of elements of any width, and their shares. Arrays of bytes have a row for each value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pqlab_capture.draws import Bytes
from pqlab_capture.errors import InputError
from pqlab_capture.sharing import Sharing

Numbers = NDArray[np.uint64]

_LARGEST_ODD_MODULUS = 2**48  # 64 random bits then give an element within 2^-16 of uniform


@dataclass(frozen=True)
class Elements(Sharing):
    """Numbers below `modulus`, each in `width` bits of memory, lowest bit first."""

    boolean: bool = True
    signed: bool = False
    """They are in two's complement, and are written as the residue nearest to zero."""

    def __post_init__(self) -> None:
        if self.modulus > 1 << self.width:
            raise InputError(f"modulus {self.modulus} does not fit in bits = {self.width}")
        if not self._is_power_of_two and self.boolean:
            raise InputError(f"Boolean shares need a power of two as modulus, not {self.modulus}")
        if not self._is_power_of_two and self.modulus > _LARGEST_ODD_MODULUS:
            raise InputError("a modulus above 2^48 must be a power of two")

    @property
    def is_full(self) -> bool:
        """Whether any bytes are valid elements."""
        return self.modulus == 1 << self.width

    def random_bytes(self, size: int) -> int:
        """How many uniform bytes `mask` takes for a value of `size` bytes."""
        return size if self._is_power_of_two else 8 * (8 * size // self.width)

    def mask(self, uniform: Bytes) -> Bytes:
        """Uniform elements."""
        if self.is_full:
            return uniform
        if self._is_power_of_two:
            return self._write(self._read(uniform))
        return self._write(np.ascontiguousarray(uniform).view("<u8"))

    def first_share(self, value: Bytes, second_share: Bytes) -> Bytes:
        """The share that makes `value` together with `second_share`."""
        if self.boolean:
            return self.mask(value ^ second_share)
        modulus = np.uint64(self.modulus % 2**64)
        return self._write(self._read(value) + modulus - self._read(second_share))

    def join(self, first_share: Bytes, second_share: Bytes) -> Bytes:
        """The value that two shares make. They need not be reduced."""
        if self.boolean:
            return self.mask(first_share ^ second_share)
        return self._write(self._read(first_share) + self._read(second_share))

    def numbers(self, value: bytes) -> list[int]:
        """The elements of one value, as they stand in memory."""
        fields = self._fields(np.frombuffer(value, np.uint8)[None])[0]
        return list((fields.view(np.int64) if self.signed else fields).tolist())

    def encode(self, numbers: Sequence[int]) -> bytes:
        """One value from any integers, which are reduced."""
        return self._write(np.array([[int(n) % self.modulus for n in numbers]], "<u8")).tobytes()

    def reduced(self, value: bytes) -> bytes:
        """The same value, as `encode` would write it."""
        return self._write(self._read(np.frombuffer(value, np.uint8)[None])).tobytes()

    def _fields(self, rows: Bytes) -> Numbers:
        """Each in 64 bits, with its sign extended."""
        if self.width in (8, 16, 32, 64):
            fields = np.ascontiguousarray(rows).view(f"<u{self.width // 8}").astype(np.uint64)
        else:
            bits = np.unpackbits(rows, axis=1, bitorder="little").reshape(len(rows), -1, self.width)
            packed = np.packbits(bits, axis=2, bitorder="little")
            fields = np.pad(packed, ((0, 0), (0, 0), (0, 8 - packed.shape[2]))).view("<u8")[..., 0]
        sign = np.uint64(self.signed << self.width - 1)
        return np.asarray((fields ^ sign) - sign)

    def _read(self, rows: Bytes) -> Numbers:
        fields = self._fields(rows)
        if self.signed and not self._is_power_of_two:
            return (fields.view(np.int64) % self.modulus).astype(np.uint64)
        return self._residues(fields)

    def _residues(self, numbers: Numbers) -> Numbers:
        if self._is_power_of_two:
            return numbers & np.uint64(self.modulus - 1)
        modulus = np.uint64(self.modulus)
        return np.asarray(numbers - numbers // modulus * modulus)  # NumPy vectorises // but not %

    def _write(self, numbers: Numbers) -> Bytes:
        numbers = self._residues(numbers)
        if self.signed and not self.is_full:
            numbers = numbers - (numbers >= (self.modulus + 1) // 2) * np.uint64(self.modulus)
        if self.width in (8, 16, 32, 64):
            return numbers.astype(f"<u{self.width // 8}", order="C").view(np.uint8)
        octets = numbers.astype("<u8", order="C")[..., None].view(np.uint8)
        bits = np.unpackbits(octets, axis=2, count=self.width, bitorder="little")
        return np.packbits(bits.reshape(len(numbers), -1), axis=1, bitorder="little")
