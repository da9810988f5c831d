"""`west flash` for the CW308: programs the STM32F4 through a ChipWhisperer."""

import argparse
import sys
from pathlib import Path
from typing import Any, Self

from runners.core import RunnerCaps, RunnerConfig, ZephyrBinaryRunner

_PROJECT = Path(__file__).resolve().parents[2]


class ChipWhispererRunner(ZephyrBinaryRunner):  # type: ignore[misc]  # Zephyr's is not installed
    """Passes the build's HEX and ELF to `pqlab_capture.hardware.programming`."""

    def __init__(self, cfg: RunnerConfig, serial_number: str | None, baud: int) -> None:
        super().__init__(cfg)
        self.serial_number = serial_number
        self.baud = baud

    @classmethod
    def name(cls) -> str:
        return "chipwhisperer"

    @classmethod
    def capabilities(cls) -> RunnerCaps:
        return RunnerCaps(commands={"flash"}, dev_id=True)

    @classmethod
    def dev_id_help(cls) -> str:
        return "The ChipWhisperer's serial number, if several are attached."

    @classmethod
    def do_add_parser(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--serial-number", dest="dev_id", help="the same as --dev-id")
        parser.add_argument(
            "--baud", type=int, default=115_200, help="the bootloader's rate (default: %(default)s)"
        )

    @classmethod
    def do_create(cls, cfg: RunnerConfig, args: argparse.Namespace) -> Self:
        return cls(cfg, args.dev_id, args.baud)

    def _report(self, line: str) -> None:
        self.logger.info(line)
        sys.stdout.flush()  # an IDE or a CI log reads through a pipe

    def do_run(self, command: str, **kwargs: Any) -> None:
        # West loads this file for every board, so it must import without pqlab.
        try:
            from pqlab_capture.errors import InputError, TargetError
            from pqlab_capture.hardware.programming import program
            from pqlab_sim import ImageError
        except ImportError as error:
            sys.exit(
                f"pqlab: west's Python cannot import pqlab ({error}); install it with "
                f"`{sys.executable} -m pip install '{_PROJECT}[chipwhisperer]'`"
            )
        if not (self.cfg.hex_file and self.cfg.elf_file):
            sys.exit("pqlab: the build has no HEX file; set CONFIG_BUILD_OUTPUT_HEX=y")
        try:
            program(
                Path(self.cfg.hex_file),
                Path(self.cfg.elf_file),
                serial_number=self.serial_number,
                baud=self.baud,
                report=self._report,
            )
        except (InputError, TargetError, ImageError) as error:
            sys.exit(f"pqlab: {error}")  # west would add a traceback to a RuntimeError
