"""Measured campaigns go through the checks that any stored traces do."""

from unittest import mock

import numpy as np
import pytest

import pqlab
from doubles import Bench, Faults
from pqlab_capture.campaign.measured import recorder
from pqlab_capture.campaign.measured.sums import Trace
from support.campaigns.measured import measure, stored

TRACES = 60


def test_jitter_that_the_trigger_does_not_show_is_no_pass_even_after_a_resume(tmp_path):
    faults = Faults()
    with Bench("husky", faults=faults):
        assert measure(tmp_path, TRACES).passed
        faults.jitter = 20
        with pytest.raises(pqlab.InconclusiveError, match="misaligned") as raised:
            measure(tmp_path, 2 * TRACES)
    assert "0 in class 0, 0 in class 1" in raised.value.result.setup["Trigger length"]
    with pytest.raises(pqlab.InconclusiveError, match="misaligned"):
        pqlab.analyze(tmp_path)
    assert pqlab.analyze(tmp_path, trace_range=(0, TRACES)).passed


def test_a_glitch_is_set_aside_and_stays_stored(tmp_path):
    made = []

    def glitching(samples, *facts):
        if len(made) == 7:
            samples = np.random.default_rng(0).integers(1, 1023, len(samples)).astype(np.int16)
        made.append(samples)
        return Trace(samples, *facts)

    with Bench("lite"), mock.patch.object(recorder, "Trace", glitching):
        result = measure(tmp_path, 2 * TRACES)
    assert result.set_aside["outlying"].tolist() == [7] and result.traces == 2 * TRACES - 1
    assert np.array_equal(stored(tmp_path)["traces"][7], made[7])
    again = pqlab.analyze(tmp_path)
    assert again.verdict.max_abs_t == pytest.approx(result.verdict.max_abs_t)
