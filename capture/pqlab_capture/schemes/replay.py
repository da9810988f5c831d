"""Replay's script and audit: what masked code may recombine, and whether it kept to that."""

import enum
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pqlab_capture.device.description import Operation
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import TargetError
from pqlab_sim import Image

SCRIPT, AUDIT = "script", "audit"
"""The names of the two buffers."""


class ReplayError(TargetError):
    """The firmware released something else than the standard's public transcript."""


class Tag(enum.IntEnum):
    """PQLAB_RELEASES of pqlab/lab.h."""

    MATRIX_SEED = 0
    PUBLIC_KEY = 1
    CIPHERTEXT = 2
    EXPORT = 3
    REJECTED_NIBBLES = 4
    W1 = 5
    BOUND = 6
    Z = 7
    R0 = 8
    SEED_CHECK = 9
    KEY_CHECK = 10


@dataclass(frozen=True)
class Release:
    """One value that may leave its shares."""

    tag: Tag
    value: bytes


def seed_checks(coin_bytes: int) -> list[Release]:
    """The two verdicts that each seed of 32 bytes is not zero. A replay that is told so goes on,
    even where the seed under test is zero."""
    return [Release(Tag.SEED_CHECK, bytes(4))] * 2 * (coin_bytes // 32)


KEY_IS_SOUND = Release(Tag.KEY_CHECK, b"\xff" * 4)
"""All that the check of a sound key releases."""


def _describe(tag: int, length: int) -> str:
    name = Tag(tag).name.lower().replace("_", "-") if tag < len(Tag) else tag
    return f"{length} bytes tagged {name!r}"


class Script:
    """The releases that `operation` must make, in order. `image` serves to locate a caller."""

    def __init__(
        self,
        operation: Operation,
        releases: Sequence[Release],
        image: Image | str | os.PathLike[str] | None,
    ) -> None:
        self.releases = releases
        self._operation = operation
        self._image = image
        entries = b"".join(
            len(each.value).to_bytes(2, "little") + bytes([each.tag, 1]) + each.value
            for each in releases
        )
        self.encoded = entries.ljust(operation.buffers[SCRIPT].size, b"\0")

    def check(self, audits: Bytes) -> None:
        """Raise ReplayError unless each row is the audit of a run that kept to the script."""
        words = np.ascontiguousarray(audits).view("<u4")
        wrong = (words[:, :3] != (1, len(self.releases), 0)).any(axis=1)
        if wrong.any():
            raise ReplayError(f"{self._operation} {self._fault(words[wrong][0].tolist())}")

    def _fault(self, audit: list[int]) -> str:
        replayed, matched, unexpected, tag, length, caller = audit[:6]
        if not replayed:
            return "failed or did not replay, so its traces mean nothing; try `pqlab kat --masked`"
        due = "nothing more" if matched else "no release"
        if matched < len(self.releases):
            entry = self.releases[matched]
            due = f"{_describe(entry.tag, len(entry.value))} (entry {matched})"
        if unexpected:
            return (
                f"released {_describe(tag, length)} from {self._locate(caller)}, where the "
                f"standard's transcript has {due}; keep that value in shares"
            )
        last = f"its last release was from {self._locate(caller)}" if matched else "it made none"
        return f"never released {due}, and {last}; recombine only in pqlab_masked_release"

    def _locate(self, return_address: int) -> str:
        call = (return_address & ~1) - 2
        if self._image is None:
            return f"{call:#010x} (add --image for its source line)"
        image = self._image if isinstance(self._image, Image) else Image(self._image)
        return str(image.locate(call))
