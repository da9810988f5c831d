"""The traces of a stored campaign, for analysis. Nothing is written, so it may still be running."""

from dataclasses import replace
from pathlib import Path

import zarr

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.campaign import CAMPAIGN, layout
from pqlab_analysis.traces.campaign.bench import Faults, scope_setup
from pqlab_analysis.traces.campaign.calibration import Calibration
from pqlab_analysis.traces.campaign.checksums import Damage, Rows, verify_groups
from pqlab_analysis.traces.campaign.class_names import class_names
from pqlab_analysis.traces.campaign.layout import ABSENT, Attributes
from pqlab_analysis.traces.table import Block, Table
from pqlab_analysis.traces.trace_set import Fields, Labels, Origin, Stage, TraceSet

_UNREADABLE = (KeyError, TypeError, ValueError, RuntimeError, FileNotFoundError)


def _damaged(path: Path, cause: object) -> InputError:
    remedy = "restore it from a copy"
    if "field-" in str(cause):
        remedy += ", or repeat the campaign's command, which writes the fields again"
    return InputError(f"{path} is damaged ({cause}); {remedy}")


class _Stored(Table):
    """The first `rows` of an array. If `gapless`, no sound row has the fill value."""

    strip = 1 << 16

    def __init__(self, path: Path, source: Rows, rows: int, gapless: bool = False) -> None:
        array, name = source.array, source.array.basename
        self._path, self._name, self._rows = path.absolute(), name, source
        self._lost = layout.ROW_ARRAYS[name].fill if gapless else None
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


def _root(path: Path) -> zarr.Group:
    return zarr.open_group(path.absolute(), mode="r")


def _fields(path: Path, stored: Attributes) -> Fields:
    names = layout.stored_fields(stored)
    arrays = layout.open_fields(_root(path), names) if names else {}
    return Fields({n: _Stored(path, rows, stored["kept_traces"]) for n, rows in arrays.items()})


def _faults(path: Path, groups: Labels, calibration: Calibration) -> Faults:
    faults, arrays = Faults(calibration), layout.open_rows(_root(path))
    lengths = _Stored(path, arrays["trigger_samples"], len(groups), gapless=True)
    for rows, triggers in lengths.blocks():
        faults.add(groups[rows.start : rows.stop], triggers)
    faults.clipped, faults.faint = (
        int(_Stored(path, arrays[flag], len(groups)).load().sum()) for flag in ("clipped", "faint")
    )
    return faults


def _measured(path: Path, stored: Attributes, groups: Labels) -> Origin:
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
        defects=tuple(_faults(path, groups, calibration).defects()),
    )


def _simulated(stored: Attributes) -> Origin:
    first, step = stored.get("first_cycle", 0), stored["settings"].get("samples_per_cycle", 1)
    return Origin(
        stored.get("setup", {}) | {"Sampling": f"{step} per cycle, from cycle {first:,}"},
        simulated=True,
        model=stored["settings"]["model"],
        stages=tuple(
            Stage(name, (start - first) * step, (end - first) * step)
            for name, start, end in stored.get("stages", ())
        ),
        absent=ABSENT,
        defects=tuple(stored.get("defects", ())),
        feigning=stored.get("feigning", False),
    )


def _open(path: Path) -> TraceSet:
    stored = layout.read_attributes(path)
    if stored.get("format") != layout.FORMAT:
        raise InputError(f"{path} is a Zarr store, but no pqlab campaign; save its traces as .npy")
    layout.require_known_version(path, stored)
    rows, settings, simulated = stored["kept_traces"], stored["settings"], stored["simulated"]
    if not rows:
        remedy = "run it with --model power --store" if simulated else "continue the campaign"
        raise InputError(f"{path} holds {'sums but ' * simulated}no traces; {remedy}")
    arrays = layout.open_rows(_root(path))
    table = _Stored(path, arrays["traces"], rows, gapless=not simulated)
    for first in range(0, rows, table.chunk_rows):  # Every trace has its first samples.
        if not (path / (chunk := f"traces/c/{first // table.chunk_rows}/0")).is_file():
            raise _damaged(path, f"{chunk} is missing, with the traces from number {first:,}")
    groups = _Stored(path, arrays["groups"], rows).load()[:, 0]
    verify_groups(groups, settings["seed"], range(rows))
    origin = replace(
        _simulated(stored) if simulated else _measured(path, stored, groups),
        experiment=settings["experiment"],
        variant=layout.variant_title(settings),
        class_names=class_names(stored),
    )
    return TraceSet(path, "pqlab campaign", table, _fields(path, stored), groups, origin)


def find_campaign(path: Path) -> Path | None:
    """The Zarr store that `path` is, or that it holds as the --out of a campaign."""
    stores = (folder for folder in (path, path / CAMPAIGN) if folder.is_dir())
    found = (s for s in stores if (s / "zarr.json").is_file() or layout.lost_its_attributes(s))
    return next(found, None)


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
