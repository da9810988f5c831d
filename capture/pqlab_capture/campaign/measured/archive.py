"""A measured campaign on disk. The format is in docs/reference/campaign-format.md.

Rows are written first, and then `kept_traces` is raised by one rename. Rows beyond it mean
nothing and are captured again, so a kill or a full disk at any point leaves a sound campaign.
"""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.core.buffer import Buffer
from zarr.storage import LocalStore

from pqlab_capture import draws
from pqlab_capture.campaign.checksums import Rows
from pqlab_capture.campaign.measured.calibration import Calibration
from pqlab_capture.campaign.measured.sums import Trace
from pqlab_capture.campaign.store_arrays import (
    FORMAT,
    FORMAT_VERSION,
    Store,
    open_rows,
    with_checksums,
)
from pqlab_capture.campaign.store_folder import is_draft
from pqlab_capture.errors import InputError
from pqlab_sim.lockstep import ABSENT

_CHUNK_SAMPLES = 1 << 19
_MOST_CHUNK_ROWS = 256
_CHUNK_FACTS = 1 << 14
_FLAGS = ("clipped", "faint")


class _DurableStore(LocalStore):
    """Has each file on the disk before the next is written, as a power cut demands."""

    async def set(self, key: str, value: Buffer) -> None:
        await super().set(key, value)
        with (self.root / key).open("rb+") as file:
            os.fsync(file.fileno())


def discard(path: Path) -> None:
    """Remove a campaign, so that a kill leaves all of it or nothing."""
    doomed = path.with_name(f".{path.name}.discarded")
    shutil.rmtree(doomed, ignore_errors=True)
    if path.exists():
        shutil.rmtree(path.replace(doomed))


class Archive(Store):
    """The traces of one campaign. The caller holds the folder's lock.

    Attributes:
        saved: The traces that are safely on disk.
        chunk_rows: How many traces are best written at a time.
    """

    def __init__(self, path: Path) -> None:
        """Open a campaign whose attributes have been checked."""
        super().__init__(path, zarr.open_group(_DurableStore(path), mode="r+"))
        try:
            self.calibration = Calibration.from_json(self._attribute("calibration"))
            self.retries: dict[str, int] = dict(self._attribute("retries"))
            self.saved = self.kept_traces
        except (KeyError, TypeError, ValueError) as error:
            raise self.damaged(f"its attributes lack {error}") from error
        self._arrays: dict[str, Rows] = {}
        samples = self.calibration.coverage.samples
        self.chunk_rows = min(max(_CHUNK_SAMPLES // samples, 1), _MOST_CHUNK_ROWS)

    @classmethod
    def create(cls, path: Path, settings: Mapping[str, Any], calibration: Calibration) -> Self:
        """Begin a campaign where there is none."""
        attributes = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "simulated": False,
            "settings": dict(settings),
            "calibration": calibration.to_json(),
            "kept_traces": 0,
            "retries": {},
        }
        zarr.create_group(
            _DurableStore(path), attributes=with_checksums(attributes), overwrite=True
        )
        return cls(path)

    def damaged(self, cause: object) -> InputError:
        """The error for a campaign that cannot be read."""
        return InputError(f"{self.path} is damaged ({cause}); restore it, or use another --out")

    def read(self) -> Iterator[Trace]:
        """The saved traces, in order."""
        if not self.saved:
            return
        seed = self._attribute("settings")["seed"]
        with self._reading():
            arrays = open_rows(self._root)
        for start in range(0, self.saved, self.chunk_rows):
            rows = range(start, min(start + self.chunk_rows, self.saved))
            with self._reading():
                samples, triggers = (
                    arrays["traces"].read(rows),
                    arrays["trigger_samples"].read(rows),
                )
                groups, clipped, faint = (arrays[n].read(rows)[:, 0] for n in ("groups", *_FLAGS))
            # Version 1 has no checksums, but Zarr reads a lost chunk as the fill value.
            if samples.min() == ABSENT or triggers.min() < 0:
                raise self.damaged(f"traces from number {start} are missing")
            if not np.array_equal(groups, draws.classes(seed, rows)):
                raise self.damaged("its groups are not those of its seed")
            yield from map(
                Trace, samples, groups.tolist(), triggers, clipped.tolist(), faint.tolist()
            )

    def _create_rows(self, samples: int, rows: int, absent: int) -> None:
        super()._create_rows(samples, rows, absent)
        windows = len(self.calibration.coverage.windows)
        chunks = (_CHUNK_FACTS // windows, windows)
        self._create("trigger_samples", (0, windows), chunks, "int64", -1)
        for flag in _FLAGS:
            self._create(flag, (0,), (_CHUNK_FACTS,), "uint8", 0)

    def reserve(self, traces: int) -> None:
        """Give the arrays `traces` rows, and clear away what a kill left behind."""
        for draft in filter(is_draft, list(self.path.rglob("*.partial"))):
            draft.unlink()
        if traces > self.saved:
            self.upgrade()
        samples = self.calibration.coverage.samples
        self._arrays = self.trace_arrays(traces, samples, self.chunk_rows, ABSENT)

    def write(self, first: int, traces: Sequence[Trace], retries: Mapping[str, int]) -> None:
        """Save reserved traces, from number `first` on. Repeating the call does no harm."""
        rows = slice(first, first + len(traces))
        if traces:
            self._arrays["groups"].array[rows] = np.array([trace.klass for trace in traces])
            values: dict[str, NDArray[Any]] = {
                "traces": np.stack([trace.samples for trace in traces]),
                "trigger_samples": np.stack([trace.trigger_samples for trace in traces]),
                "clipped": np.array([trace.clipped for trace in traces], np.uint8),
                "faint": np.array([trace.faint for trace in traces], np.uint8),
            }
            for name, block in values.items():
                self._arrays[name].array[rows] = block
            checksums = [self._arrays[name].compute(first, block) for name, block in values.items()]
            self._arrays["traces"].store_checksums(first, np.hstack(checksums))
        self._update({"kept_traces": rows.stop, "retries": dict(retries)})
        self.saved, self.retries = rows.stop, dict(retries)
