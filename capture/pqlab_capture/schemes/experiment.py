"""An experiment as data: what is fixed, what varies, and what the answer must be."""

import copy
import enum
import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pqlab_capture import draws
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.replay import Release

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
    usual: bytes | None = None
    """The fixed value by default, where one from the seed would not do."""
    extreme: bytes | None = None
    """The second fixed value of a tested part, where that is not zero."""
    random_bytes: int | None = None
    """How many uniform bytes `shape` takes, where that is not `size`."""

    def draw(self, seed: int, label: str, rows: range) -> Bytes:
        """Random valid inputs."""
        uniform = draws.random_rows(seed, label, rows, self.random_bytes or self.size)
        return uniform if self.shape is None else self.shape(uniform)


@dataclass(frozen=True)
class Derived:
    """What follows from the fixed value. Keys are the numbers of parts."""

    fixed: Mapping[int, bytes]
    """Values for fixed parts."""
    second_class: Mapping[int, bytes] = field(default_factory=dict)
    """Values that class 1 has for tested parts, in place of random ones."""


@dataclass(frozen=True)
class Replay:
    """What masked code may release. It gets those values from the fixed input in both classes."""

    releases: Callable[[Values], Sequence[Release]] = lambda _outputs: ()
    """The public transcript, from the standard's outputs for the fixed input."""
    outputs: Callable[[Values, Values, Values], Values] | None = None
    """What replay makes of the outputs, given a trace's inputs, the standard's outputs for them,
    and those for the fixed input. By default it changes none."""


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
    """The outputs for given inputs, or their first bytes, where the design lets them be known."""
    scope_stage: str | None = None
    """The stage that a scope measures unless told otherwise: a short one that handles secrets."""
    replay: Replay | None = None
    derive: Callable[[bytes, int], Derived] | None = None
    """From the fixed value and a seed. Raises InputError if the design cannot use that value."""
    classes: tuple[str, str] | None = None
    """What the classes are, where "fixed" and "random" would say too little."""

    @property
    def summary(self) -> str:
        """The design in a few words."""
        if self.classes:
            return " against ".join(self.classes)
        fresh = any(part.role is Role.RANDOM for part in self.parts)
        return f"fixed against random {self.tested}" + (", fresh secrets" if fresh else "")

    @property
    def tested_size(self) -> int:
        """Bytes of the fixed value."""
        return sum(part.size for part in self.parts if part.role is Role.TESTED)

    @property
    def extreme(self) -> bytes:
        """A second fixed value: zero, or else the most extreme one that the design can use."""
        tested = (part for part in self.parts if part.role is Role.TESTED)
        return b"".join(part.extreme or bytes(part.size) for part in tested)

    def tests(self, value: str, offset: int, size: int) -> bool:
        """Whether any of these bytes of an input differ between the classes."""
        start = 0
        for part in (part for part in self.parts if part.value == value):
            if part.role is Role.TESTED and start < offset + size and offset < start + part.size:
                return True
            start += part.size
        return False

    def describe(self, identical: bool) -> str:
        """The design, for a report. With `identical`, class 0 is random too."""
        control = f" As a control, the {self.tested} is random in both classes here."
        if self.classes:
            control = f" As a control, both classes are the second here: {self.classes[1]}."
        return self.description + (control if identical else "")

    def class_names(self, identical: bool) -> tuple[str, str]:
        """What classes 0 and 1 are called."""
        if self.classes:
            return self.classes[identical], self.classes[1]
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
        self._experiment = experiment
        self._parts = experiment.parts
        self.identical = identical
        self._fixed = []
        for number, part in enumerate(self._parts):
            if fixed is not None and part.role is Role.TESTED:
                if part.objection and (cause := part.objection(fixed[: part.size])):
                    raise InputError(f"the fixed value is not valid: {cause}")
                self._fixed.append(np.frombuffer(fixed[: part.size], np.uint8))
                fixed = fixed[part.size :]
            elif part.usual is not None:
                self._fixed.append(np.frombuffer(part.usual, np.uint8))
            else:
                self._fixed.append(part.draw(seed, f"fixed/{number}", range(1))[0])
        self._second: dict[int, Bytes] = {}
        if experiment.derive:
            pairs = zip(self._parts, self._fixed, strict=True)
            tested = b"".join(value.tobytes() for part, value in pairs if part.role is Role.TESTED)
            derived = experiment.derive(tested, draws.derive_seed(seed, "derived"))
            for number, value in derived.fixed.items():
                self._fixed[number] = np.frombuffer(value, np.uint8)
            self._second = {n: np.frombuffer(v, np.uint8) for n, v in derived.second_class.items()}

    def distinct(self) -> "Inputs":
        """The same with classes that differ, even if these are `identical`."""
        inputs = copy.copy(self)
        inputs.identical = False
        return inputs

    @cached_property
    def fixed_outputs(self) -> Values:
        """The standard's outputs for the fixed input."""
        values: dict[str, bytes] = {}
        for part, fixed in zip(self._parts, self._fixed, strict=True):
            values[part.value] = values.get(part.value, b"") + fixed.tobytes()
        return self._experiment.expect(values) if self._experiment.expect else {}

    def fixed_sha256(self) -> str:
        """The digest of every part's fixed value, end to end, by which a campaign knows them."""
        parts = [*self._fixed, *self._second.values()]
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()

    def draw(self, seed: int, group: int, ranks: range) -> dict[str, Bytes]:
        """Each value by name, with a row for each trace."""
        varies = {Role.TESTED: bool(group % 2) or self.identical, Role.RANDOM: True}
        columns: dict[str, list[Bytes]] = {}
        for number, (part, fixed) in enumerate(zip(self._parts, self._fixed, strict=True)):
            if varies.get(part.role) and number in self._second:
                rows = np.broadcast_to(self._second[number], (len(ranks), part.size))
            elif varies.get(part.role):
                rows = part.draw(seed, f"input/{group}/{number}", ranks)
            else:
                rows = np.broadcast_to(fixed, (len(ranks), part.size))
            columns.setdefault(part.value, []).append(rows)
        return {value: np.hstack(parts) for value, parts in columns.items()}
