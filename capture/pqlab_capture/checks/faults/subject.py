"""A case on an image: injects its faults, and judges the runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.faults.result import Outcome
from pqlab_capture.checks.faults.case import CRASHED, HUNG, UNCHANGED, Case, Verdict, dangerous
from pqlab_capture.checks.faults.selection import by_address, scrambled
from pqlab_capture.errors import TargetError
from pqlab_sim import Image
from pqlab_sim.glitches import Ending, Endings, GlitchedCall, Times
from pqlab_sim.machine import Call

_REPEATED = dangerous("a seed, secret or noise polynomial is the same with other coins")
_STOPPED = {Ending.CRASHED.value: CRASHED, Ending.HUNG.value: HUNG}


def run_fault_free(image: Image, case: Case, max_cycles: int) -> tuple[Call, tuple[bytes, ...]]:
    """The call on the ordinary core, and its outputs."""
    machine = case.enter(image)
    call = machine.call(case.function, *case.arguments, max_cycles=max_cycles)
    return call, tuple(machine.read(*output) for output in case.outputs.values())


def checked_length(image: Image, case: Case, max_cycles: int) -> int:
    """The instructions of the fault-free call. Raises `TargetError` unless its result is right."""
    call, outputs = run_fault_free(image, case, max_cycles)
    verdict = case.judge(call.value, outputs)
    if verdict.outcome == Outcome.DANGEROUS:
        raise TargetError(
            f"no verdict: {case.function} meets the goal without any fault ({verdict.effect}); "
            "check the goal, the inputs and the code"
        )
    if verdict[:2] != UNCHANGED[:2]:
        raise TargetError(
            f"no verdict: without any fault, {case.function} does not give the reference's result "
            f"(status {call.value}; {verdict.effect}); run `pqlab kat`"
        )
    return call.instructions


@dataclass(frozen=True)
class Model:
    """What a fault is."""

    kind: str
    seed: int
    budget: int
    """A run that takes more instructions hangs."""
    max_cycles: int


@dataclass(frozen=True)
class Judged:
    """Of some faults."""

    verdicts: Sequence[Verdict]
    which: NDArray[np.intp]
    """For each fault, an index into `verdicts`."""


class Subject:
    """Threads may share it."""

    def __init__(self, image: Image, case: Case, model: Model) -> None:
        self.case = case
        self._model = model
        length = checked_length(image, case, model.max_cycles)
        outputs = list(case.outputs.values())
        self.call = GlitchedCall(case.enter(image), length, outputs, max(model.budget, length))
        self._twins = [Subject(image, twin, model) for twin in case.twins]
        self._twin_times = [_same_executions(self.call, t.call, model.kind) for t in self._twins]

    def endings(self, times: Times, plainly: bool = False) -> Endings:
        """How these faults end."""
        choices = scrambled(times, self._model.seed)
        return self.call.run(self._model.kind, times, choices, plainly=plainly)

    def judge(self, times: Times, plainly: bool = False) -> Judged:
        """Inject these faults, one in each run."""
        verdicts = self._verdicts(self.endings(times, plainly))
        for twin, twin_times in zip(self._twins, self._twin_times, strict=True):
            asked = np.flatnonzero([bool(v.secrets or v.suspicions) for v in verdicts])
            for index in asked[twin_times[times[asked]] < 0]:
                verdicts[index] = _compared(verdicts[index], UNCHANGED)
            asked = asked[twin_times[times[asked]] >= 0]
            choices = scrambled(times[asked], self._model.seed)
            theirs = twin_times[times[asked]].astype(np.uint32)
            endings = twin.call.run(self._model.kind, theirs, choices, plainly=plainly)
            for index, other in zip(asked, twin._verdicts(endings), strict=True):
                verdicts[index] = _compared(verdicts[index], other)
        numbers: dict[tuple[Outcome, str, bool], int] = {}
        final = (dangerous(min(v.suspicions)[0]) if v.suspicions else v for v in verdicts)
        which = [numbers.setdefault(verdict[:3], len(numbers)) for verdict in final]
        return Judged([Verdict(*each) for each in numbers], np.array(which, np.intp))

    def _verdicts(self, endings: Endings) -> list[Verdict]:
        def verdict(ending: int, value: int, *numbers: int) -> Verdict:
            if ending in _STOPPED:
                return _STOPPED[ending]
            return self.case.judge(value, list(map(list.__getitem__, endings.values, numbers)))

        rows = list(map(tuple, endings.rows.tolist()))
        distinct = {row: verdict(*row) for row in dict.fromkeys(rows)}
        return [distinct[row] for row in rows]


def _compared(verdict: Verdict, twin: Verdict) -> Verdict:
    if verdict.secrets & twin.secrets:
        return _REPEATED
    return Verdict(*verdict[:3], suspicions=verdict.suspicions & twin.suspicions)


def _same_executions(call: GlitchedCall, twin: GlitchedCall, kind: str) -> NDArray[np.int32]:
    """By time in `call`: when `twin` runs that address as often, or -1 if it does not."""
    (addresses, times), (theirs, their_times) = (
        by_address(each.addresses, np.flatnonzero(each.can_strike(kind))) for each in (call, twin)
    )
    found = np.full(len(call.addresses), -1, np.int32)
    edges = np.flatnonzero(np.diff(addresses, prepend=-1, append=-1))
    firsts, ends = (theirs.searchsorted(addresses[edges[:-1]], side) for side in ("left", "right"))
    for start, count, first, end in zip(edges[:-1], np.diff(edges), firsts, ends, strict=True):
        shared = min(count, end - first)
        found[times[start : start + shared]] = their_times[first : first + shared]
    return found
