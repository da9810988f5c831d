"""What a user says of a function in an ELF. Flags, a TOML file and Python all give this."""

import difflib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any

import numpy as np

from pqlab_capture.errors import InputError
from pqlab_sim.errors import ImageError

PathName = str | os.PathLike[str]
Value = bytes | list[int]
Reference = Callable[[Mapping[str, Any]], Mapping[str, Any]]

INPUTS = ("secret", "shared", "random", "public")
"""The kinds of input, in the order of a trace's row of bytes."""
OUTPUT = "output"
FROM_SETUP = "setup"
"""As a value: what the set-up calls leave in the array."""
MOST_SHARES = 64
MOST_BYTES = 1 << 20

_CALL = re.compile(r"\s*([^\s()=]+)\s*(?:\(([^()]*)\))?\s*(?:==\s*([^\s;]+))?[\s;]*")
_SOURCES = ("value", "file", "one_of")
_NOT_FOR = {
    "secret": ("shares", "sharing"),
    "shared": (),
    "random": ("shares", "sharing", *_SOURCES),
    "public": ("shares", "sharing"),
    OUTPUT: _SOURCES,
}


@contextmanager
def under(key: object) -> Iterator[None]:
    """Put the key, or the file, that an error is about before its message."""
    try:
        yield
    except (InputError, ImageError) as error:
        raise type(error)(f"{key}: {error}") from None


def require_keys(given: Iterable[str], known: type) -> None:
    """Refuse a key that is no field of the dataclass `known`."""
    names = [each.name for each in fields(known)]
    for key in given:
        if key not in names:
            close = difflib.get_close_matches(str(key).lower(), names, 1)
            remedy = f"did you mean {close[0]!r}?" if close else f"use {', '.join(names)}"
            if known is Array and key in (each.name for each in fields(Description)):
                remedy = "move it above the first table"
            raise InputError(f"there is no key {key!r}; {remedy}")


def _require(key: str, value: object, kinds: Any, what: str) -> None:
    if not isinstance(value, kinds) or (isinstance(value, bool) and kinds is not bool):
        raise InputError(f"{key} must be {what}, not {value!r}")


def _require_number(key: str, value: object, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise InputError(f"{key} must be a number from {least} to {most}, not {value!r}")


def _texts(key: str, value: object, what: str) -> list[Any]:
    """One item may stand for a list of it."""
    items = list(value) if isinstance(value, list | tuple) else [value]
    for item in items:
        _require(key, item, str | Call, what)
    return items


def _plain(value: object) -> Any:
    """With NumPy's numbers and arrays, and a bytearray, as Python's plain types."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list):
        return list(map(_plain, value))
    return bytes(value) if isinstance(value, bytearray) else value


def parse_word(word: str) -> int | str:
    """A number if it is one, and else the name of an address."""
    try:
        return int(word, 10 if word.isdecimal() else 0)
    except ValueError:
        return word


@dataclass(frozen=True)
class Call:
    """A function, its arguments, and what it must return, if that is known."""

    function: str
    arguments: Sequence[int | str] = ()
    returns: int | None = None

    @classmethod
    def parse(cls, text: "str | Call") -> "Call":
        """From "f", "f(key, ct+32, 1088)" or "f(key) == 0"."""
        if isinstance(text, Call):
            return text
        if not (match := _CALL.fullmatch(text)):
            raise InputError(f"{text!r} is no call; write it as f, f(key, 32) or f(key, 32) == 0")
        words = (match[2] or "").split(",") if (match[2] or "").strip() else []
        arguments = [
            parse_word(re.sub(r"^\s*&|\s*(?=\+)|(?<=\+)\s*", "", w).strip()) for w in words
        ]
        if "" in arguments:
            raise InputError(f"argument {arguments.index('') + 1} is empty; remove its comma")
        returns = parse_word(match[3]) if match[3] else None
        if isinstance(returns, str):
            raise InputError(f"{returns!r} after == is no number; write it as 0, -1 or 0x5a")
        for number in (*arguments, returns):
            if isinstance(number, int) and not -(2**31) <= number < 2**32:
                raise InputError(f"{number} does not fit a register; give at most 32 bits")
        return cls(match[1], arguments, None if returns is None else returns % 2**32)

    def __str__(self) -> str:
        result = "" if self.returns is None else f" == {self.returns}"
        return f"{self.function}({', '.join(map(str, self.arguments))}){result}"


@dataclass(frozen=True, kw_only=True)
class Array:
    """Where one input or output of a `Description` lies, and how it is shared.

    Attributes:
        at: "NAME", "NAME+OFFSET" or either with ":BYTES"; or one of those for each share.
            By default the array's own name.
        count: The elements of one share. By default as many as fit.
        bits: The width of an element, from 1 to 64; by default 8. Elements are packed from the
            lowest bit.
        modulus: Elements are below it. It may be written "2^13".
        signed: Elements are in two's complement, and inputs are centred on zero.
        shares: Their number. By default 2 in `shared`, and else 1.
        sharing: "boolean" or "arithmetic". By default arithmetic if there is a `modulus`.
        interleave: The shares take turns, with so many bytes each. 0 says that they lie back to
            back, which is also assumed without it.
        stride: Bytes from one turn of a share to its next, if there is other data between.
        value: Bytes, hex, a list of elements, or one number for all; or "setup" for what the
            set-up leaves there. It is the fixed class's secret, or a public input of every call.
        file: The same from a file, raw or in hex.
        one_of: Several values: a list, or a file that has them end to end. A random value is one
            of these.
    """

    at: str | Sequence[str] | None = None
    count: int | None = None
    bits: int | None = None
    modulus: int | str | None = None
    signed: bool = False
    shares: int | None = None
    sharing: str | None = None
    interleave: int | None = None
    stride: int | None = None
    value: bytes | str | int | Sequence[int | str] | None = None
    file: PathName | None = None
    one_of: PathName | Sequence[bytes | str] | None = None

    def __post_init__(self) -> None:
        for key, given in vars(self).items():
            object.__setattr__(self, key, _plain(given))
        if self.at is not None and not _texts("at", self.at, "a name in quotes, or a list"):
            raise InputError("at is empty; give a name, or one for each share")
        if isinstance(self.modulus, str):
            power = re.fullmatch(r"\s*2\s*(?:\^|\*\*)\s*([0-9]{1,2})\s*", self.modulus)
            object.__setattr__(self, "modulus", 1 << int(power[1]) if power else self.modulus)
        for key, least, most in (
            *(("count", 1, 8 * MOST_BYTES), ("bits", 1, 64), ("modulus", 2, 2**64)),
            *(("shares", 1, MOST_SHARES), ("interleave", 0, MOST_BYTES), ("stride", 1, MOST_BYTES)),
        ):
            if getattr(self, key) is not None:
                _require_number(key, getattr(self, key), least, most)
        _require("signed", self.signed, bool, "true or false")
        if self.sharing not in (None, "boolean", "arithmetic"):
            raise InputError(f'sharing must be "boolean" or "arithmetic", not {self.sharing!r}')
        if self.bits is None and (self.modulus or self.sharing == "arithmetic"):
            raise InputError("bits is missing; give the width of an element in memory, such as 16")
        if self.stride and not self.interleave:
            raise InputError("stride needs interleave, the bytes of one turn")
        kinds = (bytes, str, int, list, tuple, type(None))
        _require("value", self.value, kinds, "hex in quotes, a number or a list")
        _require("file", self.file, str | os.PathLike | None, "a path in quotes")
        for item in self.one_of if isinstance(self.one_of, list | tuple) else [self.one_of]:
            _require("one_of", item, bytes | str | os.PathLike | None, "a path or a list of hex")
        if self.value is not None and self.file is not None:
            raise InputError("value and file both give its value; leave out one")


Arrays = str | Sequence[str] | Mapping[str, Array | Mapping[str, Any]]


@dataclass(frozen=True)
class Description:
    """A function of your own ELF. The attributes are the keys of a description file.

    Each kind of array is a list of names, or maps names to an `Array` or to its keys.

    Attributes:
        elf: The linked code.
        call: The function, as "f", "f(key, ct+32, 1088)", or "f(key) == 0" if it must return 0.
        setup: Calls that run once beforehand, and are not traced, counted or faulted.
        rng: Whether the chip's random number generator is already running.
        buffers: The bytes of each array that the ELF lacks, by a new name. They start as zeros.
        secret: Secrets in the clear.
        shared: Secrets in shares.
        random: Fresh random bytes for the masking.
        public: Other inputs: random, unless they have a value.
        output: Results. Once their shares are joined, they must not depend on the masks.
        expect: A function from the plain inputs to the right outputs, both by name; or
            "FILE.py:FUNCTION".
        declassify: For `timing`: the reason why each of these places may be public.

    Example:
        >>> import pqlab
        >>> shares = pqlab.Array(bits=16, modulus=3329, interleave=2)
        >>> pqlab.Description("own.elf", "refresh(x)", shared={"x": shares}, output="x").rng
        False
    """

    elf: PathName
    call: str | Call
    _: KW_ONLY
    setup: str | Sequence[str] = ()
    rng: bool = False
    buffers: Mapping[str, int] = field(default_factory=dict)
    secret: Arrays = ()
    shared: Arrays = ()
    random: Arrays = ()
    public: Arrays = ()
    output: Arrays = ()
    expect: Reference | str | None = None
    declassify: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _require("elf", self.elf, str | os.PathLike, "a path in quotes")
        _require("rng", self.rng, bool, "true or false")
        _require("buffers", self.buffers, Mapping, "a table of sizes, such as { key = 32 }")
        for name, size in self.buffers.items():
            _require_number(f"buffers.{name}", size, 1, MOST_BYTES)
        _require("declassify", self.declassify, Mapping, "a table of reasons")
        for place, why in self.declassify.items():
            if not isinstance(why, str) or not why.strip():
                raise InputError(f'declassify.{place} needs a reason; write "PLACE" = "WHY"')
        if not callable(self.expect):
            _require("expect", self.expect, str | None, '"FILE.py:FUNCTION"')
        self.calls()
        self.arrays(OUTPUT)
        names = Counter(name for kind in INPUTS for name in self.arrays(kind))
        if twice := [name for name, count in names.items() if count > 1]:
            raise InputError(f"two of the arrays overlap, as both are {twice[0]!r}; name each once")

    def calls(self) -> list[Call]:
        """Those of the set-up, and last the one under test."""
        _require("call", self.call, str | Call, 'a call in quotes, such as "f(key, 32)"')
        texts = _texts("setup", self.setup, "a call in quotes, or a list of them")
        with under("setup"):
            setup = [Call.parse(text) for text in texts]
        with under("call"):
            return [*setup, Call.parse(self.call)]

    def arrays(self, kind: str) -> dict[str, Array]:
        """Those of one of `INPUTS`, or the outputs, by name."""
        given = getattr(self, kind)
        if not isinstance(given, Mapping):
            texts = _texts(kind, given, "a list of names, or a table")
            given = {t.partition(":")[0]: Array(at=t) if ":" in t else Array() for t in texts}
            if len(given) < len(texts):
                raise InputError(f"{kind}: two of the arrays overlap by name; name each once")
        arrays = {}
        for name, keys in given.items():
            with under(f"{kind}.{name}"):
                if not isinstance(keys, Array | Mapping):
                    raise InputError(f"it is no table; put an array's keys under [{kind}.NAME]")
                if isinstance(keys, Mapping):
                    require_keys(keys, Array)
                arrays[name] = array = keys if isinstance(keys, Array) else Array(**keys)
                if wrong := [key for key in _NOT_FOR[kind] if getattr(array, key) is not None]:
                    raise InputError(f"{wrong[0]} is not for an array of {kind}; leave it out")
                if array.value == FROM_SETUP and not self.setup:
                    raise InputError('value = "setup" needs a setup that writes the array')
        return arrays
