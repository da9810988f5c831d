"""The options of `snr` and `cpa`, as commands and as functions."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

from pqlab.options import shared, values
from pqlab.options.analyze import DATASET, DECIMAL, THREADS, TRACES, TRACES_IN, window
from pqlab.options.declaration import Option, PathName, Typed
from pqlab.options.values import Window
from pqlab_analysis.defaults import ALPHA
from pqlab_capture.errors import InputError

if TYPE_CHECKING:
    from pqlab_analysis.attacks.inputs import Values
    from pqlab_analysis.attacks.intermediates import Function
    from pqlab_analysis.traces.opening import Source

_TEXT = Typed(str | None)
_BUILT_IN = "aes-sbox, mlkem-product, mlkem-sum, mlkem-montgomery, or FILE.py:FUNCTION"
_INTERMEDIATE = Option(
    f"The value under attack: {_BUILT_IN}.",
    "NAME",
    in_python="In Python also a function of `(inputs, guess, part)`.",
    typed=Typed(str, default="aes-sbox"),
    spell=lambda given: given if isinstance(given, str) else "FILE.py:FUNCTION",
)
_INPUTS = Option(
    "Each trace's input. By default a field such as plaintext, or for ML-KEM ct.",
    "FIELD|FILE",
    in_python="In Python also an array.",
    typed=_TEXT,
    spell=lambda given: given if isinstance(given, str | os.PathLike) else "FILE",
)
_KEY = replace(
    _INPUTS,
    help="The right key, if it is known. By default a field such as key, or for ML-KEM sk.",
    metavar="HEX|FIELD|FILE",
    in_python="In Python also bytes, or an array.",
)
_PARTS = Option(
    "Which bytes or coefficients, such as 0:4,7. By default all.",
    "LIST",
    in_python="In Python, one part's number, a window, or a list of those.",
    typed=Typed(str | None, partial(values.parse_points, option="--parts")),
)
_GROUP = Option("Use only this class of a campaign: 0 or 1.", limits=(0, 1))
_OUT = Option("Where the report goes.", "DIR", typed=shared.PATH)
_PROGRESS = Option(None, in_python="Called with the share of the work that is done.")
_TRACES = replace(TRACES, in_python="In Python also a `TraceSet`.")
_SAMPLES = window("--samples", "Use only these samples.")
_RANGE = window("--traces", "Use only these traces.")


def _parse_guesses(text: str) -> range:
    if not (match := re.fullmatch(r"\s*(?:(-?[0-9]{1,18})\s*:\s*)?(-?[0-9]{1,18})\s*", text)):
        raise InputError(f"--guesses {text!r} is no range; write N or START:END, as in -1664:1665")
    return range(int(match[1] or 0), int(match[2]))


def _spell_guesses(guesses: int | Sequence[int]) -> object:
    if isinstance(guesses, range) and guesses.step == 1:
        guesses = (guesses.start, guesses.stop)
    if isinstance(guesses, tuple) and len(guesses) == 2:
        return "{}:{}".format(*guesses)
    return guesses if isinstance(guesses, int) else "START:END"


@dataclass(frozen=True)
class CpaOptions:
    """In the order of the function's parameters."""

    SPELT_LAST = ("out",)

    traces: Annotated["Source", _TRACES]
    intermediate: Annotated["str | Function", _INTERMEDIATE] = "aes-sbox"
    _: KW_ONLY
    inputs: Annotated["Values", _INPUTS] = None
    key: Annotated["Values", _KEY] = None
    parts: Annotated[int | Sequence[int | Window] | Window | None, _PARTS] = None
    guesses: Annotated[
        int | Sequence[int] | None,
        Option(
            "The values to try. By default 0:256, or for ML-KEM 0:3329.",
            "START:END",
            in_python="In Python, their number, a window or a list.",
            typed=Typed(str | None, _parse_guesses),
            spell=_spell_guesses,
        ),
    ] = None
    leakage: Annotated[
        str, Option("Correlate with the value's Hamming weight, or itself.", "weight|value")
    ] = "weight"
    samples: Annotated[Window | None, _SAMPLES] = None
    trace_range: Annotated[Window | None, _RANGE] = None
    group: Annotated[int | None, _GROUP] = None
    out: Annotated[PathName | None, _OUT] = None
    alpha: Annotated[float, shared.ALPHA] = ALPHA
    dataset: Annotated[str | None, DATASET] = None
    decimal: Annotated[str | None, DECIMAL] = None
    traces_in: Annotated[str | None, TRACES_IN] = None
    jobs: Annotated[int | None, THREADS] = None
    scheduler: Annotated[str | None, shared.SCHEDULER] = None
    progress: Annotated[Callable[[float], None] | None, _PROGRESS] = None


@dataclass(frozen=True)
class SnrOptions:
    """In the order of the function's parameters."""

    SPELT_LAST = ("out",)

    traces: Annotated["Source", _TRACES]
    intermediate: Annotated[
        "str | Function | None",
        replace(
            _INTERMEDIATE,
            help=f"The value that gives a trace its class: {_BUILT_IN}. By default the input.",
            typed=_TEXT,
        ),
    ] = None
    _: KW_ONLY
    inputs: Annotated["Values", _INPUTS] = None
    key: Annotated["Values", _KEY] = None
    parts: Annotated[int | Sequence[int | Window] | Window | None, _PARTS] = None
    leakage: Annotated[
        str | None,
        Option(
            "A class for each Hamming weight, or each value. By default weight for ML-KEM only.",
            "weight|value",
        ),
    ] = None
    samples: Annotated[Window | None, _SAMPLES] = None
    trace_range: Annotated[Window | None, _RANGE] = None
    group: Annotated[int | None, _GROUP] = None
    out: Annotated[PathName | None, _OUT] = None
    alpha: Annotated[float, shared.ALPHA] = ALPHA
    dataset: Annotated[str | None, DATASET] = None
    decimal: Annotated[str | None, DECIMAL] = None
    traces_in: Annotated[str | None, TRACES_IN] = None
    jobs: Annotated[int | None, THREADS] = None
    scheduler: Annotated[str | None, shared.SCHEDULER] = None
    progress: Annotated[Callable[[float], None] | None, _PROGRESS] = None
