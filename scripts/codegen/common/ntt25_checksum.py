"""The weights of kernels/ntt25_checksum.h."""

import math

from codegen.common.c import table
from codegen.common.ntt32_rings import BLOCKS, NTT25, R


def weights() -> list[int]:
    """Word k of block i adds R / 64 times root_i^-n of itself to result 4 n + k."""
    roots = [-2 * int(f"{block:06b}"[::-1], 2) - 1 for block in range(BLOCKS)]
    return [NTT25.scale * sum(NTT25.power(root * n) for n in range(BLOCKS)) for root in roots]


def outputs() -> dict[str, str]:
    whole = [NTT25.centre(weight * R) for weight in weights()]
    assert all(math.gcd(weight, NTT25.modulus) == 1 for weight in whole), "an error would not show"
    parts = [
        '#include "kernels/ntt25_checksum.h"\n',
        table(f"const int32_t pqlab_ntt25_weights[{BLOCKS}]", whole),
    ]
    return {"kernels/ntt25_weights.c": "\n".join(parts)}
