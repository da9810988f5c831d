"""The matrix's results on disk: matrix.json, which a later run continues, and matrix.md."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pqlab_analysis.files import replacing
from pqlab_capture.campaign.matrix import tables
from pqlab_capture.campaign.matrix.entry import ERROR, Entry
from pqlab_capture.campaign.matrix.page import Page
from pqlab_capture.campaign.matrix.rows import Row
from pqlab_capture.errors import InputError

FORMAT = "pqlab-matrix"
FORMAT_VERSION = 3
"""Before 3, rows of the same names had no tick."""

_SETTINGS_OF_VERSION_1 = {"model": "standard", "interrupts": None}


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


def _require_as_on(page: Page, what: str, before: object, now: object) -> None:
    if before != now:
        raise InputError(
            f"{page.rows_path} holds results with {what} = {before}, not {now}; "
            "to begin the page anew, delete that file"
        )


def _weight(entry: Entry) -> tuple[bool, int]:
    """Of two results of a row, a leak counts, or else the one with more traces."""
    return entry.verdict == "leak", entry.traces


class Record:
    """The results in `folder` and on `page`: of one set of `settings`, and one of each image."""

    def __init__(
        self,
        folder: Path,
        page: Page | None,
        rows: Sequence[Row],
        settings: dict[str, Any],
        restart: bool,
    ) -> None:
        self.path = folder / "matrix.json"
        self._page = page
        self._rows = rows
        self._settings = settings
        self.images: dict[str, dict[str, str]] = {}
        self.entries: dict[str, Entry] = {}
        if self.path.exists():
            self._load(restart)
        if page and page.entries and not restart:
            self._adopt(page)

    def _load(self, restart: bool) -> None:
        stored = read_matrix(self.path)
        if not restart:
            for name, value in self._settings.items():
                require_same(self.path, name, stored.settings[name], value)
            version = stored.document["format_version"]
            require_same(self.path, "format_version", version, FORMAT_VERSION)
            self.images, self.entries = stored.images, stored.entries

    def _adopt(self, page: Page) -> None:
        for name, value in self._settings.items():
            _require_as_on(page, name, page.settings[name], value)
        for name, image in page.images.items():
            if not self._has_results(name):
                self.images[name] = image
            ours = self.images[name]["flash_sha256"]
            _require_as_on(page, f"the {name} image", image["flash_sha256"], ours)
        for name, entry in page.entries.items():
            if name not in self.entries or _weight(entry) > _weight(self.entries[name]):
                self.entries[name] = entry

    def _has_results(self, image: str) -> bool:
        return any(entry.image == image for entry in self.entries.values())

    def use_image(self, name: str, image: Mapping[str, str]) -> None:
        """Note an image. Earlier results must be of that file, or on a page, of the same flash."""
        if self._has_results(name):
            earlier, what = self.images[name], f"the {name} image"
            if self._page and name in self._page.images:
                _require_as_on(self._page, what, earlier["flash_sha256"], image["flash_sha256"])
            key = "sha256" if "sha256" in earlier else "flash_sha256"
            require_same(self.path, what, earlier[key], image[key])
        self.images[name] = dict(image)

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
            "rows": [vars(entry) for entry in self._in_order()],
        }

    def save(self) -> None:
        """Write each file, whole or not at all."""
        with replacing(self.path) as file:
            file.write(json.dumps(self.to_json(), indent=1, allow_nan=False).encode() + b"\n")
        lines = tables.summary(self._rows, self.entries, self.images, self._settings)
        lines += ["", *tables.listing(self._rows, self.entries), ""]
        with replacing(self.path.with_suffix(".md")) as file:
            file.write("\n".join(lines).encode())
        if self._page:
            self._page.save(self.images, self.entries)
