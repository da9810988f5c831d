"""The options of `pqlab matrix`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pqlab.options import shared
from pqlab.options.declaration import Option, Typed


def _patterns(text: str) -> Option:
    return Option(text, "PATTERN", typed=Typed(list[str] | None))


@dataclass(frozen=True)
class MatrixOptions:
    """Which rows to run, on which firmware, and where."""

    out: Annotated[Path | None, Option("Where results go, and are continued from.", "DIR")] = None
    image: Annotated[Path | None, Option("Firmware with the speed profile.", "ELF")] = None
    stack_image: Annotated[Path | None, Option("Firmware with the stack profile.", "ELF")] = None
    compiler: Annotated[str | None, shared.COMPILER] = None
    size_image: Annotated[Path | None, Option("Firmware with the size profile.", "ELF")] = None
    short: Annotated[bool, Option("A few rows, with few traces.")] = False
    only: Annotated[
        Sequence[str], _patterns("Only rows named as in 'saber.*'; or 'kem', or 'sig'.")
    ] = ()
    skip: Annotated[Sequence[str], _patterns("Leave out rows with such names.")] = ()
    traces: Annotated[int | None, Option("At most so many traces in a row.")] = None
    model: Annotated[str, Option("The model beside pairing: strict or standard.")] = "strict"
    interrupts: Annotated[int | None, shared.INTERRUPTS] = None
    as_list: Annotated[bool, Option("Name the rows; run none.", flags=["--list"])] = False
    restart: Annotated[bool, Option("Discard earlier results; with --only, just those rows.")] = (
        False
    )
    seed: Annotated[int, shared.SEED] = 0
    jobs: Annotated[int | None, shared.JOBS] = None
    scheduler: Annotated[str | None, shared.SCHEDULER] = None
