"""Eight schoolbook products at once, one in each lane; kernels/neon/toom.h gives the contracts.

The product is summed term by term, two terms at a time. The terms below the middle one need neither
operand's last coefficient, and those above it need neither's first. So the last take the registers
of the first, and even operands of 16 coefficients leave two registers for the sums.
"""

from collections.abc import Mapping, Sequence

from codegen.neon_asm import SAVED_VECTORS, Assembly

_OUT, _A, _B, _COUNT = "x0", "x1", "x2", "x3"
_RANK = 3

Registers = Mapping[int, int]
"""The register of each coefficient that is loaded."""


def _load(asm: Assembly, pointer: str, first: int, count: int) -> dict[int, int]:
    for start in range(first, first + count, 4):
        group = [f"v{n}.8h" for n in range(start, min(start + 4, first + count))]
        asm(f"ld1 {{{', '.join(group)}}}, [{pointer}], #{16 * len(group)}")
    return {i: first + i for i in range(count)}


def _move(name: str, registers: Sequence[int], term: int) -> str:
    listed = ", ".join(f"q{n}" for n in registers)
    return f"{name}{'p' if registers[1:] else 'r'} {listed}, [{_OUT}, #{16 * term}]"


def _sum(asm: Assembly, sums: Registers, a: Registers, b: Registers, adds: bool) -> None:
    """Of terms that follow each other, the products whose factors are loaded."""
    if adds:
        asm(_move("ld", list(sums.values()), min(sums)))
    started = set(sums if adds else ())
    for i in a:
        for term, register in sums.items():
            if term - i in b:
                name = "mla" if term in started else "mul"
                asm(f"{name} v{register}.8h, v{a[i]}.8h, v{b[term - i]}.8h")
                started.add(term)
    asm(*(f"movi v{sums[term]}.16b, #0" for term in sums if term not in started))


def _product(asm: Assembly, length: int, adds: bool) -> None:
    """Moves the operands' pointers past them. A term is stored after the operand's coefficient of
    the same place was read, so the product may replace the two."""
    last = length - 1
    a, b = _load(asm, _A, 0, last), _load(asm, _B, last, last)

    def finish(terms: range, registers: Sequence[int]) -> None:
        for start in range(0, len(terms), 2):
            sums = dict(zip(terms[start : start + 2], registers, strict=False))
            _sum(asm, sums, a, b, adds)
            asm(_move("st", list(sums.values()), min(sums)))

    middle, spare = 30, 31
    finish(range(last), (middle, spare))

    _sum(asm, {last: middle}, a, b, adds)
    b[last], a[last], freed = spare, a.pop(0), b.pop(0)
    asm(f"ldr q{b[last]}, [{_B}], #16", f"mla v{middle}.8h, v{a[last]}.8h, v{b[last]}.8h")
    asm(f"ldr q{a[last]}, [{_A}], #16", f"mla v{middle}.8h, v{a[last]}.8h, v{freed}.8h")
    asm(_move("st", [middle], last))

    finish(range(length, 2 * length), (middle, freed))


def _in_place(asm: Assembly, length: int) -> None:
    with asm.function(f"pqlab_neon_toom_schoolbook{length}", SAVED_VECTORS):
        asm(f"mov {_COUNT}, x1")
        asm.label("1")
        asm(f"mov {_A}, {_OUT}", f"add {_B}, {_OUT}, #{16 * length}")
        _product(asm, length, adds=False)
        asm(f"mov {_OUT}, {_B}", f"subs {_COUNT}, {_COUNT}, #1", "b.ne 1b")


def _dot(asm: Assembly, length: int) -> None:
    with asm.function(f"pqlab_neon_toom_dot{length}", SAVED_VECTORS):
        asm.label("2")
        _product(asm, length, adds=False)
        with asm.loop("x4", _RANK - 1):
            _product(asm, length, adds=True)
        asm(f"add {_OUT}, {_OUT}, #{32 * length}", f"subs {_COUNT}, {_COUNT}, #1", "b.ne 2b")


def outputs() -> dict[str, str]:
    asm = Assembly()
    _in_place(asm, 13)
    _in_place(asm, 16)
    _dot(asm, 16)
    return {"kernels/neon/toom_schoolbook.S": asm.text()}
