"""`pqlab check` passes a sound bench, and each of its checks can fail."""

import itertools

import numpy as np
import pytest

from doubles import Bench, Faults
from pqlab_capture import targets
from pqlab_capture.campaign.measured.checks import CHECKS
from pqlab_capture.device import Device
from pqlab_capture.firmware import build_firmware
from pqlab_capture.hardware.scope import Scope
from support.campaigns.measured import run_command


@pytest.fixture
def check(capsys):
    """Runs the command, and returns each check's status and text."""

    def run(*words, target="chipwhisperer"):
        status, result, _ = run_command(capsys, "check", "--target", target, "--json", *words)
        failed = [entry for entry in result["checks"] if entry["status"] == "failed"]
        assert (status, result["passed"]) == ((3, False) if failed else (0, True))
        assert all(entry["remedy"] for entry in failed)
        assert [entry["name"] for entry in result["checks"]] == ["connection", *CHECKS]
        return {e["name"]: f"{e['status']}: {e['detail']}" for e in result["checks"]}

    return run


def named(status, outcomes):
    return [name for name, text in outcomes.items() if text.startswith(status)]


def alter_traces(monkeypatch, change):
    capture = Scope.capture
    monkeypatch.setattr(Scope, "capture", lambda *arguments: change(capture(*arguments)))


def test_a_sound_bench_passes_with_a_line_for_each_check(capsys):
    with Bench() as bench:
        status, text, _ = run_command(capsys, "check", "--target", "chipwhisperer")
    assert status == 0 and bench.connections == 0
    assert [line.split()[:2] for line in text.splitlines()] == [
        ["ok", name] for name in ("connection", *CHECKS)
    ]
    assert "measured traces" in text


def test_the_simulator_skips_what_needs_a_scope(check):
    outcomes = check(target="sim")
    assert named("skipped: it needs a scope", outcomes) == ["trigger", "gain", "alignment"]
    assert "simulated traces" in outcomes["control"] and not named("failed", outcomes)


def test_the_cortex_m33_is_checked_on_its_own_firmware(check, capsys):
    outcomes = check("--cpu", "cortex-m33", target="sim")
    assert targets.connect(cpu="cortex-m33").device.identity in outcomes["connection"]
    assert named("ok", outcomes) == ["connection", "uart", "clock", "masks", "control"]
    status, _, error = run_command(capsys, "check", "--target=chipwhisperer", "--cpu=cortex-m33")
    assert status == 2 and "no ChipWhisperer target with a Cortex-M33" in error


def test_a_serial_port_skips_what_needs_a_scope(check, monkeypatch):
    class Adapter:
        def __init__(self, _port, _baud):
            link = targets.open_link()
            vars(self).update(
                {n: getattr(link, n) for n in ("read", "write", "close", "whereabouts")}
            )

    monkeypatch.setattr(targets, "SerialLink", Adapter)
    outcomes = check(target="/dev/ttyUSB9")
    assert named("ok", outcomes) == ["connection", "uart", "masks"]
    assert len(named("skipped: it needs a scope", outcomes)) == 5


def test_scope_options_need_a_scope(capsys):
    status, _, error = run_command(capsys, "check", "--gain", 20)
    assert status == 2 and "--gain sets up a scope" in error


@pytest.mark.parametrize(
    ("bench", "words", "name", "phrase"),
    [
        ({"image": b""}, (), "connection", "did not answer"),
        ({"faults": Faults(no_lock=1.0)}, (), "connection", "does not lock"),
        ({"image": build_firmware}, (), "clock", "would not line up"),
        ({"faults": Faults(missed_trigger=1.0)}, (), "trigger", "saw no trigger"),
        ({"faults": Faults(missed_trigger={1, 5, 9, 13})}, (), "trigger", "4 retries"),
        ({"faults": Faults(length_change={7})}, (), "trigger", "lasts from"),
        ({"faults": Faults(unplug={3})}, (), "trigger", "no longer answers"),
        ({}, ("--gain", 50), "gain", "clips at 50 dB"),
        ({}, ("--gain", -6), "gain", "spans only"),
        ({"noise": 1e5}, (), "gain", "clips even at -6.5 dB"),
        ({"noise": 2000}, (), "gain", "only noise"),
        ({"noise": 60}, ("--traces", 60), "control", "no leak in 60 measured traces"),
    ],
)
@pytest.mark.slow
def test_a_faulty_bench_fails_one_check_and_skips_the_rest(check, bench, words, name, phrase):
    with Bench(**{key: value() if callable(value) else value for key, value in bench.items()}):
        outcomes = check(*words)
    assert named("failed", outcomes) == [name] and phrase in outcomes[name]
    assert name == "control" or outcomes["control"] == f"skipped: the {name} check failed"


def test_one_corrupt_frame_fails_the_uart_check(check):
    with Bench() as bench:
        targets.connect("chipwhisperer").close()
        bench.faults.corrupt_reply = {2 * bench.dice.occasions["corrupt_reply"] + 5}
        outcomes = check()
    assert named("failed", outcomes) == ["uart"] and len(named("skipped", outcomes)) == 6


def test_a_trigger_that_does_not_fit_the_cycle_count_fails(check, monkeypatch):
    length = Scope.trigger_samples
    monkeypatch.setattr(Scope, "trigger_samples", lambda scope: length(scope) // 2)
    with Bench():
        assert "while the target counts" in check()["trigger"]


def test_jitter_fails_the_alignment_check(check, monkeypatch):
    shifts = itertools.cycle([0, 12])
    alter_traces(monkeypatch, lambda trace: np.roll(trace, next(shifts)))
    with Bench():
        assert check("--traces", 4)["alignment"] == "failed: two traces are 12 samples apart"


def test_masks_that_repeat_fail(check, monkeypatch):
    prepare = Device.prepare
    monkeypatch.setattr(
        Device, "prepare", lambda *given, **options: prepare(*given, **options | {"masks": False})
    )
    outcomes = check(target="sim")
    assert named("failed", outcomes) == ["masks"] and "not random" in outcomes["masks"]
