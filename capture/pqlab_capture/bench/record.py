"""Everything that docs/benchmarks.md shows, measured in one go on the simulator."""

import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from pathlib import Path

from pqlab_capture.bench.attempts import EXPECTED
from pqlab_capture.bench.kernels import KernelCost, measure_kernels
from pqlab_capture.bench.memory import key_excess
from pqlab_capture.bench.operations import Measurement, run_benchmarks
from pqlab_capture.bench.rounds import measurable_schemes, run_round
from pqlab_capture.bench.runner import Runner, fastest_device
from pqlab_capture.firmware import PROFILE_FLAGS, build_firmware, build_library, compiler_version
from pqlab_capture.targets import connect

_RUNS, _MASKED_RUNS = 20, 5
_MESSAGES = {"speed": 40, "stack": 20}
_HEADLINE = ("speed", "ml-dsa-65")
_HEADLINE_MESSAGES, _HEADLINE_MASKED_MESSAGES = 1000, 300


@dataclass(frozen=True)
class FirstRun:
    """One seeded run of an operation, which a test can repeat exactly and cheaply."""

    profile: str
    operation: str
    cycles: int
    ram_bytes: int


@dataclass(frozen=True)
class Record:
    """The figures of both profiles, and the version of the GCC that built them."""

    compiler: str
    operations: list[Measurement]
    kernels: list[KernelCost]
    first_runs: list[FirstRun]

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
        return cls(
            fields["compiler"],
            [Measurement(**row) for row in fields["operations"]],
            [KernelCost(**row) for row in fields["kernels"]],
            [FirstRun(**row) for row in fields["first_runs"]],
        )


@dataclass(frozen=True)
class Job:
    """The runs of one scheme in one profile."""

    profile: str
    scheme: str
    masked: bool
    runs: int


def plan_jobs(runs: int | None = None) -> list[Job]:
    """Return what to run; `runs` replaces every job's own number."""
    jobs = []
    for profile in PROFILE_FLAGS:
        device = connect(profile=profile).device
        for masked in (False, True):
            for scheme in measurable_schemes(device, masked):
                jobs.append(Job(profile, scheme, masked, runs or _runs(profile, scheme, masked)))
    return jobs


def _runs(profile: str, scheme: str, masked: bool) -> int:
    if (profile, scheme) == _HEADLINE:
        return _HEADLINE_MASKED_MESSAGES if masked else _HEADLINE_MESSAGES
    if masked:
        return _MASKED_RUNS
    return _MESSAGES[profile] if scheme in EXPECTED else _RUNS


def first_runs(profile: str) -> list[FirstRun]:
    """Run every operation of a profile once, with seed 0."""
    target = connect(profile=profile)
    device, rows = fastest_device(target), []
    for masked in (False, True):
        for scheme in measurable_schemes(device, masked):
            runner = Runner(target, device, scheme, masked, seed=0)
            run_round(runner)
            rows += [
                FirstRun(profile, str(op), run.cycles, run.stack_bytes + key_excess(device, op))
                for op, (run, *_) in runner.samples.items()
            ]
    return rows


def measure_record(jobs: list[Job], report: Callable[[int], None] = lambda done: None) -> Record:
    """Run `jobs` on every core, and then the kernels. `report` is told how many runs are done."""
    libraries = {profile: build_library(profile) for profile in PROFILE_FLAGS}
    done, stopped = dict.fromkeys(jobs, 0), threading.Event()

    def run(job: Job) -> list[Measurement]:
        def advance(runs: int) -> None:
            if stopped.is_set():
                raise KeyboardInterrupt
            done[job] = runs
            report(sum(done.values()))

        advance(0)
        target, library = connect(profile=job.profile), libraries[job.profile]
        return run_benchmarks(
            target, [job.scheme], masked=job.masked, runs=job.runs, report=advance, library=library
        )

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        futures = {job: pool.submit(run, job) for job in sorted(jobs, key=lambda job: -job.runs)}
        try:
            for future in as_completed(futures.values()):
                future.result()
        finally:
            stopped.set()
    kernels = []
    for profile, library in libraries.items():
        target = connect(image=build_firmware(profile=profile, keep_unused=True))
        kernels += measure_kernels(target, library=library)
    return Record(
        compiler=compiler_version(),
        operations=[row for job in jobs for row in futures[job].result()],
        kernels=kernels,
        first_runs=[row for profile in PROFILE_FLAGS for row in first_runs(profile)],
    )
