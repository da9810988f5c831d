"""Writes a file so that a reader finds the old content or the new, never a part."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pqlab_analysis.ledger import Ledger


@contextmanager
def replacing(path: Path, tag: str = "partial", command: str | None = None) -> Iterator[BinaryIO]:
    """Yield a draft that becomes `path` if the block succeeds, and is removed if it fails.

    The next writer reuses a draft that a kill left. Writers that hold no lock each need a `tag`.
    A file of `command`, or of the command that has reserved its name, replaces only that command's
    own, and is entered in the folder's ledger.
    """
    draft = path.with_name(f".{path.name}.{tag}")
    try:
        with draft.open("wb") as file:
            yield file
        ledger = Ledger(path.parent)
        if command := command or ledger.reserved_for(path.name):
            ledger.reserve(command, [path.name])
            ledger.enter(path.name, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
