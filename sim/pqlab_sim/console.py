"""Connects a machine's UART to a terminal, a pipe or a pseudo-terminal."""

import os
import select
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from pqlab_sim.machine import Call, Machine
from pqlab_sim.main_watch import MainWatch

_SLICE_CYCLES = 100_000
_REST_SECONDS = 0.05
_CYCLES_PER_POLL = 1000  # a firmware that looks at its UART this often is waiting for it


def serve(
    machine: Machine, source: int, output: Callable[[bytes], object], max_cycles: int
) -> Call | None:
    """Feed the descriptor `source` to the UART until it ends and the firmware is at rest.

    If `main` returns before that, it gives its result and the cost until then.
    Raises FaultError if the firmware ignores its UART for `max_cycles`.
    """
    watch = MainWatch(machine)
    ended = False
    resting = False
    listening = False  # until then, input would overrun a firmware that is still starting
    active_at = machine.cycles
    while not (ended and resting) and watch.returned is None:
        patience = _REST_SECONDS if resting else 0
        if listening and not ended and select.select([source], [], [], patience)[0]:
            data = os.read(source, 4096)
            ended = not data
            machine.uart_write(data)
        polls, slept, instructions = machine.idle_polls, machine.slept, machine.instructions
        try:
            watch.run(_SLICE_CYCLES)
        finally:
            if sent := machine.uart_read():
                output(sent)
        polls, slept = machine.idle_polls - polls, machine.slept - slept
        listening = listening or bool(polls or slept)
        waiting = polls * _CYCLES_PER_POLL >= _SLICE_CYCLES or slept == _SLICE_CYCLES
        resting = not sent and waiting and machine.uart_drained
        stalled = machine.instructions == instructions and not slept  # by the flash
        if sent or polls or stalled or (slept and machine.uart_drained):
            active_at = machine.cycles
        elif machine.cycles - active_at >= max_cycles and watch.returned is None:
            raise machine.endless_loop(max_cycles)
    return watch.returned


def writer(descriptor: int) -> Callable[[bytes], None]:
    """Write to a descriptor. As on a real line, what nobody takes in time is lost."""

    def write(data: bytes) -> None:
        with suppress(BlockingIOError):
            while data:
                data = data[os.write(descriptor, data) :]

    return write


@contextmanager
def pseudo_terminal() -> Iterator[tuple[int, str]]:
    """Yield our end of a raw pseudo-terminal, and the path that a client opens."""
    ours, theirs = os.openpty()
    try:
        tty.setraw(theirs)
        os.set_blocking(ours, False)
        yield ours, os.ttyname(theirs)
    finally:
        os.close(ours)
        os.close(theirs)


@contextmanager
def keystrokes(descriptor: int) -> Iterator[None]:
    """If `descriptor` is a terminal, pass each key on at once and leave echoing to the firmware."""
    if not os.isatty(descriptor):
        yield
        return
    before = termios.tcgetattr(descriptor)
    try:
        tty.setcbreak(descriptor)
        yield
    finally:
        termios.tcsetattr(descriptor, termios.TCSADRAIN, before)
