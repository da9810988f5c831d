"""A campaign on disk: a Zarr group whose attributes say which arrays are current.

A checkpoint writes new arrays, then replaces the attributes in one rename, then removes the old
arrays. A kill at any point leaves the old checkpoint or the new one.
The format is in docs/campaigns.md.
"""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from zarr.codecs import BloscCodec

from pqlab_capture.draws import GROUPS
from pqlab_capture.errors import InputError

FORMAT = "pqlab-campaign"
FORMAT_VERSION = 1
CHUNK = 1 << 18
"""Samples in one stored chunk of sums."""

# The verdict comes first, in case of a kill.
_RESULTS = ("result.json", "report.html", "leaks.csv", "t.png", "history.png", "t.npy")

Array = zarr.Array[Any]


@dataclass(frozen=True)
class Saved:
    """One group's arrays at a checkpoint."""

    traces: int
    sums: Array | None
    tally: NDArray[np.int64]


class Store:
    """An open campaign. Use `open_store`."""

    def __init__(self, path: Path, root: zarr.Group) -> None:
        self.path = path
        self._root = root

    def _attribute(self, name: str) -> Any:
        return self._root.attrs[name]

    @property
    def history(self) -> list[tuple[int, float]]:
        """(traces, peak |t|) as of the last checkpoint."""
        return [(traces, peak) for traces, peak in self._attribute("history")]

    @property
    def kept_traces(self) -> int:
        """How many rows of `traces` are complete."""
        return int(self._attribute("kept_traces"))

    def damaged(self, cause: object) -> InputError:
        """The error for a campaign that cannot be read."""
        return InputError(f"{self.path} is damaged ({cause}); use another --out, or --restart")

    def load(self, group: int) -> Saved:
        """One group as of the last checkpoint."""
        try:
            traces = self._attribute("group_traces")[group]
            if not traces:
                return Saved(0, None, np.zeros((0, 2), np.int64))
            tally = np.asarray(self._array(f"tally-{group}-{traces}")[:])
            if not tally[:, 1].all():
                raise ValueError(f"a chunk of tally-{group}-{traces} is missing")
            return Saved(traces, self._array(f"sums-{group}-{traces}"), tally)
        except (KeyError, ValueError, RuntimeError) as error:
            raise self.damaged(error) from error

    def read_sums(self, sums: Array, start: int, stop: int) -> NDArray[np.int64]:
        """Part of a group's sums. Zarr reads a lost chunk as the fill value, which no sum has."""
        try:
            values = np.asarray(sums[start:stop])
        except (ValueError, RuntimeError) as error:
            raise self.damaged(error) from error
        if values[:, 1].min() < 0:
            raise self.damaged(f"a chunk of {sums.basename} is missing")
        return values

    def _array(self, name: str) -> Array:
        array = self._root[name]
        if not isinstance(array, zarr.Array):
            raise KeyError(name)
        return array

    def _create(
        self, name: str, shape: tuple[int, ...], chunks: tuple[int, ...], dtype: str, fill: int
    ) -> Array:
        return self._root.create_array(
            name,
            shape=shape,
            chunks=tuple(max(1, size) for size in chunks),
            dtype=dtype,
            fill_value=fill,
            compressors=BloscCodec(cname="lz4", clevel=1, shuffle="shuffle"),
            overwrite=True,
        )

    def stage(self, group: int, traces: int, samples: int, tally: NDArray[np.int64]) -> Array:
        """Begin a group's next arrays, and return the sums for the caller to fill."""
        self._create(f"tally-{group}-{traces}", tally.shape, tally.shape, "int64", 0)[:] = tally
        chunks = (min(CHUNK, samples), 2)
        return self._create(f"sums-{group}-{traces}", (samples, 2), chunks, "int64", -1)

    def commit(self, group_traces: Sequence[int], history: Sequence[tuple[int, float]]) -> None:
        """Make the staged arrays current."""
        points = [list(point) for point in history]
        self._root.update_attributes({"group_traces": list(group_traces), "history": points})
        current = {f"{kind}-{g}-{group_traces[g]}" for kind in ("sums", "tally") for g in GROUPS}
        for folder in [*self.path.glob("sums-*"), *self.path.glob("tally-*")]:
            if folder.name not in current:
                shutil.rmtree(folder)

    def trace_arrays(
        self, traces: int, samples: int, rows: int, absent: int
    ) -> tuple[Array, Array]:
        """`traces` and `groups`, grown to `traces` rows. A new `traces` has chunks of `rows`."""
        if not self.kept_traces:
            self._create("traces", (0, samples), (rows, min(samples, CHUNK)), "int16", absent)
            self._create("groups", (0,), (CHUNK,), "uint8", 0)
        kept, groups = self._array("traces"), self._array("groups")
        kept.resize((traces, samples))
        groups.resize((traces,))
        return kept, groups

    def describe_traces(
        self, first_cycle: int, stages: Sequence[tuple[str, int, int]], setup: Mapping[str, str]
    ) -> None:
        """Record what an analysis of simulated traces needs to know without the firmware."""
        runs = [list(run) for run in stages]
        self._root.update_attributes(
            {"first_cycle": first_cycle, "stages": runs, "setup": {**setup}}
        )

    def commit_traces(self, traces: int) -> None:
        """Record that the first `traces` rows are complete."""
        self._root.update_attributes({"kept_traces": traces})


def _shown(setting: object) -> str:
    if isinstance(setting, list):
        return ":".join(map(str, setting))
    return "the default" if setting is None else str(setting)


def require_same(path: Path, stored: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    """Refuse to continue a campaign, whose attributes are `stored`, with other settings."""
    if stored.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {stored.get('format_version')}, and this pqlab reads "
            f"{FORMAT_VERSION}; upgrade pqlab"
        )
    restart = "--restart --yes" if _is_measured(stored) else "--restart"
    for name, value in settings.items():
        if (before := stored.get("settings", {}).get(name)) != value:
            keep = f"add --model {before}, " if name == "model" else ""
            raise InputError(
                f"{path} holds a campaign with {name} = {_shown(before)}, not {_shown(value)}; "
                f"{keep}use another --out, or {restart} to discard it"
            )


def stored_attributes(path: Path) -> dict[str, Any] | None:
    """The attributes of the campaign at `path`; None if none has begun."""
    if not (path / "zarr.json").exists():
        return None
    try:
        stored = zarr.open_group(path, mode="r").attrs.asdict()
    except ValueError as error:
        raise InputError(f"{path} is damaged; remove it, or use another --out") from error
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
    if (path / "zarr.json").exists():
        for name in _RESULTS:
            path.with_name(name).unlink(missing_ok=True)


def _remove_derived(path: Path) -> None:
    remove_results(path)
    second = path.with_name("confirmation.zarr")
    with suppress(InputError):  # what cannot be read as a campaign may be the user's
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
    attributes = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "simulated": True,
        "settings": dict(settings),
        "group_traces": [0 for _ in GROUPS],
        "history": [],
        "kept_traces": 0,
    }
    return zarr.create_group(path, attributes=attributes, overwrite=True)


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
        begun = (path / "zarr.json").exists()
        if not begun and any(file.suffix != ".partial" for file in path.glob("*")):
            raise InputError(f"{path} is not a pqlab campaign; use another --out")
        yield


@contextmanager
def open_store(path: Path, settings: Mapping[str, Any], restart: bool) -> Iterator[Store]:
    """Open the campaign at `path`, which must have these settings, or begin it."""
    with lock_store(path):
        yield Store(path, _open_root(path, settings, restart))
