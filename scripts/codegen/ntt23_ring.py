"""ML-DSA's ring: its roots of unity, and the bounds that kernels/ntt23.h promises."""

from codegen import c

Q = 8380417
N = 256
MINUS_Q_INVERSE = -pow(Q, -1, 2**32) % 2**32

MAX_TERMS = 7
TRANSFORMED = 6 * Q
PRODUCT = Q
SUM = 16 * Q
RESULT = 3 * Q // 4


def centred(value: int) -> int:
    return (value + Q // 2) % Q - Q // 2


def root(index: int) -> int:
    """The twiddle factor of block `index`, whose halves are blocks 2 index and 2 index + 1."""
    return centred(pow(1753, int(f"{index:08b}"[::-1], 2), Q))


def montgomery_form(value: int) -> int:
    return centred(value << 32)


def outputs() -> dict[str, str]:
    roots = (montgomery_form(root(index)) for index in range(N))
    table = c.table("const int32_t pqlab_ntt23_roots[256]", roots)
    return {"kernels/portable/ntt23_roots.c": f'#include "kernels/ntt23.h"\n\n{table}'}
