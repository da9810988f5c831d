"""The part of `pqlab.tvla` that runs on a ChipWhisperer."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pqlab.scope_options import ScopeOptions
from pqlab.tvla_options import Classes, PathName, parse_stage
from pqlab_analysis.result import Result
from pqlab_analysis.scan import Criteria
from pqlab_capture.campaign.measured.campaign import Notify, ScopeCampaign
from pqlab_capture.campaign.measured.plan import ScopePlan
from pqlab_capture.campaign.measured.rig import Rig
from pqlab_capture.campaign.measured.workload import Workload
from pqlab_capture.campaign.simulated.campaign import Progress
from pqlab_capture.campaign.simulated.firmware_subject import find_feed
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.schemes.experiment import Experiment
from pqlab_capture.targets import Target

_CONNECTION_ATTEMPTS = 3


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """The arguments of `pqlab.tvla` that apply to a scope."""

    experiment: Experiment
    classes: Classes
    masked: bool
    masks: bool
    stage: str | None
    window: tuple[int, int] | None
    traces: int
    criteria: Criteria
    out: PathName | None
    image: PathName | None
    profile: str | None
    scope: ScopeOptions
    restart: bool
    yes: bool

    def _plan(self, out: PathName) -> ScopePlan:
        # A window alone counts from the start of the operation, as on the simulator.
        by_default = self.stage is None and self.window is None
        return ScopePlan(
            self.traces,
            Path(out),
            self.classes.seed,
            stage=parse_stage(self.experiment.scope_stage if by_default else self.stage),
            stage_is_default=by_default,
            window=self.window,
            rate_is_default=self.scope.samples_per_cycle is None,
            identical=self.classes.identical,
            gain_db=self.scope.gain,
            criteria=self.criteria,
            restart=self.restart,
            consent=self.yes,
        )

    def _connect(self) -> Target:
        """A corrupt frame in the greeting must not stop a campaign that would retry any other."""
        for _ in range(_CONNECTION_ATTEMPTS - 1):
            with suppress(TargetError):
                return self.scope.connect("chipwhisperer", self.image, profile=self.profile)
        return self.scope.connect("chipwhisperer", self.image, profile=self.profile)

    def run(
        self, finish: Callable[[Result], Result], progress: Progress | None, notify: Notify | None
    ) -> Result:
        """Connect, and begin, resume or extend the campaign."""
        inputs = self.classes.inputs(self.experiment)
        with self._connect() as target:
            if self.out is None:
                raise InputError("measured traces need a folder to stay in; add --out DIR")
            found = find_feed(
                target,
                self.experiment,
                inputs,
                masked=self.masked,
                masks=self.masks,
                image=self.image,
            )
            rig = Rig(target, Workload(*found))
            return ScopeCampaign(rig, self._plan(self.out), progress, notify).run(finish)
