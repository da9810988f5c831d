"""Everything that docs/results/benchmarks.md shows, measured on the simulator and under QEMU."""

import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import get_args, get_type_hints

from pqlab_capture.checks.bench.attempts import EXPECTED
from pqlab_capture.checks.bench.kernels import KernelCost, measure_kernels
from pqlab_capture.checks.bench.memory import key_excess
from pqlab_capture.checks.bench.neon import kernels as neon_kernels
from pqlab_capture.checks.bench.neon import operations as neon_operations
from pqlab_capture.checks.bench.neon.kernels import KernelRow
from pqlab_capture.checks.bench.neon.operations import Row
from pqlab_capture.checks.bench.operations import Measurement, run_benchmarks
from pqlab_capture.checks.bench.rounds import measurable_schemes, run_round
from pqlab_capture.checks.bench.runner import Runner, fastest_device
from pqlab_capture.firmware import build_firmware, build_library, compiler_version
from pqlab_capture.firmware.c_library import PROFILE_FLAGS
from pqlab_capture.firmware.cpus import CPUS
from pqlab_capture.targets import connect
from pqlab_sim.image import Cpu

_RUNS, _FEW_RUNS = 20, 5
_MESSAGES = {"speed": 40, "stack": 20}
_HEADLINE = ("speed", "ml-dsa-65")
_NEON_RUNS = 10
_HEADLINE_MESSAGES = {"cortex-m4": 1000, "cortex-m3": 100}
_HEADLINE_MASKED_MESSAGES = 300


@dataclass(frozen=True)
class FirstRun:
    """One seeded run of an operation, which a test can repeat exactly and cheaply."""

    profile: str
    operation: str
    cycles: int
    ram_bytes: int
    hold_cycles: int = 0


@dataclass(frozen=True)
class Record:
    """The figures of both profiles, and the version of the GCC that built the firmware.

    Those without a prefix are the Cortex-M4's.
    """

    compiler: str
    operations: list[Measurement]
    kernels: list[KernelCost]
    first_runs: list[FirstRun]
    m3_operations: list[Measurement] = field(default_factory=list)
    m3_kernels: list[KernelCost] = field(default_factory=list)
    m3_first_runs: list[FirstRun] = field(default_factory=list)
    neon_operations: list[Row] = field(default_factory=list)
    neon_kernels: list[KernelRow] = field(default_factory=list)

    def to_json(self) -> str:
        """Return it with one line for each row, so that a change is easy to read."""
        parts = [
            f'"{name}": [\n' + ",\n".join(map(json.dumps, value)) + "\n]"
            if isinstance(value, list)
            else f'"{name}": {json.dumps(value)}'
            for name, value in asdict(self).items()
        ]
        return "{\n" + ",\n".join(parts) + "\n}\n"

    @classmethod
    def load(cls, path: Path) -> "Record":
        """Read what `to_json` wrote."""
        fields = json.loads(path.read_text(encoding="utf-8"))
        rows = {
            name: [get_args(kind)[0](**row) for row in fields[name]]
            for name, kind in get_type_hints(cls).items()
            if name != "compiler" and name in fields
        }
        return cls(fields["compiler"], **rows)


@dataclass(frozen=True)
class Job:
    """The runs of one scheme in one profile."""

    profile: str
    scheme: str
    masked: bool
    runs: int
    cpu: str = "cortex-m4"


def plan_jobs(runs: int | None = None, only: str | None = None) -> list[Job]:
    """Return what to run for every CPU, or `only` one; `runs` replaces every job's own number."""
    jobs = []
    for cpu in [only] if only else CPUS:
        for profile in ["speed"] if cpu == "neon" else PROFILE_FLAGS:
            with connect(profile=profile, cpu=cpu) as target:
                jobs += [
                    Job(profile, scheme, masked, runs or _runs(cpu, profile, scheme, masked), cpu)
                    for masked in (False, True)
                    for scheme in measurable_schemes(target.device, masked)
                ]
    return jobs


def _runs(cpu: str, profile: str, scheme: str, masked: bool) -> int:
    if cpu == "neon":
        return _NEON_RUNS
    if (profile, scheme) == _HEADLINE:
        return _HEADLINE_MASKED_MESSAGES if masked else _HEADLINE_MESSAGES[cpu]
    if masked or cpu == "cortex-m3":
        return _FEW_RUNS
    return _MESSAGES[profile] if scheme in EXPECTED else _RUNS


def first_runs(profile: str, cpu: Cpu = "cortex-m4") -> list[FirstRun]:
    """Run every operation of a profile once, with seed 0."""
    target = connect(profile=profile, cpu=cpu)
    device, rows = fastest_device(target), []
    for masked in (False, True):
        for scheme in measurable_schemes(device, masked):
            runner = Runner(target, device, scheme, masked, seed=0)
            run_round(runner)
            rows += [
                FirstRun(
                    profile,
                    str(op),
                    run.cycles,
                    run.stack_bytes + key_excess(device, op),
                    run.hold.cycles,
                )
                for op, (run, *_) in runner.samples.items()
            ]
    return rows


def measure_record(
    jobs: list[Job],
    report: Callable[[int], None] = lambda done: None,
    earlier: Record | None = None,
) -> Record:
    """Run `jobs` on every core, and then the kernels. `report` is told how many runs are done.

    A CPU without a job keeps its figures from `earlier`.
    """
    done, stopped = dict.fromkeys(jobs, 0), threading.Event()

    def advance(job: Job, runs: int) -> None:
        if stopped.is_set():
            raise KeyboardInterrupt
        done[job] = runs
        report(sum(done.values()))

    def measure(cpu: Cpu) -> tuple[list[Measurement], list[KernelCost], list[FirstRun]]:
        libraries = {profile: build_library(profile, cpu) for profile in PROFILE_FLAGS}

        def run(job: Job) -> list[Measurement]:
            advance(job, 0)
            return run_benchmarks(
                connect(profile=job.profile, cpu=cpu),
                [job.scheme],
                masked=job.masked,
                runs=job.runs,
                report=partial(advance, job),
                library=libraries[job.profile],
            )

        own = [job for job in jobs if job.cpu == cpu]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            futures = {job: pool.submit(run, job) for job in sorted(own, key=lambda j: -j.runs)}
            try:
                for future in as_completed(futures.values()):
                    future.result()
            except BaseException:
                stopped.set()
                raise
        kernels = []
        for profile, library in libraries.items():
            target = connect(image=build_firmware(profile=profile, keep_unused=True, cpu=cpu))
            kernels += measure_kernels(target, library=library)
        operations = [row for job in own for row in futures[job].result()]
        return operations, kernels, [row for p in PROFILE_FLAGS for row in first_runs(p, cpu)]

    record = replace(earlier or Record("", [], [], []), compiler=compiler_version())
    cpus = {job.cpu for job in jobs}
    if "neon" in cpus:  # first, as it is quick and needs the most tools
        rows = [
            row
            for job in jobs
            if job.cpu == "neon"
            for row in neon_operations.run_benchmarks(
                [job.scheme], runs=job.runs, report=partial(advance, job)
            )
        ]
        record = replace(
            record, neon_operations=rows, neon_kernels=neon_kernels.measure_kernels("speed")
        )
    if "cortex-m4" in cpus:
        operations, kernels, firsts = measure("cortex-m4")
        record = replace(record, operations=operations, kernels=kernels, first_runs=firsts)
    if "cortex-m3" in cpus:
        operations, kernels, firsts = measure("cortex-m3")
        record = replace(record, m3_operations=operations, m3_kernels=kernels, m3_first_runs=firsts)
    return record
