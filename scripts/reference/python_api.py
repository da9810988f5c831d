"""The page of the Python API, from signatures and docstrings in Google's style."""

import dataclasses
import enum
import inspect
import pkgutil
import re
import textwrap

from reference.markdown import blocks, fenced, prose, table
from reference.source import fields, signature

_INTRODUCTION = """\
# Python API

`import pqlab` gives every name that stands here as `pqlab.NAME`. The last two sections are for
those who drive a target or the simulator themselves.

| In a signature | Is |
|---|---|
| `PathName` | a `str` or a `Path` |
| `Source`, `TracesLike` | a path or a `TraceSet`; one of those or a pair of them |
| `GroupsLike` | the path of a file of labels, an array of labels, or None |
| `Values` | a field's name, a path, bytes, an array, or None |
| `Function` | `f(inputs, guess, part)`, which returns a value for each row of `inputs` |
| `Window` | `(start, end)`, which leaves out its end |
| `Block`, `Floats`, `Indices`, `Integers`, `Labels` | NumPy arrays |"""

SECTIONS = {
    "Leakage tests": "pqlab.tvla pqlab.analyze pqlab.TTest",
    "Results of a leakage test": "pqlab.Result pqlab_analysis.result.Verdict "
    "pqlab_analysis.result.Leak pqlab_analysis.result.Place pqlab_analysis.result.Divergence "
    "pqlab_analysis.result.StageRun pqlab_analysis.result.FurtherTest "
    "pqlab_analysis.result.Envelope",
    "Attacks": "pqlab.cpa pqlab.snr pqlab.SNR pqlab_analysis.attacks.result.Assessment "
    "pqlab_analysis.attacks.result.CpaResult pqlab_analysis.attacks.result.CpaPart "
    "pqlab_analysis.attacks.result.History pqlab_analysis.attacks.result.SnrResult "
    "pqlab_analysis.attacks.result.SnrPart",
    "Calibration": "pqlab.calibrate pqlab_analysis.chip.result.Calibration "
    "pqlab_analysis.chip.profile.Chip pqlab_analysis.chip.profile.Term "
    "pqlab_analysis.chip.result.Score pqlab_analysis.chip.result.Residue",
    "Trace files": "pqlab.open_traces pqlab.export pqlab.TraceSet",
    "Your own code": "pqlab.Description pqlab.Array pqlab.bench_function pqlab.profile_function "
    "pqlab_capture.checks.bench.own_function.FunctionBenchmark",
    "Constant time": "pqlab.timing pqlab_capture.checks.constant_time.outcome.Outcome "
    "pqlab_capture.checks.constant_time.outcome.Finding "
    "pqlab_capture.checks.constant_time.outcome.Release "
    "pqlab_capture.checks.constant_time.outcome.Checked",
    "Faults": "pqlab.fault pqlab_analysis.faults.result.FaultResult "
    "pqlab_analysis.faults.result.Outcome pqlab_analysis.faults.result.Finding "
    "pqlab_analysis.faults.result.Effect pqlab_analysis.faults.result.CaseResult",
    "Keys and signatures": "pqlab.keygen pqlab.encaps pqlab.decaps pqlab.sign pqlab.verify "
    "pqlab.keys.Options pqlab_capture.oneshot.Outcome",
    "Errors": "pqlab.InputError pqlab.ImageError pqlab.TargetError pqlab.InconclusiveError "
    "pqlab.FaultError pqlab.ClusterError pqlab_capture.hardware.errors.ConnectionLost",
    "Targets": "pqlab.connect pqlab_capture.targets.open_link pqlab_capture.targets.Target "
    "pqlab_capture.device.Device pqlab_capture.device.Message pqlab_capture.device.RunResult "
    "pqlab_capture.values.run_on_values pqlab_capture.hardware.scope.Scope "
    "pqlab_capture.firmware.build_firmware pqlab_capture.hardware.programming.program",
    "The simulator": "pqlab_sim.compile_firmware pqlab_sim.Image pqlab_sim.Machine "
    "pqlab_sim.lockstep.Lockstep pqlab_sim.taint.Tracker pqlab_sim.tally.Kind",
}
"""The names in each section. A test holds that all of `pqlab.__all__` are among them."""

_SECTION = re.compile(r"^(Args|Attributes|Raises|Returns|Example):\n((?: .*\n?|\n)+)", re.MULTILINE)
_ITEM = re.compile(r"^(\S.*?): (.*(?:\n .*)*)", re.MULTILINE)
_COLUMNS = {"Args": ("Argument", "Meaning"), "Raises": ("Raises", "When")}


def _split(documented: object) -> tuple[str, dict[str, str]]:
    """A docstring's prose, and the body of each of its sections."""
    text = inspect.cleandoc(documented.__doc__ or "")
    sections = {title: textwrap.dedent(body).strip() for title, body in _SECTION.findall(text)}
    return prose(_SECTION.sub("", text).strip()).replace("::\n", ":\n"), sections


def _docstring(documented: object) -> str:
    text, sections = _split(documented)
    parts = [text]
    for title, body in sections.items():
        if title in _COLUMNS:
            items = [(f"`{name}`", prose(meaning)) for name, meaning in _ITEM.findall(body)]
            parts.append(table(_COLUMNS[title], items))
        elif title == "Returns":
            parts.append(f"Returns: {prose(body)}")
        elif title == "Example":
            lead, prompt, code = body.partition(">>>")
            parts += [prose(lead.strip()), fenced("pycon", prompt + code)]
    return blocks(*parts)


def _attributes(owner: type) -> str:
    """One table of the fields, the docstring's attributes and the properties."""
    described = dict(_ITEM.findall(_split(owner)[1].get("Attributes", "")))
    rows = {name: ("", meaning) for name, meaning in described.items()}
    declared = {name: (kind, doc or described.get(name, "")) for name, kind, doc in fields(owner)}
    if issubclass(owner, enum.Enum):
        members = [(f"`{n}`", str(owner[n].value), prose(doc)) for n, (_, doc) in declared.items()]
        return table(("Member", "Value", "Meaning"), members)
    rows = declared | {name: row for name, row in rows.items() if name not in declared}
    for name, member in vars(owner).items():
        if isinstance(member, property) and member.fget:
            rows[name] = signature(member.fget, name).partition(" -> ")[2], member.__doc__ or ""
    public = [
        (f"`{name}`", kind and f"`{kind}`", prose(meaning))
        for name, (kind, meaning) in rows.items()
        if not name.startswith("_")
    ]
    return table(("Attribute", "Type", "Meaning"), public)


def _class(owner: type) -> str:
    name, members = owner.__name__, vars(owner)
    head = ""
    if issubclass(owner, Exception):
        head = f"class {name}({owner.__bases__[0].__name__})"
    elif "__init__" in members and not dataclasses.is_dataclass(owner):
        head = signature(members["__init__"], name).removesuffix(" -> None")
    methods = [
        blocks(fenced("python", signature(member, f"{name}.{method}")), _docstring(member))
        for method, member in members.items()
        if inspect.isfunction(member) and not method.startswith("_")
    ]
    return blocks(head and fenced("python", head), _docstring(owner), _attributes(owner), *methods)


def _entry(path: str) -> str:
    found = pkgutil.resolve_name(path)
    if inspect.isclass(found):
        return blocks(f"### `{path}`", _class(found))
    head = fenced("python", signature(found, found.__name__))
    return blocks(f"### `{path}`", head, _docstring(found))


def page() -> str:
    contents = [(title, ", ".join(map(_link, paths.split()))) for title, paths in SECTIONS.items()]
    sections = [
        blocks(f"## {title}", *map(_entry, paths.split())) for title, paths in SECTIONS.items()
    ]
    return blocks(_INTRODUCTION, table(("Section", "Names"), contents), *sections)


def _link(path: str) -> str:
    return f"[`{path.rpartition('.')[2]}`](#{path.replace('.', '').lower()})"
