"""Which counts a machine can give, and how they become the fields of a row."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from pqlab_capture.targets.neon import tools
from pqlab_capture.targets.neon.process import (
    BASE_CORE,
    SHA3_CORE,
    Counter,
    CounterRefusedError,
    default_core,
)

Counts = TypeVar("Counts")


def gather(measure: Callable[[bool, str | None, Counter], Counts]) -> dict[str, Counts]:
    """Call `measure(neon, core, counter)` for each count that there is, by the name of its field.

    The first is of Neon. Nanoseconds stand in for cycles that may not be read.
    """
    if default_core() is not None:
        tools.find(tools.EMULATOR)  # before the builds, which take a while
        return {
            "instructions": measure(True, BASE_CORE, "instructions"),
            "sha3_instructions": measure(True, SHA3_CORE, "instructions"),
            "portable_instructions": measure(False, BASE_CORE, "instructions"),
        }
    counts: dict[str, Counts] = {}

    def add(counter: Counter) -> None:
        counts[counter] = measure(True, None, counter)
        counts[f"portable_{counter}"] = measure(False, None, counter)

    try:
        add("cycles")
    except CounterRefusedError:
        add("nanoseconds")
    with suppress(CounterRefusedError):
        add("instructions")
    return counts


def most_passes() -> int:
    """Return how often `gather` measures to the end, at most."""
    return 4 if default_core() is None else 3


def timing() -> str | None:
    """Return where times come from; None under emulation."""
    return "measured" if default_core() is None else None


@dataclass(frozen=True, kw_only=True)
class Cost:
    """What Neon takes, and the portable C. A count that the machine cannot give is None.

    Attributes:
        cycles: Only natively, and only if Linux lets the process read them.
        nanoseconds: Natively, in place of cycles.
        instructions: Under emulation exact, for a core without the SHA-3 instructions.
        sha3_instructions: Under emulation, for a core with them.
        timing: "measured"; None under emulation.
    """

    cycles: int | None = None
    nanoseconds: int | None = None
    instructions: int | None = None
    sha3_instructions: int | None = None
    portable_cycles: int | None = None
    portable_nanoseconds: int | None = None
    portable_instructions: int | None = None
    timing: str | None
    profile: str
