"""Loops that apply one linear map to every column of some blocks of coefficients."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from codegen.common.allocate import Allocator, Program, Step
from codegen.common.asm import Assembly
from codegen.cortex_m4.q3329_frame import REGISTERS
from codegen.cortex_m4.toeplitz_schedule import hasten, live_counts, schedule

REACH = 4095  # of an immediate offset
PARKED_COUNTER = "s8"


@dataclass(frozen=True, order=True)
class Place:
    """`offset` bytes past `base`, which is sp or an FPU register. Columns are `stride` apart."""

    base: str
    stride: int = 4
    offset: int = 0

    def __add__(self, distance: int) -> "Place":
        return replace(self, offset=self.offset + distance)

    def by(self, stride: int) -> "Place":
        return replace(self, stride=stride)


def add_offset(asm: Assembly, out: str, base: str, offset: int) -> None:
    """Adds a signed number that may be too long for one instruction."""
    mnemonic = "sub" if offset < 0 else "add"
    high, low = abs(offset) & ~REACH, abs(offset) & REACH
    if high:
        asm(mnemonic, out, base, high)
        base = out
    if low or base != out:
        asm(f"{mnemonic}w", out, base, low)


def point_at(asm: Assembly, register: str, place: Place) -> None:
    if place.base != "sp":
        asm("vmov", register, place.base)
    add_offset(asm, register, "sp" if place.base == "sp" else register, place.offset)


class Column(Program):
    """The body of a loop. `fpu` are the registers that it may take for constants and spills."""

    def __init__(self, fpu: Sequence[str]) -> None:
        super().__init__()
        self.fpu = list(fpu)
        self.long_constants: dict[int, str] = {}
        self.places: dict[Step, Place] = {}

    def read(self, place: Place, mnemonic: str = "ldr") -> str:
        value = self.compute(mnemonic)
        self.places[self.steps[-1]] = place
        return value

    def write(self, place: Place, value: str, what: str, mnemonic: str = "str") -> None:
        """The scheduler mixes the work on several blocks, so their stores carry the comments."""
        self.comment(f"Store {what}.")
        self.append(Step(mnemonic, None, (value,), len(self.steps)))
        self.places[self.steps[-1]] = place

    def constant(self, number: int) -> str:
        """One cycle, whatever its size."""
        if 0 <= number < 2**16:
            return self.compute("movw", tail=number)
        if number not in self.long_constants:
            self.long_constants[number] = self.fpu.pop()
        return self.compute("vmov", tail=self.long_constants[number])


def anchors(places: Sequence[Place]) -> dict[Place, Place]:
    """For each place, where the pointer that reaches it starts."""
    found: dict[Place, Place] = {}
    anchor = min(places)
    for place in sorted(places):
        if replace(place, offset=anchor.offset) != anchor or place.offset > anchor.offset + REACH:
            anchor = place
        found[place] = anchor
    return found


def with_addresses(
    steps: Sequence[Step], places: dict[Step, Place], pointers: dict[Place, str]
) -> Iterator[Step]:
    """Each pointer advances with the first access to its anchor."""
    anchor_of = anchors(list(places.values()))
    advanced = set()
    for step in steps:
        if step not in places:
            yield step
            continue
        place = places[step]
        anchor = anchor_of[place]
        if place == anchor and anchor not in advanced:
            advanced.add(anchor)
            yield replace(step, tail=f"[{pointers[anchor]}], #{anchor.stride}")
        else:
            offset = place.offset - anchor.offset - anchor.stride * (anchor in advanced)
            yield replace(step, tail=f"[{pointers[anchor]}, #{offset}]")


@contextmanager
def columns(asm: Assembly, comment: str, count: int, fpu: Sequence[str] = ()) -> Iterator[Column]:
    """Writes a loop over `count` columns. It may overwrite every core register."""
    column = Column(fpu)
    yield column
    asm.comment(f"{comment}: a loop over {count} columns.")
    asm.role(tuple(REGISTERS), "the counter, pointers and values of each loop, allocated anew")
    asm.role(PARKED_COUNTER, "the counter of a loop that needs every core register")
    free = list(REGISTERS)
    counter = free[0]
    for number, register in column.long_constants.items():
        asm.constant(counter, number)
        asm("vmov", register, counter)
    starts = sorted(set(anchors(list(column.places.values())).values()))
    pointers = {anchor: free.pop() for anchor in starts}
    for anchor, register in pointers.items():
        point_at(asm, register, anchor)
    column.steps = hasten(column.steps)
    crowded = max(live_counts(column.steps)) > len(free)
    asm.constant(counter, count)
    if crowded:
        asm("vmov", PARKED_COUNTER, counter)
    else:
        free.remove(counter)
    asm.label("1")
    column.steps = list(with_addresses(schedule(column.steps, len(free)), column.places, pointers))
    Allocator(asm, free, column.fpu, {}).write(column)
    if crowded:
        asm("vmov", counter, PARKED_COUNTER)
    asm("subs", counter, counter, 1)
    if crowded:
        asm("vmov", PARKED_COUNTER, counter)
    asm("bne", "1b")
