"""A calibration on the imitated bench, whose chip has planted weights, and what it is good for."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

import pqlab
from doubles import Bench, Silicon, synchronous_image
from pqlab_analysis.result import NOWHERE
from support.campaigns.measured import measure, stored

NOISE, STRAY_CYCLE = 4.0, 300
SILICON = Silicon(
    {
        "latch-a": (1.5, 1, 0.5, 0),
        "latch-b": (0, 2, 1, 0),
        "data-bus": (1, 1, 0.5, 0.25),
        "register-overwrite": (0, 0, 0.4, 0.8),
        "shifter-in-out": (0, 0, 0, -0.7),
    },
    late=("data-bus",),
    stall_every=13,
    stray=lambda inputs: (STRAY_CYCLE, 3 * inputs["input"][5].bit_count()),
)


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    out = tmp_path_factory.mktemp("chip")
    with Bench(silicon=SILICON, noise=NOISE), mock.patch("pqlab.calibration._WORKLOAD_CYCLES", 800):
        image = synchronous_image()
        return out, pqlab.calibrate(target="chipwhisperer", image=image, capture=240, out=out)


def test_planted_weights_delays_noise_and_stray_leakage_are_found(calibrated):
    out, result = calibrated
    gain = 10 ** ((stored(out / "capture").attrs["calibration"]["gain_db"] - 25) / 20)
    terms = result.chip.terms
    for name, term in terms.items():
        planted = SILICON.weights.get(name, (0, 0, 0, 0))
        assert np.array(term.weights) / gain == pytest.approx(planted, abs=0.1), name
    assert SILICON.weights.keys() <= terms.keys()
    assert terms["data-bus"].delay == 4
    assert np.array(result.chip.noise) / gain == pytest.approx([NOISE] * 4, rel=0.05)
    assert np.median(result.aligned - result.modelled - result.modelled // 13) == 0
    assert [(r.cycle, r.resembles) for r in result.residues] == [
        (STRAY_CYCLE, "the weight of input[5]")
    ]


def test_control_another_build_is_refused(calibrated):
    with pytest.raises(pqlab.InputError, match="give the ELF that ran"):
        pqlab.calibrate(calibrated[0] / "capture")


def test_measured_leaks_get_the_lines_and_the_size_that_the_profile_simulates(calibrated, tmp_path):
    run = {"traces": 200, "masks": False, "stage": "absorb", "image": synchronous_image()}
    with Bench(silicon=replace(SILICON, stray=None), noise=NOISE):
        plain = measure(tmp_path / "bench", samples_per_cycle=4, **run)
        located = measure(tmp_path / "bench", chip=calibrated[0], **run)
    assert {leak.place for leak in plain.leaks} == {NOWHERE}
    assert [(leak.cycle, leak.t) for leak in located.leaks] == [(x.cycle, x.t) for x in plain.leaks]
    strict = measure(tmp_path / "strict", target="sim", **run)
    true = {(leak.place, leak.term) for leak in strict.leaks if leak.term in SILICON.weights}
    assert len(located.leaks) > 10
    assert {(leak.place, leak.term) for leak in located.leaks} <= true

    simulated = measure(tmp_path / "sim", target="sim", chip=calibrated[0], **run)
    assert simulated.verdict.max_abs_t == pytest.approx(plain.verdict.max_abs_t, rel=0.25)
