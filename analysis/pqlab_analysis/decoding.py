"""The one place where the bytes of a user's file become text."""

import codecs
import io
import math
from pathlib import Path
from typing import TextIO

# Numbers and hex are the same in every 8-bit encoding, for which the last two stand.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_ENCODINGS += ["cp1252", "latin_1"]
_SAMPLE_BYTES = 1 << 14
_NOT_ASCII = bytes(range(0x80, 0x100))


def encoding_of(content: bytes) -> str:
    """The likeliest encoding. Any bytes have one: the reader tells whether they make sense."""
    from charset_normalizer import from_bytes  # here, as most commands read no text

    # The library's threshold is for prose, and rejects tables as too full of punctuation.
    return from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)[0].encoding


def decode(content: bytes) -> str:
    """The text of a whole file, without its byte-order mark."""
    return content.decode(encoding_of(content), "replace").removeprefix("\ufeff")


def decoder_for(start: bytes) -> io.IncrementalNewlineDecoder:
    """For a stream that begins so. Every kind of line end becomes a newline."""
    decoder = codecs.getincrementaldecoder(encoding_of(start))("replace")
    return io.IncrementalNewlineDecoder(decoder, translate=True)


def open_text(path: Path) -> TextIO:
    """A file of any size, in the encoding of its start. It may begin with U+FEFF."""
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
    whole_characters = start.rstrip(_NOT_ASCII) if len(start) == _SAMPLE_BYTES else start
    return path.open(encoding=encoding_of(whole_characters), errors="replace")
