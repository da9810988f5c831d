"""A person at a terminal."""

import os
import select
import subprocess
import sys
import termios

_PATIENCE_SECONDS = 60


class Keyboard:
    """Runs `pqlab shell` on a pseudo-terminal."""

    def __init__(self, *options):
        self._ours, self._theirs = os.openpty()
        self._settings = termios.tcgetattr(self._theirs)
        self._unread = b""
        command = [sys.executable, "-m", "pqlab", "shell", *options]
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self._theirs)
        self.process = subprocess.Popen(command, **ends)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)
        os.close(self._theirs)

    def type(self, keys):
        os.write(self._ours, keys)

    def until(self, text):
        """Return what is shown from here up to `text`."""
        while text not in self._unread:
            assert select.select([self._ours], [], [], _PATIENCE_SECONDS)[0], self._unread
            self._unread += os.read(self._ours, 4096)
        shown, _, self._unread = self._unread.partition(text)
        return shown

    def status(self):
        """Wait for the end, at which the terminal must be as it was."""
        status = self.process.wait(_PATIENCE_SECONDS)
        assert termios.tcgetattr(self._theirs) == self._settings
        return status
