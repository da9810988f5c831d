"""The ring of ML-KEM: its constants, the ranges of kernels/q3329.h, and the table of twiddles."""

from codegen.common.c import table

Q = 3329
ROOT = 17  # of order 256
SCALE = -pow(2**32, -1, Q) % Q  # F, the factor that reducing a 32-bit sum leaves

CENTRED = Q // 2
OPERAND = 4096
HALFWORD = 2**15


def reverse(index: int, bits: int) -> int:
    return int(f"{index:0{bits}b}"[::-1], 2)


def factor(value: int) -> int:
    """round(2^32 value / q) mod 2^32: times x, it is the fractional part of x value / q."""
    return (value % Q * 2**32 + Q // 2) // Q


def zeta(index: int) -> int:
    """The twiddle of block `index` of the forward NTT; its halves are 2 index and 2 index + 1."""
    return pow(ROOT, reverse(index, 7), Q)


def outputs() -> dict[str, str]:
    values = [f"0x{factor(zeta(index)):08x}" for index in range(128)]
    twiddles = table("const uint32_t pqlab_q3329_twiddles[128]", values)
    return {"kernels/q3329_tables.c": f'#include "kernels/q3329.h"\n\n{twiddles}'}
