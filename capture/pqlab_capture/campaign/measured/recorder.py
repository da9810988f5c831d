"""Captures a campaign's traces, saves them as it goes, and keeps their sums."""

import threading
import time
from collections import Counter
from collections.abc import Iterator

import numpy as np

from pqlab_analysis.traces.campaign.calibration import Calibration
from pqlab_capture.campaign.interrupts import deferred_interrupts
from pqlab_capture.campaign.measured.gain import NO_SIGNAL
from pqlab_capture.campaign.measured.rig import MOST_ATTEMPTS, Rig
from pqlab_capture.campaign.measured.sums import Sums, Trace
from pqlab_capture.campaign.measured.trace_rows import (
    bench_attributes,
    read_traces,
    reserve_traces,
    write_traces,
)
from pqlab_capture.campaign.measured.workload import Dealer
from pqlab_capture.campaign.plan import Stage
from pqlab_capture.campaign.progress import PhaseProgress
from pqlab_capture.campaign.store import Store
from pqlab_capture.campaign.store_fields import FieldWriter
from pqlab_capture.errors import TargetError
from pqlab_capture.hardware.errors import ConnectionLost

SAVE_SECONDS = 2.0
"""A kill costs the bench time since the last save."""
MOST_FAINT = 32
"""So many faint traces in a row are of both classes: the bench is at fault, not the data."""
MOST_STREAMS = 24
"""Attempts at one streamed trace. A campaign keeps its windows, so it must outlast a busy host."""


def capture_traces(
    rig: Rig,
    stage: Stage | None,
    calibration: Calibration,
    seed: int,
    numbers: range,
    stop: threading.Event | None = None,
) -> Iterator[Trace]:
    """The traces of these numbers. Once `stop` is set, a trace that is half done is dropped."""
    coverage, around = calibration.coverage, calibration.level_window
    windows = [around] if coverage.samples < around.samples else coverage.windows
    lead = coverage.windows[0].offset - windows[0].offset
    attempts = MOST_STREAMS if windows[0].stream else MOST_ATTEMPTS
    dealer = Dealer(seed, numbers.start)
    for _ in numbers:
        klass, jobs = rig.workload.jobs(seed, dealer, len(windows))
        shots = []
        for window, job in zip(windows, jobs, strict=True):
            if stop is not None and stop.is_set():
                return
            shots.append(rig.capture(job, stage, window, attempts))
        captured = np.concatenate([shot.samples for shot in shots])
        samples = captured[lead : lead + coverage.samples]
        triggers = np.array([shot.trigger_samples for shot in shots], np.int64)
        yield Trace(
            samples, klass, triggers, rig.scope.clipped(samples), calibration.is_faint(captured)
        )


class Recorder:
    """Brings one store to a number of traces."""

    def __init__(self, rig: Rig, stage: Stage | None, store: Store, seed: int) -> None:
        self._rig = rig
        self._stage = stage
        self._store = store
        self._calibration, self._retries = bench_attributes(store)
        self._seed = seed

    def extend(self, traces: int, progress: PhaseProgress) -> Sums:
        """Capture the traces that are missing, and return the sums of all. Ctrl-C saves first."""
        store = self._store
        sums = Sums(self._calibration)
        for trace in read_traces(store):
            sums.add(trace)
            progress(sums.traces, sums.history[-1][1] if sums.history else None)
        try:
            chunk_rows = reserve_traces(store, traces)
            numbers = range(store.kept_traces, traces)
            if numbers or store.has_fields:  # A finished store of an earlier version stays so.
                windows = len(self._calibration.coverage.windows)
                fields = FieldWriter(store, self._rig.workload.feed, self._seed, traces, windows)
                with deferred_interrupts() as interrupted:
                    self._record(numbers, chunk_rows, fields, sums, progress, interrupted)
        except OSError as error:
            raise TargetError(
                f"cannot write to {store.path} ({error.strerror or error}); make room there "
                f"and repeat the command, which continues from the {store.kept_traces:,} saved "
                "traces"
            ) from error
        except TargetError as error:
            kind = ConnectionLost if isinstance(error, ConnectionLost) else TargetError
            saved = store.kept_traces
            raise kind(f"{error}; {saved:,} traces are saved to continue from") from error
        return sums

    def _record(
        self,
        numbers: range,
        chunk_rows: int,
        fields: FieldWriter,
        sums: Sums,
        progress: PhaseProgress,
        interrupted: threading.Event,
    ) -> None:
        rig, store = self._rig, self._store
        earlier = Counter(self._retries)
        rig.retries.clear()
        first = numbers.start
        unsaved: list[Trace] = []
        peak = sums.peak()
        due = time.monotonic() + SAVE_SECONDS
        try:
            fields.cover(min(first + 1, numbers.stop))
            for trace in capture_traces(
                rig, self._stage, self._calibration, self._seed, numbers, interrupted
            ):
                unsaved.append(trace)
                sums.add(trace)
                if sums.faint_in_a_row >= MOST_FAINT:
                    raise TargetError(f"the signal is gone for {MOST_FAINT} traces; {NO_SIGNAL}")
                late = time.monotonic() >= due
                if late or sums.traces % chunk_rows == 0:
                    write_traces(store, first, unsaved, earlier + rig.retries)
                    first, unsaved = sums.traces, []
                if late:
                    peak = sums.peak()
                    due = time.monotonic() + SAVE_SECONDS
                progress(sums.traces, peak)
                fields.cover(min(sums.traces + 1, numbers.stop))
        finally:
            write_traces(store, first, unsaved, earlier + rig.retries)
