"""The options of `pqlab check`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pqlab.options import shared
from pqlab.options.declaration import Option


@dataclass(frozen=True)
class CheckOptions:
    """Which bench to check, and how it is set up."""

    target: Annotated[str, shared.TARGET] = "sim"
    image: Annotated[Path | None, shared.IMAGE] = None
    cpu: Annotated[
        str | None, Option("cortex-m4 or cortex-m33. By default cortex-m4, or that of --image.")
    ] = None
    traces: Annotated[
        int, Option("The most traces that the control may take.", limits=(4, 10**6))
    ] = 2000
    samples_per_cycle: Annotated[int | None, shared.SAMPLES_PER_CYCLE] = None
    gain: Annotated[float | None, shared.GAIN] = None
    clock: Annotated[int | None, shared.CLOCK] = None
    serial_number: Annotated[str | None, shared.SERIAL_NUMBER] = None
    seed: Annotated[int, shared.SEED] = 0
