"""The weights of kernels/q3329_checksum.h."""

from codegen.common.c import table
from codegen.common.q3329 import CENTRED, OPERAND, ROOT, SCALE, Q, reverse

PERIOD = 16
ODD_WEIGHT = 469  # of those that tell small errors apart, it gives the smallest weights
REDUCIBLE = 7 * 2**28


def centre(value: int) -> int:
    return (value + CENTRED) % Q - CENTRED


def weights() -> list[int]:
    period = [centre(16 ** (i // 2) * ODD_WEIGHT ** (i % 2)) for i in range(PERIOD)]
    errors = [abs(centre(weight * size)) for weight in period for size in range(1, 5)]
    assert len(set(errors)) == len(errors), "two small errors could cancel"
    return period * (256 // PERIOD)


def transformed(plain: list[int]) -> list[int]:
    """The transpose of the inverse NTT, which takes pair i to the powers of 1 / its root."""
    scale = pow(128 * SCALE, -1, Q)
    return [
        centre(scale * sum(w * pow(root, j, Q) for j, w in enumerate(plain[parity::2])))
        for root in (pow(ROOT, -2 * reverse(pair, 7) - 1, Q) for pair in range(128))
        for parity in (0, 1)
    ]


def outputs() -> dict[str, str]:
    plain = weights()
    parts = ['#include "kernels/q3329_checksum.h"\n']
    for name, values, bound, length in (
        ("weights", plain, 2 * OPERAND, PERIOD),
        ("transformed_weights", transformed(plain), OPERAND, 256),
    ):
        assert all(values) and bound * sum(map(abs, values)) <= REDUCIBLE
        declaration = f"_Alignas(4) const int16_t pqlab_q3329_{name}[{length}]"
        parts.append(table(declaration, values[:length]))
    return {"kernels/q3329_weights.c": "\n".join(parts)}
