"""The file from which a campaign resumes."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pqlab_analysis.faults.report import COMMAND, FILES
from pqlab_analysis.files import replacing
from pqlab_analysis.ledger import Ledger
from pqlab_capture.campaign.store_folder import locked
from pqlab_capture.campaign.store_settings import require_same_settings
from pqlab_capture.errors import InputError

NAME = "faults.json"
_FORMAT, _VERSION = "pqlab-faults", 1


class Store:
    """Use `open_store`. The folder's ledger vouches for the file's content."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._header: dict[str, object] = {}

    def resume(self, settings: Mapping[str, object]) -> dict[str, Any] | None:
        """What `save` was last given, if anything. Other settings are refused."""
        self._header = {"format": _FORMAT, "version": _VERSION, "settings": settings}
        if not self._path.exists() or not (content := self._path.read_bytes()):
            return None
        stored: dict[str, Any] = json.loads(content)
        if stored["version"] > _VERSION:
            raise InputError(f"{self._path} is from a newer pqlab; upgrade, or use another --out")
        require_same_settings(self._path, stored, settings)
        return stored

    def save(self, state: Mapping[str, object]) -> None:
        """Replace the file, so that a kill leaves the old one or the new."""
        with replacing(self._path) as file:
            file.write(json.dumps({**self._header, **state}).encode())


def fingerprint(*parts: bytes) -> str:
    """A short name for some content, as a setting."""
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


@contextmanager
def open_store(folder: Path, restart: bool) -> Iterator[Store]:
    """Lock the folder, and refuse now what would stop the report at the end."""
    with locked(folder / NAME):
        ledger = Ledger(folder)
        ledger.reserve(COMMAND, (*FILES, NAME))
        if restart:
            ledger.remove_own(COMMAND, (*FILES, NAME))
        yield Store(folder / NAME)
