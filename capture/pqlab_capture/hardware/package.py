"""Loads the optional `chipwhisperer` package, and turns its failures into pqlab's errors."""

import importlib
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from pqlab_capture.errors import TargetError
from pqlab_capture.hardware.errors import ConnectionLost, one_line

_NO_ACCESS = (
    "a ChipWhisperer is attached but cannot be opened; close any notebook or program that uses "
    "it, and on Linux install NewAE's udev rule 50-newae.rules, join the group that it names "
    "and plug the scope in again"
)
_NO_LIBUSB = (
    "no ChipWhisperer can be found, as libusb is missing; install it "
    "(`sudo apt install libusb-1.0-0`) and plug in a Lite, Pro or Husky, or use --target sim"
)


@cache
def load(name: str = "chipwhisperer") -> Any:
    """Import the package, or a module that comes with it, and keep its log off the terminal."""
    handlers = logging.root.handlers[:]
    try:
        importlib.import_module("chipwhisperer").set_all_log_levels(logging.CRITICAL)
        return importlib.import_module(name)
    except ImportError as error:
        raise TargetError(
            f"the chipwhisperer package cannot be imported ({one_line(error)}); "
            "install it with `pip install chipwhisperer==6.0.0`, or pqlab's extra `chipwhisperer`"
        ) from None
    except OSError:
        raise TargetError(_NO_LIBUSB) from None
    finally:
        logging.root.handlers[:] = handlers  # the import configures logging for the whole process


def usb_failures() -> tuple[type[Exception], ...]:
    """What the package raises once its device is gone."""
    return (load("usb1").USBError, OSError)


def find_scope(serial_number: str | None) -> Any:
    """Return the package's object for the only scope attached, or the one of this number.

    Its FPGA is loaded afresh, as it otherwise keeps the bitstream and state of the last program.
    """
    with complaints("naeusb_logger") as warnings:
        try:
            return _open(serial_number)
        finally:  # old firmware may be why it does not open
            for warning in dict.fromkeys(text for text in warnings if "outdated" in text):
                logging.getLogger("pqlab").warning("Warning from the ChipWhisperer: %s", warning)


def _open(serial_number: str | None) -> Any:
    try:
        return load().scope(sn=serial_number, force=True)
    except Warning as error:  # raised, not warned, when the choice of scope is wrong or missing
        attached = ", ".join(re.findall(r"'([^']+)'", str(error)))
        cause = (
            f"no ChipWhisperer has the serial number {serial_number}"
            if serial_number
            else "several ChipWhisperers are attached"
        )
        raise TargetError(f"{cause}; give --serial-number for one of: {attached}") from None
    except usb_failures() as error:
        raise TargetError(_explain(error)) from None
    except AttributeError as error:
        # After a failed connection the package resets a device that it may never have opened.
        raise TargetError(_explain(error.__context__ or error)) from None


def _explain(error: BaseException) -> str:
    text = str(error)
    if "Could not find ChipWhisperer" in text:
        return (
            "no ChipWhisperer is attached; plug in a Lite, Pro or Husky with a USB data cable, "
            "or use --target sim"
        )
    if any(sign in text for sign in ("Unable to communicate", "ERROR_ACCESS", "ERROR_BUSY")):
        return _NO_ACCESS
    if "libusb dll" in text:
        return _NO_LIBUSB
    return (
        f"cannot open a ChipWhisperer over USB ({one_line(error)}); plug in a Lite, Pro or Husky, "
        "or unplug it and plug it in again; in a container or a VM, pass its USB device through"
    )


@contextmanager
def usb() -> Iterator[None]:
    """Surround calls to an open scope: a failed transfer becomes `ConnectionLost`."""
    try:
        yield
    except usb_failures() as error:
        raise ConnectionLost(
            f"the ChipWhisperer no longer answers ({one_line(error)}); "
            "plug its USB cable in again and repeat the command"
        ) from None


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


@contextmanager
def complaints(log: str = "scope_logger") -> Iterator[list[str]]:
    """Collect the warnings in one of the package's logs: several failures are only logged."""
    logger, collector = getattr(load(), log), _Collector()
    logger.addHandler(collector)
    try:
        yield collector.messages
    finally:
        logger.removeHandler(collector)
