"""A case of ACVP or Wycheproof, in terms that neither file format nor firmware decides."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pqlab_capture.checks.known_answers.vectors import Case
from pqlab_capture.device import Message
from pqlab_capture.errors import InputError

Job = Literal["keygen", "encaps", "decaps", "check-pk", "check-sk", "sign", "verify"]
SCHEMES = ("ml-kem-512", "ml-kem-768", "ml-kem-1024", "ml-dsa-44", "ml-dsa-65", "ml-dsa-87")


@dataclass(frozen=True)
class Trial:
    """A job and its right result.

    Attributes:
        inputs: By the protocol's names. A "seed" stands for the secret key that it expands to,
            and signing without "coins" is deterministic.
        expected: Outputs, which may include the seed's "pk" and "sk" and the message's "mu".
        valid: Whether the inputs must be accepted or refused. None allows either.
    """

    case: Case
    scheme: str
    job: Job
    inputs: Mapping[str, bytes]
    expected: Mapping[str, bytes] = field(default_factory=dict)
    valid: bool | None = True
    message: Message | None = None


@dataclass(frozen=True)
class Unsupported:
    """A case of a kind that pqlab cannot run."""

    reason: str


@dataclass(frozen=True)
class PublishedFile:
    """The cases of one file. One that has none by design says so in its `note`."""

    path: Path
    cases: list[Trial | Unsupported]
    note: str | None = None


def values(case: Case, **fields: str) -> dict[str, bytes]:
    """The value of each field, under the name of its keyword."""
    return {name: case.value(field) for name, field in fields.items()}


def present(case: Case, **fields: str) -> dict[str, bytes]:
    """The same, for those of the fields that the case has."""
    return values(case, **{name: field for name, field in fields.items() if case.has(field)})


def cases_of(document: Mapping[str, object], path: Path) -> Iterator[Case]:
    """Each test, with the fields of its group. Both formats nest them in the same way."""
    for group in _objects(document, "testGroups", path):
        for test in _objects(group, "tests", path):
            if "tcId" not in test:
                raise InputError(f"{path}: a test has no 'tcId'; use the file as it was published")
            name = f"tcId {test['tcId']}"
            fields = group | {key: value for key, value in test.items() if value is not None}
            yield Case(name, f"{path}, {name}", fields, named_by_file=False)


def _objects(parent: Mapping[str, object], key: str, path: Path) -> list[dict[str, object]]:
    found = parent.get(key)
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise InputError(f"{path}: {key!r} is no list of objects; use the file as it was published")
    return found
