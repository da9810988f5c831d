"""The options that the key and signature commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from pqlab.key_titles import TITLES


def file_option(name: str, text: str) -> Any:
    """The option that names the file of a buffer. `text` is READ, READ_KEY or WRITE."""
    return typer.Option(f"--{name}", metavar="FILE", help=text.format(TITLES[name]))


READ = "The {}, raw or hex; - for standard input."
READ_KEY = "The {}, as PEM, DER, raw or hex; - for standard input."
WRITE = "Where to write the {}; - prints it in hex."

SchemeArgument = Annotated[str, typer.Argument(metavar="SCHEME", help="As in `pqlab list`.")]
HexOption = Annotated[bool, typer.Option("--hex", help="Write each file as one line of hex.")]
MaskedOption = Annotated[
    bool,
    typer.Option(
        "--masked",
        help="Run the masked operation. The files are the same, and hold secrets in the clear.",
    ),
]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace files that exist.")]
TestSeedOption = Annotated[
    int | None,
    typer.Option(
        "--seed", min=0, max=2**64 - 1, help="For tests: repeatable results that are NOT SECRET."
    ),
]


@dataclass(frozen=True)
class Options:
    """What the commands have in common."""

    as_hex: bool
    force: bool
    target: str
    image: Path | None
    serial_number: str | None
    cpu: str | None
    profile: str | None
    seed: int | None
    as_json: bool
