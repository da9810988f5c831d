"""Progress of the package's STM32 programmer, which itself is silent for a minute or more."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_STEPS = 10


def _counted(
    transfer: Callable[..., Any], verb: str, size: int, report: Callable[[str], None]
) -> Callable[..., Any]:
    """Wrap a command that takes an address, and then a block or its length."""
    start: int | None = None
    shown = 0

    def counting(address: int, block: list[int] | int) -> Any:
        nonlocal start, shown
        start = address if start is None else start
        done = min(address - start + (block if isinstance(block, int) else len(block)), size)
        answer = transfer(address, block)
        if (step := done * _STEPS // size) > shown:
            shown = step
            report(f"{verb} {done:,} of {size:,} bytes ({done * 100 // size}%)")
        return answer

    return counting


@contextmanager
def reporting(bootloader: Any, size: int, report: Callable[[str], None]) -> Iterator[None]:
    """Tell `report` of each tenth of `size` bytes that an `STM32FSerial` writes or reads back."""
    bootloader.cmdWriteMemory = _counted(bootloader.cmdWriteMemory, "Wrote", size, report)
    bootloader.cmdReadMemory = _counted(bootloader.cmdReadMemory, "Read back", size, report)
    try:
        yield
    finally:
        del bootloader.cmdWriteMemory, bootloader.cmdReadMemory
