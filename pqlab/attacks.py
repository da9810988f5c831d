"""`pqlab.snr` and `pqlab.cpa`: where a value leaks, and whether the key comes out."""

import runpy
import shlex
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from importlib.metadata import version
from operator import index
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pqlab.analysis import MOST_JOBS, protect
from pqlab.options.attack import CpaOptions, SnrOptions
from pqlab.options.declaration import takes
from pqlab.options.values import spell_window
from pqlab.options.words import recorded_words
from pqlab.results import InconclusiveError, prepare_folder
from pqlab_analysis.attacks import intermediates
from pqlab_analysis.attacks.cpa import Attack
from pqlab_analysis.attacks.inputs import Values
from pqlab_analysis.attacks.intermediates import Function, Intermediate
from pqlab_analysis.attacks.plan import Plan, plan
from pqlab_analysis.attacks.result import CpaResult, SnrResult
from pqlab_analysis.attacks.snr import Survey
from pqlab_analysis.attacks.tiles import Tally
from pqlab_analysis.errors import InputError
from pqlab_analysis.evaluation.options import Window
from pqlab_analysis.scan import Criteria
from pqlab_analysis.traces.choices import Choices
from pqlab_analysis.traces.opening import Source, as_traces
from pqlab_analysis.workers import Workers, available_cores, open_workers
from pqlab_capture.schemes.mlkem.operands import operands

Options = CpaOptions | SnrOptions
R = TypeVar("R", CpaResult, SnrResult)


def _resolved(intermediate: str | Function | None) -> str | Function | None:
    """FILE.py:FUNCTION as that function. The file is run, as any script."""
    if not isinstance(intermediate, str) or ".py:" not in intermediate:
        return intermediate
    file, _, name = intermediate.rpartition(":")
    try:
        function = runpy.run_path(file).get(name)
    except Exception as error:
        raise InputError(f"cannot run {file}: {error}") from error
    if not callable(function):
        raise InputError(f"{file} has no function {name!r}; define {name}(inputs, guess, part)")
    return function  # type: ignore[no-any-return]


def _part_windows(parts: int | Sequence[int | Window] | Window) -> list[Window]:
    """One number is that part, as on the command line."""
    with suppress(TypeError, ValueError):
        items: Any = parts if isinstance(parts, Iterable) else [parts]
        is_window = isinstance(items, tuple) and len(items) == 2 and not any(map(np.ndim, items))
        return [_part_window(item) for item in ([items] if is_window else items)]
    raise InputError(
        f"parts must be a number, a window such as (0, 4), or a list of those, not {parts!r}"
    )


def _part_window(item: Any) -> Window:
    start, end = item if np.ndim(item) else (item, index(item) + 1)
    return index(start), None if end is None else index(end)


def _plan(command: str, options: Options, model: Intermediate) -> tuple[Plan, list[int]]:
    """Check the arguments, and the folder for the report."""
    if options.jobs is not None and options.jobs < 1:
        raise InputError(f"the jobs must be at least 1, not {options.jobs}")
    try:
        Criteria(options.alpha)
    except ValueError as error:
        raise InputError(str(error)) from None
    traces = as_traces(options.traces, Choices(options.dataset, options.decimal, options.traces_in))
    chosen = (options.trace_range, options.samples)
    found = plan(traces, model, options.inputs, options.key, chosen, operands)
    found.choose_class(options.group, one_key=command == "cpa")
    parts = found.parts(None if options.parts is None else _part_windows(options.parts))
    if options.out is not None:
        from pqlab_analysis.attacks.report import FILES

        out, read = Path(options.out), [*traces.files, *found.subject.inputs.files]
        protect(read, [out / name for name in FILES[command]], "use another --out")
        prepare_folder(out, command, FILES[command])
    return found, parts


def _workers(options: Options) -> AbstractContextManager[Workers]:
    return open_workers(options.jobs or min(available_cores(), MOST_JOBS), options.scheduler)


def _command(command: str, options: Options, found: Plan) -> str:
    """A key in hex is not repeated."""
    parts = [] if options.parts is None else _part_windows(options.parts)
    listed = ",".join(str(a) if b == a + 1 else spell_window((a, b)) for a, b in parts)
    hidden = {"key": "HEX"} if found.setup["Key"] == "given" else {}
    words, path = recorded_words(options, parts=listed or None, **hidden), str(found.traces.path)
    return shlex.join(["pqlab", command, f"./{path}" if path.startswith("-") else path, *words])


def _assessment(
    command: str, options: Options, found: Plan, tally: Tally, defects: Sequence[str]
) -> dict[str, Any]:
    origin, subject = found.traces.origin, found.subject
    common, warnings = found.findings(tally)
    title = origin.experiment and f"{origin.experiment}, {origin.variant}"
    return {
        "name": title or found.traces.path.absolute().name,
        "simulated": origin.simulated,
        "intermediate": subject.intermediate,
        "traces": len(subject),
        "samples": subject.columns,
        "alpha": options.alpha,
        "defects": tuple(common or defects),
        "warnings": tuple(warnings),
        "setup": {**found.setup, "Analysed with": f"pqlab {version('pqlab')}"},
        "command": _command(command, options, found),
    }


def _conclude(result: R, options: Options) -> R:
    if options.out is not None:
        from pqlab_analysis.attacks.report import write_report

        write_report(result, Path(options.out))
    if result.inconclusive:
        repeated = any(part.doubt == "repeated inputs" for part in result.parts)
        remedy = "take traces of more inputs" if repeated else "take more traces"
        raise InconclusiveError(result, f"{result.headline}; {remedy}.")
    return result


@takes(CpaOptions, Source=Source, Values=Values, Function=Function)
def cpa(options: CpaOptions) -> CpaResult:
    """Attack a key by correlation. The arguments are those of `pqlab cpa`.

    For each part of the key and each guess, the intermediate value's weight h is correlated with
    every sample x, as r = cov(h, x) / sqrt(var(h) var(x)). A guess is ranked by its highest |r|.
    docs/reference/attacks.md says when one stands out.

    Raises:
        InputError: for wrong arguments or files.
        ClusterError: if the cluster at `scheduler` fails.
        InconclusiveError: if no guess stands out, but some are above chance or the traces could
            hide one. Its `result` is the `CpaResult`.

    Example:
        A value that leaks in proportion to itself, at sample 20:

        >>> import numpy as np, pqlab
        >>> def product(inputs, guess, part):
        ...     return inputs[:, part] * guess % 251
        >>> rng = np.random.default_rng(0)
        >>> inputs = rng.integers(0, 251, (1000, 1))
        >>> traces = rng.normal(scale=50, size=(1000, 50))
        >>> traces[:, 20] += product(inputs, 42, 0)
        >>> np.save("capture.npy", traces)
        >>> result = pqlab.cpa("capture.npy", product, inputs=inputs, guesses=251, leakage="value")
        >>> result.parts[0].best, result.parts[0].peak_sample
        (42, 20)
    """
    wanted = _resolved(options.intermediate)
    model = intermediates.choose(wanted or "", options.guesses, options.leakage)
    found, parts = _plan("cpa", options, model)
    rights = found.fixed_key(parts)
    attack = Attack(found.subject, parts, rights, options.alpha)
    with _workers(options) as workers:
        outcomes = tuple(attack.run(workers, options.progress or (lambda _share: None)))
    facts = _assessment("cpa", options, found, attack.tally, attack.defects(outcomes))
    return _conclude(CpaResult(**facts, tests=attack.tests, parts=outcomes), options)


@takes(SnrOptions, Source=Source, Values=Values, Function=Function)
def snr(options: SnrOptions) -> SnrResult:
    """The signal-to-noise ratio of a value at each sample. The arguments are those of `pqlab snr`.

    `pqlab.SNR` has the formula. The key may differ between traces. A function is called with the
    key's value as its `guess`, which is then an array; without a key, it is called with 0.

    Raises:
        InputError: for wrong arguments or files.
        ClusterError: if the cluster at `scheduler` fails.
        InconclusiveError: if no ratio is above chance, but the traces could hide one, or repeated
            inputs may explain a peak. Its `result` is the `SnrResult`.

    Example:
        >>> import numpy as np, pqlab
        >>> rng = np.random.default_rng(0)
        >>> inputs = rng.integers(0, 4, 1000)
        >>> traces = rng.normal(size=(1000, 50))
        >>> traces[:, 20] += inputs
        >>> np.save("capture.npy", traces)
        >>> result = pqlab.snr("capture.npy", inputs=inputs)
        >>> result.parts[0].peak_sample, result.parts[0].leaking_samples
        (20, 1)
    """
    wanted = _resolved(options.intermediate)
    of_mlkem = isinstance(wanted, str) and wanted.lower().startswith("mlkem")
    leakage = options.leakage or ("weight" if of_mlkem else "value")
    found, parts = _plan("snr", options, intermediates.choose(wanted, None, leakage))
    survey = Survey(found.subject, parts, options.alpha)
    with _workers(options) as workers:
        outcomes = tuple(survey.run(workers, options.progress or (lambda _share: None)))
    facts = _assessment("snr", options, found, survey.tally, survey.defects(outcomes))
    return _conclude(SnrResult(**facts, tests=survey.tests, parts=outcomes), options)
