"""The simulator as a campaign's source of traces."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

from pqlab_analysis.result import Result
from pqlab_analysis.soundness import findings as soundness
from pqlab_capture.campaign.assessment import Assessment
from pqlab_capture.campaign.plan import Plan
from pqlab_capture.campaign.progress import Notify, Phase, Progress, ignore
from pqlab_capture.campaign.simulated import keep_traces
from pqlab_capture.campaign.simulated.caveats import find_caveats, unread_secrets
from pqlab_capture.campaign.simulated.checkpoints import empty_checkpoint
from pqlab_capture.campaign.simulated.control import Control
from pqlab_capture.campaign.simulated.estimate import estimate
from pqlab_capture.campaign.simulated.evidence import SimulatedEvidence
from pqlab_capture.campaign.simulated.findings import Findings
from pqlab_capture.campaign.simulated.frozen_leaks import without_frozen_leaks
from pqlab_capture.campaign.simulated.remote import Remote
from pqlab_capture.campaign.simulated.runner import Runner
from pqlab_capture.campaign.simulated.simulation import Simulation
from pqlab_capture.campaign.simulated.subject import Subject
from pqlab_capture.campaign.simulated.survey import survey
from pqlab_capture.campaign.simulated.tasks import CHECKED_EVERY
from pqlab_capture.campaign.simulated.totals import Totals
from pqlab_capture.campaign.simulated.trials import Trials
from pqlab_capture.campaign.source import Source
from pqlab_capture.campaign.store import Store
from pqlab_sim.chip_power import ChipPower
from pqlab_sim.cores import DEFAULT_CORE
from pqlab_sim.lockstep import MODEL_VERSION
from pqlab_sim.placement import TITLES
from pqlab_sim.tally import Kind


def _assumptions(chip: ChipPower | None) -> list[str]:
    if not chip or not chip.assumed:
        return []
    return [
        f"The chip profile has no weights for {', '.join(chip.assumed)}. Each is taken to be as "
        "strong as its strongest term."
    ]


def _from_to(counts: list[int]) -> str:
    return " to ".join(f"{count:,}" for count in dict.fromkeys(counts))


class SimulatedSource(Source[SimulatedEvidence]):
    """Surveys the subject when it is made.

    Attributes:
        ticks: The fewest that a trace of the campaign has served, and the fewest of the kernel's.
    """

    simulated = True

    def __init__(
        self,
        subject: Subject,
        plan: Plan,
        simulation: Simulation,
        progress: Progress | None = None,
        notify: Notify | None = None,
    ) -> None:
        super().__init__(subject.design, plan, simulation.recording.model)
        simulation = simulation.recording_with(window=plan.window)
        if subject.machine.extra_ram and not simulation.recording.buffers:
            # At its own address the data would share the flash's bus, which it does on no chip.
            simulation = simulation.recording_with(buffers="sram")
        self.ticks = (0, 0)
        self._subject = subject
        self._simulation = simulation
        self._progress = progress or ignore
        scouts = simulation.scouts
        self._awaits_estimate = notify
        self._lockstep = survey(subject, simulation.recording, plan.seed, scouts, self._surveyed)
        self._unread = unread_secrets(subject, self._lockstep)
        self._remote: Remote | None = None
        if simulation.cluster:
            self._remote = Remote(simulation.cluster, subject, self._lockstep, plan.seed, scouts)
        self._pool = ThreadPoolExecutor(simulation.jobs)

    @property
    def writes_t(self) -> bool:
        return not self._simulation.verdict_only

    def settings(self, seed: int) -> dict[str, Any]:
        subject = self._subject
        return self._simulation.settings(self.design, self.plan, seed) | {
            "wait_states": subject.machine.wait_states or None,
            "firmware_identity": subject.identity,
            "firmware_sha256": subject.machine.image.sha256,
            "fixed_sha256": subject.feed.inputs.fixed_sha256(),
            "model_version": MODEL_VERSION,
            "layout": self._lockstep.layout.fingerprint,
        }

    def begin(self) -> dict[str, Any]:
        return empty_checkpoint()

    def resume(self, store: Store) -> None:
        store.upgrade()

    def begin_confirmation(self, saved: int) -> dict[str, Any]:
        return empty_checkpoint()

    def collect(self, store: Store, seed: int, phase: Phase) -> SimulatedEvidence:
        lockstep, feed, simulation = self._lockstep, self._subject.feed, self._simulation
        traces, pool, jobs = self.plan.traces, self._pool, simulation.jobs
        totals = Totals(lockstep, store)
        memory = simulation.memory_bytes
        runner = Runner(lockstep, feed, totals, seed, pool, jobs, self._remote, memory)
        runner.extend(
            traces, partial(self._progress, phase), simulation.stop, simulation.verdict_only
        )
        findings = Findings(lockstep.layout, lockstep.image, self._subject.stages)
        if simulation.keep_traces and phase is Phase.TRACES:
            setup, storing = self._setup(totals), partial(self._progress, Phase.STORING)
            keep_traces.describe(store, lockstep.layout.start, findings.stages(), setup)
            keep_traces.keep(lockstep, feed, seed, store, traces, pool, jobs, storing)
        only_loud = simulation.verdict_only and phase is Phase.TRACES
        return SimulatedEvidence(totals, findings, self.plan.criteria if only_loud else None)

    def conclude(
        self, result: Result, store: Store, evidence: SimulatedEvidence, assessment: Assessment
    ) -> tuple[Result, soundness.Findings]:
        subject, simulation = self._subject, self._simulation
        caveats = find_caveats(self._lockstep, subject.feed, self.plan.seed, evidence, assessment)
        own, kernel = (evidence.totals.ticks(kind) for kind in (Kind.TICKS, Kind.KERNEL_TICKS))
        self.ticks = min(own, default=0), min(kernel, default=0)
        chip = simulation.recording.chip
        tested = replace(
            result,
            setup=self._setup(evidence.totals),
            warnings=subject.warnings + caveats.warnings + _assumptions(chip),
            defects=caveats.defects,
            chip=chip.name if chip else "",
        )
        result = self._checked(tested)
        if simulation.keep_traces:
            feigning = tested.leak and not result.leak
            keep_traces.record_defects(store, result.defects, feigning=feigning)
        return result, soundness.Findings(coarse=not (simulation.recording.noise or chip))

    def close(self) -> None:
        self._pool.shutdown()

    def _surveyed(self, steps: int) -> None:
        notify, self._awaits_estimate = self._awaits_estimate, None
        seed, traces = self.plan.seed, self.plan.traces
        if notify and (line := estimate(self._subject, self._simulation, seed, traces, steps)):
            notify(line)
        self._progress(Phase.SURVEY, 0, None)

    def _checked(self, result: Result) -> Result:
        """A leak must not rest on frozen state, and a pass must have been able to fail."""
        subject = self._subject
        trials = Trials(self.plan, self._simulation, self._pool, self._progress)
        if not result.leak:
            caveats = Control(subject, self._lockstep, result, trials).run()
            defects = caveats.defects + result.defects
            return replace(result, defects=defects, setup=result.setup | caveats.setup)
        result = replace(result, warnings=result.warnings + self._unread)
        return without_frozen_leaks(result, subject, trials) if subject.is_call else result

    def _setup(self, totals: Totals) -> dict[str, str]:
        subject, plan = self._subject, self.plan
        recording, image = self._simulation.recording, subject.machine.image
        noise = f"Gaussian noise of {recording.noise:g}" if recording.noise else "no noise"
        if recording.chip:
            noise = f"with the weights and the noise of {recording.chip.name}"
        setup = {
            "Target": f"simulated {image.core.chip} ({image.core.title})",
            "Firmware": f"build {subject.identity}" if subject.identity else image.path.name,
            "Image SHA-256": image.sha256,
            "Leakage model": f"{recording.model}, version {MODEL_VERSION}, {noise}",
            "Seed": str(plan.seed),
            "Outputs checked": f"one trace in {CHECKED_EVERY:,}"
            if subject.feed.experiment.expect
            else "none",
        }
        setup |= subject.setup
        if image.core != DEFAULT_CORE:
            setup["Evidence"] = (
                f"the model has the {DEFAULT_CORE.title}'s terms, and no measurement of a "
                f"{image.core.title} supports it"
            )
        if image.compilers:
            setup["Built by"] = image.compilers
        if count := subject.machine.wait_states:
            setup["Flash wait states"] = str(count)
        if script := subject.feed.script:
            setup["Replayed"] = f"{len(script.releases)} releases, checked in every trace"
        if recording.window:
            setup["Window"] = "cycles {} to {}".format(*recording.window)
        if recording.interrupts:
            served = _from_to(totals.ticks())
            setup["Interrupts"] = f"every {recording.interrupts:,} cycles, {served} served a trace"
        if kernel_ticks := totals.ticks(Kind.KERNEL_TICKS):
            setup["Kernel ticks"] = f"{_from_to(kernel_ticks)} a trace, each with a context switch"
        for area, memory in (("Buffers", recording.buffers), ("Stack", recording.stack)):
            if memory:
                setup[area] = f"in {TITLES[memory]}"
        settings = self.settings(plan.seed)
        chosen = {"Classes": "classes", "Stage": "stage", "Inputs": "inputs"}
        return setup | {label: settings[key] for label, key in chosen.items() if settings.get(key)}
