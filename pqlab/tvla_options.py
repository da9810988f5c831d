"""Options of `pqlab.tvla` that mean the same on the simulator and on a scope."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pqlab_capture.bytefile import read_bytes
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.experiment import Experiment, Inputs

PathName = str | os.PathLike[str]

WHOLE = "all"
"""As a stage: the whole operation."""
EXTREME = "extreme"
"""As a fixed value, unless a file has this name: the experiment's own second one."""


@dataclass(frozen=True)
class Classes:
    """How the two classes are chosen."""

    seed: int
    fixed: bytes | PathName | None
    identical: bool

    def inputs(self, experiment: Experiment, default: bytes | None = None) -> Inputs:
        """The experiment's inputs. Without a fixed value or a `default`, the seed gives one."""
        fixed = default if self.fixed is None else self.fixed
        if str(fixed) == EXTREME and not Path(EXTREME).is_file():
            fixed = experiment.extreme
        if fixed is not None and not isinstance(fixed, bytes):
            fixed = read_bytes(fixed, experiment.tested_size, "the fixed value")
        return Inputs(experiment, self.seed, fixed, self.identical)


def parse_stage(text: str | None) -> tuple[str, int] | None:
    """A stage's name and which of its runs; None for the whole operation."""
    if text is None or text == WHOLE:
        return None
    name, colon, run = text.partition(":")
    if colon and not run.isdecimal():
        raise InputError(f"{text!r} is no stage; write NAME, or NAME:K with K from 0")
    return name, int(run or 0)


def option_words(options: Mapping[str, object]) -> list[str]:
    """Command-line words for options: True is a flag, and a list repeats its option."""
    words = []
    for name, value in options.items():
        for item in value if isinstance(value, list) else [value]:
            if item is not None and item is not False:
                words += [f"--{name}"] if item is True else [f"--{name}", str(item)]
    return words


def refuse(options: Mapping[str, object], why: str) -> None:
    """Raise `InputError` if one of these options is given. `why` follows its name."""
    if words := option_words(options):
        raise InputError(f"{words[0]} {why}")
