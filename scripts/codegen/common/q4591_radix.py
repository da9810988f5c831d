"""The passes of NTRU Prime's mixed-radix encoding, which every back end follows.

>>> [step.modulus for step in passes(4591)[:4]]
[4591, 322, 406, 644]
"""

from dataclasses import dataclass

DEGREE, HALF = 761, 2295
RADICES = {"exact": 4591, "rounded": 1531}
LIMIT = 16384
FRACTION_BITS = 18
GROUP = 4  # the pairs that a loop of the Cortex-M4 takes at a time
NEON_BITS = {1: 38, 2: 42}  # by the bytes that a pair emits


def shorten(modulus: int, limit: int) -> tuple[int, int]:
    """How many bytes bring `modulus` below `limit`, and what is left of it."""
    count = 0
    while modulus >= limit:
        count, modulus = count + 1, -(-modulus // 256)
    return count, modulus


@dataclass(frozen=True)
class Pass:
    """`count` values, the last below `last` and the rest below `modulus`; bytes from `offset`."""

    count: int
    offset: int
    modulus: int
    last: int

    @property
    def pairs(self) -> int:
        """The pairs that do not hold the last value."""
        return (self.count - 1) // 2

    @property
    def grouped_pairs(self) -> int:
        return -(-self.pairs // GROUP) * GROUP

    @property
    def last_offset(self) -> int:
        return self.offset + self.pairs * self.size

    @property
    def size(self) -> int:
        """The bytes that each of those emits."""
        return shorten(self.modulus**2, LIMIT)[0]

    @property
    def last_size(self) -> int:
        """The bytes that the last value emits, in a pair or as the only one left."""
        if self.count == 1:
            return shorten(self.last, 2)[0]
        return 0 if self.count % 2 else shorten(self.modulus * self.last, LIMIT)[0]

    @property
    def shift(self) -> int:
        return self.modulus.bit_length() - 2

    @property
    def reciprocal(self) -> int:
        return (1 << FRACTION_BITS + self.shift) // self.modulus

    def exact_reciprocal(self, bits: int) -> int | None:
        """A factor below 2^31 that divides every joined value exactly once `bits` are dropped."""
        factor = -(-(1 << bits) // self.modulus)
        excess = factor * self.modulus - (1 << bits)
        return factor if factor < 2**31 and excess * self.joined_bound < 1 << bits else None

    @property
    def neon_reciprocal(self) -> int:
        factor = self.exact_reciprocal(NEON_BITS[self.size]) if self.pairs else 0
        assert factor is not None
        return factor

    @property
    def joined_bound(self) -> int:
        return max((bound for _, bound in self.joined_bounds()), default=256**self.last_size)

    def following(self) -> "Pass":
        count = self.pairs + 1
        last = self.last if self.count % 2 else shorten(self.modulus * self.last, LIMIT)[1]
        modulus = shorten(self.modulus**2, LIMIT)[1] if count > 1 else last
        return Pass(count, self.last_offset + self.last_size, modulus, last)

    def joined_bounds(self) -> list[tuple[int, int]]:
        """For each kind of pair, its upper modulus and a bound on what any bytes can make of it."""
        uppers = [self.modulus] * (self.pairs > 0) + [self.last] * (self.count % 2 == 0)
        shortened = [shorten(self.modulus * upper, LIMIT) for upper in uppers]
        return [(u, left << 8 * size) for u, (size, left) in zip(uppers, shortened, strict=True)]

    def check(self) -> None:
        """The estimate of a quotient is at most one short, and one subtraction reduces it."""
        assert all(bound <= 2 * self.modulus * upper for upper, bound in self.joined_bounds())
        assert self.size in (1, 2) or not self.pairs
        assert self.last_size in (1, 2) or self.count % 2
        top = self.joined_bound >> self.shift
        assert top * self.reciprocal < 2**32
        assert top / 2**FRACTION_BITS + 2**self.shift / self.modulus < 1


def passes(radix: int) -> list[Pass]:
    """Every pass, and then the one value that remains."""
    steps = [Pass(DEGREE, 0, radix, radix)]
    while steps[-1].count > 1:
        steps.append(steps[-1].following())
    for step in steps:
        step.check()
    return steps


def table(name: str, radix: int) -> str:
    fields = ["count", "offset", "modulus", "last", "reciprocal", "neon_reciprocal"]
    fields += ["shift", "size", "last_size"]
    rows = [", ".join(str(getattr(step, field)) for field in fields) for step in passes(radix)]
    body = "".join(f"    {{{row}}},\n" for row in rows)
    declaration = f"const pqlab_radix_pass pqlab_radix_{name}[PQLAB_RADIX_PASSES + 1]"
    return f"/* clang-format off */\n{declaration} = {{\n{body}}};\n/* clang-format on */\n"


def outputs() -> dict[str, str]:
    parts = ['#include "kernels/q4591_radix.h"\n', *(table(*item) for item in RADICES.items())]
    return {"kernels/q4591_radix.c": "\n".join(parts)}
