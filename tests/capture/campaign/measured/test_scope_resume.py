"""Measured campaigns through faults, interruptions and second thoughts."""

import errno
import json
import multiprocessing
import random
import shutil
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import pqlab
from doubles import Bench, Faults, read_log, synchronous_image
from doubles.flash import flash_of
from pqlab import InputError, TargetError, TTest
from pqlab_capture.campaign.measured import cost, recorder
from pqlab_capture.campaign.measured.rig import MOST_ATTEMPTS
from pqlab_capture.campaign.store import _DurableStore
from pqlab_capture.device import Device
from pqlab_capture.hardware.errors import ConnectionLost
from pqlab_capture.hardware.identity import image_identity
from pqlab_capture.hardware.scope import Scope
from support.campaigns.measured import (
    EXPERIMENT,
    assert_sound,
    measure,
    measure_until_killed,
    run_command,
    stored,
)

TWO_WINDOWS = {"stage": "all", "window": (0, 6200)}
SLOW_IMPORTS = ["chipwhisperer", "pqlab.cli", "pqlab.measurement", "pqlab_analysis.report"]


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def at_trace(number, action):
    """A progress callback that acts once that many traces are done."""
    return lambda _phase, done, _peak: action() if done == number else None


def assert_t_is_that_of_the_store(out):
    test = TTest()
    test.update(stored(out)["traces"][:], stored(out)["groups"][:])
    np.testing.assert_allclose(np.load(out / "t.npy"), test.t(), atol=1e-9)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    with Bench():
        measure(out)
    return out


@pytest.fixture
def campaign(finished, tmp_path):
    """A folder with a campaign of 12 traces."""
    return Path(shutil.copytree(finished, tmp_path / "out"))


@pytest.mark.slow
def test_twenty_kills_on_a_faulty_bench_lose_double_and_mislabel_nothing(tmp_path):
    out, log = tmp_path / "out", tmp_path / "log"
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(SLOW_IMPORTS)
    dice, saved = random.Random(3), np.zeros((0, 24_800), np.int16)

    def kept():
        file = out / "campaign.zarr" / "zarr.json"
        return json.loads(file.read_text())["attributes"]["kept_traces"] if file.exists() else 0

    for seed in range(20):
        arguments = (synchronous_image(), out, log, seed, TWO_WINDOWS)
        child = context.Process(target=measure_until_killed, args=arguments)
        child.start()
        # Most kills fall in the capture, and the rest in the start-up.
        goal = len(saved) + dice.choice([0, 1, 1, 2, 3])
        while child.is_alive() and kept() < goal:
            time.sleep(0.01)
        time.sleep(dice.uniform(0, 0.1))
        child.kill()
        child.join()
        assert child.exitcode == -signal.SIGKILL
        if kept():
            now = stored(out)["traces"][: kept()]
            assert np.array_equal(now[: len(saved)], saved)
            saved = now
    assert len(saved) >= 15

    traces = len(saved) + 15
    faults = Faults(missed_trigger={9}, hang={14}, corrupt_reply={200}, corrupt_request={160})
    with Bench(faults=faults, seed=20, log=log):
        result = measure(out, traces, **TWO_WINDOWS)
    assert result.traces == traces and result.passed
    assert_sound(out, log, traces)
    assert_t_is_that_of_the_store(out)
    assert np.array_equal(stored(out)["traces"][: len(saved)], saved)
    assert {"missed_trigger", "hang"} <= {capture.fault for capture in read_log(log)}
    assert not list(out.rglob("*.partial"))


@pytest.mark.parametrize("model", ["lite", "husky"])
def test_each_fault_is_retried_after_a_reset_and_counted(tmp_path, model):
    faults = Faults(missed_trigger={30}, stale_trace={33}, unlock={36}, hang={39})
    with Bench(model, faults=faults, log=tmp_path / "log") as bench:
        corrupt = at_trace(
            25,
            lambda: setattr(faults, "corrupt_reply", {bench.dice.occasions["corrupt_reply"] + 3}),
        )
        result = measure(tmp_path, 30, progress=corrupt)
    assert result.setup["Retries"] == "bad or no reply: 2, failed capture: 3"
    assert bench.board.resets == 1 + 5
    assert_sound(tmp_path, tmp_path / "log", 30)


def test_a_wrong_output_or_an_unreported_stale_trace_is_never_stored(tmp_path, monkeypatch):
    read, capture, traces, due = Device.read, Scope.capture, [], set()

    def wrong_once(*arguments):
        value = read(*arguments)
        return value[::-1] if "output" in due and not due.remove("output") else value

    def stale_once(*arguments):
        traces.append(capture(*arguments))
        return traces[-2] if "stale" in due and not due.remove("stale") else traces[-1]

    monkeypatch.setattr(Device, "read", wrong_once)
    monkeypatch.setattr(Scope, "capture", stale_once)
    with Bench(log=tmp_path / "log"):
        result = measure(
            tmp_path, progress=lambda _, done, __: due.add({3: "output", 6: "stale"}.get(done))
        )
    assert result.setup["Retries"] == "stale trace: 1, wrong output: 1"
    assert any("output was wrong in 1 " in warning for warning in result.warnings)
    assert_sound(tmp_path, tmp_path / "log", 12)
    assert not any(np.array_equal(traces[-11], row) for row in stored(tmp_path)["traces"][:])


@pytest.mark.slow
def test_a_bench_that_keeps_failing_stops_and_keeps_its_traces(tmp_path):
    with Bench(log=tmp_path / "log") as bench:
        fail = at_trace(5, lambda: setattr(bench.faults, "missed_trigger", 1.0))
        with pytest.raises(TargetError, match=r"in a row.* saw no trigger; .*5 traces are saved"):
            measure(tmp_path, progress=fail)
        bench.faults.missed_trigger = 0.0
        assert measure(tmp_path).setup["Retries"] == f"failed capture: {MOST_ATTEMPTS}"
    assert_sound(tmp_path, tmp_path / "log", 12)


def test_an_unplugged_cable_and_ctrl_c_lose_no_trace(tmp_path):
    with Bench(log=tmp_path / "log") as bench:
        with pytest.raises(ConnectionLost, match=r"plug its USB cable in.*4 traces are saved"):
            measure(tmp_path, progress=at_trace(4, bench.unplug), **TWO_WINDOWS)
        bench.plug_in()
        with pytest.raises(KeyboardInterrupt):
            interrupt = at_trace(7, lambda: signal.raise_signal(signal.SIGINT))
            measure(tmp_path, progress=interrupt, **TWO_WINDOWS)
        assert stored(tmp_path).attrs["kept_traces"] == 7
        measure(tmp_path, **TWO_WINDOWS)
    assert_sound(tmp_path, tmp_path / "log", 12)
    assert_t_is_that_of_the_store(tmp_path)


@pytest.mark.parametrize("writes", range(5))
@pytest.mark.slow
def test_a_disk_that_fills_at_any_write_of_a_save_loses_no_trace(tmp_path, monkeypatch, writes):
    room, write = [10**9], _DurableStore.set

    async def limited(store, key, value):
        room[0] -= 1
        if room[0] < 0:
            (store.root / key).with_suffix(".1234.partial").write_bytes(b"cut short")
            raise OSError(errno.ENOSPC, "No space left on device")
        await write(store, key, value)

    monkeypatch.setattr(_DurableStore, "set", limited)
    monkeypatch.setattr(recorder, "SAVE_SECONDS", 0)
    with Bench(log=tmp_path / "log"):
        with pytest.raises(TargetError, match=r"No space left.*make room.* the \d saved") as raised:
            measure(tmp_path, 8, progress=at_trace(4, lambda: room.__setitem__(0, writes)))
        assert f"the {stored(tmp_path).attrs['kept_traces']} saved" in str(raised.value)
        before = stored(tmp_path)["traces"][:4]
        room[0] = 10**9
        measure(tmp_path, 8)
    assert np.array_equal(stored(tmp_path)["traces"][:4], before)
    assert_sound(tmp_path, tmp_path / "log", 8)


def test_an_extended_campaign_keeps_its_traces_and_its_gain(campaign, tmp_path):
    gain, before = stored(campaign).attrs["calibration"]["gain_db"], stored(campaign)["traces"][:]
    peaks = []
    with Bench(noise=18, seed=1):
        extended = measure(campaign, 20, progress=lambda _phase, _done, peak: peaks.append(peak))
        afresh = measure(tmp_path / "afresh")
    assert extended.setup["Gain"] == f"{gain:g} dB, automatic" != afresh.setup["Gain"]
    after = stored(campaign)["traces"][:]
    assert np.array_equal(after[:12], before) and after[12:].std() > before.std()
    assert [traces for traces, _ in extended.history] == [16, 20] and peaks[-1] > 0


def other_firmware():
    identity = image_identity(synchronous_image()).encode()
    return flash_of(synchronous_image()).replace(identity, identity[::-1])


@pytest.mark.parametrize(
    ("bench", "options", "message"),
    [
        ({"image": other_firmware}, {}, "firmware_identity"),
        ({"model": "pro"}, {}, "scope = ChipWhisperer Lite, not ChipWhisperer Pro"),
        ({"serial_number": "7"}, {}, "serial_number"),
        ({}, {"samples_per_cycle": 1}, "samples_per_cycle = 4, not 1"),
        ({}, {"gain": 20.0}, "a gain of .* dB, not 20"),
        ({}, {"seed": 1}, "seed.* --restart --yes to discard"),
        ({}, {"masks": False}, "variant"),
        ({}, {"identical": True}, "classes"),
        ({}, {"stage": "squeeze"}, "stage"),
        ({}, {"window": (0, 50)}, "window"),
        ({}, {"fixed": bytes(64)}, "fixed_sha256"),
        ({}, {"traces": 8}, "past 8 traces"),
        ({}, {"restart": True}, "both --restart and --yes"),
        ({}, {"restart": True, "yes": True, "stage": "pack"}, "no stage"),
        ({}, {"target": "sim"}, "never replaces"),
        ({}, {"target": "sim", "restart": True, "yes": True}, "never replaces"),
    ],
)
@pytest.mark.slow
def test_a_refused_campaign_leaves_the_stored_one_as_it_was(campaign, bench, options, message):
    before = files_of(campaign)
    bench = {name: value() if callable(value) else value for name, value in bench.items()}
    with Bench(**bench), pytest.raises(InputError, match=message):
        measure(campaign, **{"traces": 20} | options)
    assert files_of(campaign) == before


def test_a_campaign_does_not_continue_on_a_changed_signal(campaign):
    with Bench(noise=100), pytest.raises(TargetError, match="restore the bench as it was"):
        measure(campaign, 20)


def test_restart_needs_yes_only_for_measured_traces(campaign, tmp_path):
    with Bench():
        assert measure(campaign, 10, seed=1, restart=True, yes=True).traces == 10
        measure(tmp_path / "sim", 200, target="sim")
        with pytest.raises(InputError, match="holds a simulated campaign"):
            measure(tmp_path / "sim")
        measure(tmp_path / "sim", restart=True)
    assert stored(campaign)["traces"].shape[0] == 10
    assert not list((tmp_path / "sim").rglob("sums-*"))


@pytest.mark.parametrize("target", ["chipwhisperer", "sim"])
@pytest.mark.slow
def test_a_restart_that_is_cut_short_leaves_no_old_result(tmp_path, target):
    def interrupt(*_):
        raise KeyboardInterrupt

    with Bench():
        traces = 200 if target == "sim" else 30
        pqlab.tvla(EXPERIMENT, stage="absorb", traces=traces, out=tmp_path, target=target)
        assert {"result.json", "report.html", "t.npy"} < {p.name for p in tmp_path.iterdir()}
        shutil.copytree(
            tmp_path / "campaign.zarr", tmp_path / "confirmation.zarr", dirs_exist_ok=True
        )
        (tmp_path / "mine.png").touch()
        with pytest.raises(KeyboardInterrupt):
            measure(tmp_path, target=target, restart=True, yes=True, progress=interrupt)
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"campaign.zarr", "mine.png"}


@pytest.mark.parametrize("chunk", ["traces/c/0/0", "groups/c/0", "trigger_samples/c/0/0"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"")])
@pytest.mark.slow
def test_a_damaged_campaign_is_not_continued(campaign, chunk, harm):
    harm(campaign / "campaign.zarr" / chunk)
    with Bench(), pytest.raises(InputError, match="is damaged"):
        measure(campaign, 20)


@pytest.mark.slow
def test_a_very_long_run_needs_yes(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**18))
    words = ("tvla", EXPERIMENT, "--target", "chipwhisperer", "--out", tmp_path)
    with Bench():
        status, _, news = run_command(capsys, *words, "--traces", 10**9)
        assert status == 2 and "over 12 hours" in news and "--yes" in news
        assert news.index("Estimate for 1,000,000,000 traces of 5 windows") < news.index("pqlab:")
        assert not (tmp_path / "campaign.zarr").exists()
        monkeypatch.setattr(cost, "LONG_SECONDS", 0)
        assert run_command(capsys, *words, "--traces", 8)[0] == 2
        assert run_command(capsys, *words, "--traces", 30, "--yes")[0] == 0


def test_a_run_beyond_the_free_space_needs_yes(campaign, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with Bench():
        with pytest.raises(InputError, match=r"would need up to .* free; .*--yes"):
            measure(campaign, 20)
        assert measure(campaign, 20, yes=True).traces == 20
