"""Reads a value from a file: of known size, raw or in hex; or of any size, in hex."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from pqlab_analysis.decoding import decode
from pqlab_capture.errors import InputError

_LARGEST_FILE = 1 << 24
_WORD = re.compile(r"[^\s,;:\-\"'\u2018\u2019\u201c\u201d\[\]{}\ufeff\u200b\x1a]+")
_NOT_HEX = re.compile("[^0-9a-fA-F]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f\x7f]")
# Fewer raw bytes than this may look like hex by chance.
_FEW_BYTES = 8


def _text(content: bytes) -> str | None:
    """The file's text, unless it is binary: with control codes, or mostly other than ASCII."""
    text = decode(content)
    plain = len(text.encode("ascii", "ignore"))
    return None if _CONTROL.search(text) or 2 * plain < len(text) else text


def _words(text: str) -> list[str]:
    """What lies between separators, without prefixes. A prefixed number is whole bytes."""
    words = _WORD.findall(re.sub(r"\\x(?=[0-9a-fA-F]{2})", " ", text))
    return [re.sub("^0[xX](?=.)", "0" * (len(word) % 2), word) for word in words]


def _digits(text: str) -> str:
    return "".join(_words(text))


def parse_hex(text: str, source: object) -> bytes:
    """Return the bytes of hex of any length, which messages say is from `source`.

    With no size to check against, "1 2" could be one byte or two, so it is refused.
    """
    words = []
    for number, line in enumerate(text.splitlines(), 1):
        for word in _words(line):
            if stray := _NOT_HEX.search(word):
                raise InputError(f"{source} is not hex (line {number} has {stray[0]!r})")
            if len(word) % 2:
                raise InputError(
                    f"{source} has an odd number of digits in line {number}, at {word[:16]!r}; "
                    "write two hex digits for each byte"
                )
            words.append(word)
    return bytes.fromhex("".join(words))


def _read(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


class ByteFile:
    """The content of a file that holds one value, whose size says whether it is raw or hex.

    Hex may have any letter case, spacing, line ends and common encoding; commas, colons, hyphens,
    quotes and brackets; and the prefixes 0x and \\x.
    """

    def __init__(self, path: str | os.PathLike[str], content: bytes | None = None) -> None:
        """With a `content` nothing is read, and `path` is only its name in messages."""
        self.path = path
        self._content = _read(path) if content is None else content
        if len(self._content) > _LARGEST_FILE:
            raise InputError(f"{path} is over {_LARGEST_FILE >> 20} MB; give a file of one value")
        self._text = _text(self._content)
        digits = _digits(self._text or "")
        self._digits = "" if _NOT_HEX.search(digits) else digits

    def value(self, size: int, what: str, others: Mapping[str, int] | None = None) -> bytes:
        """Return the `size` bytes, which messages call `what`.

        `others` has the sizes of values that the user may have given by mistake, by description.
        """
        if (value := self.as_size(size)) is not None:
            return value
        fitting = [name for name, other in (others or {}).items() if self.as_size(other)]
        raise InputError(
            f"{self.path} {self._describe()}; "
            f"{what} needs {size} raw bytes or {2 * size} hex digits"
            + (f", and this would fit {' or '.join(fitting)}" if fitting else "")
        )

    def values(self, size: int, what: str) -> list[bytes]:
        """Return each value of a file that holds some of `size` bytes, end to end."""
        content = self.unhexed if self._digits or self._text is None else b""
        if not content or len(content) % size or len(self._digits) % 2:
            raise InputError(
                f"{self.path} {self._describe()}; "
                f"each value of {what} needs {size} raw bytes or {2 * size} hex digits"
            )
        for number, line in enumerate((self._text or "").splitlines(), 1):
            digits = len(_digits(line))
            if digits > 2 * size and digits % (2 * size):
                raise InputError(
                    f"{self.path} has {digits} hex digits in line {number}, "
                    f"but each value of {what} has {2 * size}"
                )
        return [content[at : at + size] for at in range(0, len(content), size)]

    @property
    def content(self) -> bytes:
        """The file as it stands."""
        return self._content

    @property
    def unhexed(self) -> bytes:
        """The bytes of a file that is hex, and any other as it stands."""
        is_hex = self._digits and len(self._digits) % 2 == 0
        return bytes.fromhex(self._digits) if is_hex else self._content

    def hex_value(self) -> bytes:
        """Return the bytes, however many, of a file that must be hex."""
        if self._text is None:
            raise InputError(f"{self.path} is binary, not hex")
        return parse_hex(self._text, self.path)

    def as_size(self, size: int) -> bytes | None:
        """The same as `value`, but None if the file has another size."""
        if len(self._digits) == 2 * size:
            return bytes.fromhex(self._digits)
        # Many bytes that look like hex are no raw value, but hex of half the size.
        if len(self._content) == size and (not self._digits or size < _FEW_BYTES):
            return self._content
        return None

    def _describe(self) -> str:
        if digits := len(self._digits):
            return f"holds {digits} hex digits" + ("" if digits % 2 else f" ({digits // 2} bytes)")
        if not self._content:
            return "is empty"
        found = f"holds {len(self._content)} bytes that are not hex"
        for number, line in enumerate((self._text or "").splitlines(), 1):
            if stray := _NOT_HEX.search(_digits(line)):
                return f"{found} (line {number} has {stray[0]!r})"
        return found


def read_bytes(path: str | os.PathLike[str], size: int, what: str) -> bytes:
    """Return the `size` bytes that `path` holds, raw or in hex. Messages call them `what`."""
    return ByteFile(path).value(size, what)
