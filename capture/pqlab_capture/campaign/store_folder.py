"""Tells a campaign's own files from those that someone else has put in its store or beside it."""

import re
from pathlib import Path

from pqlab_capture.errors import InputError

# The verdict comes first, in case of a kill while they are removed.
RESULTS = ("result.json", "report.html", "leaks.csv", "t.png", "history.png", "t.npy")
CHECKPOINT_ARRAY = re.compile(r"(sums|tally)-[0-3]-[0-9]+")

_ROW_ARRAY = re.compile("traces|groups|trigger_samples|clipped|faint|checksums")
_DRAFT = re.compile(r"(zarr|[0-9]+)\.[0-9a-f]{32}\.partial")


def is_draft(path: Path) -> bool:
    """Whether this is a file that Zarr was writing when it was killed."""
    return bool(_DRAFT.fullmatch(path.name))


def _is_array(path: Path) -> bool:
    return path.is_dir() and any(p.fullmatch(path.name) for p in (CHECKPOINT_ARRAY, _ROW_ARRAY))


def foreign_entry(store: Path) -> Path | None:
    """Something in the store that is no part of a campaign. Hidden files are a file manager's."""
    entries = (entry for entry in sorted(store.glob("[!.]*")) if entry.name != "zarr.json")
    return next((entry for entry in entries if not (_is_array(entry) or is_draft(entry))), None)


def lost_its_attributes(store: Path) -> bool:
    """Whether this folder has a campaign's arrays, but not the file that describes them."""
    arrays = (entry for entry in store.glob("*") if _is_array(entry))
    return not (store / "zarr.json").exists() and any((a / "zarr.json").exists() for a in arrays)


def require_discardable(store: Path) -> None:
    """Refuse to discard a store into which someone has put something else."""
    if entry := foreign_entry(store):
        raise InputError(
            f"discarding {store} would remove {entry.name} in it, which pqlab did not write; "
            "move that away, or use another --out"
        )


def require_store_or_free(store: Path) -> None:
    """Refuse a file, or a folder with anything in it, unless it is a Zarr group."""
    if (store / "zarr.json").exists():
        return
    if lost_its_attributes(store):
        raise InputError(
            f"{store} is damaged (zarr.json is missing); restore it, or use another --out"
        )
    if store.is_file() or not all(map(is_draft, store.glob("*"))):
        raise InputError(f"{store} is not a pqlab campaign; use another --out")
