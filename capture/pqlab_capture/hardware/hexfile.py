"""Checks an Intel HEX file. The programmer itself reads it only after erasing the chip."""

from pathlib import Path

from pqlab_capture.errors import InputError
from pqlab_capture.hardware import package
from pqlab_capture.hardware.errors import one_line
from pqlab_sim.memory_map import FLASH

_END_RECORD = b":00000001FF"
_MOST_BYTES = 16 * len(FLASH)  # even with one byte in each record


def read_flash_contents(path: Path) -> bytes:
    """Return what the file puts in the flash, or raise `InputError` if it is not fit for it."""
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; build the firmware") from None
    if not (content.startswith(b":") and content.isascii()):
        raise InputError(
            f"{path} is not Intel HEX; give zephyr.hex, or convert an ELF with "
            "`arm-none-eabi-objcopy -O ihex`"
        )
    if len(content) > _MOST_BYTES:
        raise InputError(
            f"{path} is too large for 1 MB of flash; if objcopy made it, leave out --gap-fill"
        )
    if not content.rstrip().upper().endswith(_END_RECORD):
        raise InputError(f"{path} is cut short, as it has no end record; build it again")
    parser = package.load("chipwhisperer.capture.utils.IntelHex")  # the programmer's own
    try:
        records = parser.IntelHex(str(path))
    except parser.IntelHexError as error:
        raise InputError(f"{path} is damaged ({one_line(error)}); build it again") from None
    if not len(records):
        raise InputError(f"{path} holds no data; build it again")
    first, last = records.minaddr(), records.maxaddr()
    if first != FLASH.start or last not in FLASH:
        raise InputError(
            f"{path} spans {first:#010x} to {last:#010x}; the whole chip is erased, so link it "
            f"to start at {FLASH.start:#010x} and end within the 1 MB of flash"
        )
    return bytes(records.tobinarray(start=first))
