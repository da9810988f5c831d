"""The passes of Toom-Cook multiplication on Neon; kernels/neon/toom.h gives their contracts.

A pass walks one joined array and several streams, which follow each other in memory. Its arguments
are the output, the input, and the number of columns: the vectors in a stream. A step takes two
columns, so that the streams are read and written in pairs.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

from codegen.common.listing import REST, Contract, Roles
from codegen.neon.asm import SAVED_VECTORS, Assembly
from codegen.neon.schedule import schedule
from codegen.neon.steps import LOAD, SIMPLE, STORE, Step, Value, part
from codegen.neon.toom_layers import FACTORS, KARATSUBA, TOOM3, TOOM4, Layer, Vector

_OUT, _IN, _COLUMNS = "x0", "x1", "x2"
_LANES = 8
_UNROLLED = 8  # columns in a turn of a layer's main loop
_FIRST_CARRY = 1  # the register after that of the factors
_TABLE = "pqlab_neon_toom_factors"

_VECTORS = "A vector is eight numbers mod 2^16, and columns is even and not 0."
_ROLES: Roles = {
    _COLUMNS: "the columns that are left",
    "x3-x9": "the streams after the first",
    REST: "coefficients and their sums",
}

Body = Callable[[list[Step], int], None]
"""Appends the steps for a number of columns."""


def _streams(first: str, count: int) -> list[str]:
    return [first, *(f"x{3 + i}" for i in range(count - 1))]


def _load(steps: list[Step], pointer: str, count: int) -> list[Vector]:
    values = [Value() for _ in range(count)]
    text = f"ldp q{{}}, q{{}}, [{pointer}], #32"
    steps += [Step(LOAD, text, values[i : i + 2], pointer=pointer) for i in range(0, count, 2)]
    return [Vector(steps, value) for value in values]


def _store(steps: list[Step], pointer: str, vectors: Sequence[Vector]) -> None:
    text = f"stp q{{}}, q{{}}, [{pointer}], #32"
    for first, second in zip(vectors[::2], vectors[1::2], strict=True):
        steps.append(Step(STORE, text, [], [first.value, second.value], pointer=pointer))


def _structure(name: str, pointer: str, ways: int) -> str:
    return f"{name}{ways} {{{{{', '.join(['v{}.8h'] * ways)}}}}}, [{pointer}], #{16 * ways}"


def _load_interleaved(steps: list[Step], ways: int) -> list[Vector]:
    run = [Value() for _ in range(ways)]
    steps.append(Step(LOAD, _structure("ld", _IN, ways), run, run=run, pointer=_IN))
    return [Vector(steps, value) for value in run]


def _store_interleaved(steps: list[Step], vectors: Sequence[Vector]) -> None:
    run = [vector.value for vector in vectors]
    steps.append(Step(STORE, _structure("st", _OUT, len(run)), [], run, run=run, pointer=_OUT))


def _load_columns(steps: list[Step], count: int) -> list[Sequence[Vector]]:
    """The next two columns of `count` streams."""
    return list(zip(*(_load(steps, stream, 2) for stream in _streams(_IN, count)), strict=True))


def _store_columns(steps: list[Step], columns: Sequence[Sequence[Vector]]) -> None:
    for stream, *pair in zip(_streams(_OUT, len(columns[0])), *columns, strict=True):
        _store(steps, stream, pair)


def _evaluate(layer: Layer, in_rows: bool, steps: list[Step], columns: int) -> None:
    for first in range(0, columns, 2):
        if in_rows:
            groups = [_load_interleaved(steps, layer.ways) for _ in range(2)]
        else:
            vectors = _load(steps, _IN, 2 * layer.ways)
            groups = [vectors[: layer.ways], vectors[layer.ways :]]
        with part(f"evaluate columns {first} and {first + 1}"):
            _store_columns(steps, [layer.evaluate(*group) for group in groups])


@part("carry")
def _add_carry(low: Vector, previous: Vector, high: Vector, in_rows: bool) -> Vector:
    """`low` plus the high part of one coefficient earlier: in a row, that is one lane earlier."""
    # A step that reads a carry's register must come before the one that refills it.
    register = previous.value.register
    order = None if register is None else f"v{register}"
    result = Vector(low.steps, Value())
    if in_rows:
        text, other = "ext v{}.16b, v{}.16b, v{}.16b, #14", high
    else:
        text, other = "add v{}.8h, v{}.8h, v{}.8h", low
    sources = [previous.value, other.value]
    low.steps.append(Step(SIMPLE, text, [result.value], sources, pointer=order))
    return low + result if in_rows else result


def _interpolate(layer: Layer, in_rows: bool, steps: list[Step], columns: int) -> None:
    ways = layer.ways
    registers = range(_FIRST_CARRY, _FIRST_CARRY + ways - 1)
    carries: Sequence[Vector] = [Vector(steps, Value(register=n)) for n in registers]
    for first in range(0, columns, 2):
        merged: list[Vector] = []
        for column, values in enumerate(_load_columns(steps, layer.points), first):
            with part(f"interpolate column {column}"):
                product = layer.interpolate(*values)
            parts = zip(product[: ways - 1], carries, product[ways:], strict=True)
            merged += [*(_add_carry(*each, in_rows) for each in parts), product[ways - 1]]
            carries = product[ways:]
            if in_rows:
                _store_interleaved(steps, merged[-ways:])
        if not in_rows:
            _store(steps, _OUT, merged)
    for n, carry in zip(registers, carries, strict=True):
        text = "mov v{}.16b, v{}.16b"
        steps.append(Step(SIMPLE, text, [Value(register=n)], [carry.value], pointer=f"v{n}"))


@part("transpose")
def _transpose(steps: list[Step], columns: int) -> None:
    """Interleaving rows i and i + 4 leaves the other two rounds of a transposition to ST4."""
    for _ in range(columns // 2):
        for rows in _load_columns(steps, _LANES):
            for name in ("zip1", "zip2"):
                _store_interleaved(steps, [rows[i].combine(name, rows[i + 4]) for i in range(4)])


@part("transpose")
def _transpose_back(steps: list[Step], columns: int) -> None:
    def block() -> list[Vector]:
        halves = list(zip(_load_interleaved(steps, 4), _load_interleaved(steps, 4), strict=True))
        return [low.combine(name, high) for name in ("uzp1", "uzp2") for low, high in halves]

    for _ in range(columns // 2):
        _store_columns(steps, [block(), block()])


def _loops(asm: Assembly, body: Body, unrolled: int) -> None:
    """Takes `unrolled` columns at a time, and then the remaining pairs."""

    def turn(columns: int) -> list[str]:
        steps: list[Step] = []
        body(steps, columns)
        return [*schedule(steps), f"subs {_COLUMNS}, {_COLUMNS}, #{columns}"]

    if unrolled > 2:
        asm(f"subs {_COLUMNS}, {_COLUMNS}, #{unrolled}", "b.lo 2f")
        asm.comment(f"{unrolled} columns at a time.")
        asm.label("1")
        asm(*turn(unrolled), "b.hs 1b")
        asm.label("2")
        asm(f"adds {_COLUMNS}, {_COLUMNS}, #{unrolled}", "b.eq 4f")
    asm.comment("Two columns at a time.")
    asm.label("3")
    asm(*turn(2), "b.ne 3b")
    asm.label("4")


def _find_streams(asm: Assembly, first: str, count: int) -> None:
    streams = _streams(first, count)
    for previous, stream in pairwise(streams):
        asm(f"add {stream}, {previous}, {_COLUMNS}, lsl #4")


def _layer(asm: Assembly, layer: Layer, in_rows: bool) -> None:
    name = f"pqlab_neon_toom{layer.ways}_{{}}_{'rows' if in_rows else 'batch'}"
    unrolled = 2 if layer is TOOM4 else _UNROLLED  # Toom-4 sees few columns, and has long formulas

    def prepare(streams: str) -> None:
        if layer is not KARATSUBA:
            asm(f"adrp x3, {_TABLE}", f"ldr q0, [x3, :lo12:{_TABLE}]")
        _find_streams(asm, streams, layer.points)

    ways, points = layer.ways, layer.points
    layout = (
        "rows, with eight coefficients to a vector"
        if in_rows
        else "a batch, with a polynomial in each lane"
    )
    joined, streams = f"{ways} times `columns` vectors", f"{points} streams of `columns` vectors"
    roles = dict(_ROLES)
    if layer is not KARATSUBA:
        roles["v0"] = "small factors, and the inverses of 3 and 5"
    contract = Contract(
        f"Splits polynomials {ways} ways, and evaluates them at {layer.at}. They lie in {layout}.",
        [_VECTORS, f"In: {joined}. Out: {streams}."],
    )
    with asm.function(name.format("evaluate"), contract, roles, SAVED_VECTORS):
        prepare(_OUT)
        _loops(asm, partial(_evaluate, layer, in_rows), unrolled)
    roles[f"v{_FIRST_CARRY}-v{_FIRST_CARRY + ways - 2}"] = (
        "the high parts that one turn carries into the next"
    )
    spoiled = f" It spoils the top {layer.lost_bits} of the bits that were right." * bool(
        layer.lost_bits
    )
    contract = Contract(
        f"Interpolates products from their values at {layer.at}. They lie in {layout}.",
        [_VECTORS, f"In: {streams}. Out: {joined}.{spoiled}"],
    )
    with asm.function(name.format("interpolate"), contract, roles, SAVED_VECTORS):
        prepare(_IN)
        asm(*(f"movi v{_FIRST_CARRY + i}.16b, #0" for i in range(layer.ways - 1)))
        _loops(asm, partial(_interpolate, layer, in_rows), unrolled)


def outputs() -> dict[str, str]:
    asm = Assembly()
    asm.table(_TABLE, 16, FACTORS)
    for layer in (KARATSUBA, TOOM3, TOOM4):
        _layer(asm, layer, in_rows=True)
    for layer in (KARATSUBA, TOOM3):
        _layer(asm, layer, in_rows=False)
    for name, does, rows, body in (
        ("", "Turns eight rows into a batch, with a row in each lane.", _IN, _transpose),
        ("_back", "Turns a batch into eight rows, one from each lane.", _OUT, _transpose_back),
    ):
        contract = Contract(
            does, [_VECTORS, "A row has `columns` vectors, and the rows follow each other."]
        )
        roles: Roles = {**_ROLES, "x3-x9": "the rows after the first", REST: "coefficients"}
        with asm.function(f"pqlab_neon_toom_transpose{name}", contract, roles, SAVED_VECTORS):
            _find_streams(asm, rows, _LANES)
            _loops(asm, body, 2)
    return {"kernels/neon/toom_passes.S": asm.text()}
