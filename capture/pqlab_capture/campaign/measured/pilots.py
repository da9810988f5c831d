"""Pilot executions that fix a campaign's windows and gain before its first trace."""

import itertools
import statistics
import time

from pqlab_analysis.traces.campaign.calibration import (
    LEVEL_CYCLES,
    Calibration,
    Coverage,
    Window,
    level_window,
)
from pqlab_capture.campaign.measured import gain, waveform
from pqlab_capture.campaign.measured.coverage import (
    find_run,
    place_stages,
    split,
)
from pqlab_capture.campaign.measured.rig import Rig, Shot
from pqlab_capture.campaign.measured.waveform import Samples
from pqlab_capture.campaign.measured.workload import Job
from pqlab_capture.campaign.plan import Stage
from pqlab_capture.errors import InputError, TargetError

HARNESS_CYCLES = 200
"""The trigger is high for less than this beyond the cycles that the device counts."""

_TRIGGER_PILOTS = 3
_JITTERY_PILOTS = 21
_GAIN_PILOTS = 4


def _middle_of_three(lengths: list[int]) -> int | None:
    """Jitter of a sample at each edge gives three lengths in a row, around the true one."""
    middle = min(lengths) + 1
    return middle if set(lengths) == {middle - 1, middle, middle + 1} else None


def usual_length(lengths: list[int], jitter: int) -> int:
    """The trigger's true length, from that in some executions."""
    return (jitter and _middle_of_three(lengths)) or statistics.median_low(lengths)


class Pilots:
    """Runs the pilots of one workload.

    `stage` is what the trigger surrounds, by default the whole operation. With `optional`, the
    whole operation also stands in for a stage that it does not have.
    """

    def __init__(self, rig: Rig, seed: int, stage: Stage | None, optional: bool = False) -> None:
        self._rig = rig
        self._seed = seed
        self._numbers = itertools.count()
        self._seconds: list[float] = []
        log = rig.stage_log(self._job())
        if optional and stage not in [(run.name, run.index) for run in log]:
            stage = None
        self.stage = stage
        self._runs = log if stage is None else [find_run(log, stage, rig.workload.operation)]
        self.cycles = self._runs[-1].end - self._runs[0].start
        """What the device counts inside the trigger."""
        rig.trigger_cycles = self.cycles

    def _job(self) -> Job:
        return self._rig.workload.pilot(self._seed, next(self._numbers))

    def _shoot(self, window: Window) -> Shot:
        began = time.monotonic()
        shot = self._rig.capture(self._job(), self.stage, window)
        self._seconds.append(time.monotonic() - began)
        return shot

    def _opening(self, first_cycle: int, cycles: int) -> Window:
        scope = self._rig.scope
        per_cycle = scope.samples_per_cycle
        return Window(
            first_cycle * per_cycle, min(cycles, scope.max_samples // per_cycle) * per_cycle
        )

    def trigger_lengths(self, count: int = _TRIGGER_PILOTS) -> list[int]:
        """The trigger's length in some executions, in samples; their median fits the device's."""
        window = self._opening(0, LEVEL_CYCLES)
        lengths = [self._shoot(window).trigger_samples for _ in range(count)]
        cycles = statistics.median_low(lengths) // self._rig.scope.samples_per_cycle
        if not self.cycles <= cycles < self.cycles + HARNESS_CYCLES:
            raise TargetError(
                f"the trigger is high for {cycles:,} of the scope's cycles while the target counts "
                f"{self.cycles:,}; check that the target takes the scope's clock (HS2) and that "
                "nothing else drives the trigger line"
            )
        return lengths

    def _usual_length(self) -> int:
        jitter, lengths = self._rig.scope.jitter, self.trigger_lengths()
        while jitter and len(lengths) < _JITTERY_PILOTS and not _middle_of_three(lengths):
            lengths.append(self._shoot(self._opening(0, LEVEL_CYCLES)).trigger_samples)
        return usual_length(lengths, jitter)

    def survey(self, window: tuple[int, int] | None, stream: bool = False) -> tuple[Coverage, int]:
        """The coverage of these cycles, by default all, and the trigger's usual length.

        With `stream`, a long trace is streamed if the scope can do so at its present rate.
        """
        scope = self._rig.scope
        per_cycle = scope.samples_per_cycle
        trigger_samples = self._usual_length()
        cycles = trigger_samples // per_cycle
        start, end = (0, cycles) if window is None else (window[0], min(window[1], cycles))
        if start >= end:
            raise InputError(f"nothing runs in that window; choose cycles below {cycles:,}")
        most = scope.max_samples - scope.max_samples % per_cycle
        windows = split(
            start * per_cycle, (end - start) * per_cycle, most, stream and scope.can_stream
        )
        stages = place_stages(self._runs, cycles, start, end)
        return Coverage(start, end, per_cycle, windows, stages), trigger_samples

    def seconds_each(self, coverage: Coverage) -> float:
        """How long an execution takes, with its inputs, its outputs and a full window."""
        for _ in range(_TRIGGER_PILOTS):
            self._shoot(coverage.windows[0])
        return statistics.median(self._seconds[-_TRIGGER_PILOTS:])

    def set_gain(self, coverage: Coverage, surroundings: Window, chosen: float | None) -> float:
        """Set and return the gain: `chosen`, or one that suits every window in both classes."""
        scope = self._rig.scope
        # A short window is judged with its surroundings: alone it may well be flat.
        first = surroundings
        if coverage.samples > surroundings.samples:
            first = self._opening(coverage.start, coverage.end - coverage.start)

        def capture(windows: list[Window], times: int) -> list[Samples]:
            return [self._shoot(window).samples for window in windows for _ in range(times)]

        if chosen is not None:
            scope.gain_db = chosen
            gain.require_signal(scope, capture([first], 2), chosen)
            return chosen
        found = gain.find_gain(scope, lambda: capture([first], _GAIN_PILOTS), None)
        if coverage.samples > first.samples:
            found = gain.find_gain(scope, lambda: capture(coverage.windows, 2), found)
        return found

    def level(self, window: Window) -> float:
        """The standard deviation in the livelier class, of a signal that must follow the code."""
        pilots = gain.require_activity(self._rig.scope, lambda: self._shoot(window).samples)
        return max(float(pilot.std()) for pilot in pilots)

    def shift(self, coverage: Coverage) -> int:
        """The samples by which two executions are apart; 0 if the scope's jitter explains it."""
        window = self._opening(coverage.start, coverage.end - coverage.start)
        first, second = (self._shoot(window).samples for _ in range(2))
        shift = waveform.shift(first, second, coverage.samples_per_cycle)
        return shift if abs(shift) > self._rig.scope.jitter else 0

    def calibrate(
        self, coverage: Coverage, trigger_samples: int, chosen: float | None
    ) -> Calibration:
        """Set the gain, and note what later traces are compared with."""
        window = level_window(coverage, trigger_samples)
        gain_db = self.set_gain(coverage, window, chosen)
        level, shift = self.level(window), self.shift(coverage)
        jitter = self._rig.scope.jitter
        return Calibration(coverage, trigger_samples, gain_db, chosen is None, level, shift, jitter)
