"""Times `pqlab.TTest` beside SCALib, and `pqlab analyze` on 1 and 10 GB: docs/results/speed.md.

Run it on an idle Linux machine with 10 GB free in TMPDIR. SCALib is a peer that pqlab does not
depend on: its column appears if it is installed.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pqlab import TTest
from pqlab_analysis.array_file import write_array_header
from pqlab_analysis.moments import Floats

_SAMPLES, _TRACES, _FILE_SAMPLES, _BLOCK = 24_000, 20_000, 25_000, 1000
_ROUNDS = 5

Traces = NDArray[np.int16]
Groups = NDArray[np.uint16]
Test = Callable[[Traces, Groups, int, int], Floats]


def _ours(traces: Traces, groups: Groups, order: int, threads: int) -> Floats:
    test = TTest(order, jobs=threads)
    test.update(traces, groups)
    return test.t(order)


def _scalib(traces: Traces, groups: Groups, order: int, threads: int) -> Floats:
    from scalib.config import Config
    from scalib.metrics import Ttest

    with Config(n_threads=threads, show_progress=False).activate():
        test = Ttest(d=order)
        test.fit_u(traces, groups)
        return np.asarray(-test.get_ttest()[order - 1])  # Its sign is group 0 minus group 1.


def _beside_scalib(random: np.random.Generator) -> None:
    traces = random.integers(-512, 512, (_TRACES, _SAMPLES), np.int16)
    groups = random.integers(0, 2, _TRACES, np.uint16)
    tests: dict[str, Test] = {"`pqlab.TTest`": _ours}
    if importlib.util.find_spec("scalib"):
        tests[f"SCALib {version('scalib')}"] = _scalib
    print(f"| Order | Threads | {' | '.join(tests)} | Ratio | Greatest difference of t |")
    print("|--:" * (4 + len(tests)) + "|")
    for order in (1, 2, 3):
        for threads in sorted({1, len(os.sched_getaffinity(0))}):
            seconds: dict[str, list[float]] = {name: [] for name in tests}
            values = {}
            for _ in range(_ROUNDS):  # in turn, so that both meet the same machine
                for name, test in tests.items():
                    began = time.perf_counter()
                    values[name] = test(traces, groups, order, threads)
                    seconds[name].append(time.perf_counter() - began)
            medians = [statistics.median(times) for times in seconds.values()]
            cells = [f"{median:.2f} s" for median in medians]
            if len(tests) > 1:
                difference = np.abs(np.subtract(*values.values())).max()
                cells += [f"{medians[1] / medians[0]:.1f}", f"{difference:.0e}"]
            print(f"| {order} | {threads} | {' | '.join(cells)} |", flush=True)


def _write(folder: Path, traces: int, random: np.random.Generator) -> None:
    np.save(folder / "groups.npy", random.integers(0, 2, traces, np.uint8))
    with (folder / "traces.npy").open("wb") as file:
        write_array_header(file, (traces, _FILE_SAMPLES), np.dtype(np.int16))
        for _ in range(traces // _BLOCK):
            file.write(random.integers(-512, 512, (_BLOCK, _FILE_SAMPLES), np.int16).data)
        os.fsync(file.fileno())


def _analyze(folder: Path, options: list[str]) -> tuple[float, float]:
    """The command's seconds, and its peak resident megabytes."""
    # A child's own count starts from this process's size, so it reads the peak since its exec.
    code = (
        "import atexit, pathlib, sys; from pqlab.cli import main; atexit.register("
        "lambda: sys.stderr.write(pathlib.Path('/proc/self/status').read_text())); main()"
    )
    command = ["analyze", "traces.npy", "--groups", "groups.npy", "--out", "out", "--json"]
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", code, *command, *options], cwd=folder, capture_output=True, text=True
    )
    seconds = time.perf_counter() - began
    if done.returncode or not json.loads(done.stdout)["passed"]:
        sys.exit(f"the analysis of noise did not pass: {done.stderr}")
    return seconds, int(done.stderr.partition("VmHWM:")[2].split()[0]) * 1.024e-3


def _at_scale(random: np.random.Generator) -> None:
    print("\n| Traces | File | Options | Time | Peak memory |\n|--:|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        for traces in (_TRACES, 10 * _TRACES):
            _write(Path(name), traces, random)
            for options in ("", "--order 3 --chi-square"):
                seconds, megabytes = _analyze(Path(name), options.split())
                size, shown = 2e-9 * traces * _FILE_SAMPLES, options and f"`{options}`"
                print(
                    f"| {traces:,} | {size:g} GB | {shown} | {seconds:.1f} s | {megabytes:.0f} MB |"
                )


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("scalib", "scale"))
    only, random = parser.parse_args().only, np.random.default_rng(0)
    if only != "scale":
        _beside_scalib(random)
    if only != "scalib":
        _at_scale(random)


if __name__ == "__main__":
    main()
