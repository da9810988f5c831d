"""The stages of a call in a build without markers.

Markers are calls, and would change the code that is faulted. So a second build, with markers, runs
the same call once. A stage is then taken to begin where both builds next enter the same function.
"""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pqlab_capture.campaign.plan import parse_stage
from pqlab_capture.checks.faults.case import Case
from pqlab_capture.checks.faults.selection import Mask, by_address
from pqlab_capture.errors import InputError
from pqlab_sim import Event, Image
from pqlab_sim.glitches import GlitchedCall, Times
from pqlab_sim.machine import MAX_CYCLES


@dataclass(frozen=True)
class Stages:
    """Each run of a stage, in order. The first starts at time 0."""

    starts: Sequence[int] = (0,)
    names: Sequence[str] = ("",)

    def at(self, times: Times) -> list[str]:
        """The stage at each time."""
        return [self.names[run] for run in np.searchsorted(self.starts, times, "right") - 1]

    def mask(self, wanted: Sequence[str], length: int) -> Mask:
        """By time, whether one of these stages runs. Each is NAME, or NAME:K for its run K."""
        mask, ends = np.zeros(length, bool), [*self.starts[1:], length]
        for text in wanted:
            name, number = parse_stage(text) or (None, 0)
            runs = [run for run, each in enumerate(self.names) if name in (each, None)]
            for run in runs[number : number + 1] if ":" in text else runs:
                mask[self.starts[run] : ends[run]] = True
        return mask


def require_known(wanted: Sequence[str], stages: Sequence[Stages]) -> None:
    """Refuse a stage that no case has."""
    names = list(dict.fromkeys(name for each in stages for name in each.names))
    for name, _ in filter(None, map(parse_stage, wanted)):
        if name not in names:
            close = difflib.get_close_matches(name, names, 1)
            hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(names)}"
            raise InputError(f"the operation has no stage {name!r}; {hint}")


def _entries(image: Image, addresses: NDArray[np.uint32]) -> dict[str, Times]:
    """The times at which each function is entered, unless it has a namesake."""
    starts = np.array([function.address for function in image.functions], np.uint32)
    ordered, times = by_address(addresses, np.flatnonzero(np.isin(addresses, starts)))
    names = [function.name for function in image.functions]
    spans = zip(ordered.searchsorted(starts), ordered.searchsorted(starts, "right"), strict=True)
    return {n: times[a:b] for n, (a, b) in zip(names, spans, strict=True) if names.count(n) == 1}


def find_stages(image: Image, call: GlitchedCall, marked: Image, case: Case) -> Stages:
    """`call` is the case on `image`, and `marked` is the build with markers."""
    listed = marked.symbol("caller_stage_names")
    known = marked.bytes_at(listed.address, listed.size - 1).decode().split()
    machine = case.enter(marked)
    machine.watch_stages(marked.symbol("caller_stage").address)
    marks, names = [], [known[0]]
    while machine.run(MAX_CYCLES, Event.STAGE_MARKED | Event.RETURNED) == Event.STAGE_MARKED:
        marks.append(machine.instructions)
        names.append(known[machine.read("caller_stage", 1)[0]])
    lab_call = GlitchedCall(case.enter(marked), machine.instructions, [])
    ours, theirs = _entries(image, call.addresses), _entries(marked, lab_call.addresses)
    shared = [name for name in ours if name in theirs and len(ours[name]) == len(theirs[name])]
    ends = [len(call.addresses)], [machine.instructions]
    our_times, their_times = (
        np.sort(np.concatenate([*(entries[name] for name in shared), end]))
        for entries, end in zip((ours, theirs), ends, strict=True)
    )
    return Stages([0, *our_times[their_times.searchsorted(marks)].tolist()], names)
