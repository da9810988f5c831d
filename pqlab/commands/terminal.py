"""The user's side of `pqlab shell`: keyboard, script and screen. None of them ever blocks."""

import io
import os
import re
import select
import termios
import tty
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self

from pqlab_analysis.decoding import decoder_for
from pqlab_capture.errors import InputError
from pqlab_capture.targets.shell import ESCAPE_SEQUENCE

_CURSOR_RIGHT = re.compile(rb"\x1b\[(\d{1,3})C")  # how Zephyr lines up columns
_UNFINISHED_ESCAPE = re.compile(rb"\x1b(\[[0-9;?]*)?\Z")


def read_ready(descriptor: int, timeout: float = 0) -> bytes | None:
    """Return what can be read within `timeout` seconds: None if nothing, empty at the end."""
    return os.read(descriptor, 4096) if select.select([descriptor], [], [], timeout)[0] else None


@contextmanager
def raw_keys(descriptor: int) -> Iterator[None]:
    """Pass on every key of a terminal at once and as it is, Ctrl-C and Tab included."""
    before = termios.tcgetattr(descriptor)
    try:
        tty.setraw(descriptor, termios.TCSANOW)
        raw = termios.tcgetattr(descriptor)
        raw[tty.OFLAG] = before[tty.OFLAG]
        termios.tcsetattr(descriptor, termios.TCSANOW, raw)
        yield
    finally:
        termios.tcsetattr(descriptor, termios.TCSADRAIN, before)


class Script:
    """The lines of a pipe or a file, in any common encoding and with any line ends."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._decoder: io.IncrementalNewlineDecoder | None = None
        self._text = ""
        self._closed = False
        self._number = 0

    @property
    def finished(self) -> bool:
        """Whether the last line has been taken."""
        return self._closed and not self._text

    def next_line(self, timeout: float) -> str | None:
        """Return a line without its end, or None if no whole one comes within `timeout` seconds."""
        if "\n" not in self._text and not self._closed:
            self._receive(timeout)
        if "\n" not in self._text and not (self._closed and self._text):
            return None
        line, _, self._text = self._text.partition("\n")
        self._number += 1
        # A tab would ask for completion.
        line = re.sub(r"\s", " ", re.sub("[\ufeff\u200b\x1a]", "", line)).strip()
        if stray := re.search("[^ -~]", line):
            raise InputError(
                f"line {self._number} of the input has {stray[0]!r}, which the shell cannot take; "
                "use plain ASCII"
            )
        return line

    def _receive(self, timeout: float) -> None:
        if (data := read_ready(self._descriptor, timeout)) is None:
            return
        if self._decoder is None:
            self._decoder = decoder_for(data)
        self._closed = not data
        self._text += self._decoder.decode(data, final=self._closed)


class Screen:
    """Writes from a thread, so that a slow reader never holds up the polling of the target.

    Anything but a terminal gets plain text: no colours, cursor movements or carriage returns.
    """

    def __init__(self, output: int, errors: int) -> None:
        self._output = output
        self._errors = errors
        self._plain = not os.isatty(output)
        self._held = b""
        self._failure: OSError | None = None
        self._writer = ThreadPoolExecutor(1)

    def show(self, data: bytes) -> None:
        """Queue the firmware's output. Raises the error of an earlier write, if one failed."""
        if self._failure:
            raise self._failure
        self._writer.submit(self._write, self._output, self._strip(data) if self._plain else data)

    def tell(self, message: str) -> None:
        """Queue a line of our own for standard error, in order with the output."""
        self._writer.submit(self._write, self._errors, f"{message}\n".encode())

    def _strip(self, data: bytes) -> bytes:
        data = self._held + data
        unfinished = _UNFINISHED_ESCAPE.search(data)
        self._held = unfinished[0] if unfinished else b""
        data = _CURSOR_RIGHT.sub(lambda move: b" " * int(move[1]), data.removesuffix(self._held))
        return ESCAPE_SEQUENCE.sub(b"", data).replace(b"\r", b"")

    def _write(self, descriptor: int, data: bytes) -> None:
        try:
            while data:
                select.select([], [descriptor], [])
                data = data[os.write(descriptor, data) :]
        except OSError as error:
            self._failure = error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._writer.shutdown()
        if self._failure and kind is None:
            raise self._failure
