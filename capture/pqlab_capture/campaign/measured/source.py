"""A bench as a campaign's source of traces: survey it, estimate the cost, and capture."""

from dataclasses import replace
from functools import partial
from typing import Any

from pqlab_analysis.result import Result
from pqlab_analysis.soundness.findings import Findings
from pqlab_analysis.traces.campaign import CAMPAIGN, CONFIRMATION
from pqlab_analysis.traces.campaign.calibration import Calibration, Coverage
from pqlab_capture.campaign.assessment import Assessment
from pqlab_capture.campaign.measured import cost, gain, outcome
from pqlab_capture.campaign.measured.bench_choices import BenchChoices
from pqlab_capture.campaign.measured.evidence import MeasuredEvidence
from pqlab_capture.campaign.measured.pilots import Pilots
from pqlab_capture.campaign.measured.recorder import Recorder
from pqlab_capture.campaign.measured.review import review
from pqlab_capture.campaign.measured.rig import Rig, StreamError
from pqlab_capture.campaign.measured.trace_rows import bench_attributes, first_attributes
from pqlab_capture.campaign.plan import Plan
from pqlab_capture.campaign.progress import Notify, Phase, Progress, ignore
from pqlab_capture.campaign.source import Source
from pqlab_capture.campaign.store import Store
from pqlab_capture.campaign.store_fields import field_sizes
from pqlab_capture.campaign.store_settings import holds_measurements
from pqlab_capture.errors import InputError


class MeasuredSource(Source[MeasuredEvidence]):
    """One workload on one bench. It runs the workload once when it is made, to find the stages."""

    simulated = False

    def __init__(
        self,
        rig: Rig,
        plan: Plan,
        choices: BenchChoices,
        progress: Progress | None = None,
        notify: Notify | None = None,
    ) -> None:
        self._pilots = Pilots(rig, plan.seed, plan.stage, choices.stage_is_default)
        super().__init__(rig.workload.design, replace(plan, stage=self._pilots.stage), "measured")
        self._rig = rig
        self._choices = choices
        self._progress = progress or ignore
        self._notify = notify or ignore
        self._seconds_each = 0.0
        self._calibration: Calibration

    def settings(self, seed: int) -> dict[str, Any]:
        scope = self._rig.scope
        return self.plan.settings(self.design, seed) | {
            "firmware_identity": self._rig.target.device.identity,
            "fixed_sha256": self.design.inputs.fixed_sha256(),
            "scope": scope.name,
            "serial_number": scope.serial_number,
            "clock_hz": scope.clock_hz,
            "samples_per_cycle": scope.samples_per_cycle,
            "bits": scope.bits,
        }

    def adopted_settings(self) -> set[str]:
        return {"samples_per_cycle"} if self._choices.rate_is_default else set()

    def begin(self) -> dict[str, Any]:
        plan = self.plan
        for path in (plan.directory / CAMPAIGN, plan.directory / CONFIRMATION):
            if holds_measurements(path) and not (plan.restart and self._choices.consent):
                raise InputError(
                    f"{path} holds measured traces; use another --out, "
                    "or give both --restart and --yes to discard them"
                )
        rate = self._rig.scope.samples_per_cycle
        try:
            self._calibration = self._calibrate(stream=True)
        except StreamError as error:
            self._notify(
                f"Stitching, since streaming does not work: {str(error).partition(';')[0]}"
            )
            self._rig.set_rate(rate)
            self._calibration = self._calibrate(stream=False)
        self._notify(f"Gain: {self._calibration.gain_db:g} dB")
        return first_attributes(self._calibration)

    def _calibrate(self, stream: bool) -> Calibration:
        coverage, trigger_samples = self.survey(stream)
        self._ask(coverage, self.plan.traces)
        return self._pilots.calibrate(coverage, trigger_samples, self._choices.gain_db)

    def survey(self, stream: bool = True) -> tuple[Coverage, int]:
        """Choose the sampling rate, and return the windows and the trigger's usual length.

        With `stream`, a trace takes one execution where the scope allows that.
        """
        plan, pilots, rates = self.plan, self._pilots, self._rig.scope.streamed_rates
        coverage, trigger_samples = pilots.survey(plan.window, stream)
        if stream and self._choices.rate_is_default and rates and len(coverage.windows) > 1:
            self._notify(
                f"Sampling at {rates[-1]} per cycle, so that a trace takes one execution; "
                f"--samples-per-cycle {coverage.samples_per_cycle} would stitch "
                f"{len(coverage.windows):,}"
            )
            self._rig.set_rate(rates[-1])
            return pilots.survey(plan.window, stream)
        return coverage, trigger_samples

    def resume(self, store: Store) -> None:
        self._calibration = calibration = bench_attributes(store)[0]
        plan, saved, chosen = self.plan, store.kept_traces, self._choices.gain_db
        if chosen not in (None, calibration.gain_db):
            raise InputError(
                f"{store.path} holds a campaign with a gain of {calibration.gain_db:g} dB, not "
                f"{chosen:g}; leave out --gain, or use another --out"
            )
        if saved > plan.traces:
            raise InputError(
                f"the campaign is past {plan.traces} traces, with {saved} so far; "
                "ask for that many or more, or use another --out"
            )
        self._notify(f"Continuing from {saved:,} traces, at {calibration.gain_db:g} dB")
        self._rig.set_rate(calibration.coverage.samples_per_cycle)
        self._rig.scope.gain_db = calibration.gain_db
        gain.require_same_level(self._pilots.level(calibration.level_window), calibration.level)
        self._ask(calibration.coverage, plan.traces - saved)

    def _cost(self, coverage: Coverage, traces: int) -> cost.Cost:
        windows, folder = len(coverage.windows), self.plan.directory
        inputs = sum(field_sizes(self._rig.workload.feed, windows).values())
        return cost.estimate(traces, windows, coverage.samples, inputs, self._seconds_each, folder)

    def _ask(self, coverage: Coverage, traces: int) -> None:
        """Tell the user what these traces cost, and stop if that needs consent."""
        self._seconds_each = self._pilots.seconds_each(coverage)
        if not traces:
            return
        estimate, stage = self._cost(coverage, traces), self.plan.stage
        what = "stage {}:{}".format(*stage) if stage else "the whole operation"
        self._notify(f"Measuring cycles {coverage.start:,} to {coverage.end:,} of {what}")
        self._notify(f"Estimate for {estimate}")
        if estimate.objection and not self._choices.consent:
            raise InputError(
                f"the campaign would {estimate.objection}; "
                "choose fewer --traces, one --stage or a --window, or add --yes"
            )

    def begin_confirmation(self, saved: int) -> dict[str, Any] | None:
        estimate = self._cost(self._calibration.coverage, self.plan.traces - saved)
        if estimate.objection and not self._choices.consent:
            self._notify(
                f"A classic hit stays unconfirmed: a second run would {estimate.objection}; "
                "repeat the command with --yes to allow it"
            )
            return None
        self._notify(f"Confirming a classic hit with a fresh seed, {estimate}")
        return first_attributes(self._calibration)

    def collect(self, store: Store, seed: int, phase: Phase) -> MeasuredEvidence:
        plan = self.plan
        recorder = Recorder(self._rig, plan.stage, store, seed)
        sums = recorder.extend(plan.traces, partial(self._progress, phase))

        def checking(_phase: str, share: float) -> None:
            self._progress(Phase.CHECKING, int(share * sums.traces), None)

        return MeasuredEvidence(sums, review(store, sums, plan.criteria, checking))

    def conclude(
        self, result: Result, store: Store, evidence: MeasuredEvidence, assessment: Assessment
    ) -> tuple[Result, Findings]:
        workload, faults, reviewed = self._rig.workload, evidence.faults, evidence.review
        retries = bench_attributes(store)[1]
        result = replace(
            result,
            setup=outcome.setup(workload, self.settings(self.plan.seed), faults, retries),
            warnings=outcome.warnings(workload, faults, retries),
            defects=faults.defects(),
            further=reviewed.further,
            set_aside=reviewed.set_aside,
        )
        return result, reviewed.findings
