"""Runs a program of app/posix/, and exchanges bytes with it."""

import os
import select
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pqlab_capture.errors import TargetError
from pqlab_capture.hardware.closing import Closing
from pqlab_capture.targets.neon import tools
from pqlab_capture.targets.neon.build import build_plugin

Counter = Literal["nanoseconds", "cycles", "instructions"]

BASE_CORE = "cortex-a72"
"""QEMU's name for a core of Armv8.0."""
SHA3_CORE = "max,sve=off"
"""One with the SHA-3 instructions. With SVE, the C library would copy in other ways too."""

_COUNTER_REFUSED = 4
_PATIENCE_SECONDS = 120


class CounterRefusedError(TargetError):
    """The machine has no such counter, or this process may not read it."""


def default_core() -> str | None:
    """Return the core to emulate; None on AArch64."""
    return None if tools.is_native() else BASE_CORE


class Process(Closing):
    """A running program: under QEMU as `core`, or natively if that is None.

    Under QEMU, the counter of instructions is exact.
    """

    def __init__(self, program: Path, core: str | None, counter: Counter, *arguments: str) -> None:
        command = [] if core is None else [tools.find(tools.EMULATOR), "-cpu", core]
        with tempfile.TemporaryFile() as word:
            source: str = counter
            folder = None
            if core is not None and counter == "instructions":
                word.truncate(8)
                source, plugin = str(word.fileno()), build_plugin()
                folder = plugin.parent  # QEMU would split the whole path at any comma
                command += ["-plugin", f"./{plugin.name},descriptor={source}"]
            command += [str(program), source, *arguments]
            try:
                self._child = subprocess.Popen(
                    command,
                    cwd=folder,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    pass_fds=[word.fileno()],
                    process_group=0,  # Ctrl-C is for the client, which then wipes and closes
                )
            except OSError as error:
                raise TargetError(
                    f"cannot run {command[0]} ({error.strerror}); reinstall it, or set "
                    "PQLAB_CACHE to a folder where programs may run"
                ) from error

    def send(self, data: bytes) -> None:
        """Write to the program."""
        pipe = self._child.stdin
        assert pipe is not None
        if pipe.closed:
            raise TargetError("the Neon target is closed; open it again")
        try:
            pipe.write(data)
            pipe.flush()
        except BrokenPipeError:
            raise self._stopped() from None

    def receive(self, length: int) -> bytes:
        """Read exactly `length` bytes."""
        pipe, data = self._child.stdout, b""
        assert pipe is not None
        while len(data) < length:
            if not select.select([pipe], [], [], _PATIENCE_SECONDS)[0]:
                self.close()
                raise TargetError(
                    f"the Neon target was silent for {_PATIENCE_SECONDS} s; run it again"
                )
            if not (piece := os.read(pipe.fileno(), length - len(data))):
                raise self._stopped()
            data += piece
        return data

    def close(self) -> None:
        """End the program."""
        self._child.kill()
        self._child.wait()
        for pipe in (self._child.stdin, self._child.stdout, self._child.stderr):
            with suppress(BrokenPipeError):
                assert pipe is not None
                pipe.close()

    def _stopped(self) -> TargetError:
        assert self._child.stderr is not None
        lines = self._child.stderr.read().decode(errors="replace").splitlines()
        status = self._child.wait()
        self.close()
        cause = lines[0] if lines else f"signal {-status}" if status < 0 else f"status {status}"
        if status == _COUNTER_REFUSED:
            return CounterRefusedError(f"{cause}; see /proc/sys/kernel/perf_event_paranoid")
        return TargetError(f"the Neon target stopped ({cause}); check its compiler and emulator")
