"""The constants of SHA-512, computed as FIPS 180-4 defines them, and their C tables."""

from itertools import count, islice

from codegen.common.c import table

ROUNDS = 80


def root_fraction(number: int, degree: int) -> int:
    """The first 64 bits of the fractional part of a root of a number below 2^16."""
    root = 0
    for bit in reversed(range(64 + 8)):
        if (root | 1 << bit) ** degree <= number << 64 * degree:
            root |= 1 << bit
    return root % 2**64


def root_fractions(length: int, degree: int) -> list[str]:
    """Those of the first `length` primes (sections 4.2.3 and 5.3.5)."""
    primes = (n for n in count(2) if all(n % factor for factor in range(2, n)))
    return [f"0x{root_fraction(prime, degree):016x}" for prime in islice(primes, length)]


def outputs() -> dict[str, str]:
    parts = [
        '#include "kernels/sha512.h"\n',
        table("const uint64_t pqlab_sha512_initial_state[8]", root_fractions(8, 2)),
        table(
            "const uint64_t pqlab_sha512_round_constants[PQLAB_SHA512_ROUNDS]",
            root_fractions(ROUNDS, 3),
        ),
    ]
    return {"kernels/sha512_tables.c": "\n".join(parts)}
