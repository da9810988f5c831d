"""A chip profile, and its file."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pqlab_analysis.decoding import decode
from pqlab_analysis.errors import InputError

FORMAT = "pqlab-chip"
FORMAT_VERSION = 1
FILE = "chip.json"
MOST_PHASES = 8
MOST_DELAY = 2
"""In cycles, either way."""

_MOST_BYTES = 1 << 20
_LARGEST = 1e30


@dataclass(frozen=True)
class Term:
    """How one term of the leakage model shows on a chip."""

    weights: tuple[float, ...]
    """What one bit adds to a sample, in each phase of the clock, in the traces' own unit."""
    delay: int = 0
    """The samples from the start of its instruction's cycle to the first that shows it."""

    @property
    def peak(self) -> float:
        """The weight of the greatest magnitude."""
        return max(self.weights, key=abs)


@dataclass(frozen=True)
class Chip:
    """A chip on its bench, as `pqlab calibrate` found it."""

    terms: Mapping[str, Term]
    """Those that the calibration could measure."""
    noise: tuple[float, ...]
    """The standard deviation of what the terms leave over, in each phase of the clock."""
    about: Mapping[str, str] = field(default_factory=dict)
    """Label and value: where the traces came from."""

    @property
    def phases(self) -> int:
        """The samples in a cycle."""
        return len(self.noise)

    def strongest_first(self) -> list[tuple[str, Term]]:
        """The terms with their names."""
        return sorted(self.terms.items(), key=lambda named: -abs(named[1].peak))

    def term(self, name: str) -> Term:
        """One that was not measured could be as strong as any, and so is taken as the strongest."""
        return self.terms.get(name) or self.strongest_first()[0][1]

    def to_json(self) -> dict[str, Any]:
        """What the file holds."""
        return {"format": FORMAT, "format_version": FORMAT_VERSION, **asdict(self)}


def _numbers(value: object, what: str, count: int | None = None) -> tuple[float, ...]:
    items = value if isinstance(value, list) else []
    if not items or not all(type(x) in (int, float) and abs(x) < _LARGEST for x in items):
        raise ValueError(f"{what} must be a list of finite numbers")
    if count not in (None, len(items)):
        raise ValueError(f"{what} has {len(items)} numbers, but the noise has {count}")
    return tuple(map(float, items))


def _term(name: str, stored: object, phases: int) -> Term:
    if not isinstance(stored, dict) or not stored.keys() <= {"weights", "delay"}:
        raise ValueError(f"the term {name!r} must have `weights`, perhaps a `delay`, and no more")
    delay, most = stored.get("delay", 0), MOST_DELAY * phases
    if isinstance(delay, bool) or delay not in range(-most, most + 1):
        raise ValueError(f"the delay of {name!r} must be a whole number from {-most} to {most}")
    return Term(_numbers(stored.get("weights"), f"`weights` of {name!r}", phases), int(delay))


def _chip(stored: dict[str, Any]) -> Chip:
    noise = _numbers(stored.get("noise"), "`noise`")
    if len(noise) > MOST_PHASES or min(noise) < 0:
        raise ValueError(f"`noise` must have at most {MOST_PHASES} numbers, none of them negative")
    terms, about = stored.get("terms"), stored.get("about", {})
    if not isinstance(terms, dict) or not isinstance(about, dict):
        raise ValueError("`terms` and `about` must be objects")
    found = {name: _term(name, term, len(noise)) for name, term in terms.items()}
    if not any(abs(term.peak) > 1 / _LARGEST for term in found.values()):
        raise ValueError("no term has a weight, so this chip could never leak")
    return Chip(found, noise, {label: str(text) for label, text in about.items()})


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if found.setdefault(name, value) is not value:
            raise ValueError(f"{name!r} stands twice")
    return found


def read_chip(path: str | os.PathLike[str]) -> Chip:
    """The profile in a file, or in the folder that `pqlab calibrate` wrote."""
    file = Path(path, FILE) if Path(path).is_dir() else Path(path)
    try:
        with file.open("rb") as opened:
            content = opened.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    try:
        if len(content) > _MOST_BYTES:
            raise ValueError("it is larger than 1 MB")
        stored = json.loads(decode(content), object_pairs_hook=_without_repeats)
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise ValueError(f"its `format` is not {FORMAT!r}")
        if (version := stored.get("format_version")) != FORMAT_VERSION:
            raise ValueError(f"its version is {version!r}, not the number {FORMAT_VERSION}")
        return _chip(stored)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{file} is no sound chip profile ({error}); give the {FILE} of `pqlab calibrate`"
        ) from None
