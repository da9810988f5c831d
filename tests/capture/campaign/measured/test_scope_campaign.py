"""Whole campaigns on the imitated benches, beside the simulator's."""

import csv
import shlex
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest

from doubles import Bench, Faults, synchronous_image
from pqlab import InputError, TargetError, TTest, analyze
from pqlab.leakage import InconclusiveError
from pqlab_analysis.summary import to_json
from pqlab_analysis.traces.campaign.bench import Faults as BenchFaults
from pqlab_capture.campaign.firmware_feed import find_feed
from pqlab_capture.campaign.measured import cost
from pqlab_capture.campaign.measured.rig import Rig
from pqlab_capture.campaign.measured.workload import Workload
from pqlab_capture.hardware.scope import Scope
from pqlab_capture.hardware.scope_link import ScopeLink
from pqlab_capture.schemes.catalogue import EXPERIMENTS
from pqlab_capture.schemes.experiment import Inputs
from pqlab_capture.targets import connect
from support.campaigns.measured import (
    EXPERIMENT,
    FIXED,
    assert_sound,
    executions,
    measure,
    run_command,
    secret_of,
    stored,
    without_cable,
)

ON_SCOPE = ("tvla", EXPERIMENT, "--target", "chipwhisperer", "--stage", "absorb")


def simulate(out, traces, **options):
    """The image that the bench runs, on the simulator with the scope's clock."""
    return measure(out, traces, target="sim", model="power", image=synchronous_image(), **options)


@pytest.mark.parametrize(
    ("model", "per_cycle", "window"),
    [
        ("lite", 4, (1000, 9000)),
        pytest.param("pro", 4, None, marks=pytest.mark.slow),
        pytest.param("husky", 8, (0, 20_000), marks=pytest.mark.slow),
    ],
)
def test_stitched_windows_find_the_simulators_leak_and_pass_masked_code(
    tmp_path, model, per_cycle, window
):
    options = {"stage": "all", "window": window}
    if window:  # The simulator leaves out an instruction that starts before the window.
        start = simulate(tmp_path / "start", 40, masks=False, **options).stages[0].start
        options["window"] = window = (start, window[1])
    simulated = simulate(tmp_path / "sim", 40, masks=False, **options)
    with Bench(model, noise=0.1, log=tmp_path / "log") as bench:
        options["samples_per_cycle"] = per_cycle
        leaking = measure(tmp_path / "off", 40, masks=False, **options)
        masked = measure(tmp_path / "on", 40, **options)
    assert bench.connections == 0
    assert leaking.leak and not leaking.simulated
    assert leaking.peak_cycle == simulated.peak_cycle
    # The simulator finishes an instruction that starts within the window; a scope cuts it off.
    assert leaking.cycles == (window[1] - window[0] if window else simulated.cycles)
    assert 0 <= simulated.cycles - leaking.cycles <= 2
    assert leaking.leaks[0].cycle == simulated.leaks[0].cycle
    assert leaking.leaks[0].stage == simulated.leaks[0].stage
    assert to_json(leaking).keys() == to_json(simulated).keys()
    assert to_json(leaking)["leaks"][0].keys() == to_json(simulated)["leaks"][0].keys()
    for ours, theirs in zip(leaking.stages, simulated.stages, strict=True):
        assert ours.name == theirs.name and abs(ours.start - theirs.start) < 50

    t, expected = (np.load(tmp_path / name / "t.npy") for name in ("off", "sim"))
    (_, first, _), _second = stored(tmp_path / "off").attrs["calibration"]["coverage"]["windows"]
    for part in (slice(first // per_cycle), slice(first // per_cycle, leaking.cycles)):
        assert np.corrcoef(t[::per_cycle][part], expected[part])[0, 1] > 0.8
    assert "stitched from 2 windows" in leaking.setup["Window"]

    again = analyze(tmp_path / "off", out=tmp_path / "again", bivariate=[(first - 8, first)])
    np.testing.assert_allclose(np.load(tmp_path / "again" / "t.npy"), t, rtol=1e-9, atol=1e-9)
    assert again.simulated is False and again.setup["Firmware"] == leaking.setup["Firmware"]
    assert [(s.name, s.leak) for s in again.stages] == [(s.name, s.leak) for s in leaking.stages]
    for across in {"bivariate": [first - 1, first]}, {"align": (100, 200)}:
        with pytest.raises(InputError, match="separate executions"):
            analyze(tmp_path / "off", **across)

    assert masked.passed
    assert_sound(tmp_path / "on", tmp_path / "log", 40)


def test_the_command_reports_what_the_store_holds(tmp_path, capsys):
    with Bench(faults=Faults(missed_trigger={40})):
        words = (*ON_SCOPE, "--masks", "off", "--traces", 60, "--out", tmp_path)
        status, text, news = run_command(capsys, *words)
        assert status == 1 and "60 measured traces" in text and "absorb, cycle" in text
        assert "Estimate for 60 traces of 1 window each" in news
        page = (tmp_path / "report.html").read_text()
        command = page.partition("<pre>")[2].partition("</pre>")[0]
        status, result, news = run_command(capsys, *shlex.split(command)[1:], "--json")
    assert status == 1 and "Continuing from 60 traces" in news
    assert (result["leak"], result["passed"], result["simulated"]) == (True, False, False)
    for phrase in (
        "are measured",
        "ChipWhisperer Lite",
        "failed capture: 1",
        "A leak is one cycle",
    ):
        assert phrase in page
    with (tmp_path / "leaks.csv").open() as file:
        top = next(csv.DictReader(file))
    assert (top["stage"], int(top["cycle"]), top["address"]) == ("absorb", result["peak_cycle"], "")

    campaign, test = stored(tmp_path), TTest()
    test.update(campaign["traces"][:], campaign["groups"][:])
    np.testing.assert_allclose(np.load(tmp_path / "t.npy"), test.t(), atol=1e-9)
    assert (campaign["traces"].dtype, campaign["groups"].dtype) == (np.int16, np.uint8)
    assert (campaign.attrs["format_version"], campaign.attrs["simulated"]) == (3, False)
    assert campaign.attrs["settings"]["firmware_identity"] in result["setup"]["Firmware"]


def test_both_classes_cause_the_same_traffic_and_send_no_secret(tmp_path, monkeypatch):
    sent, traffic = [], []
    write, capture = ScopeLink.write, Rig.capture

    def noted_capture(*arguments):
        sent.clear()
        shot = capture(*arguments)
        traffic.append(list(sent))
        return shot

    monkeypatch.setattr(
        ScopeLink, "write", lambda link, data: (sent.append(data), write(link, data))
    )
    monkeypatch.setattr(Rig, "capture", noted_capture)
    with Bench():
        measure(tmp_path / "on")
        masked = traffic[-12:]
        measure(tmp_path / "off", masks=False)
    assert set(stored(tmp_path / "on")["groups"][:]) == {0, 1}
    assert len({tuple(map(len, frames)) for frames in masked}) == 1
    assert len({tuple(frames[2:]) for frames in masked}) == 1  # all but the two shares
    assert not any(FIXED[1:9] in b"".join(frames) for frames in masked)
    assert any(FIXED[1:9] in b"".join(frames) for frames in traffic[-12:])


@pytest.mark.slow
def test_identical_classes_do_not_leak_with_masks_off(tmp_path):
    with Bench(log=tmp_path / "log"):
        assert measure(tmp_path / "control", 50, masks=False).leak
        assert measure(tmp_path / "same", 50, masks=False, identical=True).passed
    secrets = {secret_of(row[0]) for row in executions(tmp_path / "same", tmp_path / "log")}
    assert len(secrets) == 50


@pytest.mark.slow
def test_every_default_stage_is_one_that_its_operation_runs():
    target = connect()
    device = target.device
    for experiment in EXPERIMENTS.values():
        key = (experiment.scheme, experiment.operation)
        operation = [op for op in device.operations if (op.scheme, op.name) == key][-1]
        inputs = Inputs(experiment, 0, None, identical=False)
        found = find_feed(target, experiment, inputs, masked=operation.masked, masks=True)
        workload = Workload(*found)
        workload.prepare(device, workload.pilot(0, 0), (experiment.scope_stage, 0))
        device.start()
        assert device.finish().cycles


@pytest.mark.slow
def test_the_default_is_one_stage_unless_there_is_none_or_a_window(tmp_path):
    with Bench("husky"):
        staged = measure(tmp_path / "a", 8, stage=None)
        plain = measure(tmp_path / "b", 8, stage=None, unmasked=True)
        windowed = measure(tmp_path / "c", 8, stage=None, window=(100, 110))
    assert [run.name for run in staged.stages] == ["permute"]
    assert "--stage permute:0" in staged.command
    assert plain.setup["Stage"] == windowed.setup["Stage"] == "all"
    assert [(run.name, run.start, run.end) for run in windowed.stages] == [
        ("share-state", 100, 110)
    ]


def test_misaligned_traces_are_counted_by_class_and_cannot_pass(tmp_path, capsys):
    with Bench(faults=Faults(length_change={30, 35, 41}), log=tmp_path / "log"):
        words = (*ON_SCOPE, "--traces", 40, "--out", tmp_path, "--json")
        status, result, news = run_command(capsys, *words)
        with pytest.raises(InconclusiveError, match="no pass") as raised:
            measure(tmp_path, 40, fixed=None)
    late = np.array([bool(row[0].fault) for row in executions(tmp_path, tmp_path / "log")])
    by_class = np.bincount(stored(tmp_path)["groups"][:][late], minlength=2)
    assert late.sum() == 3
    assert "{} in class 0, {} in class 1".format(*by_class) in result["setup"]["Trigger length"]
    assert (status, result["leak"], result["passed"]) == (3, None, False)
    assert "misaligned traces hide leaks" in news and not raised.value.result.passed
    page = (tmp_path / "report.html").read_text()
    assert "No verdict" in page and "No leakage" not in page


@pytest.mark.parametrize(("mismatches", "defects"), [([1, 1], 0), ([0, 2], 1)])
def test_one_percent_of_a_class_may_be_misaligned(mismatches, defects):
    faults = BenchFaults(SimpleNamespace(gain_db=20), [100, 100], mismatches, clipped=2, faint=2)
    assert len(faults.defects()) == defects


def test_a_length_that_depends_on_the_class_is_a_leak(tmp_path):
    def is_fixed(inputs):
        return (
            bytes(a ^ b for a, b in zip(inputs["input.0"], inputs["input.1"], strict=True)) == FIXED
        )

    with Bench(faults=Faults(length_change=is_fixed)):
        result = measure(tmp_path, 120, window=(0, 1))
    assert result.leak and [(d.kind, d.leak) for d in result.divergences] == [("length", True)]
    assert "length" in [leak.term for leak in result.leaks]


@pytest.mark.parametrize("noise", [0.5, 60])
@pytest.mark.slow
def test_automatic_gain_fills_the_range_without_clipping(tmp_path, noise):
    with Bench(noise=noise):
        measure(tmp_path)
    assert 0.45 < np.abs(stored(tmp_path)["traces"][:] - 512).max() / 512 < 0.95


def test_clipped_or_flat_traces_cannot_pass(tmp_path, monkeypatch):
    with Bench():
        with pytest.raises(InconclusiveError, match="12 of 12 traces clip at 50 dB"):
            measure(tmp_path / "loud", gain=50)
        with pytest.raises(InconclusiveError, match="12 of 12 traces clip at 50 dB"):
            analyze(tmp_path / "loud")
        with pytest.raises(TargetError, match=r"spans only \d+ of 1024 codes at -6 dB"):
            measure(tmp_path / "quiet", gain=-6)
        capture = Scope.capture
        monkeypatch.setattr(Scope, "capture", lambda *given: capture(*given) * 0 + 512)
        with pytest.raises(TargetError, match="at 56 dB; check the SMA cable"):
            measure(tmp_path / "unplugged")


@pytest.mark.parametrize("options", [{}, {"gain": 56.0}, {"window": (100, 110)}])
@pytest.mark.slow
def test_amplified_noise_is_no_signal(tmp_path, options):
    with Bench(), without_cable(), pytest.raises(TargetError, match=r"only noise.*SMA cable"):
        measure(tmp_path, masks=False, **options)
    assert not (tmp_path / "campaign.zarr").exists()


def test_a_campaign_does_not_continue_on_noise_of_the_same_level(tmp_path):
    with Bench(noise=40):
        assert measure(tmp_path, 30).passed
        with without_cable(), pytest.raises(TargetError, match="only noise"):
            measure(tmp_path, 40)


@pytest.mark.parametrize("window", [None, (0, 900), (1370, 1372)])
@pytest.mark.slow
def test_a_signal_that_fades_stops_the_campaign_and_cannot_pass(tmp_path, window):
    with Bench() as bench:
        with ExitStack() as cable:

            def pull_cable(_phase, done, _peak):
                if done == 3:
                    cable.enter_context(without_cable())

            with pytest.raises(TargetError, match=r"is gone.*SMA cable.*35 traces are saved"):
                measure(tmp_path, 100, window=window, progress=pull_cable)
        with pytest.raises(InconclusiveError, match="32 of 40 traces have lost their signal"):
            measure(tmp_path, 40, window=window)
    assert bench.connections == 0


def test_a_short_window_is_cut_from_the_right_cycles(tmp_path):
    with Bench(noise=0.3):
        for name, window in (("whole", None), ("part", (1200, 1300))):
            measure(tmp_path / name, masks=False, gain=25.0, window=window)
    whole, part = (stored(tmp_path / name)["traces"][:] for name in ("whole", "part"))
    assert np.abs(whole[:, 4800:5200] - part).max() <= 3 < part.std()


def test_a_campaign_that_tests_nothing_has_no_verdict(tmp_path):
    with Bench():
        result = measure(tmp_path, 4, masks=False)
    assert result.inconclusive and result.class_traces == (0, 4)


@pytest.fixture
def classic_hit_alone(monkeypatch):
    """Adds a step to class 1 that passes 4.5 in both halves; `alpha` keeps it from being a leak."""
    capture, steps = Rig.capture, {"size": 150}

    def stepped(rig, job, *where):
        shot = capture(rig, job, *where)
        shot.samples[5] = (
            400 + job.row[0] % 16 + steps["size"] * (job.values["input"].tobytes() != FIXED)
        )
        return shot

    monkeypatch.setattr(Rig, "capture", stepped)
    return steps


@pytest.mark.parametrize("recurs", [True, False])
@pytest.mark.slow
def test_a_classic_hit_alone_counts_only_if_it_recurs(tmp_path, classic_hit_alone, recurs):
    def notify(line):
        if line.startswith("Confirming") and not recurs:
            classic_hit_alone["size"] = 0

    with Bench():
        result = measure(tmp_path, 40, alpha=1e-100, window=(0, 3), notify=notify)
    assert not result.verdict.leak and result.verdict.classic_hits == 1
    assert result.leak is result.classic_recurred is recurs
    assert [leak.cycle for leak in result.leaks] == [1] * recurs
    second = stored(tmp_path, "confirmation.zarr")
    assert second["groups"][:].tolist() != stored(tmp_path)["groups"][:].tolist()


@pytest.mark.slow
def test_a_costly_confirmation_needs_yes(tmp_path, classic_hit_alone, monkeypatch):
    def slow_down(*_):
        monkeypatch.setattr(cost, "LONG_SECONDS", 0)

    options, lines = {"alpha": 1e-100, "window": (0, 3)}, []
    with Bench():
        with pytest.raises(InconclusiveError, match="unconfirmed") as raised:
            measure(tmp_path, 40, progress=slow_down, notify=lines.append, **options)
        result = raised.value.result
        assert result.classic_recurred is None and not (tmp_path / "confirmation.zarr").exists()
        assert "with --yes" in lines[-1]
        confirmed = measure(tmp_path, 40, yes=True, **options)
    assert confirmed.classic_recurred and confirmed.leak


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "standard"}, "--model is for the simulator"),
        ({"noise": 1.0}, "--noise is for the simulator"),
        ({"jobs": 2}, "--jobs is for the simulator"),
        ({"max_cycles": 9}, "--max-cycles is for the simulator"),
        ({"experiment": None, "elf": "a.elf", "call": "f"}, "--elf is for the simulator"),
        ({"experiment": None}, "name an experiment"),
        ({"target": "/dev/ttyUSB9"}, "has no scope"),
        ({"target": "sim", "gain": 0.0}, "--gain sets up a scope"),
        ({"target": "sim", "clock": 1}, "--clock sets up a scope"),
        ({"stage": "pack"}, "no stage 'pack'; choose from start, share-state"),
        ({"stage": "absorb:1"}, "no run 1 of stage"),
        ({"window": (9000, 9100)}, "nothing runs in that window"),
        ({"gain": 99.0}, "no gain of 99"),
        ({"samples_per_cycle": 0}, "cannot take 0 samples"),
        ({"out": None}, "add --out"),
    ],
)
def test_wrong_options_are_explained(tmp_path, options, message):
    with Bench() as bench, pytest.raises(InputError, match=message):
        measure(**{"out": tmp_path} | options)
    assert bench.connections == 0 and not (tmp_path / "campaign.zarr").exists()
