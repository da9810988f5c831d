"""A conversation with the firmware's shell, on a line that has no flow control in either direction.

Keys go out one at a time, each when the shell has dealt with the one before. The caller must call
`Shell.poll` without pause, because a ChipWhisperer keeps only a few milliseconds of output.
"""

import re
import time
from collections import deque
from collections.abc import Callable
from enum import Enum, auto

from pqlab_capture.device import Device, StatusError
from pqlab_capture.device.protocol import Status
from pqlab_capture.errors import TargetError
from pqlab_capture.hardware import package
from pqlab_capture.hardware.errors import ConnectionLost
from pqlab_capture.hardware.scope_link import ScopeLink
from pqlab_capture.hardware.serial_link import SerialLink
from pqlab_capture.targets import OpenLink

ESCAPE_SEQUENCE = re.compile(rb"\x1b(?:\[[0-9;?]*[@-~]|[0-Z\\-~])")

# All times are the target's own seconds.
_QUIET_SECONDS = 0.01
_ECHO_SECONDS = 0.1
_GREETING_SECONDS = 0.5
_MAX_GREETING_BYTES = 1 << 14
_TAIL_BYTES = 256

_ENTER = b"\r"
_CANCEL = b"\x03"
_KEY = re.compile(ESCAPE_SEQUENCE.pattern + rb"|[^\0]")  # a zero would start SimpleSerial
_CURSOR_REPORT = re.compile(rb"\x1b\[\d+;\d+R")  # the terminal's answer to a running command
_PROMPT = re.compile(rb"[ -~]*[$#>] ")


class NoShellError(TargetError):
    """The firmware runs the command server alone."""


class _Wait(Enum):
    """What must happen before the next key is sent."""

    NOTHING = auto()
    ECHO = auto()
    QUIET = auto()
    PROMPT = auto()


class _RingWatch:
    """Tells from the sizes of reads whether a scope's receive ring can have been full.

    The host asks for the fill count and then takes that many bytes, and may stall in between. So
    the ring held at most the bytes of one read and the next together.
    """

    def __init__(self, link: ScopeLink) -> None:
        with package.usb():
            recent = link.scope.driver._getNAEUSB().check_feature("SERIAL_200_BUFFER")
        self._usable = 199 if recent else 127
        self._last = 0

    def may_have_overflowed(self, count: int) -> bool:
        most, self._last = self._last + count, count
        return most >= self._usable


class Shell:
    """Finds the prompt, bringing the firmware back from SimpleSerial if need be.

    Args:
        link: An open link.
        show: Takes what the firmware prints. It must not block.
        on_loss: Called where output may be missing, at most once for each line of input.

    Attributes:
        may_have_lost: Whether `on_loss` was ever called.
        silent_seconds: How long `poll` has waited since the last byte in either direction.
    """

    def __init__(
        self, link: OpenLink, show: Callable[[bytes], None], on_loss: Callable[[], None]
    ) -> None:
        self._link = link
        self._show = show
        self._on_loss = on_loss
        self._ring = _RingWatch(link) if isinstance(link, ScopeLink) else None
        self._keys: deque[bytes] = deque()
        self._wait = _Wait.NOTHING
        self._tail = self._prompt = b""
        self._loss_told = self.may_have_lost = False
        self.silent_seconds = 0.0
        self._greet()

    @property
    def idle(self) -> bool:
        """Whether every key is sent, and the shell has dealt with the last."""
        return not self._keys and self._wait is _Wait.NOTHING

    def type(self, keys: bytes) -> None:
        """Queue keys. Ctrl-C goes out at once and drops those that are waiting."""
        for key in _KEY.findall(re.sub(rb"\r?\n", _ENTER, keys)):
            if key == _CANCEL:
                self._keys.clear()
                self._send(key)
            elif _CURSOR_REPORT.fullmatch(key):
                self._link.write(key)
            else:
                self._keys.append(key)

    def stop_waiting(self) -> None:
        """Go on with the next key although no prompt came."""
        self._wait = _Wait.NOTHING

    def poll(self) -> bool:
        """Send the next key if it is due, and show what arrives. False if nothing did."""
        if self._keys and self._wait is _Wait.NOTHING:
            self._send(self._keys.popleft())
        started = time.monotonic()
        arrived = self._link.read(_QUIET_SECONDS)
        # A serial port waits longer than it is asked to, for its adapter.
        overstays = isinstance(self._link, SerialLink)
        self.silent_seconds += time.monotonic() - started if overstays else _QUIET_SECONDS
        if arrived:
            self.silent_seconds = 0.0
            self._tail = (self._tail + arrived)[-_TAIL_BYTES:]
            self._show(arrived)
        if self._ring and self._ring.may_have_overflowed(len(arrived)) and not self._loss_told:
            self._loss_told = self.may_have_lost = True
            self._on_loss()
        if self._wait_is_over(bool(arrived)):
            self._wait = _Wait.NOTHING
        return bool(arrived)

    def _send(self, key: bytes) -> None:
        self._link.write(key)
        self.silent_seconds = 0.0
        if key == _ENTER:
            self._wait, self._tail, self._loss_told = _Wait.PROMPT, b"", False
        else:
            self._wait = _Wait.ECHO if b" " <= key <= b"~" else _Wait.QUIET

    def _wait_is_over(self, heard: bool) -> bool:
        if self._wait is _Wait.ECHO:
            return heard or self.silent_seconds >= _ECHO_SECONDS
        if heard or self._wait is not _Wait.PROMPT:
            return not heard
        if self._loss_told and self.silent_seconds >= _GREETING_SECONDS and not self._at_prompt():
            # The prompt may be among the lost bytes. An empty line brings another.
            self._link.write(_ENTER)
            self.silent_seconds, self._loss_told = 0.0, False
        return self._at_prompt()

    def _at_prompt(self) -> bool:
        return ESCAPE_SEQUENCE.sub(b"", self._tail).endswith(self._prompt)

    def _greet(self) -> None:
        banner = self._listen(_ECHO_SECONDS)
        if (line := self._ask_for_prompt()) is None:
            self._leave_simpleserial()
            banner = b""
            self._listen(_ECHO_SECONDS)
            if (line := self._ask_for_prompt()) is None:
                raise TargetError("the firmware left SimpleSerial but shows no prompt; reset it")
        self._prompt = ESCAPE_SEQUENCE.sub(b"", line)
        self._show(banner[: banner.rfind(b"\n") + 1] + line)

    def _listen(self, patience: float) -> bytes:
        heard = b""
        while len(heard) < _MAX_GREETING_BYTES and (arrived := self._link.read(patience)):
            heard += arrived
            patience = _ECHO_SECONDS
        return heard

    def _ask_for_prompt(self) -> bytes | None:
        """Drop any half-typed line, enter an empty one, and return the last line if it prompts."""
        self._link.write(_CANCEL)
        self._listen(_ECHO_SECONDS)
        self._link.write(_ENTER)
        line = re.split(rb"[\r\n]", self._listen(_GREETING_SECONDS))[-1]
        return line if _PROMPT.fullmatch(ESCAPE_SEQUENCE.sub(b"", line)) else None

    def _leave_simpleserial(self) -> None:
        try:
            device = Device(self._link)
        except ConnectionLost:
            raise
        except TargetError:
            place = self._link.whereabouts()
            raise TargetError(
                "the target shows no prompt and speaks no SimpleSerial"
                f"{', and is ' + place if place else ''}; "
                "check its power and wiring, reset it, and see that it runs pqlab's Zephyr image"
            ) from None
        try:
            device.exit()
        except StatusError as error:
            raise NoShellError(str(error)) if error.status == Status.NO_SHELL else error from None
