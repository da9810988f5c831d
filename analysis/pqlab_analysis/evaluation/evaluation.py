"""Runs the chosen tests on a set of traces, as one family, and gathers the result."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from scipy import special

from pqlab_analysis.errors import InputError
from pqlab_analysis.evaluation import chi_square
from pqlab_analysis.evaluation.alignment import align
from pqlab_analysis.evaluation.bivariate import Points, bivariate, count_pairs
from pqlab_analysis.evaluation.options import Options, within
from pqlab_analysis.evaluation.segments import Material, Progress, Shifts
from pqlab_analysis.evaluation.series import Series
from pqlab_analysis.evaluation.univariate import Strip, Univariate
from pqlab_analysis.groups import Groups
from pqlab_analysis.moments import CERTAIN, Moments
from pqlab_analysis.result import FurtherTest, PairMap, Result
from pqlab_analysis.scan import Scan
from pqlab_analysis.significance import sidak_level
from pqlab_analysis.traces.trace_set import TraceSet
from pqlab_analysis.workers import Workers

Create = Callable[[str], BinaryIO | None]
"""Opens an output file by name; None if nothing is kept."""

T_FILES = {1: "t.npy", 2: "t2.npy", 3: "t3.npy"}
CHI_FILE, SHIFT_FILE = "chi-square.npy", "shifts.npy"
PAIR_FILE, POINT_FILE = "bivariate.npy", "bivariate-samples.npy"
FURTHER_FILES = {
    "order-2": [T_FILES[2]],
    "order-3": [T_FILES[3]],
    "chi-square": [CHI_FILE],
    "bivariate": [PAIR_FILE, POINT_FILE],
    "shift": [SHIFT_FILE],
}
FILES = (T_FILES[1], *(file for files in FURTHER_FILES.values() for file in files))

_MAP_CELLS = 400


class Evaluation:
    """Checks the options against the traces when made, and reads the traces in `run`."""

    def __init__(self, traces: TraceSet, groups: Groups, options: Options) -> None:
        self._traces, self._groups, self._options = traces, groups, options
        if min(groups.sizes) < 2:
            raise InputError(
                "a t-test needs at least 2 traces in each group, but group 0 has {:,} and group 1 "
                "has {:,}; check the groups, from {}".format(*groups.sizes, groups.source)
            )
        if options.chi_square and min(groups.sizes) < 2 * chi_square.FEWEST_EXPECTED:
            raise InputError(
                f"the chi-square test needs {2 * chi_square.FEWEST_EXPECTED} traces in each group, "
                f"but one has {min(groups.sizes)}; leave out --chi-square"
            )
        self._tested = within(options.samples, traces.shape[1], "--samples")
        self._points = options.points(traces)
        self._pattern = options.pattern(traces)
        options.stages_in(traces, self._tested)
        self._material = Material(traces.table, groups.labels, traces.origin.absent)
        self._setup = {"Groups": groups.source}
        if len(self._points):
            self._setup["Bivariate samples"] = _spell(self._points)
        self._defects = list(traces.origin.defects)

    @property
    def _tests(self) -> int:
        """The size of the family. Alignment changes it."""
        each_sample = self._options.order + self._options.chi_square
        aligned = self._material.shifts is not None
        return len(self._tested) * each_sample + count_pairs(self._points) + aligned

    def run(self, workers: Workers, create: Create, progress: Progress) -> Result:
        """Align, test each sample, then test the pairs."""
        if self._pattern is not None:
            self._align(self._pattern, workers, progress)
        shifts = self._material.shifts
        result = self._univariate(workers, create, progress)
        further = list(result.further)
        if len(self._points):
            further.append(self._bivariate(workers, create, progress))
        if shifts is not None:
            further.append(self._test_shifts(shifts))
            if file := create(SHIFT_FILE):
                np.save(file, shifts)
        leak = result.verdict.leak or any(test.leaking for test in further)
        return replace(result, leak=leak, further=further)

    def _scan(self) -> Scan:
        return Scan(self._options.criteria, self._tests)

    def _align(self, pattern: range, workers: Workers, progress: Progress) -> None:
        alignment = align(self._material, pattern, self._options.max_shift, workers, progress)
        shared = alignment.shared(self._traces.shape[1])
        tested = range(max(self._tested.start, shared.start), min(self._tested.stop, shared.stop))
        if not tested or any(int(point) not in shared for point in self._points):
            raise InputError(
                f"once aligned, the traces share only samples {shared.start}:{shared.stop}; "
                f"keep {'--bivariate' if tested else '--samples'} within those"
            )
        self._tested = tested
        self._material = replace(self._material, shifts=alignment.shifts)
        self._setup["Alignment"] = alignment.describe()
        self._defects += alignment.defects()

    def _chi_threshold(self) -> float:
        """-log10 of the level; that of a set threshold is its two-sided normal p-value."""
        criteria = self._options.criteria
        if criteria.threshold is None:
            return -math.log10(sidak_level(criteria.alpha, self._tests))
        logarithm = math.log(2) + float(special.log_ndtr(-criteria.threshold))
        return min(-logarithm / math.log(10), chi_square.LARGEST_SCORE - 1)

    def _univariate(self, workers: Workers, create: Create, progress: Progress) -> Result:
        options, traces = self._options, self._traces
        stages = options.stages_in(traces, self._tested)

        def series(name: str, file: str) -> Series:
            return Series(name, traces.shape[1], self._tested, stages, create(file))

        orders = range(1, options.order + 1)
        tests = {n: (self._scan(), series(f"order {n}", T_FILES[n])) for n in orders}
        chi = series("chi-square", CHI_FILE) if options.chi_square else None
        one_pass = Univariate(self._material, options.order, options.chi_square)
        absent = 0
        for strip in one_pass.run(self._tested, workers, progress):
            absent += int(np.count_nonzero(strip.absent))
            _test_strip(strip, tests)
            if chi and strip.counts is not None:
                scores = chi_square.scores(strip.counts)
                chi.add(strip.columns, scores, scores > self._chi_threshold())
        if absent:
            self._defects.append(
                f"{absent:,} samples are not tested, as not every trace reaches them. Leave them "
                "out with --samples; the campaign's own report does test them."
            )
        further = [
            self._further(f"order-{n}", "t", found, scan.verdict(self._groups.sizes).threshold)
            for n, (scan, found) in tests.items()
            if n > 1
        ]
        if chi:
            further.append(self._further("chi-square", "-log10 p", chi, self._chi_threshold()))
        result = self._result(*tests[1], sorted(one_pass.history.items()))
        return replace(result, cycles_covered=len(self._tested) - absent, further=further)

    def _further(self, name: str, unit: str, found: Series, threshold: float) -> FurtherTest:
        return FurtherTest(
            name,
            unit,
            tests=len(self._tested),
            leaking=found.leaking,
            peak=found.peak,
            peak_samples=(found.peak_sample,),
            threshold=threshold,
            stages=found.stages(),
            envelope=found.envelope.finish(),
            detail=found.detail.finish(),
        )

    def _bivariate(self, workers: Workers, create: Create, progress: Progress) -> FurtherTest:
        points, scan = self._points, self._scan()
        t = bivariate(self._material, points, scan, workers, progress)
        for name, array in ((PAIR_FILE, t), (POINT_FILE, points)):
            if file := create(name):
                np.save(file, array)
        size = np.abs(t, out=t)
        first, second = divmod(int(size.argmax()), len(points))
        cuts = np.arange(0, len(points), -(-len(points) // _MAP_CELLS))
        cells = np.maximum.reduceat(np.maximum.reduceat(size, cuts, axis=1), cuts, axis=0)
        verdict = scan.verdict(self._groups.sizes)
        return FurtherTest(
            "bivariate",
            "t",
            tests=count_pairs(points),
            leaking=verdict.leaking_samples,
            peak=verdict.max_abs_t,
            peak_samples=(int(points[first]), int(points[second])),
            threshold=verdict.threshold,
            pairs=PairMap(points[cuts], cells),
        )

    def _test_shifts(self, shifts: Shifts) -> FurtherTest:
        """Alignment would hide a delay that depends on the class, so the shifts are tested."""
        scan, classes = self._scan(), []
        for label in (0, 1):
            own = shifts[self._groups.labels == label].astype(np.int64)
            classes.append(Moments.from_sums(len(own), [own.sum()], [own @ own]))
        scan.add_classes(0, *classes)
        found = scan.verdict(self._groups.sizes)
        return FurtherTest("shift", "t", 1, int(found.leak), found.max_abs_t, (), found.threshold)

    def _warnings(self, peak: float) -> list[str]:
        origin, labels, sizes = self._traces.origin, self._groups.labels, self._groups.sizes
        warnings = list(origin.warnings)
        if not peak:
            warnings.append("Every first-order t is 0, as when the traces are all alike.")
        if peak >= CERTAIN and not origin.simulated:
            warnings.append(
                "A sample is constant in each group, which a measurement hardly is. If it is a "
                "column of labels, leave it out with --samples."
            )
        if np.count_nonzero(labels[1:] != labels[:-1]) == 1 and len(labels) >= 20:
            warnings.append(
                "All traces of one group come before the other's. If they were captured in that "
                "order, any drift shows as leakage."
            )
        if (self._options.order > 1 or len(self._points)) and max(sizes) > 2 * min(sizes):
            warnings.append(
                "One group is over twice as large as the other, so the t-tests beyond the first "
                "order give more false alarms than they should. Confirm a leak on equal groups."
            )
        return warnings

    def _result(self, scan: Scan, first: Series, history: list[tuple[int, float]]) -> Result:
        traces, groups, origin = self._traces, self._groups, self._traces.origin
        verdict = replace(scan.verdict(groups.sizes), peak_index=first.peak_sample)
        return Result(
            experiment=origin.experiment or traces.path.absolute().name,
            variant=origin.variant or f"{traces.format} traces",
            description="",
            simulated=origin.simulated,
            model=origin.model,
            leak=verdict.leak,
            verdict=verdict,
            class_names=groups.names,
            class_traces=groups.sizes,
            cycles=traces.shape[1],
            cycles_covered=len(self._tested),
            peak_cycle=verdict.peak_index,
            envelope=first.envelope.finish(),
            history=history,
            stages=first.stages(),
            leaks=first.leaks(),
            setup=self._setup,
            warnings=self._warnings(verdict.max_abs_t),
            defects=self._defects,
            detail=first.detail.finish(),
            unit="sample",
        )


def _spell(points: Points) -> str:
    runs = np.split(points, np.flatnonzero(np.diff(points) > 1) + 1)
    return ", ".join(f"{run[0]}:{run[-1] + 1}" if len(run) > 1 else f"{run[0]}" for run in runs)


def _test_strip(strip: Strip, tests: dict[int, tuple[Scan, Series]]) -> None:
    classes = strip.classes()
    for order, (scan, series) in tests.items():
        if order == 1:
            found = scan.add(strip.columns.start, strip.halves())
        else:
            moments = [sums.moments(order, sums.origin) for sums in classes]
            found = scan.add_classes(strip.columns.start, *moments)
        series.add(strip.columns, found.t, found.leaking)
