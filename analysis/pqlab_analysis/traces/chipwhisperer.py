"""ChipWhisperer projects: a .cwp file names segments, each a .cfg file beside some .npy files."""

import configparser
import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Protocol

from pqlab_analysis.decoding import decode
from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.magic import refuse_impostor
from pqlab_analysis.traces.npy import Array
from pqlab_analysis.traces.series import in_natural_order
from pqlab_analysis.traces.table import Stacked, Table
from pqlab_analysis.traces.trace_set import Fields, Origin, TraceSet

_FIELDS = ("textin", "textout", "keylist")  # not `knownkey`, which is pickled
_SETUP = {"date": "Captured", "scopename": "Scope", "targethw": "Target", "targetsw": "Firmware"}
_LARGEST_FILE = 1 << 24


class Files(Protocol):
    """Where a project's files are: on disk, or in an archive."""

    def start(self, name: Path, size: int) -> bytes:
        """The first bytes of a file."""

    def array(self, name: Path) -> Array:
        """A .npy file."""


class _Disk:
    def start(self, name: Path, size: int) -> bytes:
        with name.open("rb") as file:
            return file.read(size)

    def array(self, name: Path) -> Array:
        return Array(name)


_DISK = _Disk()


def _section(path: Path, name: str, files: Files) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    refuse_impostor(path, content := files.start(path, _LARGEST_FILE))
    lines = [line.strip() for line in decode(content).splitlines()]
    try:
        parser.read_file(lines)
        return {key: (value or "").strip("\"'") for key, value in parser[name].items()}
    except (configparser.Error, KeyError):
        raise InputError(f"{path} is no ChipWhisperer file: it has no readable [{name}]") from None


def _segment(path: Path, files: Files) -> tuple[dict[str, Table], dict[str, str]]:
    """The arrays and the settings of one segment. Its arrays may end in rows of padding."""
    config = _section(path, "Trace Config", files)
    count, prefix = config.get("numtraces", ""), config.get("prefix", "")
    if not re.fullmatch("[0-9]{1,30}", count):
        raise InputError(f"{path} does not give numTraces as a number")
    if not int(count):
        return {}, config
    traces = files.array(path.with_name(f"{PureWindowsPath(prefix).name}traces.npy"))
    if traces.traces().shape[0] < int(count):
        raise InputError(
            f"{path} claims {int(count):,} traces, but {traces.name} holds {traces.shape[0]:,}"
        )
    tables = {"traces": traces.table(int(count))}
    for name in _FIELDS:
        with suppress(InputError, OSError):  # missing, or pickled as it holds None
            array = files.array(path.with_name(f"{PureWindowsPath(prefix).name}{name}.npy"))
            if array.table().shape[0] >= int(count) and array.table().shape[1]:
                tables[name] = array.table(int(count))
    return tables, config


def open_segments(path: Path, configs: list[Path], files: Files = _DISK) -> TraceSet:
    """The segments that these .cfg files describe, one after another."""
    segments = [segment for config in configs if (segment := _segment(config, files))[0]]
    if not segments:
        raise InputError(f"{path} holds no traces")
    stacked = {}
    for name in ("traces", *_FIELDS):
        parts = [tables[name] for tables, _ in segments if name in tables]
        widths = sorted({part.shape[1] for part in parts})
        if len(parts) == len(segments) and len(widths) == 1:
            stacked[name] = parts[0] if len(parts) == 1 else Stacked(parts)
        elif name == "traces":
            raise InputError(
                f"{path} has traces of {widths[0]:,} to {widths[-1]:,} samples; "
                "give one segment's .cfg file"
            )
    config = segments[0][1]
    setup = {
        label: config[key]
        for key, label in _SETUP.items()
        if config.get(key, "") not in ("", "unknown")
    }
    table = stacked.pop("traces")
    return TraceSet(path, "ChipWhisperer", table, Fields(stacked), origin=Origin(setup))


def open_project(path: Path, project: Path, files: Files = _DISK) -> TraceSet:
    """The enabled segments of the .cwp file `project`, which `path` is or holds."""
    entries = _section(project, "Trace Management", files)
    numbers = [match[1] for key in entries if (match := re.fullmatch(r"tracefile(\d{1,9})", key))]
    configs = [
        project.parent.joinpath(entries[f"tracefile{number}"].replace("\\", "/"))
        for number in sorted(numbers, key=int)
        if entries.get(f"enabled{number}", "true").lower() not in ("false", "0")
    ]
    return open_segments(path, configs, files)


def segments_in(folder: Path) -> list[Path]:
    """The .cfg files of a folder of segments, in the order of their capture."""
    return [folder / name for name in in_natural_order(f.name for f in folder.glob("config_*.cfg"))]


def segment_of(traces: Path) -> Path | None:
    """The .cfg file that says how much of this .npy file is padding, if there is one."""
    config = traces.with_name(f"config_{traces.name.removesuffix('traces.npy')}.cfg")
    return config if config.is_file() else None
