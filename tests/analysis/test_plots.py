import io
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from pqlab_analysis import figures, plots
from pqlab_analysis.result import StageRun
from pqlab_analysis.scan import EnvelopeBuilder

pytestmark = pytest.mark.filterwarnings("error")


def pixels(png, colour):
    """Where the picture has this colour at full strength."""
    return (np.abs(imread(io.BytesIO(png))[..., :3] - to_rgb(colour)) < 0.03).all(axis=-1)


def noise(samples):
    return np.random.default_rng(11).uniform(-4, 4, samples)


def columns_with(mask, rows):
    return np.flatnonzero(mask.sum(axis=0) >= rows)


@pytest.mark.parametrize("width", [plots.PAGE, plots.THIRD])
def test_single_spikes_among_millions_of_samples_are_drawn_in_place(make_result, width):
    t = noise(3_000_000)
    assert not pixels(plots.t_plot(make_result(t), width), figures.LEAK).any()

    places = [0, 1_000_003, 2_000_001, len(t) - 1]
    t[places] = [20, -20, 20, -20]
    png = plots.t_plot(make_result(t), width)
    band = np.flatnonzero(pixels(png, figures.TRACE).sum(axis=0) >= 20)
    expected = band[0] + np.array(places) / len(t) * (band[-1] - band[0])
    tall = columns_with(pixels(png, figures.LEAK), rows=60)  # A ring is 15 pixels high.
    distance = np.abs(tall[:, None] - expected)
    assert distance.min(axis=0).max() <= 2, "a spike is missing"
    assert distance.min(axis=1).max() <= 3, "something else is red"


def test_1e9_is_marked_and_does_not_flatten_the_rest(make_result):
    t = noise(100_000)
    plain = plots.t_plot(make_result(t))
    t[::7] = 1e9  # In every bin.
    marked = plots.t_plot(make_result(t))
    band = pixels(plain, figures.TRACE).sum()
    assert pixels(marked, figures.TRACE).sum() == pytest.approx(band, rel=0.05)
    for colour in figures.OFF_SCALE, figures.LEAK:
        assert not pixels(plain, colour).any()
        assert pixels(marked, colour).sum() > 1000


def test_the_noise_stays_readable_beside_a_peak_in_the_hundreds(make_result):
    t = noise(100_000)
    t[500] = 900
    assert len(columns_with(pixels(plots.t_plot(make_result(t)), figures.TRACE), rows=30)) > 1000


def test_a_tiny_leaking_stage_shows_among_hundreds_with_many_names(make_result):
    stages = [StageRun(f"stage{i % 40}", i * 3000, i * 3000 + 2999, 3, False) for i in range(200)]
    quiet = make_result(noise(600_000), stages=stages)
    assert not pixels(plots.t_plot(quiet), figures.LEAK).any()
    loud = replace(quiet, stages=[*stages, StageRun("tiny", 2999, 3000, 9, True)])
    png = plots.t_plot(loud)
    assert len(columns_with(pixels(png, figures.LEAK), rows=10)) >= 1
    assert imread(io.BytesIO(png)).shape[0] < 1100


def test_the_history_rises_with_the_peaks_and_marks_1e9(make_result):
    history = [(100, 2.0), (1000, 5.0), (10_000, 6.5)]
    png = plots.history_plot(make_result(history=history))
    rows, columns = np.nonzero(pixels(png, figures.TRACE))
    assert rows[columns.argmin()] - rows[columns.argmax()] > 100
    assert not pixels(png, figures.LEAK).any()
    marked = plots.history_plot(make_result(history=[(10, 1e9), *history]))
    assert pixels(marked, figures.LEAK).any()
    assert np.ptp(np.nonzero(pixels(marked, figures.TRACE))[0]) > 100


@pytest.mark.parametrize("name", [r"$\frac{$", "_a\n\x00\udcff", "鍵" * 300])
def test_names_are_drawn_as_text(make_result, name):
    # Matplotlib raises if it parses the first as mathematics.
    result = make_result(experiment=name, stages=[StageRun(name, 0, 2, 1.0, False)])
    assert pixels(plots.t_plot(result), figures.TRACE).any()


def test_the_users_matplotlib_settings_are_neither_used_nor_changed(make_result):
    expected = plots.t_plot(make_result())
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert plots.t_plot(make_result()) == expected
        assert matplotlib.rcParams["text.usetex"]


def test_a_campaign_that_tested_nothing_is_still_plotted(make_result):
    result = make_result(envelope=EnvelopeBuilder(5, 5).finish(), history=[], class_traces=(0, 1))
    result = replace(result, verdict=replace(result.verdict, threshold=1e9, max_abs_t=0.0))
    assert not pixels(plots.t_plot(result), figures.TRACE).any()
    assert not pixels(plots.history_plot(result), figures.LEAK).any()
