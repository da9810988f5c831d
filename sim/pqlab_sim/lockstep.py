"""Runs many traces from one snapshot, 64 at a time, and sums their leakage."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pqlab_sim.chip_power import NOISE_UNIT, ChipPower
from pqlab_sim.layout import Layout
from pqlab_sim.machine import MAX_CYCLES, Machine, located_faults
from pqlab_sim.native import core
from pqlab_sim.placement import MEMORIES, Areas
from pqlab_sim.tally import Kind, Tally

LANES = 64
MODELS = ("standard", "strict", "pairing", "power")
DEFAULT_MODEL = "strict"
MODEL_VERSION = 2
"""Rises with any change to the timing, the leakage terms or the random streams."""
MAX_NOISE = 500.0
TICK_CYCLES = core.TICK_CYCLES
"""What one tick takes: the exception's entry, its handler and its return."""
ABSENT = -(2**15)
"""In a kept trace: a sample that this trace did not reach."""

_SILENT, _SURVEY, _SCOUT, _STANDARD, _POWER, _CHIP = range(6)
_NOISE_LEVELS = 2**16
_LARGEST_SAMPLE = {"standard": 32, "strict": 32, "pairing": 32 * 32, "power": 4095}
_NATIVE_MODEL = {"standard": 0, "strict": 1, "pairing": 2, "power": 0}
_PIECE = 1 << 20  # samples that are centred at a time

Sums = NDArray[np.int32] | NDArray[np.int64]
Bytes = NDArray[np.uint8]


@dataclass(frozen=True)
class Recording:
    """How traces are taken."""

    model: str = DEFAULT_MODEL
    noise: float = 0.0
    """The standard deviation of the power model's Gaussian noise, in bit flips."""
    window: tuple[int, int] | None = None
    """Record only instructions that start in these cycles after the trigger."""
    max_cycles: int = MAX_CYCLES
    interrupts: int | None = None
    """The period, in cycles, of a tick whose handler saves and restores every register."""
    buffers: str | None = None
    """The memory that the buffers are to lie in, "sram" or "ccm"; by default as linked."""
    stack: str | None = None
    """The same for the stack."""
    chip: ChipPower | None = None
    """The power model's weights and noise, if they are those of a calibrated chip."""

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise ValueError(f"there is no model {self.model!r}; choose from {', '.join(MODELS)}")
        if not 0 <= self.noise <= MAX_NOISE:
            raise ValueError(f"the noise must be from 0 to {MAX_NOISE:g}, not {self.noise}")
        if self.noise and self.model != "power":
            raise ValueError(f"the {self.model} model has no noise; use the power model")
        if self.chip and self.model != "power":
            raise ValueError(
                f"the {self.model} model has no weights; use --chip with --model power"
            )
        if self.chip and self.noise:
            raise ValueError("a chip profile has its own noise; leave out --noise")
        if self.window and not 0 <= self.window[0] < self.window[1] < 2**32:
            raise ValueError("the window must have 0 <= START < END < 2^32")
        if not 0 < self.max_cycles < 2**32:
            raise ValueError("the cycle limit must be above 0 and below 2^32")
        if self.interrupts is not None and not TICK_CYCLES < self.interrupts < 2**32:
            raise ValueError(
                f"a tick's handler takes {TICK_CYCLES} cycles, so --interrupts needs a period "
                f"from {TICK_CYCLES + 1} to 2^32 - 1 cycles, not {self.interrupts}"
            )
        for memory in (self.buffers, self.stack):
            if memory is not None and memory not in MEMORIES:
                raise ValueError(f"there is no memory {memory!r}; use {' or '.join(MEMORIES)}")


@dataclass(frozen=True)
class Batch:
    """What a run gives besides its sums. Each array has a row for each trace."""

    counts: dict[int, int]
    """For a `Tally`."""
    outputs: Bytes | None
    traces: NDArray[np.int16] | None
    issued: int
    """The instructions that were simulated. Lanes that run one together count as one."""


def _noise_levels(sigma: float) -> list[int]:
    """Equally likely quantiles of the normal distribution, rounded as an ADC would."""
    if not sigma:
        return []
    from scipy.special import ndtri

    quantiles = ndtri((np.arange(_NOISE_LEVELS) + 0.5) / _NOISE_LEVELS)
    return list(map(int, np.rint(sigma * quantiles)))


class Lockstep:
    """Traces that all start from `machine` as it is now.

    With `is_call`, the machine has entered a function, which is traced to its return. Otherwise
    the trigger frames the trace, and a run ends when the firmware transmits. `inputs` and
    `outputs` are (address, size): a trace's row of bytes covers them in order. `areas` is needed
    if the recording places the buffers or the stack.

    Call `survey` with some pilot traces, then `centre`, then `run` from any number of threads.
    """

    def __init__(
        self,
        machine: Machine,
        inputs: Sequence[tuple[int, int]],
        outputs: Sequence[tuple[int, int]] = (),
        *,
        is_call: bool,
        recording: Recording,
        areas: Areas | None = None,
    ) -> None:
        if areas is None and (recording.buffers or recording.stack):
            raise ValueError("the buffers and the stack cannot be placed without their areas")
        self.image = machine.image
        self.recording = recording
        chip = recording.chip
        self._mode = _CHIP if chip else _POWER if recording.model == "power" else _STANDARD
        self._output_size = sum(size for _, size in outputs)
        self._native = core.Campaign(
            machine.native,
            is_call,
            recording.window or (0, 2**32),
            recording.max_cycles,
            inputs,
            outputs,
            _noise_levels(NOISE_UNIT if chip else recording.noise),
            _NATIVE_MODEL["strict" if chip else recording.model],
            recording.interrupts or 0,
            areas.moves(self.image, recording.buffers, recording.stack) if areas else [],
        )
        if chip:
            self._native.set_chip(*chip.fixed_point())
        self._lacks_centres = recording.model == "pairing"
        self._wide_sums = _LARGEST_SAMPLE[recording.model] > 32
        self._threads = threading.local()

    def survey(self, seed: int, numbers: NDArray[np.uint64], inputs: Bytes) -> int:
        """Extend the layout with pilot traces, and return its number of steps."""
        if "layout" in vars(self):
            raise RuntimeError("the layout is in use and cannot grow")
        # An endless loop must be found before it fills the memory with steps.
        self._call(_SILENT, seed, 1, numbers, inputs, None, None, None)
        self._call(_SURVEY, seed, 1, numbers, inputs, None, None, None)
        return len(self._native.site)

    def scout(self, seed: int, numbers: NDArray[np.uint64], inputs: Bytes) -> list[int]:
        """The rows of those traces that would extend the layout. Much faster than `survey`."""
        counts = self._call(_SCOUT, seed, LANES, numbers, inputs, None, None, None)
        return sorted(key % 2**32 for key in counts)

    @cached_property
    def layout(self) -> Layout:
        """The layout of the pilots so far, which this makes final."""
        self._native.finish_layout()
        chip = self.recording.chip
        return Layout(self._native, len(chip.noise) if chip else int(self._mode == _POWER))

    def centre(self, seed: int, numbers: NDArray[np.uint64], inputs: Bytes) -> None:
        """Centre each weight of the pairing model on its rounded mean over these traces.

        A weight that none of them reaches is centred on 16. Other models have no centres.
        """
        if not self._lacks_centres:
            return
        layout, tally = self.layout, Tally()
        weights = np.zeros((layout.samples, 2), np.int32)
        tally.add(self._call(_STANDARD, seed, LANES, numbers, inputs, None, weights, None))
        centres = np.empty(weights.shape, np.uint8)
        for start in range(0, layout.samples, _PIECE):
            stop = min(start + _PIECE, layout.samples)
            visits = tally.visits(Kind.STEP_EDGE, layout.describe(start, stop)[0])[:, None]
            means = (weights[start:stop] + visits // 2) // np.maximum(visits, 1)
            centres[start:stop] = np.where(visits > 0, means, 16)
        self._native.set_centres(centres)
        self._lacks_centres = False

    def new_sums(self) -> Sums:
        """Zeroed accumulators: for each sample, the total and the total of squares."""
        if self._wide_sums:
            return np.zeros((self.layout.samples, 2), np.int64)
        return np.zeros((self.layout.samples, 2), np.int32)

    @property
    def capacity(self) -> int:
        """How many traces the accumulators of `new_sums` hold without overflow, at worst."""
        largest = 2**63 - 1 if self._wide_sums else 2**31 - 1
        return largest // _LARGEST_SAMPLE[self.recording.model] ** 2

    def run(
        self,
        seed: int,
        numbers: NDArray[np.uint64],
        inputs: Bytes,
        sums: Sums | None = None,
        *,
        lanes: int = LANES,
        keep_outputs: bool = False,
        keep_traces: bool = False,
    ) -> Batch:
        """Run one trace for each row of `inputs`, and add the samples to `sums`.

        A trace's random words and noise follow from `seed` and its entry of `numbers`.
        Threads may share `sums`. Nothing depends on `lanes` but the speed.
        """
        if self._lacks_centres:
            raise RuntimeError("the pairing model has no centres yet; call `centre` first")
        rows, samples = len(numbers), self.layout.samples
        outputs = np.empty((rows, self._output_size), np.uint8) if keep_outputs else None
        traces = np.full((rows, samples), ABSENT, np.int16) if keep_traces else None
        counts = self._call(self._mode, seed, lanes, numbers, inputs, outputs, sums, traces)
        return Batch(counts, outputs, traces, self._threads.worker.issued)

    def call(self, seed: int, number: int, inputs: Bytes) -> Bytes:
        """The outputs for one row of inputs. It records nothing, and so needs no layout."""
        outputs = np.empty((1, self._output_size), np.uint8)
        numbers = np.array([number], np.uint64)
        self._call(_SILENT, seed, 1, numbers, inputs[None], outputs, None, None)
        return outputs.reshape(-1)

    def cancel(self) -> None:
        """Make every run, now and later, end at once with a RuntimeError."""
        self._native.set_cancelled(True)

    def _call(
        self,
        mode: int,
        seed: int,
        lanes: int,
        numbers: NDArray[np.uint64],
        inputs: Bytes,
        outputs: Bytes | None,
        sums: Sums | None,
        traces: NDArray[np.int16] | None,
    ) -> dict[int, int]:
        if not hasattr(self._threads, "worker"):
            self._threads.worker = core.Worker(self._native)
        worker: core.Worker = self._threads.worker
        with located_faults(self.image):
            return worker.run(mode, seed, lanes, numbers, inputs, outputs, sums, traces)
