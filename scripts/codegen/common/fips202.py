"""The constants of Keccak-f[1600], computed as FIPS 202 defines them, and their C tables."""

from codegen.common.c import table

ROUNDS = 24


def rho_offsets() -> list[int]:
    """How far rho rotates lane x + 5y to the left (algorithm 2)."""
    offsets = [0] * 25
    x, y = 1, 0
    for t in range(24):
        offsets[x + 5 * y] = (t + 1) * (t + 2) // 2 % 64
        x, y = y, (2 * x + 3 * y) % 5
    return offsets


def rotate_lane(half: int, amount: int) -> tuple[int, int]:
    """Which half of a lane, rotated how far, is `half` of that lane rotated left by `amount`."""
    return (half + amount) % 2, (amount + 1 - half) // 2


def round_constants() -> list[int]:
    """Iota's constants (algorithms 5 and 6): for each round the even bits, then the odd bits."""
    words = []
    register = 1
    for _ in range(ROUNDS):
        halves = [0, 0]
        for j in range(7):
            position = 2**j - 1
            halves[position % 2] |= (register & 1) << (position // 2)
            register = (register << 1) ^ (0x171 if register & 0x80 else 0)
        words += halves
    return words


def outputs() -> dict[str, str]:
    parts = [
        '#include "kernels/keccak.h"\n',
        table(
            "const uint32_t pqlab_keccak_round_constants[2 * PQLAB_KECCAK_ROUNDS]",
            [f"0x{word:08x}" for word in round_constants()],
        ),
        table("const uint8_t pqlab_keccak_rho_offsets[PQLAB_KECCAK_LANES]", rho_offsets()),
    ]
    return {"kernels/keccak_tables.c": "\n".join(parts)}
