"""The options of `pqlab timing` and `pqlab.timing`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from pqlab.options import shared as common
from pqlab.options.declaration import Option, PathName, Typed
from pqlab.options.words import one_of
from pqlab_capture.errors import InputError
from pqlab_capture.firmware.cpus import SIMULATED_CPUS
from pqlab_sim.machine import MAX_CYCLES

Progress = Callable[[float, str], None]


def _parse_decisions(words: Sequence[str]) -> dict[str, str]:
    decisions = {}
    for word in words:
        name, _, reason = word.partition("=")
        if not name or not reason.strip():
            raise InputError(f"--decision {word!r} lacks a name or a reason; write NAME=WHY")
        decisions[name] = reason
    return decisions


@dataclass(frozen=True)
class TimingOptions:
    """In the order of the function's parameters."""

    schemes: Annotated[
        Sequence[str],
        Option(
            "What to check, masked and unmasked. By default, all.",
            "[SCHEME[.OPERATION]]...",
            is_argument=True,
            typed=common.WORDS,
        ),
    ] = ()
    _: KW_ONLY
    profile: Annotated[str | None, common.PROFILE] = None
    levels: Annotated[
        Sequence[str],
        Option(
            "A level to build at. By default, all three.",
            "2|3|s",
            in_python='In Python, any of "2", "3" and "s".',
            flags=("--optimisation", "-O"),
            typed=common.WORDS,
        ),
    ] = ()
    image: Annotated[PathName | None, common.IMAGE] = None
    elf: Annotated[
        PathName | None,
        Option("Check your own code: this ELF, with --call.", "FILE", typed=common.PATH),
    ] = None
    call: Annotated[str | None, Option("With --elf: the function to check.", "FUNCTION")] = None
    secret: Annotated[Sequence[str], common.symbols("an array that holds a secret")] = ()
    shared: Annotated[Sequence[str], common.symbols("an array that holds a secret's shares")] = ()
    random: Annotated[
        Sequence[str], common.symbols("an array of masks, which count as secret")
    ] = ()
    public: Annotated[
        Sequence[str], common.symbols("an array that gets random bytes which are not secret")
    ] = ()
    arguments: Annotated[Sequence[int | str], common.ARGUMENTS] = ()
    decisions: Annotated[
        Mapping[str, str] | None,
        Option(
            "Let markers of this name declare a value public, for this reason.",
            "NAME=WHY",
            in_python="In Python, each reason by its name.",
            flags=("--decision",),
            typed=Typed(list[str] | None, _parse_decisions),
        ),
    ] = None
    runs: Annotated[int, Option("Random inputs of each kind.", limits=(1, None))] = 2
    cpu: Annotated[
        str | None,
        Option(
            f"The core to build for and to judge by: {one_of(SIMULATED_CPUS)}. "
            "By default the first, or that of --image."
        ),
    ] = None
    backend: Annotated[
        str | None, Option("The kernels, such as portable. By default the CPU's own.")
    ] = None
    compiler: Annotated[str | None, common.COMPILER] = None
    seed: Annotated[int, common.SEED] = 0
    jobs: Annotated[int | None, common.JOBS] = None
    max_cycles: Annotated[int, common.MAX_CYCLES] = MAX_CYCLES
    progress: Annotated[
        Progress | None,
        Option(None, in_python="Called with the share of the work that is done, and a note."),
    ] = None
