"""Single executions on a board, repeated after a reset until one is sound."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from pqlab_analysis.traces.campaign.calibration import Window
from pqlab_capture.campaign.measured.waveform import Samples
from pqlab_capture.campaign.measured.workload import Job, Workload
from pqlab_capture.campaign.plan import Stage
from pqlab_capture.device import StageRun
from pqlab_capture.errors import TargetError
from pqlab_capture.hardware.errors import ConnectionLost
from pqlab_capture.schemes.replay import ReplayError
from pqlab_capture.targets import Target

FAILED_CAPTURE = "failed capture"
"""A missed trigger, or any other fault of the scope."""
STALE_TRACE = "stale trace"
ACCUMULATED_COUNT = "accumulated trigger count"
BAD_REPLY = "bad or no reply"
"""A corrupt frame, an error status or a hang."""
WRONG_OUTPUT = "wrong output"

MOST_ATTEMPTS = 6
KEY_PERIOD = 16
"""A refreshed key is read back once in so many executions: it takes as long as sending it."""

_SPARE_SECONDS = 0.5
_TELLING_CHANGES = 64
_FIRST_RUN_SECONDS = 10.0
_STREAM_REMEDY = (
    "use a USB port without a hub on an idle host, or begin anew with --samples-per-cycle 4"
)
_TRIGGER_REMEDY = "check that the trigger reaches the scope (PA12 to GPIO4), and the 20-pin cable"

T = TypeVar("T")


class _Fault(TargetError):
    def __init__(self, kind: str, message: str, in_stream: bool = False) -> None:
        super().__init__(message)
        self.kind = kind
        self.in_stream = in_stream


class StreamError(TargetError):
    """The target ran, but the scope's stream kept failing."""


@dataclass(frozen=True)
class Shot:
    """One window of one execution."""

    samples: Samples
    trigger_samples: int


class Rig:
    """A workload on a board with a scope.

    Attributes:
        retries: The failed attempts, by kind.
        trigger_cycles: What the device counts inside the trigger, once that is known.
    """

    def __init__(self, target: Target, workload: Workload) -> None:
        self.target = target
        self.scope = target.require_scope()
        self.workload = workload
        self.retries: Counter[str] = Counter()
        self.trigger_cycles: int | None = None
        self._without_key = workload.without_key()
        self._key_period = KEY_PERIOD
        self._until_key = 0
        self._seconds = _FIRST_RUN_SECONDS
        self._window: Window | None = None
        self._previous: Samples | None = None

    def set_rate(self, samples_per_cycle: int) -> None:
        """Sample at this rate from now on."""
        if samples_per_cycle != self.scope.samples_per_cycle:
            self.scope.set_rate(samples_per_cycle)
            self._persist(self._recover)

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

    def capture(
        self, job: Job, stage: Stage | None, window: Window, attempts: int = MOST_ATTEMPTS
    ) -> Shot:
        """One window of an execution that gave the right outputs."""
        return self._persist(lambda: self._capture(job, stage, window), attempts)

    def _capture(self, job: Job, stage: Stage | None, window: Window) -> Shot:
        device, scope = self.target.device, self.scope
        if window != self._window:
            scope.set_window(*window)
            self._window = window
        self.workload.prepare(device, job, stage)
        old_count = scope.trigger_samples()
        scope.arm()
        device.start()
        samples = scope.capture(self._seconds)
        # First, since a target that never ran is also the cause of a missed trigger.
        device.finish(self._seconds)
        if samples is None:
            remedy = _STREAM_REMEDY if window.stream else _TRIGGER_REMEDY
            raise _Fault(FAILED_CAPTURE, f"{scope.failure}; {remedy}", window.stream)
        previous, self._previous = self._previous, samples
        if _repeats(samples, previous):
            raise _Fault(
                STALE_TRACE,
                "the scope sent the previous trace again; unplug it and plug it in again",
            )
        shot = Shot(samples, scope.trigger_samples())
        if self._accumulated(old_count, shot.trigger_samples):
            raise _Fault(
                ACCUMULATED_COUNT,
                "the scope added the trigger's length to the last one; "
                "unplug it and plug it in again",
            )
        self._check_outputs(job)
        return shot

    def _accumulated(self, old_count: int, count: int) -> bool:
        """Whether the count has grown by a whole trigger since before the scope was armed.

        Code that really ran so much longer is as long when it is repeated, and is then kept.
        """
        if not (old_count and self.trigger_cycles):
            return False
        return count - old_count >= self.trigger_cycles * self.scope.samples_per_cycle

    def _check_outputs(self, job: Job) -> None:
        """Which executions have their key checked depends on their number, never on their class."""
        workload = self._without_key if self._until_key else self.workload
        outputs = workload.read_outputs(self.target.device)
        try:
            workload.feed.check(job.values, outputs, 0)
        except ReplayError:
            raise
        except TargetError as error:
            self._key_period, self._until_key = 1, 0  # this target has lost our trust
            raise _Fault(WRONG_OUTPUT, str(error)) from None
        self._until_key = (self._until_key - 1) % self._key_period

    def _persist(self, attempt: Callable[[], T], attempts: int = MOST_ATTEMPTS) -> T:
        streams_failed = 0
        for number in range(attempts):
            try:
                if number:
                    self._recover()
                return attempt()
            except (ConnectionLost, ReplayError):
                raise
            except TargetError as error:
                self.retries[error.kind if isinstance(error, _Fault) else BAD_REPLY] += 1
                streams_failed += isinstance(error, _Fault) and error.in_stream
                last = error
        kind = StreamError if 2 * streams_failed >= attempts else TargetError
        raise kind(f"the bench failed {attempts} times in a row, last because {last}")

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
