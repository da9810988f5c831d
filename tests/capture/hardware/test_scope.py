"""The scope class, over the double."""

from unittest import mock

import numpy as np
import pytest

from doubles import MODELS, Bench, Faults
from doubles.settings import HuskyAdc
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.firmware import build_firmware
from pqlab_capture.hardware.scope import ConnectionLost, Scope
from pqlab_capture.targets import connect
from support.campaigns.measured import run_command, shoot

every_model = pytest.mark.parametrize("model", MODELS)


def exact_bench(model):
    """Without noise, and without a Husky's jitter."""
    return Bench(model, noise=0, faults=Faults(late_edge=0.0))


@pytest.mark.parametrize(
    ("model", "facts"),
    [
        ("lite", ("ChipWhisperer Lite", 24_400, 10, (-6.5, 56), False)),
        ("pro", ("ChipWhisperer Pro", 96_000, 10, (-6.5, 56), True)),
        ("husky", ("ChipWhisperer Husky", 131_070, 12, (-15, 65), True)),
    ],
)
@pytest.mark.slow
def test_what_each_model_can_do(model, facts):
    with Bench(model) as bench:
        with Scope(samples_per_cycle=1) as s:
            assert (s.name, s.max_samples, s.bits, s.gain_range, s.can_stream) == facts
            assert s.serial_number == bench.serial_number
            assert s.clock_hz == bench.board.clock_hz != 7_372_800  # read back, not assumed
        with Scope(samples_per_cycle=4) as s:
            assert not s.can_stream
    assert bench.connections == 0


@every_model
def test_windows_join_up_to_the_whole_trace(model):
    with exact_bench(model), connect("chipwhisperer") as target:
        target.scope.set_window(0, 9000)
        whole = shoot(target)
        parts = []
        for offset, samples in np.array([(0, 3), (3, 4098), (4101, 4899)]):
            target.scope.set_window(offset, samples)
            parts.append(shoot(target))
    assert whole.dtype == np.int16
    assert len(np.unique(whole)) > 20
    assert np.array_equal(np.concatenate(parts), whole)


@pytest.mark.parametrize("model", ["pro", "husky"])
def test_a_stream_is_longer_than_the_buffer(model):
    with exact_bench(model), connect("chipwhisperer", samples_per_cycle=1) as target:
        scope = target.scope
        scope.set_window(0, scope.max_samples + 1, stream=True)
        streamed = shoot(target)
        scope.set_window(0, 5000)
        assert len(streamed) == scope.max_samples + 1
        assert np.array_equal(streamed[:5000], shoot(target))


@every_model
def test_the_trigger_length_is_in_samples(model):
    with exact_bench(model) as bench, connect("chipwhisperer") as target:
        shoot(target)
        assert target.scope.trigger_samples() == 4 * bench.board.machine.window[0] > 0


@every_model
@pytest.mark.parametrize(
    ("fault", "reason"),
    [("missed_trigger", "no trigger"), ("stale_trace", "transfer"), ("unlock", "lock")],
)
@pytest.mark.slow
def test_a_failed_capture_gives_no_trace(model, fault, reason):
    with Bench(model, faults=Faults(**{fault: {1}})) as bench, connect("chipwhisperer") as target:
        scope = target.scope
        assert shoot(target) is not None
        assert shoot(target) is None
        assert reason in scope.failure
        assert len(scope.driver.get_last_trace(as_int=True)) == 5000  # it was there to be misread
        if not scope.locked:
            scope.relock()
            target.reset()
        assert np.array_equal(shoot(target), bench.last_capture.trace)
        assert (scope.failure, bench.last_capture.fault) == ("", "")


def test_one_trace_for_each_arm():
    with Bench(), connect("chipwhisperer") as target:
        assert shoot(target) is not None
        assert target.scope.capture(0.1) is None


def test_an_abandoned_capture_is_not_taken_for_the_next():
    with Bench(noise=0), connect("chipwhisperer") as target:
        expected = shoot(target, bytes(range(200)))
        target.scope.arm()
        target.device.run(target.device.find("keccak", "f1600"), {"input": bytes(200)})
        assert np.array_equal(shoot(target, bytes(range(200))), expected)


def test_a_missing_trigger_length_is_an_error(monkeypatch):
    monkeypatch.setattr("doubles.settings.Adc.trig_count", -1)
    with Bench(), Scope() as scope, pytest.raises(TargetError, match="trigger's length"):
        scope.trigger_samples()


def test_another_programs_bitstream_is_replaced():
    with Bench(foreign_bitstream=True):
        import chipwhisperer

        assert chipwhisperer.scope().adc.trig_count == -1
        with Scope() as scope:
            assert scope.trigger_samples() == 0


@pytest.mark.parametrize("old_firmware", [False, True])
def test_outdated_scope_firmware_is_reported_on_standard_error(old_firmware, capsys, monkeypatch):
    monkeypatch.setattr("logging.root.handlers", [])  # pytest's own
    with Bench(old_firmware=old_firmware):
        status, _, news = run_command(capsys, "list", "--json", "--target", "chipwhisperer")
    assert status == 0 and len(news.splitlines()) == old_firmware
    assert ("firmware (0.11.0) is outdated - latest is" in news) == old_firmware


@pytest.mark.parametrize(
    ("model", "clock_hz", "rates"),
    [("husky", 8_000_000, [1, 2]), ("husky", 8_100_000, [1]), ("pro", 10_100_000, [])],
)
def test_no_stream_is_faster_than_the_scopes_limit(model, clock_hz, rates):
    with Bench(model), Scope(clock_hz=clock_hz) as scope:
        assert scope.streamed_rates == rates


def test_a_nano_is_refused(monkeypatch):
    from chipwhisperer.capture.scopes import CWNano

    monkeypatch.setattr("chipwhisperer.scope", lambda **_: mock.create_autospec(CWNano)())
    with pytest.raises(TargetError, match="plug in a Lite, Pro or Husky"):
        Scope()


def test_a_husky_flag_fails_the_capture(monkeypatch):
    flags = property(lambda _: "ADC clipped, fast FIFO overflow, ", lambda *_: None)
    monkeypatch.setattr(HuskyAdc, "errors", flags)
    with Bench("husky"), connect("chipwhisperer") as target:
        assert shoot(target) is None
        assert target.scope.failure == "the scope reported: fast FIFO overflow"


@every_model
def test_too_much_gain_clips_but_still_captures(model):
    with Bench(model), connect("chipwhisperer") as target:
        scope = target.scope
        assert not scope.clipped(shoot(target))
        scope.gain_db = 50
        assert scope.gain_db == 50
        assert scope.clipped(shoot(target))


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda scope: scope.set_window(0, 24_401), "holds 24400 samples"),
        (lambda scope: scope.set_window(0, 100, stream=True), "cannot stream"),
        (lambda scope: scope.set_window(-1, 100), "from sample -1"),
        (lambda scope: scope.set_window(0, 0), "not empty"),
        (lambda scope: setattr(scope, "gain_db", 57), "choose -6.5 to 56"),
        (lambda scope: setattr(scope, "gain_db", float("nan")), "no gain of nan"),
    ],
)
def test_settings_out_of_range(misuse, message):
    with Bench(), Scope() as scope, pytest.raises(InputError, match=message):
        misuse(scope)


def test_only_a_husky_has_other_sampling_rates():
    with Bench("lite") as bench, pytest.raises(InputError, match="choose 1 or 4"):
        Scope(samples_per_cycle=2)
    assert bench.connections == 0
    with exact_bench("husky") as bench, connect("chipwhisperer", samples_per_cycle=2) as target:
        shoot(target)
        assert target.scope.trigger_samples() == 2 * bench.board.machine.window[0]


@every_model
def test_a_clock_is_relocked_until_it_holds(model):
    with Bench(model, faults=Faults(no_lock=range(5))), Scope() as scope:
        assert scope.locked
    with (
        Bench(model, faults=Faults(no_lock=1.0)) as bench,
        pytest.raises(TargetError, match="does not lock"),
    ):
        Scope()
    assert bench.connections == 0


def test_a_wrong_sampling_rate_is_refused(monkeypatch):
    monkeypatch.setattr("doubles.settings.HuskyClock.adc_freq", 7.37e6)
    with Bench("husky"), pytest.raises(TargetError, match="7370000 samples a second"):
        Scope(samples_per_cycle=4)


def test_firmware_on_its_own_clock_runs_but_is_not_captured():
    with Bench(image=build_firmware()), connect("chipwhisperer") as target:
        assert target.device.clock_hz == 24_000_000
        with pytest.raises(TargetError, match=r"24000000 Hz.*7384615 Hz.*cw308_stm32f4"):
            target.require_scope()


@every_model
def test_an_unplugged_cable(model):
    with Bench(model, faults=Faults(unplug={0})) as bench:
        with connect("chipwhisperer") as target:
            scope = target.scope
            for action in (lambda: shoot(target), scope.arm, scope.relock, target.reset):
                with pytest.raises(ConnectionLost, match="plug its USB cable in again"):
                    action()
        bench.plug_in()
        with connect("chipwhisperer") as target:
            assert shoot(target) is not None


@pytest.mark.parametrize("model", ["pro", "husky"])
def test_a_short_stream_gives_no_trace(model):
    faults = Faults(short_stream={0})
    with Bench(model, faults=faults), connect("chipwhisperer", samples_per_cycle=1) as target:
        target.scope.set_window(0, 100_000, stream=True)
        assert shoot(target) is None
        assert model == "husky" or "ended early" in target.scope.failure
        assert not target.scope.driver.get_last_trace(as_int=True)[-100:].any()
        assert shoot(target).all()


def test_a_huskys_samples_stay_in_step_with_the_targets_cycles():
    with exact_bench("husky"), connect("chipwhisperer") as target:
        aligned = shoot(target).reshape(-1, 4)
        target.scope.driver.clock.reset_dcms()
        target.reset()
        astray = shoot(target).reshape(-1, 4)
    assert not np.ptp(aligned, axis=1).any() and np.ptp(astray, axis=1).any()
