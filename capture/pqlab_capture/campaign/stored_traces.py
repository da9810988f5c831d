"""The traces of a stored campaign, for analysis. Nothing is written, so it may still be running."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from pqlab_analysis.traces.table import Block, Table
from pqlab_analysis.traces.trace_set import Labels, Origin, Stage, TraceSet
from pqlab_capture import draws
from pqlab_capture.campaign.checksums import Damage
from pqlab_capture.campaign.measured.calibration import Calibration
from pqlab_capture.campaign.measured.outcome import defects, scope_setup
from pqlab_capture.campaign.store import read_attributes, require_same
from pqlab_capture.campaign.store_arrays import FORMAT, open_rows
from pqlab_capture.campaign.store_folder import lost_its_attributes
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.catalogue import EXPERIMENTS
from pqlab_sim.lockstep import ABSENT

_UNREADABLE = (KeyError, TypeError, ValueError, RuntimeError, FileNotFoundError)


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged ({cause}); restore it from a copy")


class _Stored(Table):
    """The first `rows` of one of a campaign's arrays. Zarr reads a lost chunk as `lost`."""

    strip = 1 << 16

    def __init__(self, path: Path, name: str, rows: int, lost: int | None = None) -> None:
        self._path, self._name, self._lost = path.absolute(), name, lost
        self._rows = open_rows(zarr.open_group(self._path, mode="r"))[name]
        array = self._rows.array
        if array.shape[0] < rows:
            raise Damage(f"{name} has {array.shape[0]:,} rows, not {rows:,}")
        self.shape, self.dtype = (rows, self._rows.width), array.dtype
        self.chunk_rows, self.files = array.chunks[0], (self._path,)

    def read(self, rows: range, columns: range) -> Block:
        """Adjacent rows and columns."""
        try:
            block = self._rows.read(rows, columns)
        except Damage as damage:
            raise _damaged(self._path, damage) from None
        if self._rows.checksums is None and self._lost is not None and block.min() == self._lost:
            raise _damaged(self._path, f"{self._name} lacks rows from number {rows.start:,}")
        return block


@dataclass(frozen=True)
class _Faults:
    traces: int
    class_traces: tuple[int, int]
    mismatches: list[int]
    clipped: int
    faint: int


def _faults(path: Path, groups: Labels, calibration: Calibration) -> _Faults:
    wrong = np.concatenate(
        [
            calibration.excess_cycles(block).any(axis=1)
            for _, block in _Stored(path, "trigger_samples", len(groups), -1).blocks()
        ]
    )
    clipped, faint = (int(_Stored(path, f, len(groups)).load().sum()) for f in ("clipped", "faint"))
    ones = int(groups.sum())
    mismatches = np.bincount(groups[wrong], minlength=2).tolist()
    return _Faults(len(groups), (len(groups) - ones, ones), mismatches, clipped, faint)


def _measured(path: Path, stored: Mapping[str, Any], groups: Labels) -> Origin:
    calibration = Calibration.from_json(stored["calibration"])
    coverage = calibration.coverage
    first, step = coverage.start, coverage.samples_per_cycle
    windows = f"cycles {first:,} to {coverage.end:,} after the trigger"
    if coverage.windows[1:]:
        windows += f", stitched from {len(coverage.windows):,} separate executions"
    return Origin(
        scope_setup(stored["settings"], calibration) | {"Window": windows},
        simulated=False,
        model="measured",
        stages=tuple(
            Stage(name, (start - first) * step, (end - first) * step)
            for name, start, end in coverage.stages
        ),
        seams=tuple(window.offset - coverage.windows[0].offset for window in coverage.windows[1:]),
        defects=tuple(defects(_faults(path, groups, calibration), calibration)),
    )


def _simulated(stored: Mapping[str, Any]) -> Origin:
    first = stored.get("first_cycle", 0)
    return Origin(
        stored.get("setup", {}) | {"Sampling": f"1 per cycle, from cycle {first:,}"},
        simulated=True,
        model=stored["settings"]["model"],
        stages=tuple(
            Stage(name, start - first, end - first) for name, start, end in stored.get("stages", ())
        ),
        absent=ABSENT,
        defects=tuple(stored.get("defects", ())),
        feigning=stored.get("feigning", False),
    )


def _open(path: Path) -> TraceSet:
    stored = read_attributes(path)
    if stored.get("format") != FORMAT:
        raise InputError(f"{path} is a Zarr store, but no pqlab campaign; save its traces as .npy")
    require_same(path, stored, {})
    rows, settings, simulated = stored["kept_traces"], stored["settings"], stored["simulated"]
    if not rows:
        remedy = "run it with --model power --store" if simulated else "continue the campaign"
        raise InputError(f"{path} holds {'sums but ' * simulated}no traces; {remedy}")
    table = _Stored(path, "traces", rows, None if simulated else ABSENT)
    for first in range(0, rows, table.chunk_rows):  # Every trace has its first samples.
        if not (path / (chunk := f"traces/c/{first // table.chunk_rows}/0")).is_file():
            raise _damaged(path, f"{chunk} is missing, with the traces from number {first:,}")
    groups = _Stored(path, "groups", rows).load()[:, 0]
    if not np.array_equal(groups, draws.classes(settings["seed"], range(rows))):
        raise _damaged(path, "its groups are not those of its seed")
    experiment, identical = EXPERIMENTS.get(settings["experiment"]), bool(settings["classes"])
    own_code = ("random secret" if identical else "fixed secret", "random secret")
    origin = replace(
        _simulated(stored) if simulated else _measured(path, stored, groups),
        experiment=settings["experiment"],
        variant=settings["variant"] + (", identical classes" if identical else ""),
        class_names=experiment.class_names(identical) if experiment else own_code,
    )
    return TraceSet(path, "pqlab campaign", table, groups=groups, origin=origin)


def find_campaign(path: Path) -> Path | None:
    """The Zarr store that `path` is, or that it holds as the --out of a campaign."""
    stores = (folder for folder in (path, path / "campaign.zarr") if folder.is_dir())
    return next((s for s in stores if (s / "zarr.json").is_file() or lost_its_attributes(s)), None)


def open_campaign(path: Path) -> TraceSet:
    """The traces that the store at `path` has kept so far."""
    try:
        return _open(path)
    except InputError:
        raise
    except Damage as damage:
        raise _damaged(path, damage) from None
    except _UNREADABLE as error:
        raise _damaged(path, repr(error)) from None
