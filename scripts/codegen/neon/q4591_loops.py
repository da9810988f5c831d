"""The frame, loops, addresses and constants of a multiplier for NTRU Prime on Neon.

x0 to x2 keep the arguments. x3 points to a loop's constants, x4 to those of its turn, and w5 counts
the turns. Addresses and constants that change from turn to turn are arrays with a row for each.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codegen.common import contracts
from codegen.common.listing import REST, Roles
from codegen.neon.asm import SAVED_VECTORS, Assembly
from codegen.neon.schedule_spilling import Allocation, interleave, shorten_lives
from codegen.neon.steps import LOAD, STORE, Step, Value
from codegen.neon.vectors import Modulus

Numbers = int | NDArray[np.int64]
"""One number, a column with one for each turn, or a row for each turn with one for each lane."""

_POINTERS = [f"x{number}" for number in range(6, 18)]
_WIPED_PER_TURN = 512


@dataclass(eq=False)
class Buffer:
    """Items of `size` bytes from `base` + `offset` on, and a bound for each that holds a value."""

    base: str
    offset: int = 0
    size: int = 16
    bounds: dict[int, int] = field(default_factory=dict)


class Constant(NamedTuple):
    """A whole vector, or one lane of it."""

    value: Value
    lane: int | None


class _Pointer(NamedTuple):
    register: str
    base: str
    offsets: list[int]  # in each turn

    @property
    def stride(self) -> int | None:
        """None if it has none, and comes from the table."""
        strides = {b - a for a, b in zip(self.offsets, self.offsets[1:], strict=False)} or {0}
        return strides.pop() if len(strides) == 1 else None


def _add(target: str, source: str, number: int) -> list[str]:
    """An immediate has twelve bits, which may be shifted by twelve."""
    mnemonic, lines = "sub" if number < 0 else "add", []
    for part in (abs(number) & ~0xFFF, abs(number) & 0xFFF):
        if part:
            lines.append(f"{mnemonic} {target}, {source}, #{part}")
            source = target
    return lines if source == target else [f"mov {target}, {source}"]


class _Table:
    """Vectors of constants behind `register`: a row of them for each turn, or one for all."""

    def __init__(self, register: str, modulus: Modulus) -> None:
        self.register, self.modulus = register, modulus
        self._vectors: list[list[tuple[int, ...]]] = []  # by vector, lane and row
        self._known: dict[Hashable, Constant] = {}
        self._filling: tuple[Value, list[tuple[int, ...]]] | None = None

    @property
    def row_bytes(self) -> int:
        return 16 * len(self._vectors)

    def constant(self, lanes: list[tuple[int, ...]]) -> Constant:
        """A lane if all are equal."""
        key = tuple(lanes)
        if key not in self._known:
            is_lane = len(set(lanes)) == 1
            self._known[key] = self._lane(lanes[0]) if is_lane else Constant(self.add(lanes), None)
        return self._known[key]

    def add(self, lanes: list[tuple[int, ...]]) -> Value:
        value = Value(address=f"[{self.register}, #{self.row_bytes}]")
        self._vectors.append(lanes)
        return value

    def row(self, index: int) -> list[int]:
        width = self.modulus.lanes
        padded = ([*(lane[index] for lane in lanes), *[0] * width] for lanes in self._vectors)
        return [number for vector in padded for number in vector[:width]]

    def _lane(self, numbers: tuple[int, ...]) -> Constant:
        if self._filling is None or len(self._filling[1]) == self.modulus.lanes:
            self._filling = self.add([]), self._vectors[-1]
        value, lanes = self._filling
        value.low = self.modulus.bits == 16
        lanes.append(numbers)
        return Constant(value, len(lanes) - 1)


class Loop:
    """The steps of a body, and what it reads and writes. No turn reads what the loop wrote."""

    def __init__(self, modulus: Modulus, turns: int) -> None:
        self.modulus, self.turns = modulus, turns
        self.turn = np.arange(turns, dtype=np.int64)[:, None]
        self.steps: list[Step] = []
        self._fixed, self._changing = _Table("x3", modulus), _Table("x4", modulus)
        self._pointers: list[_Pointer] = []
        self._read: dict[tuple[Buffer, int], set[Hashable]] = {}
        self._written: set[tuple[Buffer, int]] = set()
        self._resident = self.constant(modulus.value).value

    def constant(self, numbers: Numbers) -> Constant:
        rows = np.atleast_2d(numbers)
        if (rows == rows[0]).all():
            return self._fixed.constant([(number,) for number in rows[0].tolist()])
        return self._changing.constant([tuple(lane) for lane in rows.T.tolist()])

    def load(self, buffer: Buffer, first: Numbers, count: int) -> list[tuple[Value, int]]:
        """Neighbouring items, and their bounds."""
        loaded = []
        for pair in self._pairs(first, count):
            values = [Value() for _ in pair]
            keys = [(buffer, places) for places in pair]
            for value, places in zip(values, pair, strict=True):
                loaded.append((value, max(buffer.bounds[place] for place in places)))
                for turn, place in enumerate(places):
                    assert (buffer, place) not in self._written, "a load follows a store"
                    self._read.setdefault((buffer, place), set()).add((turn, places))
            self.steps.append(Step(LOAD, self._access("ld", buffer, pair), values, memory=keys))
        return loaded

    def store(self, buffer: Buffer, first: Numbers, items: Sequence[tuple[Value, int]]) -> None:
        rest = iter(items)
        for pair in self._pairs(first, len(items)):
            values = []
            for places, (value, bound) in zip(pair, rest, strict=False):
                values.append(value)
                for turn, place in enumerate(places):
                    readers = self._read.get((buffer, place), set())
                    assert readers <= {(turn, places)}, "a store may overtake a load"
                    self._written.add((buffer, place))
                    buffer.bounds[place] = bound
            keys = [(buffer, places) for places in pair]
            self.steps.append(
                Step(STORE, self._access("st", buffer, pair), (), values, memory=keys)
            )

    def allocate(self, spill_offset: int) -> Allocation:
        return Allocation(shorten_lives(self.steps), self._resident, spill_offset)

    def write(self, asm: Assembly, body: Sequence[str], table: str) -> None:
        """Writes the loop around `body`, with its constants at `table`."""
        before, top, bottom = self._move_pointers()
        asm.address("x3", table)
        asm(f"ldr q0, {self._resident.address}", *before)
        if self.turns == 1:
            asm(*body)
            return
        if self._changing.row_bytes:
            asm(*_add("x4", "x3", self._fixed.row_bytes))
            bottom += _add("x4", "x4", self._changing.row_bytes)
        with asm.loop("w5", self.turns):
            asm(*top, *body, *bottom)

    def table(self) -> list[int]:
        """The constants, once the loop is written."""
        rows = [self._fixed.row(0), *map(self._changing.row, range(self.turns))]
        return [number for row in rows for number in row]

    def _pairs(self, first: Numbers, count: int) -> Iterator[list[tuple[int, ...]]]:
        """The place in each turn of `count` items, two at a time."""
        starts = np.broadcast_to(first, self.turn.shape)[:, 0].tolist()
        items = [tuple(start + index for start in starts) for index in range(count)]
        return (items[index : index + 2] for index in range(0, count, 2))

    def _access(self, verb: str, buffer: Buffer, pair: Sequence[Sequence[int]]) -> str:
        size = buffer.size
        register = {4: "s{}", 8: "d{}", 16: "q{}"}[size]
        offsets = [buffer.offset + size * place for place in pair[0]]
        if len(pair) == 2:
            address = self._address(buffer.base, offsets, range(-64 * size, 64 * size, size))
            return f"{verb}p {register}, {register}, {address}"
        address = self._address(buffer.base, offsets, range(0, 4096 * size, size))
        return f"{verb}r {register}, {address}"

    def _address(self, base: str, offsets: list[int], reach: range) -> str:
        for pointer in self._pointers:
            distances = {a - b for a, b in zip(offsets, pointer.offsets, strict=True)}
            if pointer.base == base and len(distances) == 1 and min(distances) in reach:
                return f"[{pointer.register}, #{min(distances)}]"
        # Single items reach far, but only upwards. So their pointer starts as low as it can.
        distance = 0 if reach.start else min(offsets)
        register = _POINTERS[len(self._pointers)]
        self._pointers.append(_Pointer(register, base, [offset - distance for offset in offsets]))
        return f"[{register}, #{distance}]"

    def _move_pointers(self) -> tuple[list[str], list[str], list[str]]:
        """The instructions before the loop, at its top and at its bottom."""
        before, top, bottom = [], [], []
        for pointer in self._pointers:
            register, base, offsets = pointer
            if pointer.stride is None:
                address = self._changing.add([tuple(offsets)]).address
                top += [f"ldrh w{register[1:]}, {address}", f"add {register}, {base}, {register}"]
            else:
                before += _add(register, base, offsets[0])
                bottom += _add(register, register, pointer.stride)
        return before, top, bottom


class Function:
    """A function of loops, with scratch on the stack that it wipes."""

    def __init__(self, name: str, method: str, modulus: Modulus) -> None:
        self.name, self.method, self.modulus = name, method, modulus
        self._loops: list[tuple[str, Loop]] = []
        self._scratch = 0

    def scratch(self, vectors: int) -> Buffer:
        self._scratch += 16 * vectors
        return Buffer("sp", self._scratch - 16 * vectors)

    @contextmanager
    def loop(self, comment: str, turns: int) -> Iterator[Loop]:
        loop = Loop(self.modulus, turns)
        yield loop
        self._loops.append((comment, loop))

    def text(self) -> str:
        asm, table = Assembly(), f"{self.name}_table"
        allocations = [loop.allocate(self._scratch) for _, loop in self._loops]
        used = self._scratch + 16 * max(allocation.slots for allocation in allocations)
        frame = -(-used // _WIPED_PER_TURN) * _WIPED_PER_TURN
        numbers: list[int] = []
        contract = contracts.Q4591_MULTIPLY
        contract = contract._replace(does=f"{contract.does} {self.method}")
        roles: Roles = {
            "x3": "a loop's constants",
            "x4": "those of its turn",
            "x5": "counts turns",
            tuple(_POINTERS): "a loop's pointers into the arguments and the frame",
            "v0": f"a loop's first constants, with the modulus {self.modulus.value} in lane 0",
            REST: "coefficients, products and further constants, allocated anew in each loop",
            "sp": f"{frame} bytes: {self._scratch} for both transforms, then any spilled vectors",
        }
        with asm.function(self.name, contract, roles, SAVED_VECTORS):
            asm(*_add("sp", "sp", -frame))
            for (comment, loop), allocation in zip(self._loops, allocations, strict=True):
                asm.comment(comment)
                start = f"{table} + {len(numbers) * self.modulus.bits // 8}"
                loop.write(asm, interleave(allocation.instructions), start)
                numbers += loop.table()
            _wipe_frame(asm, frame)
        asm.table(table, self.modulus.bits, numbers)
        return asm.text()


def _wipe_frame(asm: Assembly, frame: int) -> None:
    asm.comment("Wipe the frame, and leave it.")
    asm(*(f"movi v{number}.16b, #0" for number in range(4)))
    with asm.loop("w5", frame // _WIPED_PER_TURN):
        asm(*["st1 {v0.16b, v1.16b, v2.16b, v3.16b}, [sp], #64"] * (_WIPED_PER_TURN // 64))
