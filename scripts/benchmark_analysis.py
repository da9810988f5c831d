"""Times `pqlab.TTest` and `pqlab.SNR` beside SCALib, and `pqlab analyze` on 1 and 10 GB.

The tables are those of docs/results/speed.md. Run it on an idle Linux machine with 10 GB free in
TMPDIR. SCALib is a peer that pqlab does not depend on: its column appears if it is installed.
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
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pqlab import SNR, TTest
from pqlab_analysis.array_file import write_array_header
from pqlab_analysis.moments import Floats

_SAMPLES, _TRACES, _FILE_SAMPLES, _BLOCK = 24_000, 20_000, 25_000, 1000
_ROUNDS, _CLASSES = 5, 256

Traces = NDArray[np.int16]
Labels = NDArray[np.uint16]
Statistic = Callable[[int], Floats]
"""From a number of threads to the values."""


def _our_t(traces: Traces, groups: Labels, order: int, threads: int) -> Floats:
    test = TTest(order, jobs=threads)
    test.update(traces, groups)
    return test.t(order)


def _their_t(traces: Traces, groups: Labels, order: int, threads: int) -> Floats:
    from scalib.config import Config
    from scalib.metrics import Ttest

    with Config(n_threads=threads, show_progress=False).activate():
        test = Ttest(d=order)
        test.fit_u(traces, groups)
        return np.asarray(-test.get_ttest()[order - 1])  # Its sign is group 0 minus group 1.


def _our_snr(traces: Traces, labels: Labels, threads: int) -> Floats:
    snr = SNR(_CLASSES, jobs=threads)
    snr.update(traces, labels)
    return snr.values()


def _their_snr(traces: Traces, labels: Labels, threads: int) -> Floats:
    from scalib import metrics
    from scalib.config import Config

    with Config(n_threads=threads, show_progress=False).activate():
        snr = metrics.SNR(_CLASSES)
        snr.fit_u(traces, labels)
        return np.asarray(snr.get_snr())


def _compare(title: str, rivals: list[Statistic], threads: int, clock: Callable[[], float]) -> None:
    seconds: list[list[float]] = [[] for _ in rivals]
    for _ in range(_ROUNDS):  # in turn, so that both meet the same machine
        values = []
        for times, statistic in zip(seconds, rivals, strict=True):
            began = clock()
            values.append(statistic(threads))
            times.append(clock() - began)
    medians = [statistics.median(times) for times in seconds]
    cells = [f"{median:.3f} s" for median in medians]
    if rivals[1:]:
        cells += [f"{medians[1] / medians[0]:.1f}", f"{np.abs(values[0] - values[1]).max():.0e}"]
    print(f"| {title} | {threads} | {' | '.join(cells)} |", flush=True)


def _beside_scalib(random: np.random.Generator, clock: Callable[[], float]) -> None:
    traces = random.integers(-512, 512, (_TRACES, _SAMPLES), np.int16)
    groups = random.integers(0, 2, _TRACES, np.uint16)
    cases: dict[str, list[Statistic]] = {
        f"t-test, order {order}": [partial(t, traces, groups, order) for t in (_our_t, _their_t)]
        for order in (1, 2, 3)
    }
    for title, values in (("SNR of 1 byte", 1), ("SNR of 16 bytes", 16)):
        labels = random.integers(0, _CLASSES, (_TRACES, values), np.uint16)
        cases[title] = [partial(snr, traces, labels) for snr in (_our_snr, _their_snr)]
    titles = ["Statistic", "Threads", "pqlab"]
    if peer := importlib.util.find_spec("scalib"):
        titles += [f"SCALib {version('scalib')}", "Ratio", "Greatest difference"]
    print(f"| {' | '.join(titles)} |\n|---{'|--:' * (len(titles) - 1)}|")
    for title, rivals in cases.items():
        for threads in sorted({1, len(os.sched_getaffinity(0))}):
            _compare(title, rivals if peer else rivals[:1], threads, clock)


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
    parser.add_argument(
        "--cpu-time",
        action="store_true",
        help="compare with SCALib in the CPU time of all threads, as a busy machine requires",
    )
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    only = arguments.only
    if only != "scale":
        _beside_scalib(random, time.process_time if arguments.cpu_time else time.perf_counter)
    if only != "scalib":
        _at_scale(random)


if __name__ == "__main__":
    main()
