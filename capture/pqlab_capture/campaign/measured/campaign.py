"""A whole measured campaign: survey, estimate, capture, test, and confirm a doubtful hit."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pqlab_analysis.files import replacing
from pqlab_analysis.result import Result
from pqlab_capture import draws
from pqlab_capture.campaign.measured import cost, gain
from pqlab_capture.campaign.measured.archive import Archive, discard
from pqlab_capture.campaign.measured.assessment import Assessment
from pqlab_capture.campaign.measured.calibration import Calibration, Pilots
from pqlab_capture.campaign.measured.coverage import Coverage
from pqlab_capture.campaign.measured.outcome import defects, measured_result
from pqlab_capture.campaign.measured.plan import ScopePlan
from pqlab_capture.campaign.measured.recorder import Recorder
from pqlab_capture.campaign.measured.review import Review, review
from pqlab_capture.campaign.measured.rig import Rig, StreamError
from pqlab_capture.campaign.measured.sums import Sums
from pqlab_capture.campaign.simulated.campaign import Progress
from pqlab_capture.campaign.store import (
    holds_measurements,
    lock_store,
    remove_results,
    require_same,
    stored_attributes,
)
from pqlab_capture.errors import InputError

Notify = Callable[[str], None]
"""Called with a line for the user, such as the estimate."""


class ScopeCampaign:
    """One workload on one bench, under one plan."""

    def __init__(
        self,
        rig: Rig,
        plan: ScopePlan,
        progress: Progress | None = None,
        notify: Notify | None = None,
    ) -> None:
        self._rig = rig
        self._plan = plan
        self._progress = progress or (lambda _phase, _done, _peak: None)
        self._notify = notify or (lambda _line: None)
        self._path = plan.directory / "campaign.zarr"
        self._second_path = plan.directory / "confirmation.zarr"
        self._pilots = Pilots(rig, plan.seed, plan.stage, plan.stage_is_default)
        self._seconds_each = 0.0

    def _settings(self, seed: int) -> dict[str, Any]:
        """Everything that decides the traces. The first difference is the one reported."""
        plan, scope, workload = self._plan, self._rig.scope, self._rig.workload
        stage = self._pilots.stage
        return {
            "experiment": workload.feed.experiment.name,
            "variant": workload.variant,
            "window": list(plan.window) if plan.window else None,
            "seed": seed,
            "stage": "{}:{}".format(*stage) if stage else None,
            "classes": "identical" if plan.identical else None,
            "firmware_identity": self._rig.target.device.identity,
            "fixed_sha256": workload.feed.inputs.fixed_sha256(),
            "scope": scope.name,
            "serial_number": scope.serial_number,
            "clock_hz": scope.clock_hz,
            "samples_per_cycle": scope.samples_per_cycle,
            "bits": scope.bits,
        }

    def run(self, finish: Callable[[Result], Result] = lambda result: result) -> Result:
        """Begin, resume or extend the campaign. `finish` runs while its folder is still locked."""
        plan = self._plan
        with lock_store(self._path):
            archive = None if plan.restart else self._open(self._path, plan.seed)
            if archive is None:
                archive = self._begin()
            else:
                self._resume(archive)
            sums, reviewed, assessment = self._collect(archive, plan.seed, "traces")
            with replacing(plan.directory / "t.npy") as file:
                np.save(file, assessment.t)
            recurred = None
            doubtful = assessment.verdict.classic_hits and not (assessment.leak or reviewed.leak)
            if doubtful and plan.criteria.threshold is None:
                recurred = self._recurs(archive, assessment)
            workload, settings = self._rig.workload, self._settings(plan.seed)
            result = measured_result(workload, settings, archive, sums, assessment, recurred)
            return finish(reviewed.judged(result))

    def _open(self, path: Path, seed: int) -> Archive | None:
        """The campaign at `path`, which must have our settings; None if there is none yet."""
        stored = stored_attributes(path)
        if stored is None:
            return None
        if stored.get("simulated"):
            raise InputError(
                f"{path} holds a simulated campaign; use another --out, or --restart to discard it"
            )
        settings = self._settings(seed)
        if self._plan.rate_is_default and path == self._path:
            del settings["samples_per_cycle"]  # `_resume` takes the stored one
        require_same(path, stored, settings)
        return Archive(path)

    def _begin(self) -> Archive:
        plan = self._plan
        for path in (self._path, self._second_path):
            if holds_measurements(path) and not (plan.restart and plan.consent):
                raise InputError(
                    f"{path} holds measured traces; use another --out, "
                    "or give both --restart and --yes to discard them"
                )
        rate = self._rig.scope.samples_per_cycle
        try:
            calibration = self._calibrate(stream=True)
        except StreamError as error:
            self._notify(
                f"Stitching, since streaming does not work: {str(error).partition(';')[0]}"
            )
            self._rig.set_rate(rate)
            calibration = self._calibrate(stream=False)
        self._notify(f"Gain: {calibration.gain_db:g} dB")
        # Only now, with a bench that is known to work.
        remove_results(self._path)
        discard(self._second_path)
        discard(self._path)
        return Archive.create(self._path, self._settings(plan.seed), calibration)

    def _calibrate(self, stream: bool) -> Calibration:
        coverage, trigger_samples = self.survey(stream)
        self._ask(coverage, self._plan.traces)
        return self._pilots.calibrate(coverage, trigger_samples, self._plan.gain_db)

    def survey(self, stream: bool = True) -> tuple[Coverage, int]:
        """Choose the sampling rate, and return the windows and the trigger's usual length.

        With `stream`, a trace takes one execution where the scope allows that.
        """
        plan, pilots, rates = self._plan, self._pilots, self._rig.scope.streamed_rates
        coverage, trigger_samples = pilots.survey(plan.window, stream)
        if stream and plan.rate_is_default and rates and len(coverage.windows) > 1:
            self._notify(
                f"Sampling at {rates[-1]} per cycle, so that a trace takes one execution; "
                f"--samples-per-cycle {coverage.samples_per_cycle} would stitch "
                f"{len(coverage.windows):,}"
            )
            self._rig.set_rate(rates[-1])
            return pilots.survey(plan.window, stream)
        return coverage, trigger_samples

    def _resume(self, archive: Archive) -> None:
        plan, calibration = self._plan, archive.calibration
        if plan.gain_db not in (None, calibration.gain_db):
            raise InputError(
                f"{archive.path} holds a campaign with a gain of {calibration.gain_db:g} dB, not "
                f"{plan.gain_db:g}; leave out --gain, or use another --out"
            )
        if archive.saved > plan.traces:
            raise InputError(
                f"the campaign is past {plan.traces} traces, with {archive.saved} so far; "
                "ask for that many or more, or use another --out"
            )
        self._notify(f"Continuing from {archive.saved:,} traces, at {calibration.gain_db:g} dB")
        self._rig.set_rate(calibration.coverage.samples_per_cycle)
        self._rig.scope.gain_db = calibration.gain_db
        gain.require_same_level(self._pilots.level(calibration.level_window), calibration.level)
        self._ask(calibration.coverage, plan.traces - archive.saved)

    def _cost(self, coverage: Coverage, traces: int) -> cost.Cost:
        windows, folder = len(coverage.windows), self._plan.directory
        return cost.estimate(traces, windows, coverage.samples, self._seconds_each, folder)

    def _ask(self, coverage: Coverage, traces: int) -> None:
        """Tell the user what these traces cost, and stop if that needs consent."""
        self._seconds_each = self._pilots.seconds_each(coverage)
        if not traces:
            return
        estimate, stage = self._cost(coverage, traces), self._pilots.stage
        what = "stage {}:{}".format(*stage) if stage else "the whole operation"
        self._notify(f"Measuring cycles {coverage.start:,} to {coverage.end:,} of {what}")
        self._notify(f"Estimate for {estimate}")
        if estimate.objection and not self._plan.consent:
            raise InputError(
                f"the campaign would {estimate.objection}; "
                "choose fewer --traces, one --stage or a --window, or add --yes"
            )

    def _collect(self, archive: Archive, seed: int, phase: str) -> tuple[Sums, Review, Assessment]:
        """The sums of all traces, the checks of them, and the tests of those that are sound."""
        plan = self._plan
        recorder = Recorder(self._rig, self._pilots.stage, archive, seed)
        sums = recorder.extend(plan.traces, lambda done, peak: self._progress(phase, done, peak))

        def checking(_phase: str, share: float) -> None:
            self._progress("checking", int(share * sums.traces), None)

        reviewed = review(archive, sums, plan.criteria, checking)
        return (
            sums,
            reviewed,
            Assessment(reviewed.sums, archive.calibration.coverage, plan.criteria),
        )

    def _recurs(self, archive: Archive, assessment: Assessment) -> bool | None:
        """Whether a classic hit comes back with a fresh seed; None if that lacks consent, or if
        the fresh traces could hide it."""
        plan, calibration = self._plan, archive.calibration
        seed = draws.derive_seed(plan.seed, "confirmation")
        second = self._open(self._second_path, seed)
        estimate = self._cost(calibration.coverage, plan.traces - (second.saved if second else 0))
        if estimate.objection and not plan.consent:
            self._notify(
                f"A classic hit stays unconfirmed: a second run would {estimate.objection}; "
                "repeat the command with --yes to allow it"
            )
            return None
        self._notify(f"Confirming a classic hit with a fresh seed, {estimate}")
        second = second or Archive.create(self._second_path, self._settings(seed), calibration)
        sums, reviewed, again = self._collect(second, seed, "fresh seed")
        if assessment.add_recurring(again):
            return True
        return False if reviewed.sound and not defects(sums, calibration) else None
