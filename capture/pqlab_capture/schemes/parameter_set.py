"""What a family tells the lab about each of its parameter sets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pqlab_capture.schemes.experiment import Experiment, Values
from pqlab_capture.sharing import Sharing


@dataclass(frozen=True)
class OwnOperation:
    """An operation of a KEM's own, which `pqlab bench` runs after decapsulation."""

    name: str
    inputs: Callable[[Values], Values]
    """From the round's "pk", "sk", "ct" and "ss"."""
    expect: Callable[[Values], Values]
    """The outputs for those inputs."""
    reference: str
    """What gives them, for the message if they differ."""


@dataclass(frozen=True)
class InMatrix:
    """A masked set's place in the matrix of leakage campaigns."""

    half: Literal["kem", "sig"]
    cost: int
    """Of one trace, roughly, where a KEM's is its rank."""
    short: Sequence[str] = ()
    """The designs that the short matrix runs."""
    short_controls: Sequence[str] = ()
    """Those of them that it also runs with masks off."""


@dataclass(frozen=True, kw_only=True)
class ParameterSet:
    """All but the name is optional: the firmware describes a set's operations and their sizes."""

    name: str
    experiments: Sequence[Experiment] = ()
    headline: bool = False
    """It stands for its family, and gets the most traces and the most benchmark runs."""

    # Keys
    secret_key_parts: Sequence[slice] = (slice(None),)
    """The secret bytes of a secret key. `pqlab timing` takes the others for public."""
    key_faults: Mapping[str, str] = field(default_factory=dict)
    """Why the firmware refuses a "pk" or an "sk" of the right size."""
    sharings: Mapping[str, Sharing] = field(default_factory=dict)
    """By the buffer's name, how masked operations share what is not Boolean."""

    # Constant time and known answers
    special_coins: Mapping[str, bytes] = field(default_factory=dict)
    """By operation, what its coins must start with. A file of known answers can be named for it."""
    extreme_signing_keys: Mapping[str, slice] = field(default_factory=dict)
    """By the name of a case, the part of the secret key that is all ones in it."""

    # Benchmarks
    own_operations: Sequence[OwnOperation] = ()
    expected_attempts: float | None = None
    """Attempts for one signature on average, if signing repeats."""

    matrix: InMatrix | None = None
