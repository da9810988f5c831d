"""Modular arithmetic on Neon vectors, as steps for the scheduler. It proves each value's bound."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from codegen.neon.schedule import FIRST_FREE
from codegen.neon.steps import LOAD, MULTIPLY, SIMPLE, STORE, Step, Value, part


@dataclass(frozen=True)
class Modulus:
    """A modulus in signed lanes of 16 or 32 bits."""

    value: int
    bits: int

    @property
    def lanes(self) -> int:
        return 128 // self.bits

    @property
    def limit(self) -> int:
        return 1 << (self.bits - 1)

    def centre(self, number: int) -> int:
        return (number + self.value // 2) % self.value - self.value // 2

    def quotient(self, factor: int) -> int:
        """Barrett's companion of a factor, halved since `sqrdmulh` doubles."""
        return (self.centre(factor) * self.limit + self.value // 2) // self.value

    def product_bound(self, bound: int, factor: int | None = None) -> int:
        """The size of a Barrett product with this factor, or with any."""
        error = self.value // 2
        if factor is not None:
            error = abs(self.centre(factor * self.limit))
        return self.value // 2 + bound * error // self.limit + 1


@dataclass(frozen=True)
class Operand:
    """A whole vector, or one lane of it."""

    value: Value
    lane: int | None = None


@dataclass(frozen=True)
class Factor:
    """A known factor and its quotient."""

    number: Operand
    quotient: Operand


class Body:
    """The steps of a loop's body, and the constants that it reads through x1 in each turn.

    Register 0 holds the modulus in lane 0 and the quotient of 1 in lane 1.
    """

    def __init__(self, modulus: Modulus, turns: int) -> None:
        self.modulus = modulus
        self.steps: list[Step] = []
        self.constants: list[list[int]] = [[] for _ in range(turns)]
        self._basics = Value(register=0)
        self._lane = "h" if modulus.bits == 16 else "s"
        self._vector = f"v{{}}.{modulus.lanes}{self._lane}"

    def load(self, address: str, bound: int, pointer: str | None = None) -> list[Value]:
        """Two neighbouring vectors."""
        pair = [Value(bound), Value(bound)]
        self.steps.append(Step(LOAD, f"ldp q{{}}, q{{}}, {address}", pair, pointer=pointer))
        return pair

    def store(self, pair: Sequence[Value], address: str, pointer: str | None = None) -> None:
        text = f"stp q{{}}, q{{}}, {address}"
        self.steps.append(Step(STORE, text, (), pair, pointer=pointer))

    def load_transposed(self, pointer: str, bound: int) -> list[Value]:
        """Four vectors, of which number i holds word i of each in memory."""
        run = [Value(bound) for _ in range(4)]
        text = "ld4 {{v{}.4s, v{}.4s, v{}.4s, v{}.4s}}, " + f"[{pointer}], #64"
        self.steps.append(Step(LOAD, text, run, run=run, pointer=pointer))
        return run

    def store_transposed(self, run: Sequence[Value], pointer: str) -> None:
        text = "st4 {{v{}.4s, v{}.4s, v{}.4s, v{}.4s}}, " + f"[{pointer}], #64"
        self.steps.append(Step(STORE, text, (), run, run=run, pointer=pointer))

    def scalars(self, factors: Callable[[int], Sequence[int]]) -> list[Factor]:
        """Loads `factors(turn)` into lanes. A product by a 16-bit lane needs a low register."""
        modulus, lanes = self.modulus, self.modulus.lanes
        count = len(factors(0))
        vectors: list[Value] = []
        for first in range(0, count, lanes):
            for turn, constants in enumerate(self.constants):
                part = [*factors(turn), *[0] * lanes][first : first + lanes]
                constants += [*map(modulus.centre, part), *map(modulus.quotient, part)]
            vectors += self._load_constants([Value(register=len(vectors) + i) for i in (1, 2)])
        assert len(vectors) < FIRST_FREE
        return [
            Factor(*(Operand(vectors[i // lanes * 2 + half], i % lanes) for half in (0, 1)))
            for i in range(count)
        ]

    def per_word(self, factors: Callable[[int], Sequence[int]]) -> Factor:
        """Loads `factors(turn)`, which has one for each of a vector's four words."""
        modulus = self.modulus
        for turn, constants in enumerate(self.constants):
            spread = [factor for factor in factors(turn) for _ in range(modulus.lanes // 4)]
            constants += [*map(modulus.centre, spread), *map(modulus.quotient, spread)]
        return Factor(*map(Operand, self._load_constants([Value(), Value()])))

    def add(self, a: Value, b: Value, mnemonic: str = "add") -> Value:
        assert a.bound + b.bound < self.modulus.limit, "a sum may overflow"
        return self.simple(f"{mnemonic} {', '.join([self._vector] * 3)}", a, b, a.bound + b.bound)

    def subtract(self, a: Value, b: Value) -> Value:
        return self.add(a, b, "sub")

    def multiply(self, a: Value, factor: Factor) -> Value:
        """Barrett multiplication: a factor - modulus round(a quotient / limit)."""
        multiple = self._product("sqrdmulh", a, factor.quotient)
        low = self._product("mul", a, factor.number)
        return self._take_multiple(low, multiple, self.modulus.product_bound(a.bound))

    @part("Barrett reduction")
    def reduce(self, a: Value) -> Value:
        multiple = self._product("sqrdmulh", a, Operand(self._basics, 1))
        return self._take_multiple(a, multiple, self.modulus.product_bound(a.bound, 1))

    @part("transpose")
    def transpose(self, rows: Sequence[Value]) -> list[Value]:
        """Of four vectors of four words."""
        bound = max(row.bound for row in rows)

        def mix(shape: str, a: Value, b: Value) -> list[Value]:
            operands = ", ".join([f"v{{}}.{shape}"] * 3)
            return [self.simple(f"trn{part} {operands}", a, b, bound) for part in (1, 2)]

        (a, b), (c, d) = mix("4s", rows[0], rows[1]), mix("4s", rows[2], rows[3])
        (a, c), (b, d) = mix("2d", a, c), mix("2d", b, d)
        return [a, b, c, d]

    def simple(self, text: str, a: Value, b: Value, bound: int) -> Value:
        result = Value(bound)
        self.steps.append(Step(SIMPLE, text, [result], [a, b]))
        return result

    @part("twiddles")
    def _load_constants(self, pair: list[Value]) -> list[Value]:
        self.steps.append(Step(LOAD, "ldp q{}, q{}, [x1], #32", pair, pointer="x1"))
        return pair

    def _text(self, mnemonic: str, operand: Operand) -> str:
        last = self._vector if operand.lane is None else f"v{{}}.{self._lane}[{operand.lane}]"
        return f"{mnemonic} {self._vector}, {self._vector}, {last}"

    def _product(self, mnemonic: str, a: Value, operand: Operand) -> Value:
        result = Value()
        text = self._text(mnemonic, operand)
        self.steps.append(Step(MULTIPLY, text, [result], [a, operand.value]))
        return result

    def _take_multiple(self, low: Value, multiple: Value, bound: int) -> Value:
        result, text = Value(bound), self._text("mls", Operand(self._basics, 0))
        sources = [low, multiple, self._basics]
        self.steps.append(Step(MULTIPLY, text, [result], sources, accumulates=True))
        return result
