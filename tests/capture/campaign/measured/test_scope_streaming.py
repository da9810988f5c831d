"""When a campaign streams, and what it does if the stream fails."""

import pytest

from doubles import Bench, Faults
from pqlab import InputError, TargetError
from support.campaigns.measured import measure, stored

CYCLES = 100_000
LONG = {"experiment": "saber.inner-product", "fixed": None, "stage": "all", "window": (0, CYCLES)}


def shape(out):
    """The samples per cycle, and whether each window is streamed."""
    attributes = stored(out).attrs
    coverage = attributes["calibration"]["coverage"]
    assert attributes["settings"]["samples_per_cycle"] == coverage["samples_per_cycle"]
    assert stored(out)["traces"].shape[1] == CYCLES * coverage["samples_per_cycle"]
    return coverage["samples_per_cycle"], [stream for *_, stream in coverage["windows"]]


@pytest.mark.parametrize(
    ("model", "rate", "windows"),
    [("husky", 2, 4), pytest.param("pro", 1, 5, marks=pytest.mark.slow)],
)
def test_a_long_trace_streams_by_default_and_that_is_faster(tmp_path, model, rate, windows):
    def seconds_a_trace(name, **options):
        times = []
        measure(tmp_path / name, 8, progress=lambda *_: times.append(bench.now), **LONG | options)
        return times[-1] - times[-2]

    with Bench(model) as bench:  # its time is modelled
        assert seconds_a_trace("default") < seconds_a_trace("chosen", samples_per_cycle=4) / 2
        assert measure(tmp_path / "default", 9, **LONG).traces == 9
    assert shape(tmp_path / "default") == (rate, [True])
    assert shape(tmp_path / "chosen") == (4, [False] * windows)


def test_a_trace_that_fits_the_buffer_keeps_four_samples_per_cycle(tmp_path):
    with Bench("pro"):
        assert measure(tmp_path, 8).setup["Sampling"].startswith("4 per cycle")


@pytest.mark.parametrize(
    ("model", "chosen", "expected"),
    [
        ("husky", None, (4, [False] * 4)),
        pytest.param("pro", 1, (1, [False] * 2), marks=pytest.mark.slow),
    ],
)
def test_a_failing_stream_gives_way_to_stitching_for_good(tmp_path, model, chosen, expected):
    lines, options = [], LONG | {"samples_per_cycle": chosen}
    with Bench(model, faults=Faults(short_stream=1.0)) as bench:
        result = measure(tmp_path, 8, notify=lines.append, **options)
        assert result.traces == 8 and result.setup["Retries"] == "none"
        bench.faults.short_stream = 0.0
        measure(tmp_path, 9, **options)
    assert shape(tmp_path) == expected
    assert any(line.startswith("Stitching, since streaming does not work") for line in lines)
    assert f"8 traces of {len(expected[1])} windows" in lines[-2]


@pytest.mark.slow
def test_a_streamed_campaign_resumes_as_it_began_and_outlasts_failed_streams(tmp_path):
    def fail_next(count):
        first = bench.dice.occasions["short_stream"]
        bench.faults.short_stream = range(first, first + count)

    def at_trace(number, count):
        return lambda _phase, done, _peak: fail_next(count) if done == number else None

    with Bench("husky") as bench:
        result = measure(tmp_path, 8, progress=at_trace(3, 7), **LONG)
        assert result.setup["Retries"] == "failed capture: 7"
        with pytest.raises(InputError, match="samples_per_cycle = 2, not 4"):
            measure(tmp_path, 10, samples_per_cycle=4, **LONG)
        with pytest.raises(TargetError, match=r"--samples-per-cycle 4; 9 traces are saved"):
            measure(tmp_path, 10, progress=at_trace(9, 24), **LONG)
        assert "one streamed window" in measure(tmp_path, 10, **LONG).setup["Window"]
    assert shape(tmp_path) == (2, [True])


@pytest.mark.slow
def test_a_stream_shows_the_leak_of_masks_off(tmp_path):
    with Bench("husky"):
        assert measure(tmp_path / "off", 60, masks=False, **LONG).leak
        assert measure(tmp_path / "on", 60, **LONG).passed
    assert shape(tmp_path / "off") == (2, [True])
