"""The options of `pqlab calibrate` and `pqlab.calibrate`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Annotated

from pqlab.options import shared as common
from pqlab.options.analyze import DATASET, DECIMAL, GROUP_BY, GROUPS, TRACES, TRACES_IN, window
from pqlab.options.declaration import Only, Option, PathName, Typed
from pqlab.options.values import Window, parse_inputs
from pqlab_capture.campaign.progress import Notify
from pqlab_capture.described.description import Description

if TYPE_CHECKING:
    from pqlab_analysis.attacks.inputs import Values
    from pqlab_analysis.traces.opening import GroupsLike, Source

CAPTURED = 2000

_TRACES = replace(
    TRACES,
    help=f"{TRACES.help} Leave it out to capture from --target.",
    in_python="In Python also a `TraceSet`.",
    typed=common.PATH,
)
_INPUTS = Option(
    "What an array of your code held in each trace. By default the field of its name.",
    "NAME=FIELD|FILE",
    in_python="In Python, a field, a file or an array for each name.",
    flags=("--input",),
    typed=Typed(list[str] | None, parse_inputs),
    spell=lambda inputs: [
        f"{name}={values if isinstance(values, str | os.PathLike) else 'FILE'}"
        for name, values in inputs.items()
    ],
    only=Only.OWN_CODE,
)


@dataclass(frozen=True)
class CalibrateOptions:
    """In the order of the function's parameters."""

    SPELT_LAST = ("out",)

    traces: Annotated["Source | None", _TRACES] = None
    _: KW_ONLY
    out: Annotated[
        PathName | None, Option("Where chip.json and the report go.", "DIR", typed=common.PATH)
    ] = None
    image: Annotated[
        PathName | None, replace(common.IMAGE, help="The firmware that ran in a campaign.")
    ] = None
    description: Annotated[Description | PathName | None, common.DESCRIPTION] = None
    elf: Annotated[PathName | None, common.ELF] = None
    call: Annotated[str | None, common.CALL] = None
    secret: Annotated[Sequence[str], common.SECRET] = ()
    shared: Annotated[Sequence[str], common.SHARED] = ()
    random: Annotated[Sequence[str], common.RANDOM] = ()
    public: Annotated[Sequence[str], common.symbols("any other input")] = ()
    arguments: Annotated[Sequence[int | str], common.ARGUMENTS] = ()
    inputs: Annotated["Mapping[str, Values] | None", _INPUTS] = None
    samples_per_cycle: Annotated[
        float | None,
        Option("Samples in a cycle of the chip. A campaign knows it, and a capture takes 4.", "N"),
    ] = None
    samples: Annotated[Window | None, window("--samples", "Use only these samples.")] = None
    first_cycle: Annotated[
        int | None,
        Option(
            "The modelled cycle at about which the samples begin, if the code was running by then.",
            "N",
        ),
    ] = None
    fit: Annotated[
        int | None,
        Option("Fit the first N traces, and score on the rest. By default three quarters.", "N"),
    ] = None
    chip: Annotated[
        PathName | None,
        Option("Fit nothing: align with this profile, and score it.", "FILE", typed=common.PATH),
    ] = None
    groups: Annotated["GroupsLike", GROUPS] = None
    group_by: Annotated[str | None, GROUP_BY] = None
    dataset: Annotated[str | None, DATASET] = None
    decimal: Annotated[str | None, DECIMAL] = None
    traces_in: Annotated[str | None, TRACES_IN] = None
    target: Annotated[
        str | None, Option("Capture the traces from this bench.", "chipwhisperer")
    ] = None
    capture: Annotated[
        int | None,
        Option(f"On a scope: the traces to take; {CAPTURED:,} by default.", "N", only=Only.SCOPE),
    ] = None
    gain: Annotated[float | None, common.GAIN] = None
    clock: Annotated[int | None, common.CLOCK] = None
    serial_number: Annotated[str | None, common.SERIAL_NUMBER] = None
    progress: Annotated[
        Callable[[str, float], None] | None,
        Option(None, in_python="Called with the phase, and the share of it that is done."),
    ] = None
    notify: Annotated[
        Notify | None, Option(None, in_python="Called with a capture's estimate and other news.")
    ] = None
