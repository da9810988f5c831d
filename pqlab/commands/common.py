"""Options and output that the commands share."""

import enum
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from pqlab_capture.errors import InputError
from pqlab_capture.firmware import check_profile
from pqlab_capture.firmware.cpus import CPUS, DEFAULT_CPU, find_cpu, require_masking

if TYPE_CHECKING:
    from pqlab_capture.targets import Target

# Names from users' files are printed as they are, never read as markup.
stdout = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
stderr = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


class ExitStatus(enum.IntEnum):
    """What the process returns."""

    FINE = 0
    """The command did its work, and any check passed."""
    FOUND = 1
    """A check found a leak or a wrong answer."""
    BAD_INPUT = 2
    """An argument or a file is wrong."""
    TARGET_FAILED = 3
    """The data supports no verdict, or the target or the set-up failed."""
    INTERRUPTED = 130
    """Ctrl-C stopped the command."""


def one_of(choices: Sequence[str]) -> str:
    """Two or more choices as a help text lists them."""
    return f"{', '.join(choices[:-1])} or {choices[-1]}"


TargetOption = Annotated[
    str,
    typer.Option(
        "--target", help="Where to run: sim, chipwhisperer, or a serial port such as COM3."
    ),
]
SerialNumberOption = Annotated[
    str | None, typer.Option("--serial-number", help="Which ChipWhisperer, if there are several.")
]
ImageOption = Annotated[
    Path | None,
    typer.Option(
        "--image", metavar="ELF", help="Firmware to simulate, or that the board must be running."
    ),
]
CpuOption = Annotated[
    str | None,
    typer.Option("--cpu", help=f"{one_of(CPUS)}. By default {DEFAULT_CPU}, or that of --image."),
]
ProfileOption = Annotated[
    str | None,
    typer.Option(
        "--profile",
        help="Code built for speed, or for a small stack: speed or stack. "
        "By default speed, or that of --image or the board.",
    ),
]
SeedOption = Annotated[
    int, typer.Option("--seed", min=0, max=2**64 - 1, help="Fixes every random choice.")
]
JobsOption = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, help="Threads; by default one for each core.")
]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster."),
]
ArgumentsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--arg",
        metavar="N|SYM",
        help="With --call: the function's next argument. A number, or the address SYM or "
        "SYM+BYTES.",
    ),
]
InterruptsOption = Annotated[
    int | None,
    typer.Option(
        metavar="CYCLES",
        help="Interrupt the code with this period, by a handler that saves all registers.",
    ),
]
MaxCyclesOption = Annotated[
    int,
    typer.Option(
        "--max-cycles",
        min=1,
        max=2**32 - 1,
        help="Stop a run after so many cycles, as an endless loop.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value instead of text.")]


def symbols_option(name: str, text: str) -> typer.models.OptionInfo:
    """An option that names arrays of a user's own ELF."""
    option: typer.models.OptionInfo = typer.Option(name, metavar="SYM", help=f"With --elf: {text}")
    return option


def check_build(cpu: str | None, profile: str | None = None, masked: bool = False) -> None:
    """Refuse what there is no firmware for."""
    find_cpu(cpu)
    check_profile(profile)
    if masked:
        require_masking(cpu)


def open_target(
    target: str = "sim",
    image: Path | None = None,
    cpu: str | None = None,
    profile: str | None = None,
    seed: int = 0,
    serial_number: str | None = None,
    masked: bool = False,
) -> "Target":
    """Connect as the shared options say. Use the result in a `with`."""
    from pqlab_capture.targets import connect

    check_build(cpu, profile, masked)
    opened = connect(
        target, image=image, seed=seed, serial_number=serial_number, profile=profile, cpu=cpu
    )
    if masked and opened.machine:
        require_masking(opened.cpu.name)
    return opened


def parse_arguments(words: list[str] | None) -> list[int | str]:
    """Read each --arg as a number if it is one, and else leave it as a symbol's name."""

    def parse(word: str) -> int | str:
        try:
            return int(word, 10 if word.isdecimal() else 0)
        except ValueError:
            return word

    arguments = [parse(word) for word in words or []]
    for argument in arguments:
        if isinstance(argument, int) and not -(2**31) <= argument < 2**32:
            raise InputError(f"--arg {argument} does not fit a register; give at most 32 bits")
    return arguments


def emit_json(value: object) -> None:
    """Print one JSON value on standard output."""
    print(json.dumps(value, indent=2, allow_nan=False))


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[..., None]]:
    """Show progress on standard error. Yields `update(done, note="")`.

    A terminal gets a bar. A log gets a line every ten seconds.
    """
    if stderr.is_terminal:
        from rich import progress as rich

        columns = (
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(),
            rich.MofNCompleteColumn(),
            rich.TimeRemainingColumn(),
            rich.TextColumn("{task.fields[note]}", markup=False),
        )
        with rich.Progress(*columns, console=stderr, transient=True) as bar:
            task = bar.add_task(label, total=total, note="")
            yield lambda done, note="": bar.update(task, completed=done, note=note)
        return

    last = stderr.get_time()

    def log(done: int, note: str = "") -> None:
        nonlocal last
        if stderr.get_time() - last >= 10:
            last = stderr.get_time()
            stderr.print(f"{label}: {done}/{'?' if total is None else total} {note}".rstrip())

    yield log
