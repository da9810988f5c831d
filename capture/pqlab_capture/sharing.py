"""Splits values into two shares and joins them, on the host. Arrays have a row for each value."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pqlab_capture.draws import Bytes

Fields = NDArray[np.uint16]


def _spans(width: int) -> list[tuple[int, int, int]]:
    """Eight fields fill `width` bytes. (field, byte, shift) for each byte that a field touches."""
    return [
        (field, byte, 8 * byte - field * width)
        for field in range(8)
        for byte in range(field * width // 8, ((field + 1) * width - 1) // 8 + 1)
    ]


def unpack(rows: Bytes, width: int) -> Fields:
    """The numbers of `width` bits, at most 16, in each row; lowest bit first."""
    data = rows.reshape(-1, width).T.astype(np.uint16, order="C")
    fields = np.zeros((8, data.shape[1]), np.uint16)
    for field, byte, shift in _spans(width):
        fields[field] |= data[byte] << shift if shift >= 0 else data[byte] >> -shift
    fields &= (1 << width) - 1
    return fields.T.reshape(len(rows), -1)


def pack(numbers: Fields, width: int) -> Bytes:
    """The inverse of `unpack`, for the low `width` bits of each number."""
    fields = np.ascontiguousarray(numbers.reshape(-1, 8).T) & (1 << width) - 1
    data = np.zeros((width, fields.shape[1]), np.uint16)
    for field, byte, shift in _spans(width):
        data[byte] |= fields[field] >> shift if shift >= 0 else fields[field] << -shift
    return data.T.astype(np.uint8, order="C").reshape(len(numbers), -1)


@dataclass(frozen=True)
class Sharing:
    """Fields of `width` bits whose shares add up modulo 2^`bits`. One bit is Boolean sharing."""

    width: int
    bits: int

    def first_share(self, value: Bytes, second_share: Bytes) -> Bytes:
        """The share that makes `value` together with `second_share`."""
        if self.width == 1:
            return value ^ second_share
        return self._pack(unpack(value, self.width) - unpack(second_share, self.width))

    def join(self, first_share: Bytes, second_share: Bytes) -> Bytes:
        """The value that two shares make."""
        if self.width == 1:
            return first_share ^ second_share
        return self._pack(unpack(first_share, self.width) + unpack(second_share, self.width))

    def _pack(self, numbers: Fields) -> Bytes:
        return pack(numbers & np.uint16((1 << self.bits) - 1), self.width)


BOOLEAN = Sharing(1, 1)
_ARITHMETIC = {("inner-product", "s"): Sharing(13, 13), ("inner-product", "v"): Sharing(16, 10)}


def sharing_of(operation: str, value: str) -> Sharing:
    """How a masked operation of the firmware holds one of its values."""
    return _ARITHMETIC.get((operation, value), BOOLEAN)
