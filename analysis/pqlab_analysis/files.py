"""Writes a file so that a reader finds the old content or the new, never a part."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, tag: str = "partial") -> Iterator[BinaryIO]:
    """Yield a draft that becomes `path` if the block succeeds, and is removed if it fails.

    The next writer reuses a draft that a kill left. Writers that hold no lock each need a `tag`.
    """
    draft = path.with_name(f".{path.name}.{tag}")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
