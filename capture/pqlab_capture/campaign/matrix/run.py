"""Runs the rows of the matrix that have no verdict yet."""

import hashlib
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from pqlab_analysis.cluster import Cluster
from pqlab_analysis.files import replacing
from pqlab_analysis.result import Result
from pqlab_analysis.workers import open_cluster
from pqlab_capture.campaign.interrupts import deferred_interrupts
from pqlab_capture.campaign.matrix.plan import MatrixPlan
from pqlab_capture.campaign.matrix.record import Entry, Record, make_entry
from pqlab_capture.campaign.matrix.rows import FEWEST_TRACES, Row
from pqlab_capture.campaign.plan import Plan
from pqlab_capture.campaign.progress import Phase
from pqlab_capture.campaign.run import run_campaign
from pqlab_capture.campaign.simulated.firmware_subject import prepare_operation
from pqlab_capture.campaign.simulated.simulation import Simulation
from pqlab_capture.campaign.simulated.source import SimulatedSource
from pqlab_capture.campaign.store_folder import lock_store
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.firmware import build_firmware
from pqlab_capture.schemes.catalogue import find_experiment
from pqlab_capture.schemes.experiment import Inputs
from pqlab_capture.targets import connect
from pqlab_sim.errors import FaultError
from pqlab_sim.lockstep import Recording

_ROWS_AT_ONCE = 2  # setting up and judging a campaign take one thread only
_PROGRESS_SECONDS = 0.5


@dataclass(frozen=True)
class Progress:
    """How far a run has come."""

    rows_done: int
    running: Mapping[str, int]
    """The traces of each row under way."""
    seconds_left: float | None


class Matrix:
    """One run of the command."""

    def __init__(self, plan: MatrixPlan) -> None:
        self._plan = plan
        self._all_rows = plan.all_rows()
        self.rows = plan.chosen_rows()
        self._campaigns = plan.folder / "campaigns"
        self._stop = Event()
        self._cluster: Cluster | None = None
        self._traces: dict[Row, int] = {}
        self._resumed_from: dict[Row, int] = {}

    def run(self, finished: Callable[[Entry], None], report: Callable[[Progress], None]) -> Record:
        """Begin or continue. Ctrl-C saves the rows under way first."""
        plan = self._plan
        with lock_store(plan.folder / "matrix"), open_cluster(plan.scheduler) as self._cluster:
            afresh = plan.restart and not plan.only and not plan.skip
            record = Record(plan.folder, self._all_rows, plan.settings, afresh)
            discarded = self.rows if plan.restart else []
            for row in discarded:
                record.entries.pop(row.name, None)
            pending = [row for row in self.rows if not record.is_done(row)]
            self._keep_images(record)
            # A folder of a finished row is left from a kill, and one of any row from --restart.
            for row in self._all_rows:
                if row in discarded or record.is_done(row):
                    shutil.rmtree(self._campaigns / row.name, ignore_errors=True)
            record.save()
            with deferred_interrupts(self._stop):
                self._run_rows(record, pending, finished, report)
            with suppress(OSError):
                self._campaigns.rmdir()
            return record

    def _image(self, profile: str) -> Path:
        return self._plan.folder / f"pqlab-matrix-{profile}.elf"

    def _keep_images(self, record: Record) -> None:
        """Campaigns run on copies, so that a build meanwhile cannot mix images."""
        contents = {}
        for profile in dict.fromkeys(row.profile for row in self.rows):
            given = self._plan.images.get(profile)
            source = given or build_firmware(profile=profile, compiler=self._plan.compiler or "gcc")
            with connect(image=source, profile=profile) as target:
                image = target.require_machine().image
                board = "a Zephyr image" if image.constant("CONFIG_PQLAB") else "bare-metal"
                origin = ", by ".join(filter(None, [board, image.compilers]))
                record.use_image(profile, image.sha256, target.device.identity, origin)
            contents[profile] = source.read_bytes()
        for profile, content in contents.items():
            with replacing(self._image(profile)) as copy:
                copy.write(content)

    def _run_rows(
        self,
        record: Record,
        rows: Sequence[Row],
        finished: Callable[[Entry], None],
        report: Callable[[Progress], None],
    ) -> None:
        at_once = max(min(_ROWS_AT_ONCE, self._plan.jobs, len(rows)), 1)
        jobs = self._plan.jobs // at_once
        began = time.monotonic()
        with ThreadPoolExecutor(at_once) as pool:
            left = {pool.submit(self._entry, row, jobs): row for row in rows}
            try:
                while left:
                    for future in wait(left, _PROGRESS_SECONDS, FIRST_COMPLETED).done:
                        self._traces.pop(left.pop(future), None)
                        if entry := future.result():
                            record.entries[entry.name] = entry
                            record.save()
                            shutil.rmtree(self._campaigns / entry.name, ignore_errors=True)
                            finished(entry)
                    if not self._stop.is_set():
                        report(self._progress(rows, [*left.values()], time.monotonic() - began))
            except BaseException:
                self._stop.set()
                raise

    def _progress(self, rows: Sequence[Row], left: Sequence[Row], seconds: float) -> Progress:
        running = dict(self._traces)
        remaining = sum(max(row.work() - row.work(running[row]), 0) for row in running)
        remaining += sum(row.work() for row in left if row not in running)
        done = sum(row.work() for row in rows) - remaining
        done -= sum(
            row.work(first) - row.work(0) for row, first in dict(self._resumed_from).items()
        )
        return Progress(
            len(self.rows) - len(left),
            {row.name: traces for row, traces in running.items()},
            seconds * remaining / done if done > 0 else None,
        )

    def _entry(self, row: Row, jobs: int) -> Entry | None:
        """None if the run is interrupted."""
        if self._stop.is_set():
            return None
        began, plan = time.monotonic(), self._plan
        outcome: Result | str
        try:
            outcome = self._campaign(row, jobs)
        except KeyboardInterrupt:
            return None
        except (InputError, TargetError, FaultError) as error:
            outcome = str(error)
        sha256 = hashlib.sha256(self._image(row.profile).read_bytes()).hexdigest()
        entry = make_entry(row, plan.seed, sha256, time.monotonic() - began, outcome)
        return replace(entry, interrupts=self._tick(row))

    def _tick(self, row: Row) -> int | None:
        return row.interrupts or self._plan.interrupts

    def _campaign(self, row: Row, jobs: int) -> Result:
        def note(phase: str, traces: int, _peak: float | None) -> None:
            if phase is Phase.TRACES:
                self._resumed_from.setdefault(row, traces)
                self._traces[row] = traces

        seed, experiment = self._plan.seed, find_experiment(row.experiment)
        inputs = Inputs(experiment, seed, experiment.extreme if row.extreme else None, False)
        subject = prepare_operation(
            experiment,
            inputs,
            masked=True,
            masks=row.masks,
            stage=None,
            image=self._image(row.profile),
        )
        recording = Recording(
            row.model, interrupts=self._tick(row), buffers=row.buffers, stack=row.stack
        )
        simulation = Simulation(
            recording, jobs, verdict_only=True, stop=self._stop, cluster=self._cluster
        )
        for traces in [row.traces] if row.masks else [FEWEST_TRACES, row.traces]:
            plan = Plan(traces, self._campaigns / row.name, seed, restart=not row.masks)
            if (result := run_campaign(SimulatedSource(subject, plan, simulation, note))).leak:
                break
        return result
