"""`pqlab.open_traces`, `pqlab.analyze` and `pqlab.export`: work on traces that exist already."""

import hashlib
import os
import shlex
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from pqlab.results import InconclusiveError, make_directory, prepare_folder, write_outputs
from pqlab.tvla_options import PathName, option_words
from pqlab_analysis.errors import InputError
from pqlab_analysis.evaluation.battery import FURTHER_FILES
from pqlab_analysis.evaluation.evaluation import ASIDE_FILE, FILES, Evaluation
from pqlab_analysis.evaluation.options import MAX_SHIFT, Options, Window
from pqlab_analysis.files import replacing
from pqlab_analysis.groups import match_groups
from pqlab_analysis.ledger import Ledger
from pqlab_analysis.result import Result
from pqlab_analysis.scan import Criteria
from pqlab_analysis.segments import Progress
from pqlab_analysis.traces.choices import Choices
from pqlab_analysis.traces.classes import join_classes
from pqlab_analysis.traces.formats import open_file, reading
from pqlab_analysis.traces.trace_set import TraceSet
from pqlab_analysis.workers import available_cores, open_workers

_MOST_JOBS = 8  # by default: more would only wait for the disk, and each holds some blocks
_LARGEST_HASHED = 10**9

GroupsLike = PathName | ArrayLike | None
Source = PathName | TraceSet
TracesLike = Source | tuple[Source, Source]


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
    return _as_traces(path, Choices(dataset, decimal, traces_in))


def _sources(traces: TracesLike) -> list[Path]:
    parts = traces if isinstance(traces, tuple | list) else [traces]
    return [part.path if isinstance(part, TraceSet) else Path(part) for part in parts]


def _as_traces(traces: TracesLike, choices: Choices) -> TraceSet:
    if isinstance(traces, TraceSet):
        return traces
    if isinstance(traces, tuple | list):
        if len(traces) != 2:
            raise InputError(f"give one set of traces or two, fixed and random, not {len(traces)}")
        fixed, random = (_as_traces(part, choices) for part in traces)
        if fixed.path.samefile(random.path) and fixed.origin.setup == random.origin.setup:
            raise InputError(f"{fixed.path} is given for both classes; give one file for each")
        return join_classes(fixed, random, (str(fixed.path), str(random.path)))
    with reading():
        if Path(traces).is_dir():
            from pqlab_capture.campaign.stored_traces import find_campaign, open_campaign

            if store := find_campaign(Path(traces)):
                return open_campaign(store)
    return open_file(Path(traces), choices)


def _identity(label: str, path: object) -> dict[str, str]:
    """A file's digest, unless it would take about as long as the analysis."""
    if not isinstance(path, str | os.PathLike) or not Path(path).is_file():
        return {}
    if Path(path).suffix in (".cwp", ".cfg") or Path(path).stat().st_size > _LARGEST_HASHED:
        return {}
    with reading(), Path(path).open("rb") as file:
        return {f"{label} SHA-256": hashlib.file_digest(file, "sha256").hexdigest()}


def _protect(inputs: Sequence[object], outputs: Sequence[Path], remedy: str) -> None:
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

    if (out / "campaign.zarr").exists():
        raise InputError(f"{out} holds a campaign, whose report would be lost; use another --out")
    _protect(inputs, [out / name for name in (*FILES, "leaks.csv")], "use another --out")
    tests = [f"order-{order}" for order in range(2, options.order + 1)]
    tests += ["chi-square"] * options.chi_square + ["bivariate"] * bool(options.bivariate)
    tests += ["shift"] * bool(options.align) + ["winsorised"]
    always = ["t.npy", ASIDE_FILE]
    prepare_folder(out, "analyze", [*REPORT_FILES, "result.json", *always, *_further_files(tests)])


def _remove_outdated(out: Path, result: Result) -> None:
    """Remove the files of those further tests that only an earlier analysis here ran."""
    others = FURTHER_FILES.keys() - {test.name for test in result.further}
    Ledger(out).remove_own("analyze", _further_files(others))


def _spelt(window: Window | None) -> str | None:
    return window and f"{window[0]}:{'' if window[1] is None else window[1]}"


def _test_words(options: Options) -> dict[str, object]:
    criteria = options.criteria
    points = (str(a) if b == a + 1 else str(_spelt((a, b))) for a, b in options.bivariate)
    return {
        "order": options.order if options.order > 1 else None,
        "chi-square": options.chi_square,
        "bivariate": ",".join(points) or None,
        "samples": None if options.samples == Options.samples else _spelt(options.samples),
        "traces": None if options.traces == Options.traces else _spelt(options.traces),
        "align": _spelt(options.align),
        "max-shift": options.align and options.max_shift,
        "stage": [f"{name}={_spelt(window)}" for name, window in options.stages],
        "alpha": None if criteria.alpha == Criteria.alpha else criteria.alpha,
        "threshold": criteria.threshold,
    }


def analyze(
    traces: TracesLike,
    groups: GroupsLike = None,
    *,
    out: PathName | None = None,
    group_by: str | None = None,
    dataset: str | None = None,
    decimal: str | None = None,
    traces_in: str | None = None,
    order: int = 1,
    chi_square: bool = False,
    bivariate: Sequence[int | Window] | Window = (),
    samples: Window | None = None,
    trace_range: Window | None = None,
    align: Window | None = None,
    max_shift: int = MAX_SHIFT,
    stages: Sequence[tuple[str, Window]] | Mapping[str, Window] = (),
    alpha: float = Criteria.alpha,
    threshold: float | None = None,
    notes: Mapping[str, str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Test stored traces for leakage. The arguments are those of `pqlab analyze`.

    `traces` may be a pair, (fixed, random). `groups` is a file, or an array of 0 and 1 or of two
    words. A window is (start, end). `bivariate` is a window, or a list of samples and windows.
    With `out`, the report and each test's values go there.
    `trace_range` is the option --traces.

    Raises:
        InputError: for wrong arguments or files.
        ClusterError: if the cluster at `scheduler` fails.
        InconclusiveError: if no leak shows, but the traces could hide one.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"the jobs must be at least 1, not {jobs}")
    try:
        criteria = Criteria(alpha, threshold)
    except ValueError as error:
        raise InputError(str(error)) from None
    points = _windows(bivariate)
    stages = list(stages.items()) if isinstance(stages, Mapping) else stages
    options = Options(
        order, chi_square, points, samples or Options.samples, align, max_shift, stages, criteria
    )
    options = replace(options, traces=trace_range or Options.traces)
    found = _as_traces(traces, Choices(dataset, decimal, traces_in))
    found, classes = match_groups(found, groups, group_by)
    evaluation = Evaluation(found, classes, options)
    folder = None if out is None else Path(out)
    if folder is not None:
        _prepare_folder(folder, [*found.files, groups], options)
    words = {
        "groups": groups if isinstance(groups, str | os.PathLike | None) else "FILE",
        "group-by": group_by,
        "dataset": dataset,
        "decimal": decimal,
        "traces-in": traces_in,
        **_test_words(options),
        "note": [f"{label}={text}" for label, text in (notes or {}).items()],
        "out": out,
    }
    sources = _sources(traces)
    paths = [f"./{path}" if str(path).startswith("-") else str(path) for path in sources]
    command = shlex.join(["pqlab", "analyze", *paths, *option_words(words)])

    with ExitStack() as stack:
        threads = jobs or min(available_cores(), _MOST_JOBS)
        workers = stack.enter_context(open_workers(threads, scheduler))

        def create(name: str) -> BinaryIO | None:
            if folder is None:
                return None
            return stack.enter_context(replacing(folder / name, uuid.uuid4().hex, "analyze"))

        result = evaluation.run(workers, create, progress or (lambda _phase, _share: None))
    shape = "{:,} traces of {:,} samples".format(*found.shape)
    setup = {
        **found.origin.setup,
        "Traces": f"{' and '.join(map(str, sources))}: {found.format}, {shape}, {found.dtype}",
        **_identity("Traces", sources[0]),
        **_identity("Second file's", sources[1] if sources[1:] else None),
        **result.setup,
        **_identity("Groups", groups),
        "Analysed with": f"pqlab {version('pqlab')}",
    }
    for label, text in (notes or {}).items():
        setup[f"{label} (note)" if label in setup else label] = text
    result = replace(result, setup=setup, command=command)
    if folder is not None:
        _remove_outdated(folder, result)
        write_outputs(result, folder)
    if result.inconclusive:
        raise InconclusiveError(result)
    return result


def export(
    traces: TracesLike,
    to: PathName,
    groups: GroupsLike = None,
    *,
    group_by: str | None = None,
    dataset: str | None = None,
    decimal: str | None = None,
    traces_in: str | None = None,
    force: bool = False,
    progress: Callable[[float], None] | None = None,
) -> list[str]:
    """Write traces, their fields and their groups as .npy or .trs, by the suffix of `to`.

    Returns warnings about what the new file cannot hold. `traces`, `groups` and the arguments that
    say how to read them are those of `analyze`. `force` replaces an existing file.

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

    target = Path(to)
    write = choose_writer(target, force)
    found = _as_traces(traces, Choices(dataset, decimal, traces_in))
    beside = field_paths(target).values() if target.suffix.lower() == ".npy" else ()
    _protect([*found.files, groups], [target, *beside], "choose another name")
    fields = dict(found.fields.tables)
    if groups is not None or group_by is not None or found.groups is not None:
        found, classes = match_groups(found, groups, group_by)
        fields = {name: table for name, table in found.fields.tables.items() if name != "groups"}
        fields = {"groups": Memory(classes.labels), **fields}
    make_directory(target.parent)
    report = progress or (lambda _share: None)
    warnings = write(target, found.table, fields, lambda done: report(done / len(found)))
    return warnings + export_warnings(found.origin)
