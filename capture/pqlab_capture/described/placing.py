"""Finds the bytes of each described array, and the values that it is given."""

import os
from dataclasses import dataclass, replace

import numpy as np

from pqlab_capture.bytefile import ByteFile, parse_hex
from pqlab_capture.described.description import FROM_SETUP, MOST_BYTES, OUTPUT, Array, Value, under
from pqlab_capture.described.elements import Elements
from pqlab_capture.described.memory import Memory
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import InputError
from pqlab_capture.slots import Slot

_CHOICE_BYTES = 8


@dataclass(frozen=True)
class Placed:
    """An array of a description, in its ELF."""

    name: str
    kind: str
    array: Array
    elements: Elements
    slot: Slot
    value: bytes | None = None
    """None also where the set-up makes it."""
    choices: Bytes | None = None
    """With a row for each value of `one_of`."""

    @property
    def is_secret(self) -> bool:
        """Whether it differs between the classes."""
        return self.kind in ("secret", "shared")

    @property
    def count(self) -> int:
        """Its elements."""
        return 8 * self.slot.size // self.elements.width

    @property
    def random_bytes(self) -> int:
        """How many uniform bytes `shape` takes for a value."""
        plain = self.choices is None
        return self.elements.random_bytes(self.slot.size) if plain else _CHOICE_BYTES

    @property
    def without_files(self) -> Array:
        """Its description, with what its files held in their place."""
        choices = None if self.choices is None else [row.tobytes() for row in self.choices]
        return replace(self.array, value=self.value or self.array.value, file=None, one_of=choices)

    def shape(self, uniform: Bytes) -> Bytes:
        """Random plain values."""
        if self.choices is None:
            return self.elements.mask(uniform)
        words = np.ascontiguousarray(uniform).view("<u8")[:, 0]
        return np.asarray(self.choices[words % np.uint64(len(self.choices))])

    def objection(self, value: bytes) -> str | None:
        """What is wrong with a plain value, if anything."""
        elements = self.elements
        if elements.is_full or (reduced := elements.reduced(value)) == value:
            return None
        pairs = zip(elements.numbers(value), elements.numbers(reduced), strict=True)
        index, (got, right) = next(each for each in enumerate(pairs) if each[1][0] != each[1][1])
        return f"element {index} of {self.name!r} is {got}; reduce it to {right}"

    def for_python(self, value: bytes) -> Value:
        """As a user's function gets it: numbers if the description gives their width."""
        return self.elements.numbers(value) if self.array.bits else value


def _share_size(array: Array, texts: list[str], rooms: list[int | None], shares: int) -> int:
    bits = array.bits or 8
    if array.count:
        if array.count * bits % 8:
            raise InputError(f"count = {array.count} and bits = {bits} do not fill whole bytes")
        return array.count * bits // 8
    if array.stride or len(set(rooms)) > 1:
        raise InputError("count is missing; give the number of elements in one share")
    if (room := rooms[0]) is None:
        raise InputError(
            f"{texts[0]!r} has no size in the ELF; write {texts[0]}:BYTES, or add `.size`"
        )
    size, rest = divmod(room, shares // len(texts))
    if rest:
        number = "two" if shares == 2 else shares
        raise InputError(
            f"{texts[0]!r} has {room} bytes, so it cannot be {number} shares of one size"
        )
    if 8 * size % bits:
        raise InputError(f"{size} bytes are no whole number of {bits}-bit elements; give count")
    return size


def _slot(memory: Memory, name: str, kind: str, array: Array, elements: Elements) -> Slot:
    texts = [array.at or name] if isinstance(array.at, str | None) else list(array.at)
    shares = array.shares or max(len(texts), 2 if kind == "shared" else 1)
    if len(texts) not in (1, shares):
        raise InputError(f"at names {len(texts)} places for {shares} shares; give one, or one each")
    if kind != OUTPUT and (shares > 1) != (kind == "shared"):
        raise InputError("an input in two or more shares goes under shared, and no other does")
    if shares == 1 and (array.sharing or (array.interleave and not array.stride)):
        raise InputError("there is one share, so sharing and interleave mean nothing; give shares")
    starts, rooms = zip(*map(memory.find, texts), strict=True)
    size = _share_size(array, texts, list(rooms), shares)
    run = array.interleave or size
    if size % run or 8 * run % elements.width:
        raise InputError(
            f"interleave = {run} must be the bytes of whole elements, and divide a share's {size}"
        )
    stride, turn = array.stride or shares * run, shares // len(texts) * run
    if stride < turn:
        raise InputError(f"stride = {stride} is less than the {turn} bytes of one turn")
    span = (size // run - 1) * stride + turn
    for text, start, room in zip(texts, starts, rooms, strict=True):
        if span > (room or MOST_BYTES):
            raise InputError(f"it takes {span} bytes, but {text!r} has only {room or 'fewer'}")
        memory.require_ram(text, start, span)
    addresses = starts if len(texts) > 1 else tuple(starts[0] + k * run for k in range(shares))
    sharing = elements if kind in ("shared", "random", OUTPUT) else None
    spacing = (run, stride) if run < size else None
    return Slot(name, size, addresses, sharing, kind == "random", spacing=spacing)


def _literal(given: object, size: int) -> bytes:
    value = given if isinstance(given, bytes) else parse_hex(str(given), "it")
    if len(value) != size:
        raise InputError(f"it has {len(value)} bytes, but the array takes {size}")
    return value


def _value(memory: Memory, placed: Placed) -> bytes | None:
    array, size, elements = placed.array, placed.slot.size, placed.elements
    if array.file is not None:
        return ByteFile(array.file).value(size, repr(placed.name))
    if array.value is None or array.value == FROM_SETUP:
        return None
    if isinstance(array.value, bytes | str):
        return _literal(array.value, size)
    given = [array.value] * placed.count if isinstance(array.value, int) else array.value
    if len(given) != placed.count:
        raise InputError(f"it has {len(given)} elements, but the array takes {placed.count}")
    numbers = [memory.address(item) if isinstance(item, str) else item for item in given]
    for number in numbers:
        if type(number) is not int or not -elements.modulus <= 2 * number < 2 * elements.modulus:
            raise InputError(
                f"{number!r} is no whole number below {elements.modulus}; correct it, or bits"
            )
    return elements.encode(numbers)


def _choices(placed: Placed) -> Bytes | None:
    if (given := placed.array.one_of) is None:
        return None
    if isinstance(given, str | os.PathLike):
        values = ByteFile(given).values(placed.slot.size, repr(placed.name))
    else:
        values = [_literal(item, placed.slot.size) for item in given]
    if len(values) < 2:
        raise InputError("it needs two values or more; give a single one with value or file")
    _require_valid(placed, b"".join(values))
    return np.frombuffer(b"".join(values), np.uint8).reshape(len(values), -1)


def _require_valid(placed: Placed, value: bytes | None) -> None:
    if value is not None and (cause := placed.objection(value)):
        raise InputError(cause)


def place(memory: Memory, name: str, kind: str, array: Array) -> Placed:
    """Errors name the array's key."""
    with under(f"{kind}.{name}"):
        bits = array.bits or 8
        modulus = int(array.modulus or 1 << bits)
        boolean = array.sharing == "boolean" or not (array.sharing or array.modulus)
        elements = Elements(bits, modulus, boolean, array.signed)
        bare = Placed(name, kind, array, elements, _slot(memory, name, kind, array, elements))
        if kind == "public" and array.one_of and (array.file or array.value is not None):
            raise InputError("it has a value, so one_of would never be used; leave out one")
    with under(f"{kind}.{name}.{'file' if array.file else 'value'}"):
        _require_valid(bare, value := _value(memory, bare))
    with under(f"{kind}.{name}.one_of"):
        return Placed(name, kind, array, elements, bare.slot, value, _choices(bare))
