"""Lets long work reach a safe point before Ctrl-C takes effect."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


@contextmanager
def deferred_interrupts(shared: threading.Event | None = None) -> Iterator[threading.Event]:
    """The first SIGINT or SIGTERM sets the event and is raised on leaving; a second, at once.

    Signals reach only the main thread. Another takes part through that thread's event, `shared`.
    """
    requested = shared or threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield requested
        if requested.is_set():
            raise KeyboardInterrupt
        return

    def handle(_number: int, _frame: FrameType | None) -> None:
        if requested.is_set():
            raise KeyboardInterrupt
        requested.set()

    defaults: dict[int, Any] = {
        signal.SIGINT: signal.default_int_handler,
        signal.SIGTERM: signal.SIG_DFL,
    }
    ours = [number for number, handler in defaults.items() if signal.getsignal(number) == handler]
    for number in ours:
        signal.signal(number, handle)
    try:
        yield requested
    finally:
        for number in ours:
            signal.signal(number, defaults[number])
    if requested.is_set():
        raise KeyboardInterrupt
