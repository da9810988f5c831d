"""The options and the output that commands share for a function of a user's own ELF."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pqlab.commands.common import stdout
from pqlab.commands.declared import typer_option
from pqlab.options import shared
from pqlab.options.values import parse_arguments
from pqlab.options.words import refuse
from pqlab_capture.errors import InputError
from pqlab_sim.machine import MAX_CYCLES

if TYPE_CHECKING:
    from pqlab_capture.described.description import Description

DescriptionOption = Annotated[Path | None, typer_option(shared.DESCRIPTION, "--description")]
ElfOption = Annotated[Path | None, typer_option(shared.ELF, "--elf")]
CallOption = Annotated[str | None, typer_option(shared.CALL, "--call")]
SecretOption = Annotated[list[str] | None, typer_option(shared.SECRET, "--secret")]
SharedOption = Annotated[list[str] | None, typer_option(shared.SHARED, "--shared")]
RandomOption = Annotated[list[str] | None, typer_option(shared.RANDOM, "--random")]
PublicOption = Annotated[list[str] | None, typer_option(shared.PUBLIC, "--public")]


def own_function(
    description: Path | None,
    elf: Path | None,
    call: str | None,
    arguments: list[str] | None,
    max_cycles: int,
    firmware_only: Mapping[str, object],
    **arrays: list[str] | None,
) -> "Description | None":
    """What these options describe. `firmware_only` has those that must then be left out."""
    from pqlab.own_code import describe

    described = describe(description, elf, call, parse_arguments(arguments), None, **arrays)
    if described is not None:
        refuse(firmware_only, "is for the firmware's schemes; leave it out with your own code")
    elif any((elf, call, arguments, *arrays.values())):
        raise InputError("for your own code, give both --elf and --call, or --description")
    elif max_cycles != MAX_CYCLES:
        raise InputError("--max-cycles is for your own code; leave it out with the firmware")
    return described


def print_layout(setup: Mapping[str, str]) -> None:
    """Say what was assumed of the arrays, if a report's set-up has any, and what was checked."""
    from pqlab_capture.described.statement import layout_lines

    if lines := layout_lines(setup):
        stdout.print("\n".join([*lines, f"Outputs checked: {setup['Outputs checked']}"]))
