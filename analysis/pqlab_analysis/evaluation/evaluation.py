"""Tests a set of traces, sets aside those that are unsound, tests the rest, and judges it."""

import json
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.evaluation import chi_square
from pqlab_analysis.evaluation.battery import FURTHER_FILES, T_FILES, Battery, Create
from pqlab_analysis.evaluation.options import Options, within
from pqlab_analysis.groups import Groups
from pqlab_analysis.result import Result
from pqlab_analysis.segments import ASIDE, Material, Progress
from pqlab_analysis.soundness.drift import in_blocks
from pqlab_analysis.soundness.findings import Findings, Indices
from pqlab_analysis.soundness.judge import FEWEST, judge
from pqlab_analysis.soundness.lags import misalignment
from pqlab_analysis.soundness.periods import changes, one_sided_changes
from pqlab_analysis.soundness.screening import MOST_OUTLYING, Aside, false_traces, outlying_traces
from pqlab_analysis.soundness.survey import Survey
from pqlab_analysis.traces.trace_set import TraceSet
from pqlab_analysis.workers import Workers

ASIDE_FILE = "set-aside.json"
FILES = (T_FILES[1], ASIDE_FILE, *(file for files in FURTHER_FILES.values() for file in files))

_MOST_PASSES = 5


class Evaluation:
    """Checks the options against the traces when made, and reads the traces in `run`.

    Sound traces are read once.
    """

    def __init__(self, traces: TraceSet, groups: Groups, options: Options) -> None:
        self._traces, self._groups, self._options = traces, groups, options
        chosen, labels = options.chosen(len(traces)), groups.labels
        self._setup = {"Groups": groups.source}
        if len(chosen) < len(traces):
            labels = labels.copy()
            labels[: chosen.start] = labels[chosen.stop :] = ASIDE
            self._setup["Traces tested"] = f"{chosen.start:,} to {chosen.stop:,}"
        self._material = Material(traces.table, labels, traces.origin.absent)
        sizes = self._material.sizes
        if min(sizes) < 2:
            raise InputError(
                "a t-test needs at least 2 traces in each group, but group 0 has {:,} and group 1 "
                "has {:,}; check the groups, from {}".format(*sizes, groups.source)
            )
        if options.chi_square and min(sizes) < 2 * chi_square.FEWEST_EXPECTED:
            raise InputError(
                f"the chi-square test needs {2 * chi_square.FEWEST_EXPECTED} traces in each group, "
                f"but one has {min(sizes)}; leave out --chi-square"
            )
        self._battery = self._new_battery()
        self._findings = Findings()
        self._aside: dict[str, Aside] = {}

    def _new_battery(self) -> Battery:
        by_time = not self._traces.origin.simulated and in_blocks(self._material.labels)
        material = replace(self._material, halves_by_time=by_time)
        return Battery(self._traces, material, self._options, self._groups.names)

    def run(self, workers: Workers, create: Create, progress: Progress) -> Result:
        """The result of the traces that are sound, with the verdict that they support."""
        return judge(*self.examine(workers, create, progress))

    def examine(
        self, workers: Workers, create: Create, progress: Progress
    ) -> tuple[Result, Findings]:
        """The result of the traces that are sound, and what its verdict depends on."""
        labels, create = self._material.labels, _rewinding(create)
        result = self._battery.run(workers, create, progress)
        passes = 1
        while self._battery.survey and self._set_aside(self._battery.survey, result, passes):
            self._battery, passes = self._new_battery(), passes + 1
            result = self._battery.run(workers, create, progress)
        for aside in self._aside.values():
            self._findings.extend(aside.findings(labels))
        survey = self._battery.survey
        if survey and survey.samples.swamped.count and not result.leak:
            tests = self._battery.winsorised(workers, create, progress)
            leak = any(test.leaking for test in tests)
            result = replace(result, leak=leak, further=[*result.further, *tests])
            self._findings.notes.append(
                f"Far values make up much of the variance of {survey.samples.swamped}, so the "
                f"test was also run with such values pulled in. They are in {survey.far_traces()}."
            )
        if survey:
            self._look_over(survey, result)
        if not result.verdict.max_abs_t and not self._findings.hiding:
            self._findings.hiding.append(
                "Every t is 0, so nothing that varies was tested. Check the traces, and --samples."
            )
        if self._traces.origin.simulated and self._is_narrowed():
            self._findings.hiding.append(
                "Only the whole campaign has shown that it could find a leak. Test a part of it "
                "with `pqlab tvla --window` or --traces."
            )
        numbers = {reason: aside.traces for reason, aside in self._aside.items()}
        if file := create(ASIDE_FILE):
            file.write(json.dumps({key: found.tolist() for key, found in numbers.items()}).encode())
        leak = result.leak and not self._traces.origin.feigning
        result = replace(result, leak=leak, setup=self._setup | result.setup, set_aside=numbers)
        return result, replace(self._findings, coarse=not survey or survey.samples.coarse)

    def _is_narrowed(self) -> bool:
        count, length = self._traces.shape
        asked = within(self._options.samples, length, "--samples")
        return len(asked) < length or len(self._options.chosen(count)) < count

    def _set_aside(self, survey: Survey, result: Result, passes: int) -> bool:
        """Whether traces were set aside, so that the rest must be tested again."""
        found, findings = false_traces(survey)
        # Outliers make no leak where there is none, so a leak stands with them.
        if not found and not findings.feigning and not result.leak:
            # First, or the few good traces of a capture that failed early would be the outliers.
            if changed := changes(survey.course()):
                self._findings.hiding += changed
                return False
            found, findings = outlying_traces(survey)
            earlier = self._aside.get("outlying")
            if found and earlier:
                total = len(earlier.traces) + len(found[0].traces)
                found *= total <= MOST_OUTLYING * sum(self._material.sizes) and passes < 3
        self._findings.extend(findings)
        if not found:
            return False
        rest = self._material.without(np.concatenate([aside.traces for aside in found]))
        if min(rest.sizes) < FEWEST or passes == _MOST_PASSES:
            kinds = " and ".join(f"{len(a.traces):,} are {a.reason} ({a.meaning})" for a in found)
            self._findings.feigning.append(
                f"Of the traces, {kinds}, and too few are known to be sound. Check the capture, "
                "and the program that saved it."
            )
            return False
        self._material = rest
        for aside in found:
            before: list[Indices] = [
                a.traces for a in self._aside.values() if a.reason == aside.reason
            ]
            self._aside[aside.reason] = replace(
                aside, traces=np.sort(np.concatenate([*before, aside.traces]))
            )
        return True

    def _look_over(self, survey: Survey, result: Result) -> None:
        """Note what is wrong with the traces that were tested last."""
        battery, findings, verdict = self._battery, self._findings, result.verdict
        findings.hiding += survey.samples.stuck()
        if battery.drift:
            findings.extend(battery.drift.findings(verdict.leak, verdict.threshold))
        if battery.certain.count and not survey.samples.coarse:
            only = battery.certain.count == verdict.leaking_samples
            (findings.feigning if only else findings.notes).append(
                f"Each group is constant in {battery.certain}, which no measurement is. If that "
                "is a column of labels, leave it out with --samples."
            )
        if result.leak:
            findings.feigning += one_sided_changes(survey.course())
        else:
            findings.hiding += misalignment(battery.material, battery.tested, self._to_align())

    def _to_align(self) -> str:
        if self._traces.origin.seams:
            return "Run `pqlab check`, and capture them again."
        if self._options.align:
            return "Align on a feature near those samples, and test them alone with --samples."
        return (
            "Align them with `pqlab analyze --align START:END`, or filter out a strong ripple that "
            "is out of step with the trigger."
        )


def _rewinding(create: Create) -> Create:
    """Opens each file once, and empties it for each later pass."""
    files: dict[str, BinaryIO | None] = {}

    def again(name: str) -> BinaryIO | None:
        if name not in files:
            files[name] = create(name)
        if file := files[name]:
            file.seek(0)
            file.truncate()
        return file

    return again
