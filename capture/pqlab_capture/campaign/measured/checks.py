"""The checks of a bench, each on what the earlier ones have shown to work."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from pqlab_analysis.result import Verdict
from pqlab_analysis.scan import Criteria
from pqlab_analysis.traces.campaign.calibration import Calibration
from pqlab_capture import draws
from pqlab_capture.campaign.assessment import Assessment
from pqlab_capture.campaign.firmware_feed import find_feed
from pqlab_capture.campaign.measured.evidence import MeasuredEvidence
from pqlab_capture.campaign.measured.pilots import Pilots, usual_length
from pqlab_capture.campaign.measured.recorder import capture_traces
from pqlab_capture.campaign.measured.rig import Rig
from pqlab_capture.campaign.measured.sums import Sums
from pqlab_capture.campaign.measured.waveform import swing
from pqlab_capture.campaign.measured.workload import Workload
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.hardware.errors import ConnectionLost
from pqlab_capture.schemes.catalogue import find_experiment
from pqlab_capture.schemes.experiment import Inputs
from pqlab_capture.targets import Target

CONTROL = "keccak.sha3-512"
CONTROL_STAGE = ("absorb", 0)
"""With masks off it moves the secret in the clear, and it fits one window of any scope."""
CONTROL_SECONDS = 180.0

_UART_ROUNDS = 20
_TRIGGERS = 30
_TOLERATED_RETRIES = 3
_FIRST_LOOK = 100
_CLOCK_TOLERANCE = 0.01

SimulatedControl = Callable[[], tuple[Verdict, int]]
"""Runs the control on the simulator, and returns its verdict and its number of traces."""


@dataclass(frozen=True)
class Outcome:
    """What one check found."""

    name: str
    status: Literal["ok", "failed", "skipped"]
    detail: str
    remedy: str = ""

    @classmethod
    def of_error(cls, name: str, error: Exception) -> "Outcome":
        """A failure, from a message that gives the cause and then the remedy."""
        cause, _, remedy = str(error).partition("; ")
        return cls(name, "failed", cause, remedy)


class _Skipped(Exception):
    pass


class Checks:
    """The checks of one connected target. The control gets up to `traces` traces."""

    def __init__(
        self,
        target: Target,
        seed: int,
        traces: int,
        gain_db: float | None,
        simulated_control: SimulatedControl,
    ) -> None:
        self._target = target
        self._seed = seed
        self._traces = traces
        self._gain_db = gain_db
        self._simulated_control = simulated_control
        self._rig: Rig
        self._pilots: Pilots
        self._calibration: Calibration

    def run(self) -> Iterator[Outcome]:
        """Run every check that applies, and yield each outcome as it is known."""
        obstacles: dict[str, str] = {}
        for name, (check, needs) in CHECKS.items():
            if obstacle := obstacles.get(needs) or obstacles.get("connection"):
                obstacles[name] = obstacle
                yield Outcome(name, "skipped", f"the {obstacle} check failed")
                continue
            try:
                yield Outcome(name, "ok", check(self))
            except _Skipped as reason:
                yield Outcome(name, "skipped", str(reason))
            except (TargetError, InputError) as error:
                obstacles["connection" if isinstance(error, ConnectionLost) else name] = name
                yield Outcome.of_error(name, error)

    def _workload(self, masks: bool) -> Workload:
        experiment = find_experiment(CONTROL)
        inputs = Inputs(experiment, self._seed, None, identical=False)
        try:
            return Workload(*find_feed(self._target, experiment, inputs, masked=True, masks=masks))
        except InputError:
            raise TargetError(
                f"the firmware has no masked {CONTROL} to test with; flash one built with masking"
            ) from None

    def _require_scope(self) -> None:
        if self._target.scope is None:
            raise _Skipped("it needs a scope")

    def _uart(self) -> str:
        device = self._target.device
        operation, buffer = next(
            (op, buffer)
            for op in device.operations
            for buffer in op.buffers.values()
            if buffer.is_input
        )
        for row in draws.random_rows(self._seed, "uart", range(_UART_ROUNDS), buffer.size):
            device.load(operation, {buffer.name: row.tobytes()})
            if device.read(operation, buffer.name) != row.tobytes():
                raise TargetError(
                    "bytes that were written came back changed; check the target's supply"
                )
        return f"{_UART_ROUNDS * buffer.size:,} bytes each way without an error"

    def _run_twice(self) -> list[tuple[int, bytes]]:
        """The cycles and the checked output shares of two masked runs on the same input shares."""
        device, workload = self._target.device, self._workload(masks=True)
        job, runs = workload.pilot(self._seed, 0), []
        for _ in range(2):
            workload.prepare(device, job, None)
            device.start()
            cycles = device.finish().cycles
            outputs = workload.read_outputs(device)
            workload.feed.check(job.values, outputs, 0)
            runs.append((cycles, outputs.tobytes()))
        return runs

    def _clock(self) -> str:
        target, stated = self._target, self._target.device.clock_hz
        if target.machine is not None:
            if abs(target.machine.clock_hz / stated - 1) > _CLOCK_TOLERANCE:
                raise TargetError(
                    f"the firmware states {stated:,} Hz and runs at {target.machine.clock_hz:,}; "
                    "correct its clock settings"
                )
            return f"{stated:,} Hz, simulated"
        if target.scope is None:
            raise _Skipped(f"it needs a scope; the firmware states {stated:,} Hz")
        scope = target.require_scope()
        if not scope.locked:
            raise TargetError("the scope's clock lost its lock; unplug it and plug it in again")
        return f"locked at {scope.clock_hz:,} Hz, {scope.samples_per_cycle} samples per cycle"

    def _masks(self) -> str:
        (cycles, shares), (cycles_again, shares_again) = self._run_twice()
        if shares == shares_again:
            raise TargetError(
                "two masked runs gave the same shares, so the masks are not random; "
                "check the RNG and its clock"
            )
        if not 0 < cycles == cycles_again:
            raise TargetError(
                f"the same run took {cycles:,} cycles and then {cycles_again:,}; "
                "turn off flash caches, prefetch and DMA, and detach any debugger"
            )
        return f"masked {CONTROL} is right twice, with fresh masks, in {cycles:,} cycles each"

    def _trigger(self) -> str:
        self._require_scope()
        self._rig = rig = Rig(self._target, self._workload(masks=False))
        self._pilots = Pilots(rig, self._seed, CONTROL_STAGE)
        lengths = self._pilots.trigger_lengths(_TRIGGERS)
        usual = usual_length(lengths, rig.scope.jitter)
        allowed = max(rig.scope.samples_per_cycle - 1, rig.scope.jitter)
        if max(usual - min(lengths), max(lengths) - usual) > allowed:
            raise TargetError(
                f"the trigger lasts from {min(lengths):,} to {max(lengths):,} samples in "
                "constant-time code; shorten and check the trigger's and the clock's wires"
            )
        retries = rig.retries.total()
        if retries > _TOLERATED_RETRIES:
            raise TargetError(
                f"{_TRIGGERS} captures took {retries} retries, mostly for a "
                f"{rig.retries.most_common(1)[0][0]}; reseat the 20-pin and USB cables"
            )
        return f"{_TRIGGERS} triggers of {usual:,} samples, with {retries} retries"

    def _gain(self) -> str:
        self._require_scope()
        scope = self._rig.scope
        self._calibration = self._pilots.calibrate(*self._pilots.survey(None), self._gain_db)
        gain = self._calibration.gain_db
        traces = list(
            capture_traces(self._rig, CONTROL_STAGE, self._calibration, self._seed, range(8))
        )
        if any(trace.clipped for trace in traces):
            raise TargetError(f"the signal clips at {gain:g} dB; choose a lower --gain")
        level = max(swing(trace.samples, scope.bits) for trace in traces)
        return f"at {gain:g} dB the signal reaches {level:.0%} of the ADC's range"

    def _alignment(self) -> str:
        self._require_scope()
        if shift := self._calibration.shift or self._pilots.shift(self._calibration.coverage):
            raise TargetError(
                f"two traces are {abs(shift)} samples apart; "
                "check that the target takes the scope's clock (HS2), and the trigger's wire"
            )
        beyond = ", beyond the trigger's one sample of jitter" * self._calibration.jitter
        return f"no shift seen between pairs of traces{beyond}"

    def _control(self) -> str:
        if self._target.simulated:
            (verdict, traces), kind = self._simulated_control(), "simulated"
            remedy = "use an image in which masks off zeroes the masks"
        else:
            self._require_scope()
            (verdict, traces), kind = self._measured_control(), "measured"
            remedy = (
                "this bench would pass anything: check the SMA cable and that the core is fed "
                "through the shunt, or allow more --traces"
            )
        figures = f"{traces:,} {kind} traces: peak |t| {verdict.max_abs_t:.3g}"
        figures += f", threshold {verdict.threshold:.3g}"
        if not verdict.leak:
            raise TargetError(f"masks off shows no leak in {figures}; {remedy}")
        return f"masks off leaks, as it must, in {figures}"

    def _measured_control(self) -> tuple[Verdict, int]:
        """Capture until the leak shows. Looks are few, so that they add little chance of error."""
        calibration = self._calibration
        sums, look = Sums(calibration), _FIRST_LOOK
        deadline = time.monotonic() + CONTROL_SECONDS
        numbers = range(self._traces)
        for trace in capture_traces(self._rig, CONTROL_STAGE, calibration, self._seed, numbers):
            sums.add(trace)
            if sums.traces == look:
                look *= 2
                if Assessment(MeasuredEvidence(sums), Criteria()).verdict.leak:
                    break
            if time.monotonic() >= deadline:
                break
        return Assessment(MeasuredEvidence(sums), Criteria()).verdict, sums.traces


CHECKS: dict[str, tuple[Callable[[Checks], str], str]] = {
    "uart": (Checks._uart, ""),
    "clock": (Checks._clock, "uart"),
    "masks": (Checks._masks, "uart"),
    "trigger": (Checks._trigger, "clock"),
    "gain": (Checks._gain, "trigger"),
    "alignment": (Checks._alignment, "gain"),
    "control": (Checks._control, "gain"),
}
"""Each check in order, and the one that must not have failed before it."""
