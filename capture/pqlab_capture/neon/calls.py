"""Calls single functions of an AArch64 build, through app/posix/calls.c."""

import struct
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection
from numpy.typing import NDArray

from pqlab_capture.hardware.closing import Closing
from pqlab_capture.neon.process import Counter, Process

Argument = int | NDArray[Any]
_ARGUMENTS = 8


class Outcome(NamedTuple):
    """The low 32 bits of a function's result, its cost, and its arrays afterwards."""

    result: int
    cost: int
    arrays: list[NDArray[Any]]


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
        for argument in (*arguments, *[0] * (_ARGUMENTS - len(arguments))):
            header = (1, argument.nbytes) if isinstance(argument, np.ndarray) else (0, argument)
            request += struct.pack("<Qq", *header)
        arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
        self._process.send(request + b"".join(array.tobytes() for array in arrays))
        result, cost = struct.unpack("<II", self._process.receive(8))
        after = [np.frombuffer(self._process.receive(a.nbytes), a.dtype) for a in arrays]
        return Outcome(result, cost, after)

    def close(self) -> None:
        """End the program."""
        self._process.close()
