"""The tables of the Neon kernels that are written in C; kernels/neon/tables.h describes them."""

from collections.abc import Sequence

from codegen.common.c import only_for, table
from codegen.neon.ntt import MLKEM, SABER, Transform


def block_roots(transform: Transform, blocks: int) -> list[int]:
    """Block i is a polynomial mod x^n - root i."""
    return [(-1) ** i * transform.twiddle((blocks + i) // 2) for i in range(blocks)]


def factors(name: str, transform: Transform, numbers: Sequence[int]) -> str:
    modulus = transform.modulus
    values = [*map(modulus.centre, numbers), *map(modulus.quotient, numbers)]
    return table(f"const int{modulus.bits}_t pqlab_neon_{name}[2 * {len(numbers)}]", values)


def kept_lanes(mask: int) -> list[int]:
    kept = [byte for byte in range(16) if mask >> byte // 2 & 1]
    return kept + [255] * (16 - len(kept))


def outputs() -> dict[str, str]:
    powers = [root**n for root in block_roots(SABER, 4) for n in range(4)]
    parts = [
        '#include "kernels/neon/tables.h"\n',
        factors("q3329_roots", MLKEM, block_roots(MLKEM, 128)),
        factors("ntt25_roots", SABER, block_roots(SABER, 64)),
        factors("ntt25_twiddles", SABER, [SABER.twiddle(node) for node in range(64)]),
        table("const int32_t pqlab_neon_ntt25_powers[4 * 4]", map(SABER.modulus.centre, powers)),
        table(
            "const uint8_t pqlab_neon_kept_lanes[256 * 16]",
            (byte for mask in range(256) for byte in kept_lanes(mask)),
        ),
        table("const uint8_t pqlab_neon_kept_count[256]", map(int.bit_count, range(256))),
    ]
    return {"kernels/neon/tables.c": only_for("NEON", "\n".join(parts))}
