"""Eight short products at once, one in each lane; kernels/neon/toom.h gives the contracts.

Each is three schoolbook products, by a last layer of Karatsuba that stays in the registers:

    (a0 + X a1) (b0 + X b1) = (1 + X) (a0 b0 + X a1 b1) - X (a0 - a1) (b0 - b1)

In this form the multiplications accumulate all the sums but those of the factor 1 + X.
"""

from collections.abc import Iterable, Sequence

from codegen.common.listing import Contract, Roles
from codegen.neon.asm import SAVED_VECTORS, Assembly

_FIRST, _SECOND = range(8), range(8, 16)  # the registers of the factors
_COUNT = "x3"
_BATCH = (
    "A batch is {} vectors of eight numbers mod 2^16, and a product twice as many. count is not 0."
)
_ROLES: Roles = {
    "x0": "a place in this product",
    "x1": "one in a",
    "x2": "one in b",
    _COUNT: "the products that are left",
    "v0-v7": "half of a",
    "v8-v15": "half of b",
    "v16-v31": "term i of the product, in v16 + i mod 16",
}


def _register(term: int) -> int:
    """No more than 16 neighbouring terms are live."""
    return 16 + term % 16


class _Array:
    """Vectors in memory. LD1 and ST1 take no offset, so this follows where their pointer is."""

    def __init__(self, asm: Assembly, pointer: str) -> None:
        self._asm, self._pointer, self._position = asm, pointer, 0

    def seek(self, index: int) -> None:
        if distance := 16 * (index - self._position):
            name = "add" if distance > 0 else "sub"
            self._asm(f"{name} {self._pointer}, {self._pointer}, #{abs(distance)}")
        self._position = index

    def load(self, index: int, registers: Iterable[int]) -> None:
        self._move("ld1", index, registers)

    def store(self, index: int, terms: Iterable[int]) -> None:
        self._move("st1", index, map(_register, terms))

    def _move(self, name: str, index: int, registers: Iterable[int]) -> None:
        runs: list[list[int]] = []
        for register in registers:
            if not runs or len(runs[-1]) == 4 or register != runs[-1][-1] + 1:
                runs.append([])
            runs[-1].append(register)
        self.seek(index)
        for run in runs:
            listed = ", ".join(f"v{register}.8h" for register in run)
            self._asm(f"{name} {{{listed}}}, [{self._pointer}], #{16 * len(run)}")
            self._position += len(run)


class _Dot:
    """The sum of `rank` products of operands that follow each other at x1 and at x2, into x0."""

    def __init__(self, asm: Assembly, length: int, rank: int) -> None:
        self._asm, self._length, self._half = asm, length, (length + 1) // 2
        self._out, self._a, self._b = (_Array(asm, f"x{i}") for i in range(3))
        self._starts = range(0, rank * length, length)
        self._started: set[int] = set()

    def write(self, stride: int) -> None:
        """Leaves the operands' pointers `stride` vectors further, and x0 after the sum."""
        length, half = self._length, self._half
        middle = range(half, 3 * half - 1)
        top = range(middle.stop - half, 2 * length - half)

        self._add_halves(0, half)
        self._out.store(0, range(half))
        self._add_halves(half, length - half)
        for term in sorted({*middle, *top} - self._started):
            self._asm(f"movi v{_register(term)}.16b, #0")
        self._out.store(middle.stop, top)

        self._asm.comment(f"Multiply by 1 + X, where X is x^{half}.")
        self._out.load(0, _FIRST[:half])
        for term in reversed(middle):
            lower = _FIRST[term - half] if term < 2 * half else _register(term - half)
            self._asm(f"add v{_register(term)}.8h, v{_register(term)}.8h, v{lower}.8h")
        self._started.update(middle)
        for start in self._starts:
            self._subtract_differences(start)
        self._out.store(half, middle)

        self._out.seek(2 * length)
        self._a.seek(stride)
        self._b.seek(stride)

    def _term(self, start: int) -> str:
        return f" of term {start // self._length}" * (len(self._starts) > 1)

    def _add_halves(self, first: int, count: int) -> None:
        for start in self._starts:
            product = "X a1 b1" if first else "a0 b0"
            self._asm.comment(f"Add {product}{self._term(start)}.")
            self._a.load(start + first, _FIRST[:count])
            self._b.load(start + first, _SECOND[:count])
            self._schoolbook("mla", first, _FIRST[:count], _SECOND[:count])

    def _subtract_differences(self, start: int) -> None:
        """b's differences come four at a time, as the registers allow."""
        half = self._half
        self._asm.comment(f"Subtract X (a0 - a1) (b0 - b1){self._term(start)}.")
        self._differences(self._a, start, range(half), _FIRST, _SECOND)
        for first in range(0, half, 4):
            part = range(first, min(first + 4, half))
            self._differences(self._b, start, part, _SECOND[:4], _SECOND[4:])
            self._schoolbook("mls", half + first, _FIRST[:half], _SECOND[: len(part)])

    def _differences(
        self, operand: _Array, start: int, part: range, into: range, spare: range
    ) -> None:
        """Of an operand of odd length, the upper half is the shorter."""
        spare = spare[: min(part.stop, self._length - self._half) - part.start]
        operand.load(start + part.start, into[: len(part)])
        operand.load(start + self._half + part.start, spare)
        for low, high in zip(into, spare, strict=False):
            self._asm(f"sub v{low}.8h, v{low}.8h, v{high}.8h")

    def _schoolbook(self, name: str, first: int, a: Sequence[int], b: Sequence[int]) -> None:
        for j, right in enumerate(b):
            for term, left in enumerate(a, first + j):
                operation = name if term in self._started else "mul"
                self._asm(f"{operation} v{_register(term)}.8h, v{left}.8h, v{right}.8h")
                self._started.add(term)


def _repeat(asm: Assembly, length: int, rank: int, stride: int) -> None:
    asm.label("1")
    _Dot(asm, length, rank).write(stride)
    asm(f"subs {_COUNT}, {_COUNT}, #1", "b.ne 1b")


def outputs() -> dict[str, str]:
    asm = Assembly()
    for length in (13, 16):
        contract = Contract(
            "The products of `count` pairs of batches a and b, a polynomial in each lane. They "
            "may start one product's length before the pairs.",
            [_BATCH.format(length)],
        )
        with asm.function(f"pqlab_neon_toom_schoolbook{length}", contract, _ROLES, SAVED_VECTORS):
            asm(f"mov {_COUNT}, x2", f"add x2, x1, #{16 * length}")
            _repeat(asm, length, rank=1, stride=2 * length)
    contract = Contract(
        "`count` sums of three products, a polynomial in each lane. Each takes the next three "
        "batches of a and of b.",
        [_BATCH.format(16)],
    )
    with asm.function("pqlab_neon_toom_dot16", contract, _ROLES, SAVED_VECTORS):
        _repeat(asm, 16, rank=3, stride=3 * 16)
    return {"kernels/neon/toom_schoolbook.S": asm.text()}
