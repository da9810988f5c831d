"""The weights of kernels/ntt25_checksum.h."""

from codegen.common.c import table
from codegen.common.ntt32_rings import BLOCKS, NTT25, R


def weights() -> list[int]:
    """Word k of block i adds R / 64 times root_i^-n of itself to result 4 n + k."""
    roots = [-2 * int(f"{block:06b}"[::-1], 2) - 1 for block in range(BLOCKS)]
    return [NTT25.scale * sum(NTT25.power(root * n) for n in range(BLOCKS)) for root in roots]


def outputs() -> dict[str, str]:
    whole = [NTT25.centre(weight * R) for weight in weights()]
    # The Cortex-M3's sums have the other sign, and it reduces twice, each time by -1 / R.
    residues = [(q // 2 - weight * R**2) % q - q // 2 for q in (3329, 7681) for weight in weights()]
    assert all(residues), "an error in some block would not show"
    parts = [
        '#include "kernels/ntt25_checksum.h"\n',
        table(f"const int32_t pqlab_ntt25_weights[{BLOCKS}]", whole),
        table(f"const int16_t pqlab_ntt25_residue_weights[{2 * BLOCKS}]", residues),
    ]
    return {"kernels/ntt25_weights.c": "\n".join(parts)}
