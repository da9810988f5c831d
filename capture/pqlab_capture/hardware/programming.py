"""Programs the CW308's STM32F4 through a ChipWhisperer and the chip's ROM bootloader."""

import io
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

from pqlab_capture.device import Device
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.hardware import package
from pqlab_capture.hardware.errors import ConnectionLost, one_line
from pqlab_capture.hardware.flash_progress import reporting
from pqlab_capture.hardware.hexfile import read_flash_contents
from pqlab_capture.hardware.identity import SYMBOL, find_identity
from pqlab_capture.hardware.image_clock import scope_clock
from pqlab_capture.hardware.scope import Scope
from pqlab_capture.hardware.scope_link import ScopeLink

BAUD = 115_200

_BAUD_RANGE = (1_200, 115_200)  # AN3155
_SAFE_BAUD = 38_400
_CHIP_ID = 0x413  # STM32F405, F407, F415 and F417
_GREETINGS = 3


def program(
    hex_file: Path,
    elf_file: Path,
    *,
    serial_number: str | None = None,
    baud: int = BAUD,
    report: Callable[[str], None] = lambda line: None,
) -> str | None:
    """Replace the firmware with `hex_file`, and leave the board just reset.

    Both files are checked before the erase. Afterwards the firmware must report the build
    identity of `elf_file`, which is returned; an application without one is not asked, and gives
    None. The scope gives the clock that `elf_file` is built for. `report` is told of each step,
    and of each tenth that is written and read back.
    """
    if not _BAUD_RANGE[0] <= baud <= _BAUD_RANGE[1]:
        raise InputError(
            f"the bootloader does not work at {baud} baud; "
            f"choose from {_BAUD_RANGE[0]} to {_BAUD_RANGE[1]}"
        )
    contents = read_flash_contents(hex_file)
    identity = find_identity(elf_file)
    if identity is not None and identity.encode() + b"\0" not in contents:
        raise InputError(
            f"{hex_file} does not hold the build identity {identity} of {elf_file}; "
            "build again, so that both come from one build"
        )
    with Scope(serial_number, scope_clock(elf_file), samples_per_cycle=1) as scope:
        report(f"Programming {len(contents):,} bytes through the {scope.name}")
        _write_with_retries(scope, hex_file, len(contents), baud, report)
        link = ScopeLink(scope)  # which resets the board
        if identity is None:
            report(f"Programmed, but the build identity was not confirmed: the ELF has no {SYMBOL}")
            return None
        _confirm(link, identity)
    report(f"The board runs build {identity}")
    return identity


def _write_with_retries(
    scope: Scope, hex_file: Path, size: int, baud: int, report: Callable[[str], None]
) -> None:
    """Start afresh each time: the package's own retry talks at a rate the chip has not learnt."""
    slower = min(baud, _SAFE_BAUD)
    for rate, careful in ((baud, False), (baud, True), (slower, True), (slower, True)):
        report(f"Erasing, writing and reading back at {rate} baud")
        if not (failure := _attempt(scope, hex_file, size, rate, careful, report)):
            return
        report(f"That failed: {failure}")
    raise TargetError(
        f"the chip cannot be programmed ({failure}) and may now be blank; check its power and "
        "the 20-pin cable, bridge SH- and SH+ while flashing, on a rev -02 board wire H1 to PDIC, "
        "or program it over SWD"
    )


def _attempt(
    scope: Scope, hex_file: Path, size: int, baud: int, careful: bool, report: Callable[[str], None]
) -> str:
    """Program once, and return what went wrong, if anything."""
    refusal = package.load("chipwhisperer.hardware.naeusb.programmer_stm32fserial").CmdException
    terminal = sys.stdout

    def aloud(line: str) -> None:
        with redirect_stdout(terminal):
            report(line)

    with package.usb(), reporting(scope.driver.scopetype.serialstm32f, size, aloud):
        try:
            with redirect_stdout(io.StringIO()):  # it prints "Verified" even when nothing was
                _write(scope, hex_file, baud, careful)
        except (refusal, OSError, IndexError, ValueError) as error:  # the last two: short replies
            if _was_interrupted(error):
                raise KeyboardInterrupt from None
            if "Could not detect" in str(error) or "Can't read port" in str(error):
                return "its bootloader does not answer"
            return one_line(error)
    return ""


def _write(scope: Scope, hex_file: Path, baud: int, careful: bool) -> None:
    programmer = package.load().programmers.STM32FProgrammer(
        baud=baud, slow_prog=careful, small_blocks=careful
    )
    programmer.scope = scope.driver
    programmer.open()
    try:
        programmer.find()
        if (chip := programmer.stm32prog().cmdGetID()) != _CHIP_ID:  # `find` only prints it
            raise TargetError(
                f"the chip has the ID {chip:#x}, not the {_CHIP_ID:#x} of an STM32F405 or F415, "
                "and was not erased; fit the CW308T-STM32F4 target"
            )
        programmer.erase()
        programmer.program(str(hex_file))
    finally:
        programmer.close()


def _was_interrupted(error: BaseException | None) -> bool:
    """The package turns a Ctrl-C during a wait into a timeout."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


def _confirm(link: ScopeLink, identity: str) -> None:
    """The package's read-back passes when no data comes, so ask the firmware who it is."""
    for _ in range(_GREETINGS):
        try:
            found = Device(link).identity
            break
        except ConnectionLost:
            raise
        except TargetError:
            link.reset()
    else:
        raise TargetError(
            "the chip was programmed, but its firmware does not answer; "
            "build it for the board cw308_stm32f4, and check that BOOT0 is not tied high"
        )
    link.reset()  # the greeting has silenced the shell
    if found != identity:
        raise TargetError(
            f"the board reports the build identity {found}, not {identity}, so its flash did not "
            "change; check the chip's write protection, or program it over SWD"
        )
