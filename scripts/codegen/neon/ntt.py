"""The NTTs of ML-KEM, ML-DSA and Saber for Neon, in the same order as their portable twins.

A polynomial is rows of eight vectors. The outer pass does the layers between rows, two columns at a
time. The inner pass does the three layers within a row and then, but for Saber, two more within
each vector, on transposed words. Node 1 is the first layer's block; n splits into 2n and 2n + 1.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from codegen.common import contracts, ntt23_ring, q3329
from codegen.common.listing import REST, Contract, Roles
from codegen.common.ntt32_rings import MAX_TERMS, NTT25
from codegen.neon.asm import SAVED_VECTORS, Assembly
from codegen.neon.schedule import FIRST_FREE, schedule
from codegen.neon.steps import Value, part
from codegen.neon.vectors import Body, Factor, Modulus

ROW = 8
ROW_BYTES = 16 * ROW
ROLES: Roles = {
    "x0": "the polynomial",
    "x1": "the next constants of the table",
    "x2": "where a turn loads",
    "x3": "where it stores",
    "x4": "counts turns",
    "x5": "where the next results go",
    "v0": "the modulus in lane 0, and Barrett's quotient of 1 in lane 1",
    f"v1-v{FIRST_FREE - 1}": "in turn: twiddles, a lane each, and their quotients",
    REST: "coefficients, products, and twiddles that differ from lane to lane",
}


@dataclass(frozen=True)
class Transform:
    """A ring, and the bounds that its header promises: into and out of each direction."""

    name: str
    contracts: Mapping[str, Contract]
    modulus: Modulus
    twiddle: Callable[[int], int]
    scale: int  # by which the inverse multiplies
    forward_bounds: tuple[int, int]
    inverse_bounds: tuple[int, int]
    splits_vectors: bool = True
    narrows: bool = False  # the inverse writes the true result mod 2^16

    @property
    def rows(self) -> int:
        return 256 // self.modulus.lanes // ROW

    @property
    def inner_layer(self) -> int:
        """The number of the first layer within a row."""
        return self.rows.bit_length()


MLKEM = Transform(
    "q3329",
    contracts.Q3329,
    Modulus(q3329.Q, 16),
    q3329.zeta,
    pow(128 * q3329.SCALE, -1, q3329.Q),
    (q3329.OPERAND, q3329.HALFWORD - 1),
    (q3329.Q, q3329.Q),
)
MLDSA = Transform(
    "ntt23",
    contracts.NTT23,
    Modulus(ntt23_ring.Q, 32),
    ntt23_ring.root,
    2**32 // 256,
    (ntt23_ring.Q, ntt23_ring.TRANSFORMED),
    (ntt23_ring.SUM, ntt23_ring.RESULT),
)
SABER = Transform(
    "ntt25",
    contracts.ntt32(NTT25),
    Modulus(NTT25.modulus, 32),
    NTT25.twiddle,
    NTT25.scale,
    (NTT25.input_bound, int(NTT25.forward_bound * NTT25.modulus)),
    (int(MAX_TERMS * NTT25.product_bound * NTT25.modulus), NTT25.modulus - NTT25.result_bound - 1),
    splits_vectors=False,
    narrows=True,
)


def tree(root: int, size: int) -> list[int]:
    """The nodes of the layers that split `size` vectors, from `root` down."""
    return [(root - 1 << n.bit_length() - 1) + n for n in range(1, size)]


def butterflies(size: int) -> Iterator[tuple[int, int, int]]:
    """Layer by layer: the two places, and the index in `tree` of their node."""
    for node in range(1, size):
        half = size >> node.bit_length()
        start = 2 * half * node - size
        yield from ((i, i + half, node - 1) for i in range(start, start + half))


def split(
    body: Body, values: Sequence[Value], factors: Sequence[Factor], layer: int
) -> list[Value]:
    """Cooley-Tukey layers, the first of which has the number `layer`."""
    a = list(values)
    for i, j, node in butterflies(len(a)):
        with part(f"layer {layer + (node + 1).bit_length() - 1}"):
            product = body.multiply(a[j], factors[node])
            a[i], a[j] = body.add(a[i], product), body.subtract(a[i], product)
    return a


def join(body: Body, values: Sequence[Value], factors: Sequence[Factor], layer: int) -> list[Value]:
    """Gentleman-Sande layers, which undo those of `split`."""
    a = list(values)
    for i, j, node in reversed(list(butterflies(len(a)))):
        with part(f"undo layer {layer + (node + 1).bit_length() - 1}"):
            difference = body.subtract(a[i], a[j])
            a[i], a[j] = body.add(a[i], a[j]), body.multiply(difference, factors[node])
    return a


def make_room(body: Body, a: Sequence[Value], growth: int) -> list[Value]:
    """Reduces those that could not grow by this factor."""
    return [body.reduce(x) if x.bound * growth >= body.modulus.limit else x for x in a]


def largest(a: Sequence[Value]) -> int:
    return max(x.bound for x in a)


class Function:
    """One direction of a transform. Each pass takes a bound and returns the next."""

    def __init__(self, asm: Assembly, transform: Transform, inverse: bool) -> None:
        modulus = transform.modulus
        self.asm, self.transform, self.inverse = asm, transform, inverse
        self.table = [modulus.value, modulus.quotient(1), *[0] * (modulus.lanes - 2)]

    def twiddles(self, nodes: Sequence[int]) -> list[int]:
        power, transform = -1 if self.inverse else 1, self.transform
        return [pow(transform.twiddle(node), power, transform.modulus.value) for node in nodes]

    @contextmanager
    def loop(self, turns: int, *closing: str) -> Iterator[Body]:
        """Its body loads through x2 and stores through x3, which both start at the polynomial."""
        body = Body(self.transform.modulus, turns)
        yield body
        self.asm("mov x2, x0", "mov x3, x0")
        with self.asm.loop("w4", turns):
            self.asm(*schedule(body.steps), *closing)
        self.table += [number for turn in body.constants for number in turn]

    def outer(self, bound: int) -> int:
        transform, rows = self.transform, self.transform.rows
        self.asm.comment(f"The layers between rows of {ROW} vectors, on numbers within {bound}.")
        numbers = self.twiddles(tree(1, rows))
        if self.inverse:
            numbers = [numbers[0] * transform.scale, *numbers[1:], transform.scale]
        setup = Body(transform.modulus, 1)
        factors = setup.scalars(lambda _: numbers)
        self.asm(*schedule(setup.steps))
        self.table += setup.constants[0]
        with self.loop(ROW // 2, "add x2, x2, #32", "add x3, x3, #32") as body:
            pairs = [body.load(f"[x2, #{ROW_BYTES * row}]", bound) for row in range(rows)]
            columns = []
            for column in zip(*pairs, strict=True):
                a = (join if self.inverse else split)(body, column, factors, 1)
                if self.inverse:
                    with part("scale"):
                        a[: rows // 2] = [body.multiply(x, factors[-1]) for x in a[: rows // 2]]
                columns.append(a)
            for row, pair in enumerate(zip(*columns, strict=True)):
                body.store(pair, f"[x3, #{ROW_BYTES * row}]")
        return largest(columns[0])

    def inner(self, bound: int) -> int:
        self.asm.comment(f"The layers within a row of {ROW} vectors, on numbers within {bound}.")
        with self.loop(self.transform.rows) as body:
            return (self._inner_inverse if self.inverse else self._inner_forward)(body, bound)

    def narrow(self, bound: int) -> int:
        self.asm.comment("Without `out`, the centred results in place.")
        self.asm("cbnz x5, 2f")
        with self.loop(self.transform.rows) as body:
            self._store(body, [body.reduce(x) for x in self._load_row(body, bound)])
        self.asm("b 3f")
        self.asm.label("2")
        self.asm.comment("The low halves of the centred results, through x5.")
        with self.loop(self.transform.rows) as body:
            a = [body.reduce(x) for x in self._load_row(body, bound)]
            text = "uzp1 v{}.8h, v{}.8h, v{}.8h"
            self._store(body, [body.simple(text, a[i], a[i + 1], 0) for i in (0, 2, 4, 6)], "x5")
        self.asm.label("3")
        return largest(a)

    def _load_row(self, body: Body, bound: int) -> list[Value]:
        return [x for _ in range(ROW // 2) for x in body.load("[x2], #32", bound, "x2")]

    def _store(self, body: Body, a: Sequence[Value], pointer: str = "x3") -> None:
        for i in range(0, len(a), 2):
            body.store(a[i : i + 2], f"[{pointer}], #32", pointer)

    def _row_factors(self, body: Body) -> list[Factor]:
        return body.scalars(lambda row: self.twiddles(tree(self.transform.rows + row, ROW)))

    def _word_factors(self, body: Body, first: int) -> list[Factor]:
        """For vectors `first` to `first` + 3 of the row, once they are transposed."""

        def numbers(index: int, row: int) -> list[int]:
            root = (self.transform.rows + row) * ROW + first
            return self.twiddles([tree(root + word, 4)[index] for word in range(4)])

        return [body.per_word(partial(numbers, index)) for index in range(3)]

    def _inner_forward(self, body: Body, bound: int) -> int:
        a = split(
            body, self._load_row(body, bound), self._row_factors(body), self.transform.inner_layer
        )
        if not self.transform.splits_vectors:
            self._store(body, a)
            return largest(a)
        for first in (0, 4):
            words = split(
                body,
                body.transpose(a[first : first + 4]),
                self._word_factors(body, first),
                self.transform.inner_layer + 3,
            )
            body.store_transposed(words, "x3")
        return largest(words)

    def _inner_inverse(self, body: Body, bound: int) -> int:
        a = [] if self.transform.splits_vectors else self._load_row(body, bound)
        for first in range(len(a), ROW, 4):
            words = join(
                body,
                body.load_transposed("x2", bound),
                self._word_factors(body, first),
                self.transform.inner_layer + 3,
            )
            a += body.transpose(make_room(body, words, ROW))
        a = make_room(
            body,
            join(body, a, self._row_factors(body), self.transform.inner_layer),
            self.transform.rows,
        )
        self._store(body, a)
        return largest(a)


def write(asm: Assembly, transform: Transform, inverse: bool) -> None:
    direction = "inverse" if inverse else "forward"
    name = f"pqlab_{transform.name}_{direction}_neon"
    bound, promised = transform.inverse_bounds if inverse else transform.forward_bounds
    function = Function(asm, transform, inverse)
    passes = [function.inner, function.outer] if inverse else [function.outer, function.inner]
    contract = transform.contracts[direction]
    if transform is MLKEM and inverse:  # Neon spends no instruction on centring
        contract = contract._replace(bounds=[contract.bounds[0], f"In and out: a within {bound}."])
    with asm.function(name, contract, ROLES, SAVED_VECTORS):
        if inverse and transform.narrows:
            asm("mov x5, x0", "mov x0, x1")
            passes.append(function.narrow)
        asm.address("x1", f"{name}_table")
        asm("ldr q0, [x1], #16")
        for one_pass in passes:
            bound = one_pass(bound)
        if function.narrow not in passes:
            asm.bound(f"This code gives at most {bound}.")
    assert bound <= promised, f"{name} may give {bound}"
    asm.table(f"{name}_table", transform.modulus.bits, function.table)


def outputs() -> dict[str, str]:
    files = {}
    for transform in (MLKEM, MLDSA, SABER):
        asm = Assembly()
        write(asm, transform, inverse=False)
        write(asm, transform, inverse=True)
        files[f"kernels/neon/{transform.name}_transform.S"] = asm.text()
    return files
