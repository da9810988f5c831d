"""`pqlab shell`: the Zephyr shell on any target."""

import os
import sys
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer

from pqlab.commands import common
from pqlab_capture.campaign.interrupts import deferred_interrupts
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.firmware.cpus import require_simulated

if TYPE_CHECKING:
    from pqlab_capture.targets import OpenLink
    from pqlab_capture.targets.shell import Shell

_EXIT_KEY = b"\x1d"  # Ctrl-]
_REST_SECONDS = 0.01
_LOSS = (
    "\npqlab: WARNING: output may be missing here, as the scope's receive buffer may have been "
    "full; repeat the command on a less busy computer, or use a USB-UART adapter"
)


def shell(
    target: common.TargetOption = "sim",
    image: common.ImageOption = None,
    cpu: common.CpuOption = None,
    serial_number: common.SerialNumberOption = None,
    timeout: Annotated[
        float,
        typer.Option(
            min=0.1,
            metavar="SECONDS",
            help="How long a command may be silent before its prompt, in the target's time.",
        ),
    ] = 60,
    seed: common.SeedOption = 0,
) -> None:
    """Use the firmware's Zephyr shell. Ctrl-] leaves it.

    Lines on a piped standard input are run one at a time, each at its prompt. The exit status does
    not say whether they succeeded. It is 3 if one stays silent for --timeout.
    """
    from pqlab.commands.terminal import Screen, raw_keys
    from pqlab_capture.targets.shell import NoShellError, Shell

    require_simulated(cpu, "pqlab shell")
    keyboard = sys.stdin.fileno()
    simulated = target == "sim"
    # Only the simulator can be left alone, since its time then stands still.
    rest = _REST_SECONDS if simulated else 0
    with (
        _open(target, image, cpu, serial_number, seed) as link,
        Screen(sys.stdout.fileno(), sys.stderr.fileno()) as screen,
        deferred_interrupts() as interrupted,
    ):
        if os.isatty(keyboard):
            screen.tell("Ctrl-] leaves the shell.")
        try:
            session = Shell(link, screen.show, lambda: screen.tell(_LOSS))
        except NoShellError:
            raise _no_shell(simulated, cpu) from None
        try:
            if os.isatty(keyboard):
                with raw_keys(keyboard):
                    _converse(session, keyboard, timeout, rest, interrupted)
            else:
                _run_script(session, keyboard, timeout, rest, interrupted)
        finally:
            screen.show(b"\r\n")


def _open(
    target: str, image: Path | None, cpu: str | None, serial_number: str | None, seed: int
) -> "OpenLink":
    from pqlab_capture.targets import connect, open_link

    if target != "sim" and image is not None:
        # Only the command server can say which build a board runs.
        return connect(target, image=image, cpu=cpu, serial_number=serial_number).link
    return open_link(target, image=image, cpu=cpu, seed=seed, serial_number=serial_number)


def _no_shell(simulated: bool, cpu: str | None) -> Exception:
    cause = "this firmware has no shell, which only the Zephyr image has"
    if simulated:
        board = "nucleo_l552ze_q" if cpu == "cortex-m33" else "stm32f4_disco"
        return InputError(
            f"{cause}; in the folder pqlab of a west workspace, run "
            f"`west build -b {board} app` and add --image build/zephyr/zephyr.elf"
        )
    return TargetError(
        f"{cause}; in a west workspace, run "
        "`west build -b cw308_stm32f4 pqlab/app` (or -b stm32f4_disco) and `west flash`"
    )


def _converse(session: "Shell", keyboard: int, timeout: float, rest: float, stop: Event) -> None:
    from pqlab.commands.terminal import read_ready

    while not stop.is_set():
        busy = session.poll() or not session.idle
        if session.silent_seconds > timeout:
            session.stop_waiting()
        keys = read_ready(keyboard, 0 if busy else rest)
        if keys is not None:
            if not keys or _EXIT_KEY in keys:
                return
            session.type(keys)


def _run_script(session: "Shell", source: int, timeout: float, rest: float, stop: Event) -> None:
    from pqlab.commands.terminal import Script

    script = Script(source)
    running = ""
    while not stop.is_set() and not (session.idle and script.finished):
        session.poll()
        if session.idle:
            if line := script.next_line(rest):
                running = line
                session.type(f"{line}\r".encode())
        elif session.silent_seconds > timeout:
            raise TargetError(
                f"no prompt came after {running[:60]!r} and {timeout:g} s of silence; "
                "raise --timeout, or reset the target"
            )
    if session.may_have_lost:
        raise TargetError("the transcript may be incomplete; see the warning above")
