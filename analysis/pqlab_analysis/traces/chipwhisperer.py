"""ChipWhisperer projects: a .cwp file names segments, each a .cfg file beside some .npy files."""

import configparser
import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from pqlab_analysis.decoding import open_text
from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.npy import Array
from pqlab_analysis.traces.table import Stacked, Table
from pqlab_analysis.traces.trace_set import Fields, Origin, TraceSet

_FIELDS = ("textin", "textout", "keylist")  # not `knownkey`, which is pickled
_SETUP = {"date": "Captured", "scopename": "Scope", "targethw": "Target", "targetsw": "Firmware"}
_LARGEST_FILE = 1 << 24


def _section(path: Path, name: str) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    with open_text(path) as file:
        lines = [line.strip("\ufeff \t") for line in file.read(_LARGEST_FILE).splitlines()]
    try:
        parser.read_file(lines)
        return {key: (value or "").strip("\"'") for key, value in parser[name].items()}
    except (configparser.Error, KeyError):
        raise InputError(f"{path} is no ChipWhisperer file: it has no readable [{name}]") from None


def _segment(path: Path) -> tuple[dict[str, Table], dict[str, str]]:
    """The arrays and the settings of one segment. Its arrays may end in rows of padding."""
    config = _section(path, "Trace Config")
    count, prefix = config.get("numtraces", ""), config.get("prefix", "")
    if not re.fullmatch("[0-9]{1,30}", count):
        raise InputError(f"{path} does not give numTraces as a number")
    if not int(count):
        return {}, config
    traces = Array(path.with_name(f"{PureWindowsPath(prefix).name}traces.npy"))
    if traces.traces().shape[0] < int(count):
        raise InputError(
            f"{path} claims {int(count):,} traces, but {traces.name} holds {traces.shape[0]:,}"
        )
    tables = {"traces": traces.table(int(count))}
    for name in _FIELDS:
        with suppress(InputError, OSError):  # missing, or pickled as it holds None
            array = Array(path.with_name(f"{PureWindowsPath(prefix).name}{name}.npy"))
            if array.table().shape[0] >= int(count) and array.table().shape[1]:
                tables[name] = array.table(int(count))
    return tables, config


def open_segments(path: Path, configs: list[Path]) -> TraceSet:
    """The segments that these .cfg files describe, one after another."""
    segments = [(tables, config) for tables, config in map(_segment, configs) if tables]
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


def open_project(path: Path) -> TraceSet:
    """The enabled segments of a project."""
    entries = _section(path, "Trace Management")
    numbers = [match[1] for key in entries if (match := re.fullmatch(r"tracefile(\d{1,9})", key))]
    configs = [
        path.parent.joinpath(entries[f"tracefile{number}"].replace("\\", "/"))
        for number in sorted(numbers, key=int)
        if entries.get(f"enabled{number}", "true").lower() not in ("false", "0")
    ]
    return open_segments(path, configs)


def segments_in(folder: Path) -> list[Path]:
    """The .cfg files of a folder of segments, in the order of their capture."""

    def natural(path: Path) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(12), path.name)

    return sorted(folder.glob("config_*.cfg"), key=natural)


def segment_of(traces: Path) -> Path | None:
    """The .cfg file that says how much of this .npy file is padding, if there is one."""
    config = traces.with_name(f"config_{traces.name.removesuffix('traces.npy')}.cfg")
    return config if config.is_file() else None
