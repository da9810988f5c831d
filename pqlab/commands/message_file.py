"""The message of `pqlab sign` and `verify`, read as it is sent."""

import os
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from pqlab.commands import common
from pqlab_capture.bytefile import ByteFile
from pqlab_capture.errors import InputError

if TYPE_CHECKING:
    from pqlab_capture.device import Message

_BLOCK_BYTES = 4800


@dataclass(frozen=True)
class MessageFile:
    """`given` is the file as the user named it. Its bytes are the message, unless `is_hex`."""

    given: str
    is_hex: bool
    context: bytes
    internal: bool
    prehash: str | None = None
    weaker: bool = False

    @contextmanager
    def open(self, path: Path) -> Iterator["Message"]:
        """Open the file, which is at `path`, as a message that can be sent once."""
        from pqlab_capture.device import Message

        file: BinaryIO
        if self.is_hex:
            content = ByteFile(path).hex_value()
            file, size = BytesIO(content), len(content)
        else:
            try:
                file = path.open("rb")
            except OSError as error:
                raise _unreadable(path, error) from None
            size = os.fstat(file.fileno()).st_size
        blocks = _blocks(file, path, size)
        with file, closing(blocks):
            yield Message(blocks, self.context, self.internal, self.prehash, self.weaker)


def _blocks(file: BinaryIO, path: Path, size: int) -> Generator[bytes, None, None]:
    """A pipe has no `size`, so its progress has no end to show."""
    sent = 0
    with common.progress("message bytes", size or None) as update:
        try:
            while block := file.read(_BLOCK_BYTES):
                yield block
                sent += len(block)
                update(sent)
        except OSError as error:
            raise _unreadable(path, error) from None


def _unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot read {path}: {error.strerror}")
