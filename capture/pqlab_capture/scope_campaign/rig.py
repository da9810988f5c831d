"""Single executions on a board, repeated after a reset until one is sound."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from pqlab_capture.device import StageRun
from pqlab_capture.errors import TargetError
from pqlab_capture.hardware.errors import ConnectionLost
from pqlab_capture.replay import ReplayError
from pqlab_capture.scope_campaign.coverage import Window
from pqlab_capture.scope_campaign.waveform import Samples
from pqlab_capture.scope_campaign.workload import Job, Stage, Workload
from pqlab_capture.targets import Target

FAILED_CAPTURE = "failed capture"
"""A missed trigger, or any other fault of the scope."""
STALE_TRACE = "stale trace"
BAD_REPLY = "bad or no reply"
"""A corrupt frame, an error status or a hang."""
WRONG_OUTPUT = "wrong output"

MOST_ATTEMPTS = 6

_SPARE_SECONDS = 0.5
_TELLING_CHANGES = 64
_FIRST_RUN_SECONDS = 10.0
_TRIGGER_REMEDY = "check that the trigger reaches the scope (PA12 to GPIO4), and the 20-pin cable"

T = TypeVar("T")


class _Fault(TargetError):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True)
class Shot:
    """One window of one execution."""

    samples: Samples
    trigger_samples: int


class Rig:
    """A workload on a board with a scope.

    Attributes:
        retries: The failed attempts, by kind.
    """

    def __init__(self, target: Target, workload: Workload) -> None:
        self.target = target
        self.scope = target.require_scope()
        self.workload = workload
        self.retries: Counter[str] = Counter()
        self._seconds = _FIRST_RUN_SECONDS
        self._window: Window | None = None
        self._previous: Samples | None = None

    def stage_log(self, job: Job) -> list[StageRun]:
        """Run without the scope, and return the stages. Later runs get about as long."""

        def attempt() -> list[StageRun]:
            device = self.target.device
            self.workload.prepare(device, job, None, log_stages=True)
            device.start()
            device.finish(self._seconds)
            self._check_outputs(job)
            return device.stage_log()

        log = self._persist(attempt)
        self._seconds = _SPARE_SECONDS + 2 * log[-1].end / self.scope.clock_hz
        return log

    def capture(self, job: Job, stage: Stage | None, window: Window) -> Shot:
        """One window of an execution that gave the right outputs."""
        return self._persist(lambda: self._capture(job, stage, window))

    def _capture(self, job: Job, stage: Stage | None, window: Window) -> Shot:
        device, scope = self.target.device, self.scope
        if window != self._window:
            scope.set_window(*window)
            self._window = window
        self.workload.prepare(device, job, stage)
        scope.arm()
        device.start()
        samples = scope.capture(self._seconds)
        # First, since a target that never ran is also the cause of a missed trigger.
        device.finish(self._seconds)
        if samples is None:
            remedy = "use 4 samples per cycle, which do not stream, or " if window.stream else ""
            raise _Fault(FAILED_CAPTURE, f"{scope.failure}; {remedy}{_TRIGGER_REMEDY}")
        previous, self._previous = self._previous, samples
        if _repeats(samples, previous):
            raise _Fault(
                STALE_TRACE,
                "the scope sent the previous trace again; unplug it and plug it in again",
            )
        shot = Shot(samples, scope.trigger_samples())
        self._check_outputs(job)
        return shot

    def _check_outputs(self, job: Job) -> None:
        outputs = self.workload.read_outputs(self.target.device)
        try:
            self.workload.feed.check(job.values, outputs, 0)
        except ReplayError:
            raise
        except TargetError as error:
            raise _Fault(WRONG_OUTPUT, str(error)) from None

    def _persist(self, attempt: Callable[[], T]) -> T:
        for number in range(MOST_ATTEMPTS):
            try:
                if number:
                    self._recover()
                return attempt()
            except (ConnectionLost, ReplayError):
                raise
            except TargetError as error:
                self.retries[error.kind if isinstance(error, _Fault) else BAD_REPLY] += 1
                last = error
        raise TargetError(f"the bench failed {MOST_ATTEMPTS} times in a row, last because {last}")

    def _recover(self) -> None:
        self._window = None
        if not self.scope.locked:
            self.scope.relock()
        self.target.reset()


def _repeats(samples: Samples, previous: Samples | None) -> bool:
    """Noise never repeats a trace, unless it is very short or the ADC is stuck at a few codes."""
    if previous is None:
        return False
    old, new = previous[: len(samples)], samples[: len(previous)]
    return np.array_equal(old, new) and np.count_nonzero(np.diff(new)) >= _TELLING_CHANGES
