"""A person at the shell of a simulated Zephyr image."""

import re

from pqlab_capture.device import Device
from pqlab_capture.targets import SimulatedLink
from pqlab_sim import Image, Machine

PROMPT = "pqlab:~$ "
SLICE = 200_000


def plain(sent):
    """Without terminal escapes and carriage returns."""
    return re.sub(r"\x1b\[[0-9;]*[A-Za-z]|\r", "", sent.decode())


class Terminal:
    def __init__(self, elf):
        self.machine = Machine(Image(elf))
        self.greeting = self.wait()

    def wait(self):
        """Return what the firmware prints until it has slept for a while."""
        for _ in range(20_000):
            slept = self.machine.slept
            self.machine.run(SLICE)
            if self.machine.slept - slept == SLICE and self.machine.uart_drained:
                return plain(self.machine.uart_read())
        raise AssertionError(f"the firmware never rests; it is {self.machine.whereabouts()}")

    def type(self, keys):
        self.machine.uart_write(keys.encode())
        return self.wait()

    def run(self, command):
        """Return a command's output, without the echo and the next prompt."""
        shown = self.type(command + "\r")
        assert shown.startswith(command + "\n")
        assert shown.endswith(PROMPT)
        return shown[len(command) + 1 : -len(PROMPT)]

    def rows(self, command):
        """Return a table as {(scheme, operation, masked): the other words of the row}."""
        rows = [line.split() for line in self.run(command).splitlines()]
        return {
            (row[0], row[1], row[2] == "masked"): row[3:]
            for row in rows
            if row[2:3] in (["masked"], ["unmasked"])
        }

    def connect(self):
        return Device(SimulatedLink(self.machine))
