"""DWARF line tables: from an address to a file and a line."""

import bisect
import contextlib
import posixpath
from collections.abc import Iterator
from typing import Any

from elftools.elf.elffile import ELFFile

_Row = tuple[int, int, str, int]
"""First address, end address, file, line."""


class LineTable:
    """The line information of an image. Damaged or absent information gives unknown lines.

    Reading it is slow, so a compilation unit is read only when an address may lie in it.
    """

    def __init__(self, elf: ELFFile) -> None:
        self._rows: list[_Row] = []
        self._unread: dict[int, Any] = {}
        self._ranges: list[Any] = []
        with contextlib.suppress(Exception):  # pyelftools raises many kinds on damaged DWARF
            if elf.has_dwarf_info(strict=True):
                self._dwarf = elf.get_dwarf_info()
                for unit in self._dwarf.iter_CUs():
                    self._unread[unit.cu_offset] = unit
                if ranges := self._dwarf.get_aranges():
                    self._ranges = ranges.entries

    def find(self, address: int) -> tuple[str, int]:
        """Return the file and line, or ("", 0)."""
        if self._unread:
            holders = [
                r.info_offset for r in self._ranges if 0 <= address - r.begin_addr < r.length
            ]
            if found := self._find_after_reading(holders, address):
                return found
        return self._find_after_reading(list(self._unread), address) or ("", 0)

    def _find_after_reading(self, offsets: list[int], address: int) -> tuple[str, int] | None:
        if units := [self._unread.pop(offset) for offset in offsets if offset in self._unread]:
            for unit in units:
                with contextlib.suppress(Exception):
                    if program := self._dwarf.line_program_for_CU(unit):
                        self._rows.extend(_rows(program))
            self._rows.sort()
        index = bisect.bisect_right(self._rows, address, key=lambda row: row[0]) - 1
        return self._rows[index][2:] if index >= 0 and address < self._rows[index][1] else None


def _file_names(program: Any) -> list[str]:
    """Paths as the compiler was given them, so relative to where it ran."""
    # Before DWARF 5, files and directories count from 1. Directory 0 is always the compiler's own.
    old = program["version"] < 5
    directories = [b"", *program["include_directory"][0 if old else 1 :]]
    names = [""] if old else []
    for entry in program["file_entry"]:
        path = posixpath.join(directories[entry.dir_index], entry.name)
        names.append(posixpath.normpath(path).decode(errors="replace"))
    return names


def _rows(program: Any) -> Iterator[_Row]:
    names = _file_names(program)
    previous = None
    discarded = False
    for entry in program.get_entries():
        if (state := entry.state) is None:
            continue
        if previous is None:
            discarded = state.address == 0  # where the linker leaves the functions it dropped
        elif state.address > previous.address and not discarded:
            yield previous.address, state.address, names[previous.file], previous.line
        previous = None if state.end_sequence else state
