"""An open campaign: a Zarr group whose attributes say which arrays are current.

A checkpoint writes new arrays, then replaces the attributes in one rename, then removes the old
arrays. A kill at any point leaves the old checkpoint or the new one.
The format and its checksums are in docs/reference/campaign-format.md.
"""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.codecs import BloscCodec, Crc32cCodec

from pqlab_capture.campaign import store_folder
from pqlab_capture.campaign.checksums import (
    Damage,
    Rows,
    checked_rows,
    json_checksum,
    mismatch,
    open_array,
    read_block,
    values_checksum,
)
from pqlab_capture.draws import GROUPS
from pqlab_capture.errors import InputError

FORMAT = "pqlab-campaign"
FORMAT_VERSION = 2
"""Version 1 has no checksums. It gets them when its campaign is continued."""
CHUNK = 1 << 18
"""Samples in one stored chunk of sums."""

_CHUNK_CHECKSUMS = 1 << 14
_UNCHECKED = "The campaign has not shown that its traces could find a leak. Let it finish."


@dataclass
class Array:
    """A group's sums, with the checksum of each chunk under the number of its first sample."""

    stored: zarr.Array[Any]
    checksums: dict[int, int]

    def __setitem__(self, chunk: slice, sums: NDArray[np.int64]) -> None:
        self.stored[chunk] = sums
        self.checksums[chunk.start] = values_checksum(sums)


@dataclass(frozen=True)
class Saved:
    """One group's arrays at a checkpoint."""

    traces: int
    sums: Array | None
    tally: NDArray[np.int64]


def row_names(stored: Mapping[str, Any]) -> tuple[str, ...]:
    """The arrays whose rows have checksums. `groups` needs none, as the seed gives it."""
    return ("traces",) if stored["simulated"] else ("traces", "trigger_samples", "clipped", "faint")


def open_rows(root: zarr.Group) -> dict[str, Rows]:
    """The arrays with a row for each kept trace."""
    stored = root.attrs.asdict()
    checksums = open_array(root, "checksums") if stored["format_version"] != 1 else None
    groups = Rows(open_array(root, "groups"))
    return checked_rows(root, row_names(stored), checksums) | {"groups": groups}


def with_checksums(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes, and one more that has the checksum of each."""
    return {**attributes, "checksums": {k: json_checksum(v) for k, v in attributes.items()}}


class Store:
    """An open campaign. Use `open_store`."""

    def __init__(self, path: Path, root: zarr.Group) -> None:
        self.path = path
        self._root = root
        self._staged: dict[str, dict[int, int]] = {}

    def _attribute(self, name: str) -> Any:
        return self._root.attrs[name]

    def _update(self, attributes: Mapping[str, Any]) -> None:
        """Change attributes, and their checksums with them, in one rename."""
        if (checksums := self._root.attrs.get("checksums")) is not None:
            assert isinstance(checksums, dict)
            attributes = with_checksums(attributes)
            attributes["checksums"] = checksums | attributes["checksums"]
        self._root.update_attributes(dict(attributes))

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

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Damage as damage:
            raise self.damaged(damage) from damage

    def _array(self, name: str) -> zarr.Array[Any]:
        with self._reading():
            return open_array(self._root, name)

    def load(self, group: int) -> Saved:
        """One group as of the last checkpoint."""
        traces = self._attribute("group_traces")[group]
        if not traces:
            return Saved(0, None, np.zeros((0, 2), np.int64))
        sums, tally = _names(group, traces)
        checksums, array = self._attribute("array_checksums"), self._array(tally)
        with self._reading():
            rows = read_block(array, range(array.shape[0]), range(2))
            if [values_checksum(rows)] != checksums[tally]:
                raise mismatch(array, 0, 0)
        by_start = {number * CHUNK: crc for number, crc in enumerate(checksums[sums])}
        return Saved(traces, Array(self._array(sums), by_start), rows)

    def read_sums(self, sums: Array, start: int, stop: int) -> NDArray[np.int64]:
        """One chunk of a group's sums."""
        with self._reading():
            values = read_block(sums.stored, range(start, stop), range(2))
            if values_checksum(values) != sums.checksums[start]:
                raise mismatch(sums.stored, start, 0)
        return values

    def _create(
        self, name: str, shape: tuple[int, ...], chunks: tuple[int, ...], dtype: str, fill: int
    ) -> zarr.Array[Any]:
        return self._root.create_array(
            name,
            shape=shape,
            chunks=tuple(max(1, size) for size in chunks),
            dtype=dtype,
            fill_value=fill,
            compressors=[BloscCodec(cname="lz4", clevel=1, shuffle="shuffle"), Crc32cCodec()],
            overwrite=True,
        )

    def stage(self, group: int, traces: int, samples: int, tally: NDArray[np.int64]) -> Array:
        """Begin a group's next arrays, and return the sums for the caller to fill by chunks."""
        sums_name, tally_name = _names(group, traces)
        self._create(tally_name, tally.shape, tally.shape, "int64", 0)[:] = tally
        chunks = (min(CHUNK, samples), 2)
        sums = Array(self._create(sums_name, (samples, 2), chunks, "int64", -1), {})
        self._staged[sums_name] = sums.checksums
        self._staged[tally_name] = {0: values_checksum(tally.astype(np.int64))}
        return sums

    def commit(self, group_traces: Sequence[int], history: Sequence[tuple[int, float]]) -> None:
        """Make the staged arrays current."""
        staged = {name: [crcs[at] for at in sorted(crcs)] for name, crcs in self._staged.items()}
        known = self._attribute("array_checksums") | staged
        current = {name: known[name] for name in _current_names(group_traces)}
        points = [list(point) for point in history]
        self._update(
            {"group_traces": list(group_traces), "history": points, "array_checksums": current}
        )
        self._staged.clear()
        for folder in list(self.path.iterdir()):
            if store_folder.CHECKPOINT_ARRAY.fullmatch(folder.name) and folder.name not in current:
                shutil.rmtree(folder)

    def _create_checksums(self, traces: int) -> dict[str, Rows]:
        names = row_names(self._root.attrs)
        width = sum(rows.pieces for rows in checked_rows(self._root, names, None).values())
        array = self._create(
            "checksums", (traces, width), (_CHUNK_CHECKSUMS // width, width), "uint32", 0
        )
        return checked_rows(self._root, names, array)

    def _create_rows(self, samples: int, rows: int, absent: int) -> None:
        self._create("traces", (0, samples), (rows, min(samples, CHUNK)), "int16", absent)
        self._create("groups", (0,), (CHUNK,), "uint8", 0)

    def trace_arrays(self, traces: int, samples: int, rows: int, absent: int) -> dict[str, Rows]:
        """The arrays of `open_rows`, grown to `traces` rows. New `traces` has chunks of `rows`."""
        with self._reading():
            if not self.kept_traces:
                self._create_rows(samples, rows, absent)
                self._create_checksums(0)
            arrays = open_rows(self._root)
        for array in (*(rows.array for rows in arrays.values()), arrays["traces"].checksums):
            if array is not None:
                array.resize((traces, *array.shape[1:]))
        return arrays

    def verify_traces(self) -> None:
        """Read every kept trace, and refuse the campaign if one is damaged."""
        if self.kept_traces:
            with self._reading():
                for rows in open_rows(self._root).values():
                    for span in _spans(rows, self.kept_traces):
                        rows.read(span)

    def describe_traces(
        self, first_cycle: int, stages: Sequence[tuple[str, int, int]], setup: Mapping[str, str]
    ) -> None:
        """Record what an analysis of simulated traces needs to know without the firmware."""
        runs = [list(run) for run in stages]
        self._update({"first_cycle": first_cycle, "stages": runs, "setup": {**setup}})
        self.record_defects([_UNCHECKED], feigning=False)

    def record_defects(self, defects: Sequence[str], *, feigning: bool) -> None:
        """Record why the kept traces support no pass; if `feigning`, no verdict at all."""
        self._update({"defects": list(defects), "feigning": feigning})

    def commit_traces(self, traces: int) -> None:
        """Record that the first `traces` rows are complete."""
        self._update({"kept_traces": traces})

    def upgrade(self) -> None:
        """Give a campaign of version 1 its checksums. It stays version 1 until they all exist."""
        stored: dict[str, Any] = self._root.attrs.asdict()
        if stored["format_version"] != 1:
            return
        with self._reading():
            if stored["simulated"]:
                names = _current_names(stored["group_traces"])
                stored["array_checksums"] = {n: _chunk_checksums(self._array(n)) for n in names}
            if kept := self.kept_traces:
                for rows in self._create_checksums(kept).values():
                    for span in _spans(rows, kept):
                        values = read_block(rows.array, span, range(rows.width))
                        rows.store_checksums(span.start, rows.compute(span.start, values))
        self._root.update_attributes(with_checksums(stored | {"format_version": FORMAT_VERSION}))


def _names(group: int, traces: int) -> tuple[str, str]:
    return f"sums-{group}-{traces}", f"tally-{group}-{traces}"


def _current_names(group_traces: Sequence[int]) -> list[str]:
    return [name for g in GROUPS if group_traces[g] for name in _names(g, group_traces[g])]


def _spans(rows: Rows, count: int) -> Iterator[range]:
    step = rows.array.chunks[0]
    return (range(top, min(top + step, count)) for top in range(0, count, step))


def _chunk_checksums(array: zarr.Array[Any]) -> list[int]:
    """Zarr reads a lost chunk as the fill value, which no total of squares and no count has."""
    checksums = []
    for span in _spans(Rows(array), array.shape[0]):
        values = read_block(array, span, range(2))
        if (values[:, 1] == array.fill_value).any():
            raise mismatch(array, span.start, 0)
        checksums.append(values_checksum(values))
    return checksums
