"""The matrix's results on disk: matrix.json, which a later run continues, and matrix.md."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pqlab_analysis.files import replacing
from pqlab_analysis.moments import CERTAIN
from pqlab_analysis.result import Result
from pqlab_capture.campaign.matrix.rows import Row
from pqlab_capture.errors import InputError
from pqlab_capture.table import Cell, lay_out

FORMAT = "pqlab-matrix"
FORMAT_VERSION = 2
ERROR = "error"
"""The verdict of a row that could not be run. It is tried again."""

_PLACES = 5
_SETTINGS_OF_VERSION_1 = {"model": "standard", "interrupts": None}


@dataclass(frozen=True)
class Entry:
    """What became of one row. Its fields are the keys in matrix.json."""

    name: str
    experiment: str
    model: str
    profile: str
    extreme: bool
    masks: bool
    seed: int
    image_sha256: str
    expected: str | None
    verdict: str
    seconds: float
    traces: int = 0
    max_abs_t: float = 0.0
    threshold: float = 0.0
    cycles: int = 0
    cycles_covered: int = 0
    leaking_terms: dict[str, int] = field(default_factory=dict)
    """How many instructions leak in each term."""
    leaks: list[dict[str, Any]] = field(default_factory=list)
    """The strongest few."""
    notes: list[str] = field(default_factory=list)
    buffers: str = "ccm"
    stack: str = "sram"
    interrupts: int | None = None

    @property
    def as_expected(self) -> bool:
        """Version 1 has rows that expect nothing. They must still reach a verdict."""
        return self.verdict in ([self.expected] if self.expected else ["leak", "no leak"])


def make_entry(row: Row, seed: int, sha256: str, seconds: float, outcome: Result | str) -> Entry:
    """From a campaign's result, or the message of its error."""
    known: dict[str, Any] = asdict(row) | {"name": row.name, "expected": row.expected}
    known |= {"seed": seed, "image_sha256": sha256, "seconds": round(seconds, 1), "traces": 0}
    if isinstance(outcome, str):
        return Entry(**known, verdict=ERROR, notes=[outcome])
    known["traces"] = outcome.traces
    whole = outcome.cycles_covered == outcome.cycles and outcome.verdict.max_abs_t > 0
    passed = outcome.passed and whole
    return Entry(
        **known,
        verdict="leak" if outcome.leak else "no leak" if passed else "inconclusive",
        max_abs_t=outcome.verdict.max_abs_t,
        threshold=outcome.verdict.threshold,
        cycles=outcome.cycles,
        cycles_covered=outcome.cycles_covered,
        leaking_terms=dict(Counter(leak.term for leak in outcome.leaks).most_common()),
        leaks=[
            asdict(leak.place) | {"term": leak.term, "t": leak.t}
            for leak in outcome.leaks[:_PLACES]
        ],
        notes=outcome.defects + outcome.warnings,
    )


@dataclass(frozen=True)
class Outcome:
    """What became of the chosen rows, and all of matrix.json."""

    entries: list[Entry]
    document: dict[str, Any]


@dataclass(frozen=True)
class Stored:
    """A matrix.json of any format version: its parts as of the latest, and the whole as it is."""

    settings: dict[str, Any]
    images: dict[str, dict[str, str]]
    entries: dict[str, Entry]
    pending: list[str]
    document: dict[str, Any]


def read_matrix(path: Path) -> Stored:
    """Read a matrix.json."""
    try:
        document = json.loads(path.read_bytes())
        if document["format"] != FORMAT or not 1 <= document["format_version"] <= FORMAT_VERSION:
            raise ValueError(document["format"])
        settings = _SETTINGS_OF_VERSION_1 | document["settings"]
        if not {"model_version", "short", "seed"} <= settings.keys():
            raise ValueError(settings)
        entries = {row["name"]: Entry(**row) for row in document["rows"]}
        return Stored(settings, document["images"], entries, document["pending"], document)
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{path} is not a matrix that this pqlab can read; use another --out"
        ) from None


def require_same(path: Path, what: str, before: object, now: object) -> None:
    """Refuse to mix results."""
    if before != now:
        keep = f"add --model {before}, " if what == "model" else ""
        raise InputError(
            f"{path} holds results with {what} = {before}, not {now}; "
            f"{keep}use another --out, or --restart without --only to discard them all"
        )


class Record:
    """The results in `folder`, all of one set of `settings`, and of one image for each profile."""

    def __init__(
        self, folder: Path, rows: Sequence[Row], settings: dict[str, Any], restart: bool
    ) -> None:
        self.path = folder / "matrix.json"
        self._rows = rows
        self._settings = settings
        self.images: dict[str, dict[str, str]] = {}
        self.entries: dict[str, Entry] = {}
        if self.path.exists():
            self._load(restart)

    def _load(self, restart: bool) -> None:
        stored = read_matrix(self.path)
        if not restart:
            for name, value in self._settings.items():
                require_same(self.path, name, stored.settings[name], value)
            self.images, self.entries = stored.images, stored.entries

    def use_image(self, profile: str, sha256: str, identity: str, origin: str) -> None:
        """Note a profile's image, which must be that of any earlier results."""
        if any(entry.profile == profile for entry in self.entries.values()):
            require_same(self.path, f"the {profile} image", self.images[profile]["sha256"], sha256)
        self.images[profile] = {"sha256": sha256, "identity": identity, "origin": origin}

    def is_done(self, row: Row) -> bool:
        """Whether the row has a verdict, and for a pass as many traces as it now asks for."""
        entry = self.entries.get(row.name)
        if entry is None or entry.verdict == ERROR:
            return False
        return entry.verdict == "leak" or entry.traces >= row.traces

    def _in_order(self) -> list[Entry]:
        return [self.entries[row.name] for row in self._rows if row.name in self.entries]

    def to_json(self) -> dict[str, Any]:
        """The content of matrix.json."""
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "simulated": True,
            "settings": self._settings,
            "images": self.images,
            "pending": [row.name for row in self._rows if row.name not in self.entries],
            "unexpected": [entry.name for entry in self._in_order() if not entry.as_expected],
            "rows": [asdict(entry) for entry in self._in_order()],
        }

    def _markdown(self) -> list[str]:
        entries = self._in_order()
        lines = [
            f"Simulated, with seed {self._settings['seed']}: {len(entries)} of {len(self._rows)} "
            f"campaigns, {sum(not entry.as_expected for entry in entries)} not as expected.",
            "",
        ]
        lines += [
            f"- Profile `{profile}`: {image['origin']}, build {image['identity']}, "
            f"SHA-256 `{image['sha256']}`"
            for profile, image in self.images.items()
        ]
        headings = (
            *("Experiment", "Profile", "Fixed value", "Model", "Buffers", "Stack", "Tick"),
            "Verdict",
            *("Traces", "Cycles covered", r"Peak \|t\|", "Threshold", "Masks off"),
        )
        # A control stands beside its campaign, or alone if that has not run.
        cells = [
            self._cells(entry)
            for entry in entries
            if entry.masks or entry.name.removesuffix("+masks-off") not in self.entries
        ]
        return [*lines, "", *lay_out(headings, cells, 8, True)] if cells else lines

    def _cells(self, entry: Entry) -> list[Cell]:
        control = self.entries.get(entry.name + "+masks-off" * entry.masks)
        cells: list[Cell] = [f"`{entry.experiment}`", entry.profile]
        cells += ["extreme" if entry.extreme else "seeded", entry.model]
        cells += [entry.buffers.upper(), entry.stack.upper(), entry.interrupts or ""]
        if entry.masks and entry.verdict != ERROR:
            covered = f"{entry.cycles_covered:,}"
            covered += f" of {entry.cycles:,}" * (entry.cycles_covered != entry.cycles)
            peak = "1e9" if entry.max_abs_t >= CERTAIN else f"{entry.max_abs_t:.1f}"
            cells += [_verdict(entry), entry.traces, covered, peak, f"{entry.threshold:.1f}"]
        else:
            cells += [_verdict(entry) if entry.masks else "", "", "", "", ""]
        return [*cells, f"{_verdict(control)} at {control.traces:,}" if control else ""]

    def save(self) -> None:
        """Write both files, each whole or not at all."""
        with replacing(self.path) as file:
            file.write(json.dumps(self.to_json(), indent=1, allow_nan=False).encode() + b"\n")
        with replacing(self.path.with_suffix(".md")) as file:
            file.write("\n".join([*self._markdown(), ""]).encode())


def _verdict(entry: Entry) -> str:
    words = "no leakage detected" if entry.verdict == "no leak" else entry.verdict
    return words if entry.as_expected else f"**{words}**"
