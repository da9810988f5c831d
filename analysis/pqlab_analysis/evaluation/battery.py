"""Runs the chosen tests on a set of traces, as one family, and gathers the result."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from scipy import special

from pqlab_analysis.errors import InputError
from pqlab_analysis.evaluation import chi_square
from pqlab_analysis.evaluation.alignment import align
from pqlab_analysis.evaluation.bivariate import Points, bivariate, count_pairs
from pqlab_analysis.evaluation.options import Options, within
from pqlab_analysis.evaluation.series import Series
from pqlab_analysis.evaluation.univariate import Strip, Univariate
from pqlab_analysis.moments import CERTAIN, Floats, Moments
from pqlab_analysis.result import FurtherTest, PairMap, Result
from pqlab_analysis.scan import Found, Scan
from pqlab_analysis.segments import Material, Progress, Shifts
from pqlab_analysis.significance import sidak_level
from pqlab_analysis.soundness.drift import Drift
from pqlab_analysis.soundness.samples import Chosen
from pqlab_analysis.soundness.survey import Survey
from pqlab_analysis.traces.trace_set import TraceSet
from pqlab_analysis.workers import Workers

Create = Callable[[str], BinaryIO | None]
"""Opens an output file by name; None if nothing is kept."""

T_FILES = {1: "t.npy", 2: "t2.npy", 3: "t3.npy"}
CHI_FILE, SHIFT_FILE, WINSORISED_FILE = "chi-square.npy", "shifts.npy", "winsorised.npy"
PAIR_FILE, POINT_FILE = "bivariate.npy", "bivariate-samples.npy"
FURTHER_FILES = {
    "order-2": [T_FILES[2]],
    "order-3": [T_FILES[3]],
    "chi-square": [CHI_FILE],
    "bivariate": [PAIR_FILE, POINT_FILE],
    "shift": [SHIFT_FILE],
    "winsorised": [WINSORISED_FILE],
}

_MAP_CELLS = 400


class Battery:
    """One run of the tests, on the traces that `material` has not set aside.

    Attributes:
        material: With its shifts, once aligned.
        tested: The samples, which alignment narrows.
        survey: None for simulated traces, which have none of the faults that it finds.
        certain: The samples that are constant in each class, and differ between them.
    """

    def __init__(
        self, traces: TraceSet, material: Material, options: Options, names: tuple[str, str]
    ) -> None:
        self._traces, self._options, self._names = traces, options, names
        self.material = material
        self.tested = within(options.samples, traces.shape[1], "--samples")
        self._points = options.points(traces)
        self._pattern = options.pattern(traces)
        options.stages_in(traces, self.tested)
        self._setup = {"Bivariate samples": _spell(self._points)} if len(self._points) else {}
        self._defects = list(traces.origin.defects)
        self.survey: Survey | None = None
        self.drift = Drift(material.labels) if material.halves_by_time else None
        self.certain = Chosen()

    @property
    def _tests(self) -> int:
        """The size of the family. Alignment changes it."""
        each_sample = self._options.order + self._options.chi_square
        aligned = self.material.shifts is not None
        return len(self.tested) * each_sample + count_pairs(self._points) + aligned

    @property
    def _power(self) -> int:
        """The highest power to which a test raises a sample."""
        return max(self._options.order, 2 * bool(len(self._points)))

    def run(self, workers: Workers, create: Create, progress: Progress) -> Result:
        """Align, test each sample, then test the pairs."""
        if self._pattern is not None:
            self._align(self._pattern, workers, progress)
        shifts = self.material.shifts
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
        alignment = align(self.material, pattern, self._options.max_shift, workers, progress)
        shared = alignment.shared(self._traces.shape[1])
        tested = range(max(self.tested.start, shared.start), min(self.tested.stop, shared.stop))
        if not tested or any(int(point) not in shared for point in self._points):
            raise InputError(
                f"once aligned, the traces share only samples {shared.start}:{shared.stop}; "
                f"keep {'--bivariate' if tested else '--samples'} within those"
            )
        self.tested = tested
        self.material = replace(self.material, shifts=alignment.shifts)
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
        stages = options.stages_in(traces, self.tested)

        def series(name: str, file: str) -> Series:
            return Series(name, traces.shape[1], self.tested, stages, create(file))

        orders = range(1, options.order + 1)
        tests = {n: (self._scan(), series(f"order {n}", T_FILES[n])) for n in orders}
        chi = series("chi-square", CHI_FILE) if options.chi_square else None
        self.survey = None if traces.origin.simulated else Survey(self.material, self._power)
        one_pass = Univariate(self.material, options.order, options.chi_square, self.survey)
        absent = 0
        for strip in one_pass.run(self.tested, workers, progress):
            absent += int(np.count_nonzero(strip.absent))
            self._test_strip(strip, tests)
            if chi and strip.counts is not None:
                scores = chi_square.scores(strip.counts)
                chi.add(strip.columns, scores, scores > self._chi_threshold())
        if absent:
            self._defects.append(
                f"{absent:,} samples are not tested, as not every trace reaches them. The "
                "campaign's own report does test them."
            )
        further = self._higher_orders(tests)
        if chi:
            further.append(self._further("chi-square", "-log10 p", chi, self._chi_threshold()))
        result = self._result(*tests[1], sorted(one_pass.history.items()))
        return replace(result, cycles_covered=len(self.tested) - absent, further=further)

    def _test_strip(self, strip: Strip, tests: dict[int, tuple[Scan, Series]]) -> None:
        for order, (scan, series) in tests.items():
            found = _scanned(strip, order, scan)
            if order == 1:
                self.certain.add(strip.columns.start, np.abs(found.t) >= CERTAIN)
                if self.drift:
                    self.drift.add(strip.halves(), found.t, found.leaking)
            series.add(strip.columns, found.t, found.leaking)

    def winsorised(self, workers: Workers, create: Create, progress: Progress) -> list[FurtherTest]:
        """The t-tests again, with far values pulled in. They are so in both classes alike, so the
        tests stay valid. They double the family."""
        traces, tested, order = self._traces, self.tested, self._options.order
        stages = self._options.stages_in(traces, tested)
        scan = partial(Scan, self._options.criteria, 2 * self._tests)
        files = {n: create(WINSORISED_FILE) if n == 1 else None for n in range(1, order + 1)}
        tests = {
            n: (scan(), Series("winsorised", traces.shape[1], tested, stages, file))
            for n, file in files.items()
        }
        one_pass = Univariate(self.material, order, False, Survey(self.material), winsorise=True)
        for strip in one_pass.run(tested, workers, progress):
            for n, (each, series) in tests.items():
                found = _scanned(strip, n, each)
                series.add(strip.columns, found.t, found.leaking)
        first = self._further_t("winsorised", tests[1][1], tests[1][0])
        others = self._higher_orders(tests)
        if len(self._points):
            pairs = scan()
            t = bivariate(self.material, self._points, pairs, workers, progress, winsorise=True)
            others.append(self._pairs_test(t, pairs))
        bare: dict[str, Any] = {"envelope": None, "detail": None, "pairs": None}
        return [first, *(replace(test, name=f"winsorised-{test.name}", **bare) for test in others)]

    def _higher_orders(self, tests: dict[int, tuple[Scan, Series]]) -> list[FurtherTest]:
        return [
            self._further_t(f"order-{n}", found, scan)
            for n, (scan, found) in tests.items()
            if n > 1
        ]

    def _further_t(self, name: str, found: Series, scan: Scan) -> FurtherTest:
        verdict = scan.verdict(self.material.sizes)
        test = self._further(name, "t", found, verdict.threshold)
        return replace(test, firmness=verdict.firmness)

    def _further(self, name: str, unit: str, found: Series, threshold: float) -> FurtherTest:
        return FurtherTest(
            name,
            unit,
            tests=len(self.tested),
            leaking=found.leaking,
            peak=found.peak,
            peak_samples=(found.peak_sample,),
            threshold=threshold,
            stages=found.stages(),
            envelope=found.envelope.finish(),
            detail=found.envelope.detail(),
        )

    def _bivariate(self, workers: Workers, create: Create, progress: Progress) -> FurtherTest:
        points, scan = self._points, self._scan()
        t = bivariate(self.material, points, scan, workers, progress)
        for name, array in ((PAIR_FILE, t), (POINT_FILE, points)):
            if file := create(name):
                np.save(file, array)
        return self._pairs_test(t, scan)

    def _pairs_test(self, t: Floats, scan: Scan) -> FurtherTest:
        points, size = self._points, np.abs(t, out=t)
        first, second = divmod(int(size.argmax()), len(points))
        cuts = np.arange(0, len(points), -(-len(points) // _MAP_CELLS))
        cells = np.maximum.reduceat(np.maximum.reduceat(size, cuts, axis=1), cuts, axis=0)
        verdict = scan.verdict(self.material.sizes)
        return FurtherTest(
            "bivariate",
            "t",
            tests=count_pairs(points),
            leaking=verdict.leaking_samples,
            peak=verdict.max_abs_t,
            peak_samples=(int(points[first]), int(points[second])),
            threshold=verdict.threshold,
            pairs=PairMap(points[cuts], cells),
            firmness=verdict.firmness,
        )

    def _test_shifts(self, shifts: Shifts) -> FurtherTest:
        """Alignment would hide a delay that depends on the class, so the shifts are tested."""
        scan, classes = self._scan(), []
        for label in (0, 1):
            own = shifts[self.material.labels == label].astype(np.int64)
            classes.append(Moments.from_sums(len(own), [own.sum()], [own @ own]))
        scan.add_classes(0, *classes)
        found = scan.verdict(self.material.sizes)
        return FurtherTest("shift", "t", 1, int(found.leak), found.max_abs_t, (), found.threshold)

    def _result(self, scan: Scan, first: Series, history: list[tuple[int, float]]) -> Result:
        traces, origin = self._traces, self._traces.origin
        verdict = replace(scan.verdict(self.material.sizes), peak_index=first.peak_sample)
        return Result(
            experiment=origin.experiment or traces.path.absolute().name,
            variant=origin.variant or f"{traces.format} traces",
            description="",
            simulated=origin.simulated,
            model=origin.model,
            leak=verdict.leak,
            verdict=verdict,
            class_names=self._names,
            class_traces=self.material.sizes,
            cycles=traces.shape[1],
            cycles_covered=len(self.tested),
            peak_cycle=verdict.peak_index,
            envelope=first.envelope.finish(),
            history=history,
            stages=first.stages(),
            leaks=first.leaks(),
            setup=self._setup,
            warnings=list(origin.warnings),
            defects=self._defects,
            detail=first.envelope.detail(),
            unit="sample",
        )


def _scanned(strip: Strip, order: int, scan: Scan) -> Found:
    classes = strip.classes()  # which checks that their sums are finite
    if order == 1:
        return scan.add(strip.columns.start, strip.halves())
    return scan.add_classes(strip.columns.start, *(s.moments(order, s.origin) for s in classes))


def _spell(points: Points) -> str:
    runs = np.split(points, np.flatnonzero(np.diff(points) > 1) + 1)
    return ", ".join(f"{run[0]}:{run[-1] + 1}" if len(run) > 1 else f"{run[0]}" for run in runs)
