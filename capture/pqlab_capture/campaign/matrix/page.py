"""A page of results, and the short file of rows beside it, from which any machine continues.

That file has a line for each row, and nothing of the machine or the time, so it suits a repository.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pqlab_analysis.files import replacing
from pqlab_capture.campaign.matrix import tables
from pqlab_capture.campaign.matrix.entry import ERROR, Entry, blank_entry
from pqlab_capture.campaign.matrix.plan import MatrixPlan
from pqlab_capture.campaign.matrix.rows import Row, is_main
from pqlab_capture.errors import InputError

FORMAT = "pqlab-matrix-rows"
FORMAT_VERSION = 1

_COLUMNS: dict[str, Any] = {
    "verdict": str,
    "traces": int,
    "cycles": int,
    "cycles_covered": int,
    "ticks": int,
    "kernel_ticks": int,
    "max_abs_t": float,
    "threshold": float,
    "notes": list,
}
_OF_AN_IMAGE = ("flash_sha256", "identity", "origin")
_BLOCK = re.compile(r"^(<!-- matrix -->\n).*?^(<!-- /matrix -->)$", re.MULTILINE | re.DOTALL)


def _values(entry: Entry) -> list[Any]:
    short = replace(
        entry,
        max_abs_t=round(entry.max_abs_t, 2),
        threshold=round(entry.threshold, 2),
        notes=[] if entry.as_expected else entry.cause,
    )
    return [getattr(short, column) for column in _COLUMNS]


def _entry(row: Row, seed: int, values: Sequence[Any]) -> Entry:
    typed = zip(_COLUMNS.items(), values, strict=True)
    return replace(blank_entry(row, seed), **{name: kind(value) for (name, kind), value in typed})


def _by_line(items: Mapping[str, Any]) -> str:
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in items.items())
    return "{\n" + ",\n".join(lines) + "\n}"


class Page:
    """The Markdown file at `path`, with the rows that are kept beside it in `rows_path`."""

    def __init__(self, path: Path, plan: MatrixPlan) -> None:
        self.path, self.rows_path = path, path.with_suffix(".json")
        self.settings = plan.settings
        self.images: dict[str, dict[str, str]] = {}
        self.entries: dict[str, Entry] = {}
        self._plan = plan
        self._text()
        if self.rows_path.exists():
            self._load()

    def _text(self) -> str:
        try:
            text = self.path.read_text(encoding="utf-8")
        except (OSError, UnicodeError) as error:
            raise InputError(f"cannot read the page {self.path} ({error})") from None
        if self.path == self.rows_path or not _BLOCK.search(text):
            raise InputError(
                f"{self.path} has no place for the tables; give a Markdown file with the lines "
                "<!-- matrix --> and <!-- /matrix -->"
            )
        return text

    def _rows(self) -> list[Row]:
        known = {key: self.settings[key] for key in ("short", "model", "interrupts")}
        return replace(self._plan, **known).all_rows()

    def _load(self) -> None:
        try:
            stored = json.loads(self.rows_path.read_bytes())
            if (stored["format"], stored["format_version"]) != (FORMAT, FORMAT_VERSION):
                raise ValueError(stored["format"])
            self.settings = {name: stored["settings"][name] for name in self.settings}
            rows, seed = {row.name: row for row in self._rows()}, self.settings["seed"]
            for name, values in stored["rows"].items():
                if name not in rows:
                    raise InputError(f"{self.rows_path} has {name}, which is no row; remove it")
                self.entries[name] = entry = _entry(rows[name], seed, values)
                image = stored["images"][entry.image]
                self.images[entry.image] = {key: image[key] for key in _OF_AN_IMAGE}
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise InputError(
                f"{self.rows_path} holds no rows of a matrix that this pqlab can read; "
                "mend it, or move it away"
            ) from None

    def filled(self) -> str:
        """The page's text, with the tables of its rows."""
        rows = self._rows()
        lines = tables.summary(rows, self.entries, self.images, self.settings)
        lines += ["", *tables.listing([row for row in rows if is_main(row.name)], self.entries)]
        return _BLOCK.sub(lambda block: "\n".join([block[1], *lines, "", block[2]]), self._text())

    def rewrite(self) -> None:
        """Bring the page up to its rows."""
        text = self.filled()
        with replacing(self.path) as file:
            file.write(text.encode())

    def save(self, images: tables.Images, entries: Mapping[str, Entry]) -> None:
        """Replace both files' results by these, which have the plan's settings."""
        self.settings = self._plan.settings
        done = [row for row in self._rows() if row.name in entries]
        done = [row for row in done if entries[row.name].verdict != ERROR]
        rows = {row.name: _values(entries[row.name]) for row in done}
        self.entries = {row.name: _entry(row, self._plan.seed, rows[row.name]) for row in done}
        self.images = {
            row.image: {key: images[row.image][key] for key in _OF_AN_IMAGE} for row in done
        }
        head = {"format": FORMAT, "format_version": FORMAT_VERSION, "simulated": True}
        head |= {"settings": self.settings, "columns": list(_COLUMNS)}
        text = _by_line(head).removesuffix("\n}")
        text += f',\n"images": {_by_line(self.images)},\n"rows": {_by_line(rows)}\n}}\n'
        with replacing(self.rows_path) as file:
            file.write(text.encode())
        self.rewrite()
