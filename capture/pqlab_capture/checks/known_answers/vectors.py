"""Reads known-answer files: `SCHEME.OPERATION.jsonl`, with one JSON object a line."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from pqlab_analysis.decoding import decode
from pqlab_capture.errors import InputError

# Anything may follow the operation, such as the " (1)" of a second download.
_FILE_NAME = re.compile(r"([a-z0-9-]+)\.([a-z0-9]+(?:-[a-z0-9]+)*).*\.(?:jsonl|ndjson|json)")
_OF_VECTORS = re.compile(r"\.(?:jsonl?|ndjson|rsp|req|kat)\b")
_NO_VECTORS = re.compile(
    r"(?:.*[._ -])?(?:readme|licen[cs]es?|copying|copyright|notices?|authors|changelog)"
    r"(?:[._ -].*)?|.*\.(?:md|rst|py|pyc|sh|c|h|log)|makefile|thumbs\.db|desktop\.ini"
    r"|(?:md5|sha\d+)sums(?:\.txt)?"
)
_LINE_END = re.compile(r"\r*\n|\r")
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}


@dataclass(frozen=True)
class Case:
    """One test of a file. `place` says where it is, such as "FILE:LINE"."""

    name: str
    place: str
    fields: Mapping[str, object]
    named_by_file: bool = True
    """Whether the file's name says which fields it needs."""

    def has(self, field: str) -> bool:
        """Whether the field is there, and not null."""
        return self.fields.get(field) is not None

    def text(self, field: str) -> str:
        """Return the field as it is written."""
        return str(self._written(field)).strip()

    def word(self, field: str, choices: Collection[str]) -> str:
        """Return which of the lower-case `choices` the field is."""
        word = self.text(field).lower()
        if word not in choices:
            raise InputError(
                f"{self.place}: {field!r} is {word[:20]!r}; write one of {', '.join(choices)}"
            )
        return word

    def truth(self, field: str) -> bool:
        """Return a field that is true or false."""
        return _TRUTHS[self.word(field, _TRUTHS)]

    def value(self, field: str, size: int | None = None) -> bytes:
        """Return a field of `size` bytes or of any, written as hex or as a list of hex strings."""
        written = self._written(field)
        parts = written if isinstance(written, list) else [written]
        value = b"".join(self._from_hex(field, part) for part in parts)
        if size is not None and len(value) != size:
            raise InputError(
                f"{self.place}: {field!r} has {len(value)} bytes, not {size}; "
                "correct it, or the scheme in the file's name"
            )
        return value

    def _written(self, field: str) -> object:
        if field not in self.fields:
            other = ", or correct the operation in the file's name" if self.named_by_file else ""
            raise InputError(f"{self.place}: the field {field!r} is missing; add it{other}")
        return self.fields[field]

    def _from_hex(self, field: str, text: object) -> bytes:
        if isinstance(text, str):
            digits = "".join(text.lower().split()).removeprefix("0x")
            if len(digits) % 2 == 0 and re.fullmatch("[0-9a-f]*", digits):
                return bytes.fromhex(digits)
        raise InputError(f"{self.place}: {field!r} is not hex; write two digits a byte, in quotes")


@dataclass(frozen=True)
class VectorFile:
    """The cases of one operation of one scheme."""

    path: Path
    scheme: str
    operation: str
    cases: list[Case]


def expand_folders(paths: Iterable[Path]) -> list[Path]:
    """Replace each folder by the files in and below it, but for documents and scripts.

    That includes those which `read_vectors` refuses, so that none is passed over in silence.
    """
    files = []
    for path in paths:
        found = list(_candidates(path, set())) if path.is_dir() else [path]
        if not found:
            raise InputError(f"the folder {path} has no .jsonl files; name a vector file")
        files += found
    return files


def _candidates(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise InputError(f"cannot read {folder} ({error.strerror}); name vector files") from error
    for path in entries:
        if path.is_dir():
            yield from _candidates(path, seen)
        elif _OF_VECTORS.search(name := path.name.lower()) or not _NO_VECTORS.fullmatch(name):
            yield path


def read_vectors(path: Path) -> VectorFile:
    """Read a file in any common encoding, with any line ends; ignore blank lines."""
    name = _FILE_NAME.fullmatch(path.name.lower())
    # What has no such name may be of any size, or a pipe.
    text = read_text(path) if name or not path.exists() else ""
    if name is None:
        raise InputError(
            f"{path}: the name gives no scheme and operation of a JSON Lines file; "
            "name it like saber.decaps.jsonl, give ACVP's or Wycheproof's .json, or leave it out"
        )
    # Files that were joined together may have a byte order mark on any line.
    lines = (line.lstrip("\ufeff").strip() for line in _LINE_END.split(text))
    cases = [_parse(line, path, number) for number, line in enumerate(lines, 1) if line]
    if not cases:
        raise InputError(f"{path} has no cases; write one JSON object a line")
    return VectorFile(path, name[1], name[2], cases)


def read_text(path: Path) -> str:
    """The text of a file in any common encoding."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}); name a vector file") from error


def parse_json(text: str, place: str, remedy: str) -> object:
    """Parse JSON in which no key has two values."""

    def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        fields: dict[str, object] = {}
        for key, value in pairs:
            if fields.setdefault(key, value) != value:
                raise InputError(f"{place}: {key!r} has two values; remove one")
        return fields

    try:
        # Hex without quotes can be a number with more digits than int() takes.
        return json.loads(text, object_pairs_hook=without_repeats, parse_int=Decimal)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        cause = f"{error.msg.removesuffix(' at')} at {line}column {error.colno}"
        raise InputError(f"{place}: not JSON ({cause}); {remedy}") from None
    except RecursionError:
        raise InputError(f"{place}: nested too deeply; {remedy}") from None


def _parse(line: str, path: Path, number: int) -> Case:
    place, remedy = f"{path}:{number}", "write one whole JSON object a line"
    fields = parse_json(line, place, remedy)
    if not isinstance(fields, dict):
        raise InputError(f"{place}: not a JSON object; {remedy}")
    return Case(str(fields.get("id", f"line {number}")), place, fields)
