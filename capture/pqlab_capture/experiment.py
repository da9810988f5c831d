"""An experiment as data: what is fixed, what varies, and what the answer must be."""

import enum
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from pqlab_capture import draws
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import InputError

Values = Mapping[str, bytes]


class Role(enum.Enum):
    """How a part of the input is chosen."""

    TESTED = "fixed in class 0, random in class 1"
    FIXED = "the same in every trace"
    RANDOM = "random in both classes"


@dataclass(frozen=True)
class Part:
    """Some bytes of the input `value`. Parts of one value follow each other in order."""

    value: str
    size: int
    role: Role
    shape: Callable[[Bytes], Bytes] | None = None
    """Turns rows of `size` uniform bytes into valid inputs. By default any bytes are valid."""
    objection: Callable[[bytes], str | None] | None = None
    """Says what is wrong with a value that the user gives, if anything."""

    def draw(self, seed: int, label: str, rows: range) -> Bytes:
        """Random valid inputs."""
        uniform = draws.random_rows(seed, label, rows, self.size)
        return uniform if self.shape is None else self.shape(uniform)


@dataclass(frozen=True)
class Experiment:
    """A fixed-against-random test of one operation."""

    name: str
    scheme: str
    operation: str
    description: str
    tested: str
    """What differs between the classes, such as "key"."""
    parts: tuple[Part, ...]
    expect: Callable[[Values], Values] | None = None
    """The outputs for given inputs, where the design lets them be known."""
    scope_stage: str | None = None
    """The stage that a scope measures unless told otherwise: a short one that handles secrets."""

    @property
    def summary(self) -> str:
        """The design in a few words."""
        fresh = any(part.role is Role.RANDOM for part in self.parts)
        return f"fixed against random {self.tested}" + (", fresh secrets" if fresh else "")

    @property
    def tested_size(self) -> int:
        """Bytes of the fixed value."""
        return sum(part.size for part in self.parts if part.role is Role.TESTED)

    def describe(self, identical: bool) -> str:
        """The design, for a report. With `identical`, class 0 is random too."""
        control = f" As a control, the {self.tested} is random in both classes here."
        return self.description + (control if identical else "")

    def class_names(self, identical: bool) -> tuple[str, str]:
        """What classes 0 and 1 are called."""
        return f"{'random' if identical else 'fixed'} {self.tested}", f"random {self.tested}"


class Inputs:
    """The plain inputs of every trace of an experiment.

    `fixed` is class 0's value of the tested parts, end to end; by default it is drawn from `seed`,
    as the other fixed parts are. With `identical`, class 0 is random too.
    """

    def __init__(
        self, experiment: Experiment, seed: int, fixed: bytes | None, identical: bool
    ) -> None:
        if fixed is not None and len(fixed) != experiment.tested_size:
            raise InputError(
                f"the fixed value has {len(fixed)} bytes; "
                f"{experiment.name} needs {experiment.tested_size}"
            )
        self._parts = experiment.parts
        self._identical = identical
        self._fixed = []
        for number, part in enumerate(self._parts):
            if fixed is not None and part.role is Role.TESTED:
                if part.objection and (cause := part.objection(fixed[: part.size])):
                    raise InputError(f"the fixed value is not valid: {cause}")
                self._fixed.append(np.frombuffer(fixed[: part.size], np.uint8))
                fixed = fixed[part.size :]
            else:
                self._fixed.append(part.draw(seed, f"fixed/{number}", range(1))[0])

    def fixed_sha256(self) -> str:
        """The digest of every part's fixed value, end to end, by which a campaign knows them."""
        return hashlib.sha256(b"".join(part.tobytes() for part in self._fixed)).hexdigest()

    def draw(self, seed: int, group: int, ranks: range) -> dict[str, Bytes]:
        """Each value by name, with a row for each trace."""
        varies = {Role.TESTED: bool(group % 2) or self._identical, Role.RANDOM: True}
        columns: dict[str, list[Bytes]] = {}
        for number, (part, fixed) in enumerate(zip(self._parts, self._fixed, strict=True)):
            if varies.get(part.role):
                rows = part.draw(seed, f"input/{group}/{number}", ranks)
            else:
                rows = np.broadcast_to(fixed, (len(ranks), part.size))
            columns.setdefault(part.value, []).append(rows)
        return {value: np.hstack(parts) for value, parts in columns.items()}
