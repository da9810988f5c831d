"""Writes a .npy file that is too large to hold."""

from typing import Any, BinaryIO

import numpy as np

_format: Any = np.lib.format


def write_array_header(file: BinaryIO, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    """Begin a .npy file, whose values the caller writes in C order."""
    header = {"descr": _format.dtype_to_descr(dtype), "fortran_order": False, "shape": shape}
    _format.write_array_header_1_0(file, header)
