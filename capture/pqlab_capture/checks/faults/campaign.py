"""A goal's faults on one image: which they are, their runs, and the result."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from pqlab_analysis.faults.result import CaseResult, FaultResult
from pqlab_analysis.workers import Threads, Workers, in_order, open_cluster
from pqlab_capture.campaign.interrupts import deferred_interrupts
from pqlab_capture.campaign.simulated.findings import place
from pqlab_capture.checks.faults import remote
from pqlab_capture.checks.faults.caller import CALLER_PREFIX
from pqlab_capture.checks.faults.case import Case, Goal
from pqlab_capture.checks.faults.selection import (
    Mask,
    Restriction,
    sample,
    scrambled,
    spread_sample,
    where,
)
from pqlab_capture.checks.faults.stages import Stages, find_stages, require_known
from pqlab_capture.checks.faults.store import Store, fingerprint
from pqlab_capture.checks.faults.subject import Judged, Model, Subject
from pqlab_capture.checks.faults.tally import Tally
from pqlab_capture.errors import InputError, TargetError
from pqlab_sim import Image
from pqlab_sim.glitches import MODEL_VERSION, Ending, Times

Progress = Callable[[int, int, int], None]
"""Called with the faults that are done, those in all, and the dangerous ones so far."""

CHECKPOINT_SECONDS = 10.0

_PASS_FAULTS = 63  # one lane stays fault-free
_TASK_STEPS = 60_000_000  # of all lanes at once: some tenths of a second
_FEWEST_PASSES, _MOST_PASSES = 16, 64


@dataclass(frozen=True)
class Code:
    """What is faulted."""

    name: str
    variant: str
    image: Image
    goal: Goal
    setup: Mapping[str, str]
    marked: Image | None = None
    """Of the library: its build with the stages' markers."""
    layout: Mapping[str, str] = field(default_factory=dict)
    """Of a user's function: more rows for the report, which a stored campaign need not match."""


class Campaign:
    """Some cases of `code`, with their fault-free runs."""

    def __init__(self, code: Code, cases: Sequence[Case], model: Model, limit: Restriction) -> None:
        self._code, self._model, self._limit = code, model, limit
        self._subjects = [Subject(code.image, case, model) for case in cases]
        self._stages = [
            find_stages(code.image, each.call, code.marked, each.case) if code.marked else Stages()
            for each in self._subjects
        ]
        require_known(limit.stages, self._stages)
        self._allowed = list(map(self._allow, self._subjects, self._stages))
        self._tally = Tally({each.case.name: len(each.call.addresses) for each in self._subjects})

    def _allow(self, subject: Subject, stages: Stages) -> Mask:
        image, limit, addresses = self._code.image, self._limit, subject.call.addresses

        def admits(address: int) -> bool:
            is_callers = self._code.marked and image.function_at(address).startswith(CALLER_PREFIX)
            return not is_callers and limit.admits(image, address)

        allowed = subject.call.can_strike(self._model.kind) & where(addresses, admits)
        if limit.stages:
            allowed &= stages.mask(limit.stages, len(allowed))
        if limit.window:
            allowed[: limit.window[0]] = False
            allowed[len(allowed) if limit.window[1] is None else limit.window[1] :] = False
        return allowed

    def _times(self, executions: int | None) -> list[Times]:
        if executions is None:
            return [np.flatnonzero(allowed).astype(np.uint32) for allowed in self._allowed]
        runs = [(s.call.addresses, a) for s, a in zip(self._subjects, self._allowed, strict=True)]
        if self._code.goal.shares_sample:
            return spread_sample(runs, executions, self._model.seed)
        return [sample(*run, executions, self._model.seed) for run in runs]

    def _tasks(self, executions: int | None) -> list[tuple[int, Times]]:
        """Shuffled, since early faults take longest: the first tasks then give a fair estimate."""
        tasks = []
        for number, times in enumerate(self._times(executions)):
            subject = self._subjects[number]
            length = len(subject.call.addresses)
            passes = min(max(_TASK_STEPS // length, _FEWEST_PASSES), _MOST_PASSES)
            size = passes * (_PASS_FAULTS if subject.call.is_fast else 1)
            tasks += [(number, times[at : at + size]) for at in range(0, len(times), size)]
        if not tasks:
            raise TargetError(
                "no verdict: there is no instruction to strike"
                + (f" in {self._limit}; widen that" if str(self._limit) else "; use --kind skip")
            )
        return [tasks[i] for i in np.argsort(scrambled(np.arange(len(tasks)), 0), kind="stable")]

    def _settings(
        self, executions: int | None, tasks: Sequence[tuple[int, Times]]
    ) -> dict[str, object]:
        """The first that differs is named in the refusal, so causes come before their effects."""
        cases = [subject.case for subject in self._subjects]
        return {
            "operation": self._code.name,
            "variant": self._code.variant,
            "fault model": MODEL_VERSION,
            **self._code.setup,
            "goal": self._code.goal.text,
            "kind": self._model.kind,
            "seed": self._model.seed,
            "budget": self._model.budget,
            "executions": executions or "all",
            "restriction": str(self._limit) or "none",
            "cases": ", ".join(case.name for case in cases),
            "inputs": fingerprint(
                repr([(c.arguments, c.memory, c.outputs) for c in cases]).encode()
            ),
            "faults": fingerprint(*(times.tobytes() for _, times in tasks)),
        }

    @contextmanager
    def _workers(self, jobs: int, scheduler: str | None) -> Iterator[Workers]:
        with open_cluster(scheduler) as cluster, ThreadPoolExecutor(jobs) as pool:
            if cluster is not None:
                yield remote.Remote(cluster, self._code.image, self._subjects, self._model)
                return
            try:  # some tasks wait, so that a slow one keeps no thread idle
                yield Threads(pool, 4 * jobs)
            finally:
                pool.shutdown(cancel_futures=True)

    def run(
        self,
        executions: int | None,
        store: Store | None,
        jobs: int,
        scheduler: str | None,
        progress: Progress,
    ) -> FaultResult:
        """Strike so many executions of each address, or all. Ctrl-C saves the campaign first."""
        tasks, tally, done = self._tasks(executions), self._tally, 0
        if store and (stored := store.resume(self._settings(executions, tasks))):
            done = stored["tasks"]
            tally.restore(stored["tally"])
        total, left = sum(len(times) for _, times in tasks), tasks[done:]
        progress(tally.faults, total, tally.dangerous)
        calls = (
            partial(self._subjects[case].judge, times)
            if scheduler is None
            else partial(remote.faults, case, times)
            for case, times in left
        )
        due = time.monotonic() + CHECKPOINT_SECONDS
        with self._workers(jobs, scheduler) as workers, deferred_interrupts() as interrupted:
            try:
                for (case, times), judged in zip(left, in_order(workers, calls), strict=True):
                    self._add(case, times, judged)
                    done += 1
                    progress(tally.faults, total, tally.dangerous)
                    if interrupted.is_set():
                        break
                    if store and time.monotonic() >= due:
                        store.save({"tasks": done, "tally": tally.to_json()})
                        due = time.monotonic() + CHECKPOINT_SECONDS
            finally:  # unless a second Ctrl-C has struck in the middle of a task's sums
                if store and tally.faults == sum(len(times) for _, times in tasks[:done]):
                    store.save({"tasks": done, "tally": tally.to_json()})
        return self._result({})

    def _add(self, case: int, times: Times, judged: Judged) -> None:
        subject = self._subjects[case]
        self._tally.add(
            subject.case.name, times, judged, subject.call.addresses, self._stages[case]
        )

    def replay(self, moment: int) -> FaultResult:
        """One fault in the first case, on the ordinary core from the call's entry."""
        subject, allowed = self._subjects[0], self._allowed[0]
        if moment >= len(allowed) or not allowed[moment]:
            raise InputError(
                f"no fault can strike at {moment}, of {len(allowed):,} instructions; "
                "take --replay from a report of the same code and options"
            )
        times = np.array([moment], np.uint32)
        self._add(0, times, subject.judge(times, plainly=True))
        endings = subject.endings(times, plainly=True)
        ending, value, *numbers = endings.rows[0].tolist()
        at = place(self._code.image, int(subject.call.addresses[moment]))
        details = {"where": str(self._code.image.locate(at.address)), "instruction": at.instruction}
        details |= {"stage": self._stages[0].at(times)[0], "ending": Ending(ending).name.lower()}
        if ending == Ending.RETURNED:
            details["r0"] = f"{value:#x}"
            for name, values, n in zip(subject.case.outputs, endings.values, numbers, strict=True):
                details[f"output {name}"] = values[n].hex()
        return self._result(details)

    def _result(self, replayed: Mapping[str, str]) -> FaultResult:
        code, model = self._code, self._model
        cases = [
            CaseResult(c.name, c.description, len(a), int(a.sum()), self._tally.histogram(c.name))
            for c, a in zip((each.case for each in self._subjects), self._allowed, strict=True)
        ]
        limits = {"Seed": str(model.seed), "Hang": f"after {model.budget:,} instructions"}
        return FaultResult(
            name=code.name,
            variant=code.variant,
            goal=code.goal.text,
            kind=model.kind,
            cases=cases,
            effects=self._tally.effects(),
            findings=self._tally.findings(code.image),
            restriction=str(self._limit),
            setup={**code.setup, **code.layout, **limits},
            replayed=replayed,
        )
