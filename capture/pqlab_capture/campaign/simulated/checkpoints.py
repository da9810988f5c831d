"""The sums of a simulated campaign in its store.

A checkpoint writes new arrays, then replaces the attributes in one rename, then removes the old
arrays. A kill at any point leaves the old checkpoint or the new one.
"""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.traces.campaign.checksums import Array, mismatch, read_block, values_checksum
from pqlab_analysis.traces.campaign.layout import CHECKPOINT_ARRAY, checkpoint_names, current_names
from pqlab_capture.campaign.store import CHUNK, Store
from pqlab_capture.draws import GROUPS


def empty_checkpoint() -> dict[str, Any]:
    """The attributes of a store that has no sums yet."""
    return {"group_traces": [0 for _ in GROUPS], "history": [], "array_checksums": {}}


@dataclass
class SavedSums:
    """A group's sums, with the checksum of each chunk under the number of its first sample."""

    stored: Array
    checksums: dict[int, int]

    def __setitem__(self, chunk: slice, sums: NDArray[np.int64]) -> None:
        self.stored[chunk] = sums
        self.checksums[chunk.start] = values_checksum(sums)


@dataclass(frozen=True)
class Saved:
    """One group's arrays at a checkpoint."""

    traces: int
    sums: SavedSums | None
    tally: NDArray[np.int64]


class Checkpoints:
    """Reads the last checkpoint of a store, and writes the next."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._staged: dict[str, dict[int, int]] = {}

    @property
    def history(self) -> list[tuple[int, float]]:
        """(traces, peak |t|) as of the last checkpoint."""
        return [(traces, peak) for traces, peak in self._store.attribute("history")]

    def load(self, group: int) -> Saved:
        """One group as of the last checkpoint."""
        store = self._store
        traces = store.attribute("group_traces")[group]
        if not traces:
            return Saved(0, None, np.zeros((0, 2), np.int64))
        sums, tally = checkpoint_names(group, traces)
        checksums, array = store.attribute("array_checksums"), store.array(tally)
        with store.reading():
            rows = read_block(array, range(array.shape[0]), range(2))
            if [values_checksum(rows)] != checksums[tally]:
                raise mismatch(array, 0, 0)
        by_start = {number * CHUNK: crc for number, crc in enumerate(checksums[sums])}
        return Saved(traces, SavedSums(store.array(sums), by_start), rows)

    def read_sums(self, sums: SavedSums, start: int, stop: int) -> NDArray[np.int64]:
        """One chunk of a group's sums."""
        with self._store.reading():
            values = read_block(sums.stored, range(start, stop), range(2))
            if values_checksum(values) != sums.checksums[start]:
                raise mismatch(sums.stored, start, 0)
        return values

    def stage(self, group: int, traces: int, samples: int, tally: NDArray[np.int64]) -> SavedSums:
        """Begin a group's next arrays, and return the sums for the caller to fill by chunks."""
        sums_name, tally_name = checkpoint_names(group, traces)
        create = self._store.create_array
        create(tally_name, tally.shape, tally.shape, "int64", 0)[:] = tally
        sums = SavedSums(create(sums_name, (samples, 2), (min(CHUNK, samples), 2), "int64", -1), {})
        self._staged[sums_name] = sums.checksums
        self._staged[tally_name] = {0: values_checksum(tally.astype(np.int64))}
        return sums

    def commit(self, group_traces: Sequence[int], history: Sequence[tuple[int, float]]) -> None:
        """Make the staged arrays current."""
        staged = {name: [crcs[at] for at in sorted(crcs)] for name, crcs in self._staged.items()}
        known = self._store.attribute("array_checksums") | staged
        current = {name: known[name] for name in current_names(group_traces)}
        points = [list(point) for point in history]
        self._store.update(
            {"group_traces": list(group_traces), "history": points, "array_checksums": current}
        )
        self._staged.clear()
        for folder in list(self._store.path.iterdir()):
            if CHECKPOINT_ARRAY.fullmatch(folder.name) and folder.name not in current:
                shutil.rmtree(folder)
