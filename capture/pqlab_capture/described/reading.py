"""Reads a description from a TOML file. Its paths are relative to that file."""

import io
import tomllib
from pathlib import Path
from typing import Any

from pqlab_analysis.decoding import decode
from pqlab_capture.described.description import (
    INPUTS,
    MOST_BYTES,
    Description,
    PathName,
    require_keys,
    under,
)
from pqlab_capture.errors import InputError


def _table(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    if content.startswith(b"\x7fELF"):
        raise InputError("it is an ELF file; give that with --elf")
    if len(content) > MOST_BYTES:
        raise InputError("it is over 1 MB; put large values in files of their own")
    try:
        return tomllib.loads(io.StringIO(decode(content), newline=None).read())
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not TOML: {error}") from None


def _anchor(table: object, keys: tuple[str, ...], folder: Path) -> None:
    if isinstance(table, dict):
        table |= {key: str(folder / table[key]) for key in keys if isinstance(table.get(key), str)}


def read_description(path: PathName, elf: PathName | None = None) -> Description:
    """`elf` takes the place of the file's own."""
    with under(path):
        table, folder = _table(Path(path)), Path(path).parent
        require_keys(table, Description)
        _anchor(table, ("elf", "expect"), folder)
        for arrays in map(table.get, INPUTS):
            for array in arrays.values() if isinstance(arrays, dict) else ():
                _anchor(array, ("file", "one_of"), folder)
        if elf is not None:
            table["elf"] = elf
        for key, example in (("elf", "code.elf"), ("call", "f(key, 32)")):
            if key not in table:
                raise InputError(f'{key} is missing; write {key} = "{example}" above any table')
        return Description(**table)
