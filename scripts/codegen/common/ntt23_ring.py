"""ML-DSA's ring: its roots of unity, and the bounds that kernels/ntt23.h promises."""

from codegen.common import c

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


def barrett_pair(factor: int) -> list[int]:
    """A centred factor, and factor 2^32 / Q rounded."""
    return [factor, ((factor << 32) + Q // 2) // Q]


def barrett_bound(limit: int) -> int:
    """The size of a Barrett product, if the variable operand is at most `limit`."""
    assert limit < 2**31
    return Q // 2 + limit * Q // 2**33 + 2


def montgomery_bound(limit: int) -> int:
    """The size of a Montgomery reduction of at most `limit`."""
    assert limit + 2**31 * Q < 2**63
    return Q // 2 + limit // 2**32 + 2


def outputs() -> dict[str, str]:
    roots = (montgomery_form(root(index)) for index in range(N))
    table = c.table("const int32_t pqlab_ntt23_roots[256]", roots)
    return {"kernels/portable/ntt23_roots.c": f'#include "kernels/ntt23.h"\n\n{table}'}
