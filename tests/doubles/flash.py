"""Between the bytes of a flash memory and the files that tools want."""

import struct
import tempfile
from functools import lru_cache
from pathlib import Path

from pqlab_sim import Image
from pqlab_sim.memory_map import FLASH, place_for_boot


def flash_of(elf):
    """What programming an ELF leaves in the flash."""
    return place_for_boot(Image(elf)).flash


@lru_cache(maxsize=8)
def image_of(flash):
    """Wrap the flash in an ELF of one segment and no symbols, for the simulator to boot."""
    identification = b"\x7fELF\x01\x01\x01".ljust(16, b"\0")
    header = struct.pack("<HHIIIIIHHHHHH", 2, 40, 1, 0, 52, 0, 0, 52, 32, 1, 40, 0, 0)
    segment = struct.pack("<8I", 1, 84, FLASH.start, FLASH.start, len(flash), len(flash), 5, 4)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "flash.elf"
        path.write_bytes(identification + header + segment + flash)
        return Image(path)
