"""`pqlab.open_traces`, `pqlab.analyze` and `pqlab.export`: work on traces that exist already."""

import hashlib
import os
import shlex
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from pqlab.options.analyze import AnalyzeOptions, ExportOptions
from pqlab.options.declaration import PathName, takes
from pqlab.options.values import spell_window
from pqlab.options.words import recorded_words
from pqlab.results import InconclusiveError, make_directory, prepare_folder, write_outputs
from pqlab_analysis.errors import InputError
from pqlab_analysis.evaluation.battery import FURTHER_FILES
from pqlab_analysis.evaluation.evaluation import ASIDE_FILE, FILES, Evaluation
from pqlab_analysis.evaluation.options import Options, Window
from pqlab_analysis.files import replacing
from pqlab_analysis.groups import match_groups
from pqlab_analysis.ledger import Ledger
from pqlab_analysis.result import Result
from pqlab_analysis.scan import Criteria
from pqlab_analysis.traces.campaign import CAMPAIGN
from pqlab_analysis.traces.choices import Choices
from pqlab_analysis.traces.formats import reading
from pqlab_analysis.traces.opening import GroupsLike, Source, TracesLike, as_traces, paths_of
from pqlab_analysis.traces.trace_set import TraceSet
from pqlab_analysis.workers import available_cores, open_workers

MOST_JOBS = 8  # by default: more would only wait for the disk, and each holds some blocks
_LARGEST_HASHED = 10**9


def open_traces(
    path: PathName | tuple[Source, Source],
    *,
    dataset: str | None = None,
    decimal: str | None = None,
    traces_in: str | None = None,
) -> TraceSet:
    """Open a pqlab campaign, or the traces of another tool or of an oscilloscope.

    The samples stay on disk until they are indexed. Nothing is unpickled.

    Args:
        path: A file or a folder; docs/reference/trace-files.md has the formats. Or a pair of them,
            (fixed, random), each with the traces of one class.
        dataset: Which array or channel holds the traces, if there are several.
        decimal: The decimal mark of a text file, "." or ",", if that is in doubt.
        traces_in: "rows" or "columns", if it is in doubt which of them are the traces.

    Raises:
        InputError: The file is missing, damaged or of no such format.

    Example:
        >>> import numpy as np, pqlab
        >>> np.save("capture.npy", np.arange(12, dtype=np.int16).reshape(3, 4))
        >>> traces = pqlab.open_traces("capture.npy")
        >>> traces.shape, traces[1, :2].tolist()
        ((3, 4), [4, 5])
    """
    return as_traces(path, Choices(dataset, decimal, traces_in))


def _identity(label: str, path: object) -> dict[str, str]:
    """A file's digest, unless it would take about as long as the analysis."""
    if not isinstance(path, str | os.PathLike) or not Path(path).is_file():
        return {}
    if Path(path).suffix in (".cwp", ".cfg") or Path(path).stat().st_size > _LARGEST_HASHED:
        return {}
    with reading(), Path(path).open("rb") as file:
        return {f"{label} SHA-256": hashlib.file_digest(file, "sha256").hexdigest()}


def protect(inputs: Sequence[object], outputs: Sequence[Path], remedy: str) -> None:
    """Raise `InputError` if an output is one of those inputs that are paths."""
    written = {path.resolve() for path in outputs}
    for path in inputs:
        if isinstance(path, str | os.PathLike) and Path(path).resolve() in written:
            raise InputError(f"the output would replace {path}, which is an input; {remedy}")


def _windows(items: Sequence[int | Window] | Window) -> list[Window]:
    """A tuple of two numbers is one window here too, as it is in every other argument."""
    listed: Sequence[Any] = items
    if isinstance(items, tuple) and len(items) == 2 and not any(map(np.ndim, listed)):
        listed = [items]
    return [(item[0], item[1]) if np.ndim(item) else (int(item), int(item) + 1) for item in listed]


def _further_files(tests: Iterable[str]) -> list[str]:
    return [file for test in tests for file in (*FURTHER_FILES[test], f"{test}.png")]


def _prepare_folder(out: Path, inputs: Sequence[object], options: Options) -> None:
    from pqlab_analysis.report import REPORT_FILES

    if (out / CAMPAIGN).exists():
        raise InputError(f"{out} holds a campaign, whose report would be lost; use another --out")
    protect(inputs, [out / name for name in (*FILES, "leaks.csv")], "use another --out")
    tests = [f"order-{order}" for order in range(2, options.order + 1)]
    tests += ["chi-square"] * options.chi_square + ["bivariate"] * bool(options.bivariate)
    tests += ["shift"] * bool(options.align) + ["winsorised"]
    always = ["t.npy", ASIDE_FILE]
    prepare_folder(out, "analyze", [*REPORT_FILES, "result.json", *always, *_further_files(tests)])


def _remove_outdated(out: Path, result: Result) -> None:
    """Remove the files of those further tests that only an earlier analysis here ran."""
    others = FURTHER_FILES.keys() - {test.name for test in result.further}
    Ledger(out).remove_own("analyze", _further_files(others))


def _choices(options: AnalyzeOptions | ExportOptions) -> Choices:
    return Choices(options.dataset, options.decimal, options.traces_in)


def _tests(options: AnalyzeOptions) -> Options:
    """Those of the options that decide the result, each in one form."""
    try:
        criteria = Criteria(options.alpha, options.threshold)
    except ValueError as error:
        raise InputError(str(error)) from None
    stages = options.stages
    return Options(
        options.order,
        options.chi_square,
        _windows(options.bivariate),
        options.samples or Options.samples,
        options.align,
        options.max_shift,
        list(stages.items()) if isinstance(stages, Mapping) else stages,
        criteria,
        options.trace_range or Options.traces,
    )


def _command(options: AnalyzeOptions, tests: Options) -> str:
    points = (str(a) if b == a + 1 else spell_window((a, b)) for a, b in tests.bivariate)
    words = recorded_words(
        options,
        bivariate=",".join(points) or None,
        samples=None if tests.samples == Options.samples else spell_window(tests.samples),
        trace_range=None if tests.traces == Options.traces else spell_window(tests.traces),
        max_shift=tests.align and tests.max_shift,
        stages=[f"{name}={spell_window(window)}" for name, window in tests.stages],
    )
    paths = [f"./{p}" if str(p).startswith("-") else str(p) for p in paths_of(options.traces)]
    return shlex.join(["pqlab", "analyze", *paths, *words])


def _evaluate(evaluation: Evaluation, options: AnalyzeOptions, folder: Path | None) -> Result:
    with ExitStack() as stack:
        threads = options.jobs or min(available_cores(), MOST_JOBS)
        workers = stack.enter_context(open_workers(threads, options.scheduler))

        def create(name: str) -> BinaryIO | None:
            if folder is None:
                return None
            return stack.enter_context(replacing(folder / name, uuid.uuid4().hex, "analyze"))

        return evaluation.run(workers, create, options.progress or (lambda _phase, _share: None))


def _setup(options: AnalyzeOptions, found: TraceSet, result: Result) -> dict[str, str]:
    sources, shape = paths_of(options.traces), "{:,} traces of {:,} samples".format(*found.shape)
    setup = {
        **found.origin.setup,
        "Traces": f"{' and '.join(map(str, sources))}: {found.format}, {shape}, {found.dtype}",
        **_identity("Traces", sources[0]),
        **_identity("Second file's", sources[1] if sources[1:] else None),
        **result.setup,
        **_identity("Groups", options.groups),
        "Analysed with": f"pqlab {version('pqlab')}",
    }
    for label, text in (options.notes or {}).items():
        setup[f"{label} (note)" if label in setup else label] = text
    return setup


@takes(AnalyzeOptions, TracesLike=TracesLike, GroupsLike=GroupsLike)
def analyze(options: AnalyzeOptions) -> Result:
    """Test stored traces for leakage. The arguments are those of `pqlab analyze`.

    A window is (start, end). With `out`, the report and each test's values go there.

    Raises:
        InputError: for wrong arguments or files.
        ClusterError: if the cluster at `scheduler` fails.
        InconclusiveError: if no leak shows, but the traces could hide one.

    Example:
        >>> import numpy as np, pqlab
        >>> rng = np.random.default_rng(0)
        >>> groups = rng.integers(0, 2, 1000)
        >>> traces = rng.normal(size=(1000, 50))
        >>> traces[:, 20] += groups
        >>> np.save("capture.npy", traces)
        >>> result = pqlab.analyze("capture.npy", groups)
        >>> result.leak, result.verdict.peak_index
        (True, 20)
    """
    if options.jobs is not None and options.jobs < 1:
        raise InputError(f"the jobs must be at least 1, not {options.jobs}")
    tests = _tests(options)
    found = as_traces(options.traces, _choices(options))
    found, classes = match_groups(found, options.groups, options.group_by)
    evaluation = Evaluation(found, classes, tests)
    folder = None if options.out is None else Path(options.out)
    if folder is not None:
        _prepare_folder(folder, [*found.files, options.groups], tests)
    command = _command(options, tests)
    result = _evaluate(evaluation, options, folder)
    result = replace(result, setup=_setup(options, found, result), command=command)
    if folder is not None:
        _remove_outdated(folder, result)
        write_outputs(result, folder)
    if result.inconclusive:
        raise InconclusiveError(result)
    return result


@takes(ExportOptions, TracesLike=TracesLike, GroupsLike=GroupsLike)
def export(options: ExportOptions) -> list[str]:
    """Write traces, their fields and their groups as .npy or .trs, by the suffix of `to`.

    Returns warnings about what the new file cannot hold.

    Raises:
        InputError: for wrong arguments or files.

    Example:
        >>> import numpy as np, pqlab
        >>> np.save("capture.npy", np.arange(12, dtype=np.int16).reshape(4, 3))
        >>> pqlab.export("capture.npy", "capture.trs", groups=[0, 1, 1, 0])
        []
        >>> pqlab.open_traces("capture.trs").fields["groups"].ravel().tolist()
        [0, 1, 1, 0]
    """
    from pqlab_analysis.traces.export import choose_writer, export_warnings
    from pqlab_analysis.traces.npy import field_paths
    from pqlab_analysis.traces.table import Memory

    target, groups, group_by = Path(options.to), options.groups, options.group_by
    write = choose_writer(target, options.force)
    found = as_traces(options.traces, _choices(options))
    beside = field_paths(target).values() if target.suffix.lower() == ".npy" else ()
    protect([*found.files, groups], [target, *beside], "choose another name")
    fields = dict(found.fields.tables)
    if groups is not None or group_by is not None or found.groups is not None:
        found, classes = match_groups(found, groups, group_by)
        fields = {name: table for name, table in found.fields.tables.items() if name != "groups"}
        fields = {"groups": Memory(classes.labels), **fields}
    make_directory(target.parent)
    report = options.progress or (lambda _share: None)
    warnings = write(target, found.table, fields, lambda done: report(done / len(found)))
    return warnings + export_warnings(found.origin)
