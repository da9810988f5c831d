"""Puts the imitated scope where the `chipwhisperer` package looks for a real one."""

import importlib
import os
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np

from doubles import log as logs
from doubles.board import Board
from doubles.faults import Dice, Faults
from doubles.flash import flash_of
from doubles.scope import MODELS, Driver
from doubles.usb import Usb
from pqlab_capture.firmware import build_firmware

_CLOCK_HZ = 7_372_800

# These wait for the bench, so their `time` becomes the bench's: the target runs as they sleep.
_WAITING_MODULES = (
    "chipwhisperer.capture.targets.SimpleSerial2",
    "chipwhisperer.hardware.naeusb.programmer_stm32fserial",
    "chipwhisperer.hardware.naeusb.serial",
    "pqlab_capture.hardware.scope",
    "pqlab_capture.hardware.scope_link",
)


@cache
def synchronous_image():
    """The bare-metal firmware, built to run from the scope's clock."""
    built = build_firmware(external_clock_hz=_CLOCK_HZ)
    image = built.with_suffix(".cw308.elf")
    if not image.exists():
        # With the symbol that a Zephyr image has, `--target sim` gives it the same clock.
        symbol = f"--add-symbol=CONFIG_CLOCK_STM32_HSE_CLOCK={_CLOCK_HZ},global"
        draft = image.with_suffix(f".{os.getpid()}")
        subprocess.run(["arm-none-eabi-objcopy", symbol, built, draft], check=True)
        draft.replace(image)
    return image


def command(*options):
    """The start of a command line: add pqlab's arguments, and run it in `environment()`."""
    return [sys.executable, "-m", "doubles.run", *map(str, options), "--"]


def environment():
    """This process's environment, with the doubles importable."""
    paths = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


class Bench:
    """Inside a `with`, this is the only ChipWhisperer attached.

    Args:
        model: A key of `MODELS`.
        image: The ELF in the target's flash, by default `synchronous_image()`; or the flash's
            bytes, so b"" for a blank chip.
        seed: Fixes faults, noise and the target's RNG. Vary it between the processes of one test.
        noise: The standard deviation of each sample's noise, in bit flips.
        silicon: How the target leaks, if not as the power model does.
        log: A file to append each capture to, for `read_log`.
        old_firmware: The scope has 127-byte rings and does not report its transmit queue, and the
            package warns of it.
        foreign_bitstream: Another program left its own in the FPGA, which has no `trig_count`.

    Attributes:
        now: Seconds of the bench's own time.
        connections: How many are open.
        overruns: Bytes that the UART's rings dropped.
        last_capture: The newest entry of the log, kept even without a file.
        dice: `dice.struck[name]` counts the faults of one kind so far.
    """

    def __init__(
        self,
        model="lite",
        *,
        image=None,
        faults=None,
        seed=0,
        noise=2.0,
        silicon=None,
        log=None,
        serial_number="50203120",
        old_firmware=False,
        foreign_bitstream=False,
    ):
        self.model = MODELS[model]
        self.faults = faults or Faults()
        self.dice = Dice(self.faults, seed)
        flash = image if isinstance(image, bytes) else flash_of(image or synchronous_image())
        self.board = Board(flash, self.dice, seed, silicon)
        self.generator = np.random.default_rng(seed)
        self.noise, self.serial_number, self.old_firmware = noise, serial_number, old_firmware
        self.foreign_bitstream = foreign_bitstream
        self.now = 0.0
        self.connections = self.overruns = 0
        self.last_capture = None
        self._log = log
        self._plugged = True
        self._usb = Usb(self)
        self._patches = ExitStack()

    def __enter__(self):
        self._patches.enter_context(mock.patch("chipwhisperer.scope", self._find))
        for name in _WAITING_MODULES:
            module = importlib.import_module(name)
            self._patches.enter_context(mock.patch.object(module, "time", self))
        return self

    def __exit__(self, *exception):
        self._patches.close()

    def _find(self, sn=None, force=False):
        if not self._plugged:
            raise OSError("Could not find ChipWhisperer. Is it connected?")
        if sn not in (None, self.serial_number):
            raise Warning(f"No such scope. Devices: {[f'{self.model.name}:{self.serial_number}']}")
        self._usb = Usb(self)
        self._usb.open()
        self.foreign_bitstream &= not force
        self.connections += 1
        return Driver(self, self._usb)

    def unplug(self):
        """Pull the USB cable, which also powers the target."""
        self._plugged = self._usb.plugged = False
        self.board.set_clock(0)

    def plug_in(self):
        """Connections from before stay dead."""
        self._plugged = True

    def record(self, capture):
        self.last_capture = capture
        if self._log:
            logs.append(self._log, capture)

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        self._usb.arrive(self.board.advance(seconds, self._usb.baud, self._usb.parity))
