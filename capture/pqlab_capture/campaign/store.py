"""Locks, opens, begins and discards a campaign on disk, and checks its settings."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import zarr
from filelock import FileLock, Timeout

from pqlab_analysis.ledger import Ledger
from pqlab_capture.campaign import store_folder
from pqlab_capture.campaign.checksums import Damage, decoding, verify_attributes
from pqlab_capture.campaign.store_arrays import (
    CHUNK,
    FORMAT,
    FORMAT_VERSION,
    Array,
    Store,
    with_checksums,
)
from pqlab_capture.draws import GROUPS
from pqlab_capture.errors import InputError

__all__ = [
    "CHUNK",
    "Array",
    "Store",
    "holds_measurements",
    "lock_store",
    "open_store",
    "read_attributes",
    "remove_results",
    "require_same",
    "stored_attributes",
]


def _shown(setting: object) -> str:
    if isinstance(setting, list):
        return ":".join(map(str, setting))
    return "the default" if setting is None else str(setting)


def require_same(path: Path, stored: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    """Refuse to continue a campaign, whose attributes are `stored`, with other settings."""
    if stored.get("format_version") not in (1, FORMAT_VERSION):
        raise InputError(
            f"{path} has format version {stored.get('format_version')}, and this pqlab reads "
            f"1 to {FORMAT_VERSION}; upgrade pqlab"
        )
    restart = "--restart --yes" if _is_measured(stored) else "--restart"
    for name, value in settings.items():
        if (before := stored.get("settings", {}).get(name)) != value:
            keep = f"add --model {before}, " if name == "model" else ""
            raise InputError(
                f"{path} holds a campaign with {name} = {_shown(before)}, not {_shown(value)}; "
                f"{keep}use another --out, or {restart} to discard it"
            )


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


def stored_attributes(path: Path) -> dict[str, Any] | None:
    """The attributes of the campaign at `path`; None if none has begun."""
    if not (path / "zarr.json").exists():
        return None
    try:
        stored = read_attributes(path)
    except Damage as damage:
        raise InputError(
            f"{path} is damaged ({damage}); restore or remove it, or use another --out"
        ) from damage
    if stored.get("format") != FORMAT:
        raise InputError(f"{path} is not a pqlab campaign; use another --out")
    return stored


def holds_measurements(path: Path) -> bool:
    """Whether the campaign at `path` has traces from a scope, which no seed brings back."""
    return _is_measured(stored_attributes(path) or {})


def _is_measured(stored: Mapping[str, Any]) -> bool:
    return not stored.get("simulated") and bool(stored.get("kept_traces"))


def remove_results(path: Path) -> None:
    """Remove what pqlab wrote beside the campaign at `path`, which is about to be discarded."""
    for store in (path, path.with_name("confirmation.zarr")):
        store_folder.require_discardable(store)
    if (path / "zarr.json").exists():
        Ledger(path.parent).remove_own("tvla", store_folder.RESULTS)


def _remove_derived(path: Path) -> None:
    remove_results(path)
    second = path.with_name("confirmation.zarr")
    if (stored_attributes(second) or {}).get("simulated"):
        shutil.rmtree(second)


def _open_root(path: Path, settings: Mapping[str, Any], restart: bool) -> zarr.Group:
    if holds_measurements(path):
        raise InputError(
            f"{path} holds measured traces, which a simulated campaign never replaces; "
            "use another --out, or add --target chipwhisperer to continue it"
        )
    if not restart and (stored := stored_attributes(path)) is not None:
        require_same(path, stored, settings)
        return zarr.open_group(path, mode="r+")
    if path.name == "campaign.zarr":  # a confirmation has no results of its own
        _remove_derived(path)
    store_folder.require_discardable(path)
    attributes = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "simulated": True,
        "settings": dict(settings),
        "group_traces": [0 for _ in GROUPS],
        "history": [],
        "kept_traces": 0,
        "array_checksums": {},
    }
    return zarr.create_group(path, attributes=with_checksums(attributes), overwrite=True)


def _reserve_beside(path: Path) -> None:
    """Refuse now what would otherwise stop the campaign at its end."""
    second = path.with_name("confirmation.zarr")
    store_folder.require_store_or_free(second)
    stored_attributes(second)
    Ledger(path.parent).reserve("tvla", store_folder.RESULTS)


@contextmanager
def lock_store(path: Path) -> Iterator[None]:
    """Keep other processes from `path`, which must be a campaign or free for one."""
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
        store_folder.require_store_or_free(path)
        if path.name == "campaign.zarr":
            _reserve_beside(path)
        yield


@contextmanager
def open_store(path: Path, settings: Mapping[str, Any], restart: bool) -> Iterator[Store]:
    """Open the campaign at `path`, which must have these settings, or begin it."""
    with lock_store(path):
        store = Store(path, _open_root(path, settings, restart))
        store.upgrade()
        yield store
