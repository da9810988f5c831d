"""The names, arrays and attributes of a stored campaign, simulated or measured.

A campaign is a Zarr 3 group whose attributes say which arrays and rows are current.
docs/reference/campaign-format.md describes it.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import zarr

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.campaign.checksums import (
    Rows,
    checked_rows,
    decoding,
    open_array,
    verify_attributes,
)
from pqlab_analysis.traces.campaign.seeds import GROUPS

FORMAT = "pqlab-campaign"
FORMAT_VERSION = 3
"""Version 1 has no checksums and version 2 no fields. A campaign gets them as it is continued."""

ABSENT = -(2**15)
"""In `traces`: a cycle that a simulated trace did not reach. No scope gives this code."""

Attributes = Mapping[str, Any]


class RowArray(NamedTuple):
    """An array with a row for each kept trace. Zarr reads a lost chunk as `fill`."""

    dtype: str
    fill: int


ROW_ARRAYS = {
    "traces": RowArray("int16", ABSENT),
    "groups": RowArray("uint8", 0),
    "trigger_samples": RowArray("int64", -1),
    "clipped": RowArray("uint8", 0),
    "faint": RowArray("uint8", 0),
}
CHECKSUMS = "checksums"
"""The array that has the checksums of those rows."""
FIELD_CHECKSUMS = "field-checksums"
_NUMBERED_ARRAY = re.compile(r"(sums-[0-3]|tally-[0-3]|field)-[0-9]+")
CHECKPOINT_ARRAY = re.compile(r"(sums|tally)-[0-3]-[0-9]+")


def checkpoint_names(group: int, traces: int) -> tuple[str, str]:
    """The sums and the tally of a simulated campaign's group, once it has so many traces."""
    return f"sums-{group}-{traces}", f"tally-{group}-{traces}"


def current_names(group_traces: Sequence[int]) -> list[str]:
    """All arrays of the checkpoint at which the groups have these numbers of traces."""
    return [n for g in GROUPS if group_traces[g] for n in checkpoint_names(g, group_traces[g])]


def checked_names(stored: Attributes) -> tuple[str, ...]:
    """The arrays whose rows have checksums. `groups` needs none, as the seed gives it."""
    return ("traces",) if stored["simulated"] else ("traces", "trigger_samples", "clipped", "faint")


def open_rows(root: zarr.Group) -> dict[str, Rows]:
    """The arrays with a row for each kept trace."""
    stored = root.attrs.asdict()
    checksums = open_array(root, CHECKSUMS) if stored["format_version"] != 1 else None
    groups = Rows(open_array(root, "groups"))
    return checked_rows(root, checked_names(stored), checksums) | {"groups": groups}


def field_arrays(names: Sequence[str]) -> tuple[str, ...]:
    """The arrays of these fields. They are numbered, as a field's name need not suit a file."""
    return tuple(f"field-{number}" for number in range(len(names)))


def open_fields(root: zarr.Group, names: Sequence[str]) -> dict[str, Rows]:
    """The bytes of each trace's inputs. `names` is the attribute `fields`."""
    arrays = checked_rows(root, field_arrays(names), open_array(root, FIELD_CHECKSUMS))
    return dict(zip(names, arrays.values(), strict=True))


def stored_fields(stored: Attributes) -> list[str]:
    """The names of the fields. In an earlier version, such an attribute would be a user's own."""
    return list(stored.get("fields", ())) if stored["format_version"] >= 3 else []


def is_array(path: Path) -> bool:
    """Whether this entry of a store is one of a campaign's arrays."""
    named = path.name in (*ROW_ARRAYS, CHECKSUMS, FIELD_CHECKSUMS)
    return bool(named or _NUMBERED_ARRAY.fullmatch(path.name)) and path.is_dir()


def lost_its_attributes(store: Path) -> bool:
    """Whether this folder has a campaign's arrays, but not the file that describes them."""
    arrays = filter(is_array, store.glob("*"))
    return not (store / "zarr.json").exists() and any((a / "zarr.json").exists() for a in arrays)


def read_attributes(path: Path) -> dict[str, Any]:
    """The attributes of the Zarr group at `path`. Raises `Damage` unless they are as written."""
    with decoding("zarr.json"):
        stored: dict[str, Any] = zarr.open_group(path, mode="r").attrs.asdict()
    ours = stored.get("format") == FORMAT or ("kept_traces" in stored and "checksums" in stored)
    version = stored.get("format_version")
    later = isinstance(version, int) and version > FORMAT_VERSION
    if ours and not later and (version != 1 or "checksums" in stored):
        verify_attributes(stored)
    return stored


def require_known_version(path: Path, stored: Attributes) -> None:
    """Refuse a campaign of a later pqlab."""
    if stored.get("format_version") not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has format version {stored.get('format_version')}, and this pqlab reads "
            f"1 to {FORMAT_VERSION}; upgrade pqlab"
        )


def variant_title(settings: Attributes) -> str:
    """What a report calls the code and the classes of a campaign with these settings."""
    return f"{settings['variant']}{', identical classes' * bool(settings['classes'])}"
