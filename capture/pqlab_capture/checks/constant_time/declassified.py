"""Values that a user declares public from outside the code, by naming a place in it."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from pqlab_capture.described.description import MOST_BYTES, under
from pqlab_capture.errors import InputError
from pqlab_sim.taint import Marker, Tracker, Trail

_LINE = re.compile(r"([^@]+):([0-9]{1,9})")
_VALUE = re.compile(r"([^@:\s]+)(?:@r([0-3])(?::([1-9][0-9]{0,8}))?)?")


class Declassified:
    """Each place is one of these.

    - FUNCTION: the word that it returns.
    - FUNCTION@rN: that argument, as it is called. With :BYTES, so many bytes that it points to.
    - FILE:LINE: whatever the instructions of that line decide. The values stay secret.
    """

    def __init__(self, reasons: Mapping[str, str], tracker: Tracker) -> None:
        self.reasons = {place.strip(): why for place, why in reasons.items()}
        self._tracker, self._image = tracker, tracker.machine.image
        self._lines: dict[str, tuple[str, int]] = {}
        self._entries: dict[str, int] = {}
        for place in self.reasons:
            with under(f"declassify {place!r}"):
                self._add(place)

    def _add(self, place: str) -> None:
        if line := _LINE.fullmatch(place):
            self._lines[place] = line[1].replace("\\", "/"), int(line[2])
            return
        if not (value := _VALUE.fullmatch(place)) or int(value[3] or 0) > MOST_BYTES:
            raise InputError("write FUNCTION, FUNCTION@r0 to r3, FUNCTION@r0:BYTES or FILE:LINE")
        name, register, size = value.groups()
        namesakes = {each.address for each in self._image.symbols if each.name == name}
        if len(namesakes) > 1:
            raise InputError(f"{len(namesakes)} functions have that name; name a line instead")
        entry = self._image.function(name).address
        self._entries[place] = entry
        self._tracker.add(
            Marker(place, entry), int(register or 0), int(size or 0), on_return=register is None
        )

    def _line_at(self, address: int) -> str | None:
        here = self._image.locate(address)
        parts = PurePosixPath(here.file).parts
        for place, (file, line) in self._lines.items():
            wanted = PurePosixPath(file).parts
            if line == here.line and parts[-len(wanted) :] == wanted:
                return place
        return None

    def excuse(self, trail: Trail) -> Trail:
        """The same, with the findings on declassified lines as releases."""
        findings, releases = Counter(trail.findings), Counter(trail.releases)
        for kind, address in trail.findings if self._lines else ():
            if place := self._line_at(address):
                releases[Marker(place, address)] += findings.pop((kind, address))
        return replace(trail, findings=findings, releases=releases)

    def require_reached(self) -> None:
        """Refuse a place that never ran, as after the code has changed."""
        visited = set(self._tracker.visited())
        reached = {place for place, entry in self._entries.items() if entry in visited}
        reached |= {self._line_at(address) or "" for address in visited if self._lines}
        if missed := [place for place in self.reasons if place not in reached]:
            raise InputError(
                f"declassify {missed[0]!r}: no code there ran; name a line as a finding gives it, "
                "or a function that is called and not inlined"
            )
