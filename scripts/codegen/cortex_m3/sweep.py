"""The passes of an NTT on the Cortex-M3, and the loops that run them.

A pass takes the coefficients in groups of four, x0 to x3. Its first layer joins (x0, x2) and
(x1, x3) with one twiddle, and its second (x0, x1) and (x2, x3) with one each. Every butterfly is
Cooley-Tukey's: an inverse transform is a cyclic one by decimation in time, and then a twist.

A polynomial is `points` values of `lanes` coefficients each, which share their twiddles.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, product

from codegen.common.asm import Assembly
from codegen.common.listing import Roles
from codegen.common.q3329 import reverse

DATA, TABLE, COUNT = "r0", "r1", "r2"
SAVE, RETURN = "{r4-r11, lr}", "{r4-r11, pc}"
ROLES: Roles = {
    DATA: "this turn's coefficients",
    TABLE: "its twiddles",
    COUNT: "counts turns, those of an inner loop in its top bits",
}


@dataclass(frozen=True)
class Group:
    """The indices of x0 to x3, and the factors that they need."""

    places: tuple[int, ...]
    twiddles: tuple[int, ...]

    @property
    def comment(self) -> str:
        return f"Coefficients {', '.join(map(str, self.places))}."


@dataclass(frozen=True)
class Ring:
    """Polynomials mod `q` and y^points + 1. `root` has order 2 points."""

    q: int
    root: int
    points: int

    @property
    def lanes(self) -> int:
        return 256 // self.points

    def zeta(self, block: int) -> int:
        """The twiddle of a block of the forward transform; its halves are 2 block and the next."""
        return pow(self.root, reverse(block, self.points.bit_length() - 1), self.q)

    def omega(self, position: int, half: int) -> int:
        """The twiddle of the inverse's layer that joins points `half` apart."""
        return pow(self.root, -position * self.points // half, self.q)

    def twist(self, point: int, scale: int) -> int:
        """What then remains to multiply that point by, for `scale` times the inverse."""
        return scale * pow(self.points * pow(self.root, point, self.q), -1, self.q) % self.q

    def forward(self, blocks: int) -> list[Group]:
        """The two layers that split each of `blocks` blocks in four."""
        step = 64 // blocks
        return [
            Group(
                tuple(step * (4 * block + k) + i for k in range(4)),
                tuple(self.zeta(n * (blocks + block) + k) for n, k in ((1, 0), (2, 0), (2, 1))),
            )
            for block, i in product(range(blocks), range(step))
        ]

    def inverse(self, half: int) -> list[Group]:
        """The two layers that join points `half` apart, and then twice as far."""
        starts = range(0, self.points, 4 * half)
        return [
            Group(
                tuple(self.lanes * (start + i + k * half) + lane for k in (0, 2, 1, 3)),
                (self.omega(i, half), self.omega(i, 2 * half), self.omega(i + half, 2 * half)),
            )
            for i, start, lane in product(range(half), starts, range(self.lanes))
        ]


def advance(asm: Assembly, pointer: str, distance: int) -> None:
    if distance:
        asm("addw" if distance > 0 else "subw", pointer, pointer, abs(distance))


def sweep(
    asm: Assembly,
    groups: Sequence[Group],
    turn: Callable[[Sequence[Group], bool], None],
    *,
    hold: Callable[[], None] | None = None,
    per_turn: int = 4,
    coefficient_bytes: int = 4,
    twiddle_bytes: int = 4,
) -> list[int]:
    """Loops over the groups at DATA, which it puts back. Returns the twiddles that TABLE passes.

    `turn(groups, held)` writes the code of `per_turn` groups, whose places count from DATA. If
    several turns share their twiddles, `hold` may load them before those, and `held` is true.
    """
    runs = [twiddles for twiddles, _ in groupby(group.twiddles for group in groups)]
    turns = [groups[i : i + per_turn] for i in range(0, len(groups), per_turn)]
    inner = max(len(turns) // len(runs), 1)
    outer = len(turns) // inner
    starts = [each[0].places[0] for each in turns]
    step = starts[1] if inner > 1 else 0
    leap = starts[inner] if outer > 1 else 0
    for number, each in enumerate(turns):
        start = number // inner * leap + number % inner * step
        assert [[p - start for p in g.places] for g in each] == [[*g.places] for g in turns[0]]

    if outer == 1:
        asm("mov", COUNT, 0)
    with asm.repeat(outer, COUNT):
        if inner > 1:
            if hold:
                hold()
            asm.label("2")
        turn(turns[0], inner > 1)
        if inner > 1:  # COUNT's top bits count the inner loop, and wrap to zero at its end
            advance(asm, DATA, coefficient_bytes * step)
            asm("adds", COUNT, COUNT, f"#{2**32 // inner:#x}")
            asm("bcc", "2b")
        advance(asm, DATA, coefficient_bytes * (leap - inner * step))
        advance(asm, TABLE, twiddle_bytes * len(runs[0]) * len(runs) // outer)
    advance(asm, DATA, -coefficient_bytes * leap * outer)
    return [twiddle for run in runs for twiddle in run]
