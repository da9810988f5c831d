"""A whole simulated campaign: survey, run, test, and check the verdict."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from pqlab_analysis.cluster import Cluster
from pqlab_analysis.result import Result
from pqlab_analysis.scan import Criteria
from pqlab_analysis.soundness import findings as soundness
from pqlab_analysis.soundness.judge import judge
from pqlab_analysis.workers import available_cores
from pqlab_capture import draws
from pqlab_capture.campaign.simulated.assessment import Assessment
from pqlab_capture.campaign.simulated.caveats import find_caveats, unread_secrets
from pqlab_capture.campaign.simulated.control import Control
from pqlab_capture.campaign.simulated.findings import Findings
from pqlab_capture.campaign.simulated.frozen_leaks import without_frozen_leaks
from pqlab_capture.campaign.simulated.keep_traces import keep_traces
from pqlab_capture.campaign.simulated.remote import Remote
from pqlab_capture.campaign.simulated.runner import CHECKED_EVERY, Runner
from pqlab_capture.campaign.simulated.subject import Subject
from pqlab_capture.campaign.simulated.survey import survey
from pqlab_capture.campaign.simulated.totals import Totals
from pqlab_capture.campaign.simulated.trials import Trials
from pqlab_capture.campaign.store import Store, open_store
from pqlab_sim.lockstep import MODEL_VERSION, Recording
from pqlab_sim.placement import TITLES

Progress = Callable[[str, int, float | None], None]
"""Called with the phase, its traces done and the latest peak |t|."""


@dataclass(frozen=True)
class Plan:
    """How to test a subject."""

    traces: int
    directory: Path
    seed: int = 0
    recording: Recording = field(default_factory=Recording)
    criteria: Criteria = field(default_factory=Criteria)
    jobs: int = field(default_factory=available_cores)
    keep_traces: bool = False
    restart: bool = False
    choices: Mapping[str, str] = field(default_factory=dict)
    """What else was chosen for the subject; a stored campaign must match it."""
    scouts: int | None = None
    verdict_only: bool = False
    """Leave out what changes no test: the history of peaks, t.npy and the last checkpoint."""
    stop: threading.Event | None = None
    """Acts as Ctrl-C does, for a campaign that is not on the main thread."""
    cluster: Cluster | None = None
    """Runs the traces. The survey, the tests and `keep_traces` stay on this machine."""


def chosen_settings(experiment: str, variant: str, plan: Plan, seed: int) -> dict[str, Any]:
    """The settings that the user's options decide, whatever the firmware and the models."""
    recording = plan.recording
    return {
        "experiment": experiment,
        "variant": variant,
        "model": recording.model,
        "noise": float(recording.noise),
        "window": list(recording.window) if recording.window else None,
        "interrupts": recording.interrupts,
        "buffers": recording.buffers,
        "stack": recording.stack,
        "seed": seed,
        "stage": None,
        "classes": None,
        "scouts": plan.scouts,
        **plan.choices,
    }


class Campaign:
    """One subject under one plan."""

    def __init__(self, subject: Subject, plan: Plan, progress: Progress | None = None) -> None:
        if subject.machine.extra_ram and not plan.recording.buffers:
            # At its own address the data would share the flash's bus, which it does on no chip.
            plan = replace(plan, recording=replace(plan.recording, buffers="sram"))
        self._subject = subject
        self._plan = plan
        self._progress = progress or (lambda _phase, _done, _peak: None)
        self._lockstep = survey(subject, plan.recording, plan.seed, plan.scouts)
        self._unread = unread_secrets(subject, self._lockstep)
        self._remote: Remote | None = None
        if plan.cluster:
            self._remote = Remote(plan.cluster, subject, self._lockstep, plan.seed, plan.scouts)

    def _settings(self, seed: int) -> dict[str, Any]:
        """Everything that decides the traces. The first difference is the one reported."""
        subject = self._subject
        return chosen_settings(subject.feed.experiment.name, subject.variant, self._plan, seed) | {
            "firmware_identity": subject.identity,
            "firmware_sha256": subject.machine.image.sha256,
            "fixed_sha256": subject.feed.inputs.fixed_sha256(),
            "model_version": MODEL_VERSION,
            "layout": self._lockstep.layout.fingerprint,
        }

    def _findings(self) -> Findings:
        return Findings(self._lockstep.layout, self._lockstep.image, self._subject.stages)

    def _collect(self, store: Store, seed: int, phase: str, pool: ThreadPoolExecutor) -> Totals:
        totals = Totals(self._lockstep, store)
        plan, feed = self._plan, self._subject.feed
        runner = Runner(self._lockstep, feed, totals, seed, pool, plan.jobs, self._remote)
        runner.extend(plan.traces, partial(self._progress, phase), plan.stop, plan.verdict_only)
        return totals

    def _recurs(self, assessment: Assessment, pool: ThreadPoolExecutor) -> bool:
        plan = self._plan
        seed = draws.derive_seed(plan.seed, "confirmation")
        with open_store(plan.directory / "confirmation.zarr", self._settings(seed), True) as store:
            totals = self._collect(store, seed, "fresh seed", pool)
            return assessment.add_recurring(Assessment(totals, self._findings(), plan.criteria))

    def run(self, finish: Callable[[Result], Result] = lambda result: result) -> Result:
        """Begin, resume or extend the campaign. `finish` runs while its folder is still locked."""
        plan = self._plan
        settings = self._settings(plan.seed)
        with (
            open_store(plan.directory / "campaign.zarr", settings, plan.restart) as store,
            ThreadPoolExecutor(plan.jobs) as pool,
        ):
            tested = self._test(store, pool)
            result = self._checked(tested, pool)
            if plan.keep_traces:
                store.record_defects(result.defects, feigning=tested.leak and not result.leak)
            return finish(judge(result, soundness.Findings(coarse=not plan.recording.noise)))

    def _test(self, store: Store, pool: ThreadPoolExecutor) -> Result:
        plan = self._plan
        totals = self._collect(store, plan.seed, "traces", pool)
        findings = self._findings()
        if plan.keep_traces:
            stages = [(run.name, run.start, run.end) for run in findings.stages()]
            store.describe_traces(self._lockstep.layout.start, stages, self._setup(totals))
            keep_traces(
                self._lockstep,
                self._subject.feed,
                plan.seed,
                store,
                plan.traces,
                pool,
                plan.jobs,
                lambda done, peak: self._progress("storing", done, peak),
            )
        t_file = None if plan.verdict_only else plan.directory / "t.npy"
        assessment = Assessment(totals, findings, plan.criteria, t_file)
        doubtful = assessment.classic_hits and not assessment.leak
        recurred = None
        if doubtful and plan.criteria.threshold is None:
            recurred = self._recurs(assessment, pool)
        return self._result(totals, findings, assessment, recurred)

    def _checked(self, result: Result, pool: ThreadPoolExecutor) -> Result:
        """A leak must not rest on frozen state, and a pass must have been able to fail."""
        subject, trials = self._subject, Trials(self._plan, pool, self._progress)
        if not result.leak:
            caveats = Control(subject, self._lockstep, result, trials).run()
            defects = caveats.defects + result.defects
            return replace(result, defects=defects, setup=result.setup | caveats.setup)
        result = replace(result, warnings=result.warnings + self._unread)
        return without_frozen_leaks(result, subject, trials) if subject.is_call else result

    def _result(
        self, totals: Totals, findings: Findings, assessment: Assessment, recurred: bool | None
    ) -> Result:
        subject, plan, layout = self._subject, self._plan, self._lockstep.layout
        experiment = subject.feed.experiment
        caveats = find_caveats(self._lockstep, subject.feed, plan.seed, totals, assessment)
        identical = "classes" in plan.choices
        leaks = assessment.disagreements.leaks + findings.leaks()
        history = [point for point in totals.history if point[0] < plan.traces]
        return Result(
            experiment=experiment.name,
            variant=subject.variant + (", identical classes" if identical else ""),
            description=experiment.describe(identical),
            simulated=True,
            model=plan.recording.model,
            leak=assessment.leak or bool(recurred),
            verdict=assessment.verdict,
            class_names=experiment.class_names(identical),
            class_traces=totals.class_traces,
            cycles=max(layout.cycles, *assessment.lengths),
            cycles_covered=totals.cycles_covered(),
            peak_cycle=assessment.peak_cycle,
            envelope=assessment.envelope,
            detail=assessment.detail,
            history=[*history, (plan.traces, assessment.verdict.max_abs_t)],
            stages=findings.stages(),
            leaks=sorted(leaks, key=lambda leak: -abs(leak.t)),
            divergences=assessment.disagreements.divergences,
            classic_recurred=recurred,
            setup=self._setup(totals),
            warnings=subject.warnings + caveats.warnings,
            defects=caveats.defects,
        )

    def _setup(self, totals: Totals) -> dict[str, str]:
        subject, plan = self._subject, self._plan
        recording, image = plan.recording, subject.machine.image
        noise = f"Gaussian noise of {recording.noise:g}" if recording.noise else "no noise"
        setup = {
            "Target": "simulated STM32F405 (Cortex-M4)",
            "Firmware": f"build {subject.identity}" if subject.identity else image.path.name,
            "Image SHA-256": image.sha256,
            "Leakage model": f"{recording.model}, version {MODEL_VERSION}, {noise}",
            "Seed": str(plan.seed),
            "Outputs checked": f"one trace in {CHECKED_EVERY:,}"
            if subject.feed.experiment.expect
            else "none",
        }
        if script := subject.feed.script:
            setup["Replayed"] = f"{len(script.releases)} releases, checked in every trace"
        if recording.window:
            setup["Window"] = "cycles {} to {}".format(*recording.window)
        if recording.interrupts:
            served = " to ".join(f"{count:,}" for count in dict.fromkeys(totals.ticks()))
            setup["Interrupts"] = f"every {recording.interrupts:,} cycles, {served} served a trace"
        for area, memory in (("Buffers", recording.buffers), ("Stack", recording.stack)):
            if memory:
                setup[area] = f"in {TITLES[memory]}"
        return setup | {name.capitalize(): value for name, value in plan.choices.items()}
