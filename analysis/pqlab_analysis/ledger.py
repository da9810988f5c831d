"""Keeps a command from replacing or removing what it did not write in its output folder.

The ledger is a hidden file there. A line "for COMMAND NAME" reserves a name, and a line
"sha256 DIGEST NAME" says that pqlab wrote this content under it. Lines are only appended, each
before its file takes the name, so neither a kill nor a second writer can make one of them false.
"""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from pqlab_analysis.errors import InputError
from pqlab_analysis.recognition import recognise

LEDGER = ".pqlab-files"


def _content_line(name: str, file: Path) -> str:
    with file.open("rb") as opened:
        return f"sha256 {hashlib.file_digest(opened, 'sha256').hexdigest()} {name}\n"


class Ledger:
    """What pqlab has written in `folder`. Without the hidden file, the content has to show it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / LEDGER

    def _stored(self) -> str:
        return os.fsdecode(self._path.read_bytes()) if self._path.exists() else ""

    @cached_property
    def _recognised(self) -> str:
        return "".join(
            f"for {command} {name}\n" + _content_line(name, self._folder / name)
            for name, command in recognise(self._folder).items()
        )

    def _append(self, lines: str) -> None:
        if lines:
            with self._path.open("ab") as file:
                file.write(os.fsencode(lines))

    def reserved_for(self, name: str) -> str | None:
        """The command that has reserved this name."""
        return _last_reservation(self._stored(), name)

    def _objection(self, command: str, name: str) -> str | None:
        path = self._folder / name
        if not os.path.lexists(path):
            return None
        if path.is_symlink() or not path.is_file():
            return "which pqlab did not write"
        if not path.stat().st_size:  # as a shell makes it, to receive the command's output
            return None
        text = self._stored() or self._recognised
        if _content_line(name, path) not in text:
            edited = re.search(rf"sha256 \w+ {re.escape(name)}\n", text)
            return (
                "which has changed since pqlab wrote it" if edited else "which pqlab did not write"
            )
        writer = _last_reservation(text, name)
        return None if writer == command else f"which `pqlab {writer}` wrote"

    def require_own(self, command: str, names: Iterable[str]) -> None:
        """Raise `InputError` unless each name is free, or holds what `command` wrote there."""
        for name in names:
            try:
                objection = self._objection(command, name)
            except OSError as error:
                objection = f"which cannot be checked ({error.filename}: {error.strerror})"
            if objection:
                raise InputError(
                    f"the output would replace {self._folder / name}, {objection}; "
                    "move it away, or use another --out"
                )

    def reserve(self, command: str, names: Iterable[str]) -> None:
        """As `require_own`. From then on, `files.replacing` guards and enters these names."""
        names = list(names)
        self.require_own(command, names)
        self._adopt()
        text = self._stored()
        new = (name for name in names if _last_reservation(text, name) != command)
        self._append("".join(f"for {command} {name}\n" for name in new))

    def _adopt(self) -> None:
        """Recognised files vouch for each other, so all are entered before one of them goes."""
        if not self._stored():
            self._append(self._recognised)

    def enter(self, name: str, draft: Path) -> None:
        """Note the content that is about to take a reserved name."""
        if (line := _content_line(name, draft)) not in self._stored():
            self._append(line)

    def remove_own(self, command: str, names: Iterable[str]) -> None:
        """Remove, in this order, those of the files that `command` wrote."""
        self._adopt()
        for name in names:
            if self.reserved_for(name) == command and not self._objection(command, name):
                (self._folder / name).unlink(missing_ok=True)


def _last_reservation(text: str, name: str) -> str | None:
    commands: list[str] = re.findall(rf"for (\w+) {re.escape(name)}\n", text)
    return commands[-1] if commands else None
