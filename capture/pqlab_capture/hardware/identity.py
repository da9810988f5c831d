"""The build identity in an ELF file, to compare with the one that a board reports."""

import os

from pqlab_capture.errors import InputError
from pqlab_sim import Image, ImageError

SYMBOL = "pqlab_build_identity"


def find_identity(path: str | os.PathLike[str]) -> str | None:
    """Return the text at the symbol `pqlab_build_identity`; None without that symbol."""
    image = Image(path)
    try:
        symbol = image.symbol(SYMBOL)
    except ImageError:
        return None
    text = image.bytes_at(symbol.address, symbol.size) or b""
    return text.partition(b"\0")[0].decode("ascii", "replace")


def image_identity(path: str | os.PathLike[str]) -> str:
    """Return the build identity of an ELF that must have one."""
    if (identity := find_identity(path)) is None:
        raise InputError(
            f"{path} has no symbol {SYMBOL}, so no board can be checked against it; "
            "use an ELF of pqlab's firmware that is not stripped"
        )
    return identity
