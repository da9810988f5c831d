"""Tells from its name what an array or a column holds."""

import re
from collections.abc import Sequence
from pathlib import Path

from pqlab_analysis.errors import InputError

_GROUPS = re.compile(r"groups?|labels?|class(es)?|(is[ _]?)?fixed")
_METADATA = re.compile(r"plain|cipher|text|key|input|output|nonce|mask|meta|label|group|^[pc]ts?$")
_TRACE_NAMES = ("traces", "trace", "samples", "waves")
_MOST_LISTED = 12


def names_groups(name: str) -> bool:
    """Whether a field or column of this name holds each trace's group."""
    return bool(_GROUPS.fullmatch(name.strip().lower()))


def listed(names: Sequence[str]) -> str:
    """Names, for a message."""
    return ", ".join(map(repr, names[:_MOST_LISTED])) + (", ..." if names[_MOST_LISTED:] else "")


def choose_traces(path: Path, names: Sequence[str], dataset: str | None) -> str:
    """Which of the arrays in `path` holds the traces: `dataset`, or else the evident one."""
    if not names:
        raise InputError(f"{path} holds no array of traces")
    if dataset is not None:
        if (wanted := dataset.strip("/").removesuffix(".npy")) not in names:
            raise InputError(f"{path} has no array {dataset!r}; choose from {listed(names)}")
        return wanted
    likely = [name for name in names if not _METADATA.search(name.rpartition("/")[2].lower())]
    likely = [name for name in likely if not name.startswith("metadata/")]
    for candidates in (
        [name for name in names if name.lower() in _TRACE_NAMES],
        [name for name in likely if "trace" in name.rpartition("/")[2].lower()],
        likely,
    ):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(f"{path} holds the arrays {listed(names)}; name the traces with --dataset")
