"""Tells from its name what an array or a column holds."""

import re
from collections.abc import Sequence
from pathlib import Path

from pqlab_analysis.errors import InputError

CLASS_NAMES = ("random", "fixed")

_GROUPS = re.compile(r"groups?|labels?|class(es)?|(is[ _]?)?fixed")
_METADATA = re.compile(
    r"plain|cipher|text|key|input|output|nonce|mask|meta|label|group|time|"
    r"(?<![a-z])([pc]ts?|ivs?|logs?|index|ids?)(?![a-z])"
)
_TRACE_NAMES = ("traces", "trace", "samples", "waves")
_CLASS = re.compile(r"(?s:.*)(fixed|random|(?<![a-z])(?:fix|rand|rnd)(?![a-z]))")
_FILE_NAMES = re.compile(r"((trace|wave(form)?|file)[ _]?)?(name|file|path)")
_IDS = re.compile(r"(trace|wave(form)?|capture)([ _]?(id|no\.?|nr\.?|num(ber)?|#|index|idx))?|id")
_COUNTS = re.compile(r"index|idx|no\.?|nr\.?|number|row|#|unnamed: 0")
_COLUMN_OF_METADATA = re.compile(
    r"((plain|cipher)[ _]?text|key|text(in|out)|nonce|mask|seed|message|msg|time[ _]?stamp|date|"
    r"temperature)s?([ _\[(-].*|\d+)?|(input|output|[pc]t|iv)(s|[ _]?(byte[ _]?)?\d+)?"
)
_TIME = re.compile(
    r"(times?|t|x|x-axis|seconds?|sequence|sample|point)( ?[(/].*| +[munpµ]?s| index)?"
)
_MOST_LISTED = 12


def names_groups(name: str) -> bool:
    """Whether a field or column of this name holds each trace's group."""
    return bool(_GROUPS.fullmatch(name.strip().lower()))


def names_metadata(name: str) -> bool:
    """Whether a column of this name holds something else than samples."""
    return names_groups(name) or bool(_COLUMN_OF_METADATA.fullmatch(name.strip().lower()))


def names_time(name: str) -> bool:
    """Whether a column of this name could give each sample's time."""
    return bool(_TIME.fullmatch(re.sub(r"_[munp]?s$", "", name.strip().lower())))


def key_rank(name: str) -> int:
    """How surely a field or column of this name identifies its trace; 0 if it does not."""
    kinds = enumerate((_COUNTS, _IDS, _FILE_NAMES), 1)
    word = name.strip().lower().rstrip("'")  # which marks a second column of one name
    return max((rank for rank, kind in kinds if kind.fullmatch(word)), default=0)


def class_of(name: str) -> int | None:
    """1 if the last class that a name mentions is the fixed one, and 0 if it is the random one."""
    match = _CLASS.match(name.lower())
    return int(match[1][0] == "f") if match else None


def class_pairs(names: Sequence[str]) -> list[list[str]]:
    """The names that differ only in their class, each pair with the fixed class first."""
    found: dict[str, dict[str, str]] = {}
    for name in names:
        if match := _CLASS.match(low := name.lower()):
            rest = low[: match.start(1)] + low[match.end(1) :]
            found.setdefault(rest, {})[match[1][0]] = name
    return [[pair["f"], pair["r"]] for pair in found.values() if len(pair) == 2]


def listed(names: Sequence[str]) -> str:
    """Names, for a message."""
    return ", ".join(map(repr, names[:_MOST_LISTED])) + (", ..." if names[_MOST_LISTED:] else "")


def _last_word(name: str) -> str:
    return re.sub(r"[/_ -]*#", "", name).rpartition("/")[2].lower()


def choose_traces(path: Path, names: Sequence[str]) -> list[str]:
    """The array of `path` that evidently holds the traces, or the two that hold the classes."""
    if not names:
        raise InputError(f"{path} holds no array of traces")
    likely = [name for name in names if not _METADATA.search(_last_word(name))]
    likely = [name for name in likely if not name.startswith("metadata/")]
    for candidates in (
        [name for name in names if name.lower() in _TRACE_NAMES],
        [name for name in likely if "#" in name and _last_word(name) in _TRACE_NAMES],
        [name for name in likely if "trace" in _last_word(name)],
        likely,
        names if len(names) == 1 and "#" in names[0] else [],
    ):
        if len(candidates) == 1:
            return [candidates[0]]
        if len(pairs := class_pairs(candidates)) == 1:
            return pairs[0]
    raise InputError(f"{path} holds the arrays {listed(names)}; name the traces with --dataset")
