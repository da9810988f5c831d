"""From the options of any command to the one description of a user's own function."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pqlab.options.values import listed
from pqlab.options.words import refuse
from pqlab_capture.described.description import INPUTS, Call, Description, PathName
from pqlab_capture.described.reading import read_description
from pqlab_capture.errors import InputError


def describe(
    description: Description | PathName | None,
    elf: PathName | None = None,
    call: str | None = None,
    arguments: Sequence[int | str] | None = None,
    interleave: int | None = None,
    **arrays: Sequence[str] | None,
) -> Description | None:
    """None if the options name no such function. `arrays` has the names of each kind of input."""
    names: dict[str, Any] = {kind: listed(arrays.get(kind) or ()) for kind in INPUTS}
    if description is not None:
        flags = {"call": call, "arg": list(arguments or ()), "interleave": interleave, **names}
        refuse(flags, "is a part of the description; put it there, or leave out --description")
        if not isinstance(description, Description):
            return read_description(description, elf)
        return replace(description, elf=elf or description.elf)
    if elf is None or call is None:
        return None
    described = Description(elf, Call(call, list(arguments or ())), **names)
    if interleave is None:
        return described
    if not (shared := described.arrays("shared")):
        raise InputError("--interleave is the layout of shares; add --shared")
    shared = {name: replace(array, interleave=interleave) for name, array in shared.items()}
    return replace(described, shared=shared)


def described_by(options: Any) -> Description | None:
    """The same, from those options that a command has."""
    names = ("description", "elf", "call", "arguments", "interleave", *INPUTS)
    return describe(**{name: getattr(options, name) for name in names if hasattr(options, name)})
