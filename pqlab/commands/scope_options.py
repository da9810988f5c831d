"""The command line's options for a ChipWhisperer."""

from typing import Annotated

import typer

SamplesPerCycleOption = Annotated[
    int | None,
    typer.Option(
        "--samples-per-cycle",
        metavar="N",
        help="On a scope: 4 by default, or fewer to stream a long trace.",
    ),
]
GainOption = Annotated[
    float | None, typer.Option("--gain", metavar="DB", help="On a scope: automatic by default.")
]
ClockOption = Annotated[
    int | None,
    typer.Option("--clock", metavar="HZ", help="On a scope: by default --image's, or 7372800."),
]
