"""Checks a measured campaign's stored traces, exactly as `pqlab analyze` checks any traces."""

from dataclasses import dataclass, field, replace

import numpy as np

from pqlab_analysis.evaluation.evaluation import Evaluation
from pqlab_analysis.evaluation.options import Options
from pqlab_analysis.groups import find_groups
from pqlab_analysis.result import FurtherTest
from pqlab_analysis.scan import Criteria
from pqlab_analysis.segments import Progress
from pqlab_analysis.soundness.findings import Findings, Indices
from pqlab_analysis.soundness.judge import FEWEST
from pqlab_analysis.traces.campaign.reader import open_campaign
from pqlab_analysis.workers import open_workers
from pqlab_capture.campaign.measured.sums import Sums
from pqlab_capture.campaign.measured.trace_rows import read_traces
from pqlab_capture.campaign.store import Store

_JOBS = 2


@dataclass(frozen=True)
class Review:
    """`sums` has the traces that are not set aside."""

    sums: Sums
    findings: Findings = field(default_factory=Findings)
    set_aside: dict[str, Indices] = field(default_factory=dict)
    further: list[FurtherTest] = field(default_factory=list)

    @property
    def leak(self) -> bool:
        """Whether a test that the traces called for finds a leak."""
        return any(test.leaking for test in self.further)

    @property
    def sound(self) -> bool:
        """Whether the traces could have shown a leak."""
        return not (self.findings.hiding or self.findings.feigning)


def review(store: Store, sums: Sums, criteria: Criteria, progress: Progress) -> Review:
    """`sums` has all the saved traces."""
    if min(sums.class_traces) < FEWEST:
        return Review(sums)
    traces = open_campaign(store.path)
    evaluation = Evaluation(traces, find_groups(traces), Options(criteria=criteria))
    with open_workers(_JOBS, None) as workers:
        result, findings = evaluation.examine(workers, lambda _name: None, progress)
    if result.set_aside:
        aside = set(np.concatenate(list(result.set_aside.values())).tolist())
        sums = Sums(sums.calibration)
        for number, trace in enumerate(read_traces(store)):
            if number not in aside:
                sums.add(trace)
    # A campaign's plots count cycles, and these count samples.
    further = [replace(test, envelope=None, detail=None, stages=[]) for test in result.further]
    return Review(sums, findings, result.set_aside, further)
