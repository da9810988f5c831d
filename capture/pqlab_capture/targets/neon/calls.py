"""Calls single functions of an AArch64 build, through app/posix/calls.c."""

import struct
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection
from numpy.typing import NDArray

from pqlab_capture.hardware.closing import Closing
from pqlab_capture.targets.neon.process import Counter, Process

_ARGUMENTS = 8
_NUMBER, _BUFFER, _WITHIN = range(3)


class Within(NamedTuple):
    """An address `offset` bytes into the array that is argument number `argument`."""

    argument: int
    offset: int


Argument = int | NDArray[Any] | Within


def _header(argument: Argument) -> bytes:
    if isinstance(argument, Within):
        return struct.pack("<IIq", _WITHIN, *argument)
    if isinstance(argument, np.ndarray):
        return struct.pack("<IIq", _BUFFER, 0, argument.nbytes)
    return struct.pack("<IIq", _NUMBER, 0, argument)


class Outcome(NamedTuple):
    """The low 32 bits of a function's result, its cost, and its arrays afterwards."""

    result: int
    cost: int
    arrays: list[NDArray[Any]]


@cache
def function_addresses(program: Path) -> dict[str, int]:
    """Return where the library's functions lie."""
    with program.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".symtab")
        assert isinstance(table, SymbolTableSection)
        return {
            symbol.name: symbol["st_value"]
            for symbol in table.iter_symbols()
            if symbol.name.startswith("pqlab_") and symbol["st_info"]["type"] == "STT_FUNC"
        }


class Caller(Closing):
    """One run of the program. Costs are in the units of `counter`."""

    def __init__(self, program: Path, core: str | None, counter: Counter) -> None:
        self.addresses = function_addresses(program)
        self._process = Process(program, core, counter)

    def call(self, function: str, *arguments: Argument) -> Outcome:
        """Call a function on numbers and on copies of arrays."""
        request = struct.pack("<Q", self.addresses[function])
        request += b"".join(map(_header, (*arguments, *[0] * (_ARGUMENTS - len(arguments)))))
        arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
        self._process.send(request + b"".join(array.tobytes() for array in arrays))
        result, cost = struct.unpack("<II", self._process.receive(8))
        after = [np.frombuffer(self._process.receive(a.nbytes), a.dtype) for a in arrays]
        return Outcome(result, cost, after)

    def close(self) -> None:
        """End the program."""
        self._process.close()
