"""Locks a campaign's folder, and removes its own files there, never those of someone else."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from pqlab_analysis.ledger import Ledger
from pqlab_analysis.traces.campaign import CAMPAIGN, CONFIRMATION
from pqlab_analysis.traces.campaign.layout import is_array, lost_its_attributes
from pqlab_capture.campaign.store_settings import stored_attributes
from pqlab_capture.errors import InputError

# The verdict comes first, in case of a kill while they are removed.
RESULTS = ("result.json", "report.html", "leaks.csv", "t.png", "history.png", "t.npy")

_DRAFT = re.compile(r"(zarr|[0-9]+)\.[0-9a-f]{32}\.partial")


def is_draft(path: Path) -> bool:
    """Whether this is a file that Zarr was writing when it was killed."""
    return bool(_DRAFT.fullmatch(path.name))


def foreign_entry(store: Path) -> Path | None:
    """Something in the store that is no part of a campaign. Hidden files are a file manager's."""
    entries = (entry for entry in sorted(store.glob("[!.]*")) if entry.name != "zarr.json")
    return next((entry for entry in entries if not (is_array(entry) or is_draft(entry))), None)


def require_discardable(store: Path) -> None:
    """Refuse to discard a store into which someone has put something else."""
    if entry := foreign_entry(store):
        raise InputError(
            f"discarding {store} would remove {entry.name} in it, which pqlab did not write; "
            "move that away, or use another --out"
        )


def remove_results(folder: Path) -> None:
    """Remove what pqlab wrote beside the campaign in `folder`, which is about to be discarded."""
    for name in (CAMPAIGN, CONFIRMATION):
        require_discardable(folder / name)
    if (folder / CAMPAIGN / "zarr.json").exists():
        Ledger(folder).remove_own("tvla", RESULTS)


def discard(store: Path) -> None:
    """Remove a store, so that a kill leaves all of it or nothing."""
    doomed = store.with_name(f".{store.name}.discarded")
    shutil.rmtree(doomed, ignore_errors=True)
    if store.exists():
        shutil.rmtree(store.replace(doomed))


def _require_store_or_free(store: Path) -> None:
    """Refuse a file, or a folder with anything in it, unless it is a Zarr group."""
    if (store / "zarr.json").exists():
        return
    if lost_its_attributes(store):
        raise InputError(
            f"{store} is damaged (zarr.json is missing); restore it, or use another --out"
        )
    if store.is_file() or not all(map(is_draft, store.glob("*"))):
        raise InputError(f"{store} is not a pqlab campaign; use another --out")


def _reserve_beside(path: Path) -> None:
    """Refuse now what would otherwise stop the campaign at its end."""
    second = path.with_name(CONFIRMATION)
    _require_store_or_free(second)
    stored_attributes(second)
    Ledger(path.parent).reserve("tvla", RESULTS)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes from `path`, and create its folder."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path.with_name(f".{path.name}.lock")).acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"another pqlab is using {path.parent}; wait, or use another --out"
        ) from None
    except OSError as error:
        raise InputError(
            f"cannot use {path.parent}: {error.strerror}; choose another --out"
        ) from None
    with lock:
        yield


@contextmanager
def lock_store(path: Path) -> Iterator[None]:
    """Keep other processes from `path`, which must be a campaign or free for one."""
    with locked(path):
        _require_store_or_free(path)
        if path.name == CAMPAIGN:
            _reserve_beside(path)
        yield
