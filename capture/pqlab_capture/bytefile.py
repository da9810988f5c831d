"""Reads a value of known size from a file, raw or in hex."""

import codecs
import os
import re
from pathlib import Path

from pqlab_capture.errors import InputError

_LARGEST_FILE = 1 << 24
_SEPARATORS = re.compile(r"[\s,;:\"'\ufeff\u200b\x1a]+")


def _digits(content: bytes) -> str | None:
    """The hex digits, if the file is text that holds nothing else but separators."""
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if wide else "utf-8")
    except UnicodeDecodeError:
        return None
    words = [re.sub("^0[xX](?=.)", "0" * (len(w) % 2), w) for w in _SEPARATORS.split(text)]
    digits = "".join(words)
    return digits if re.fullmatch("[0-9a-fA-F]+", digits) else None


def read_bytes(path: str | os.PathLike[str], size: int, what: str) -> bytes:
    """Return the `size` bytes that `path` holds. Messages call them `what`.

    Hex may have any letter case, spacing, line ends, commas, colons and 0x prefixes.
    """
    try:
        with Path(path).open("rb") as file:
            content = file.read(_LARGEST_FILE)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    digits = _digits(content)
    if digits is not None and len(digits) == 2 * size:
        return bytes.fromhex(digits)
    # A few raw bytes may look like hex by chance, but not many: those are a value of half the size.
    if len(content) == size and (digits is None or size < 8):
        return content
    holds = f"{len(digits)} hex digits" if digits else f"{len(content)} bytes that are not hex"
    raise InputError(
        f"{path} holds {holds}; {what} needs {size} raw bytes or {2 * size} hex digits"
    )
