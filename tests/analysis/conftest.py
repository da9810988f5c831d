from dataclasses import replace

import numpy as np
import pytest

from pqlab_analysis.result import Leak, Place, Result, StageRun, Verdict
from pqlab_analysis.scan import EnvelopeBuilder


@pytest.fixture(scope="session")
def make_result():
    """Build a result around t-values, one a cycle, with a threshold of 7."""

    def make(t=(0.5, -1.0, 2.0, -3.0), **changes):
        t = np.asarray(t, np.float64)
        envelope = EnvelopeBuilder(0, len(t))
        envelope.add(np.arange(len(t)), t)
        at = int(np.abs(t).argmax())
        peak, leaking = abs(t[at]), np.count_nonzero(np.abs(t) > 7)
        result = Result(
            experiment="saber.decaps",
            variant="masked",
            description="The key is fixed or random.",
            simulated=True,
            model="standard",
            leak=peak > 7,
            verdict=Verdict(peak > 7, peak, at, 7.0, 1e-5, len(t), leaking, 0, 0.524),
            class_names=("fixed", "random"),
            class_traces=(490, 510),
            cycles=len(t),
            cycles_covered=len(t),
            peak_cycle=at,
            envelope=envelope.finish(),
            history=[(250, 3.0), (1000, peak)],
            stages=[StageRun("ntt", 0, len(t), peak, False)],
        )
        return replace(result, **changes)

    return make


@pytest.fixture(scope="session")
def make_leaks():
    """Build leaks in two functions, strongest first."""

    def make(count):
        return [
            Leak(
                Place(f"gadget{index % 2}", "masked/and.S", 10 + index, 2 * index, "eor r0, r1"),
                term="result bus",
                t=(-1) ** index * (1000.0 - index),
                cycle=index,
                stage="ntt",
                samples=3,
            )
            for index in range(count)
        ]

    return make
