"""The clock that a scope must give to the firmware of an ELF file."""

import os

from pqlab_capture.hardware.scope import CLOCK_HZ
from pqlab_sim import Image


def scope_clock(image: str | os.PathLike[str] | None, chosen: int | None = None) -> int:
    """Return `chosen`, or else the HSE frequency of a Zephyr image, or else the default."""
    if chosen is not None:
        return chosen
    stated = None if image is None else Image(image).constant("CONFIG_CLOCK_STM32_HSE_CLOCK")
    return stated or CLOCK_HZ
