"""The double itself: other tests mean nothing unless it is strict and its traces are right."""

import importlib
import inspect
import json
import re
import subprocess

import numpy as np
import pytest

from doubles import Bench, Faults, command, environment, read_log, settings, synchronous_image
from doubles.power import IDLE
from doubles.scope import Driver
from pqlab_capture.device import Device
from pqlab_capture.device.protocol import Command
from pqlab_capture.device.simpleserial import encode_request
from pqlab_capture.errors import TargetError
from pqlab_capture.targets import SimulatedLink, connect
from pqlab_sim import Event, Image, Machine
from pqlab_sim.lockstep import Lockstep, Recording
from support.campaigns.measured import shoot


def simulated_power(state):
    machine = Machine(Image(synchronous_image()), hse_hz=7_372_800)
    machine.run(100_000)
    device = Device(SimulatedLink(machine))
    operation = device.find("keccak", "f1600")
    device.load(operation, {"input": state})
    device.prepare(operation)
    device.start()
    machine.run(100_000, Event.INPUT_DRAINED)
    lockstep = Lockstep(machine, [], is_call=False, recording=Recording("power"))
    one = (0, np.zeros(1, np.uint64), np.empty((1, 0), np.uint8))
    lockstep.survey(*one)
    return lockstep.run(*one, keep_traces=True).traces[0]


def test_a_trace_is_the_power_model_at_the_right_cycles():
    state = bytes(range(200))
    with Bench(noise=0), connect("chipwhisperer") as target:
        target.scope.set_window(4 * 1000, 4 * 5000)
        trace = shoot(target, state)
    assert np.array_equal(trace - 512 + IDLE, np.repeat(simulated_power(state)[1000:6000], 4))
    assert not np.array_equal(trace[::4] - 512 + IDLE, simulated_power(bytes(200))[1000:6000])


def test_masks_are_fresh_and_follow_the_seed():
    def two_traces(seed):
        with Bench(noise=0, seed=seed), connect("chipwhisperer") as target:
            return [shoot(target, masked=True).tobytes() for _ in range(2)]

    assert two_traces(1) == two_traces(1)
    assert len({*two_traces(1), *two_traces(2)}) == 4


def test_the_log_pairs_inputs_with_traces(tmp_path):
    log, states = tmp_path / "log", [bytes([n]) * 200 for n in range(3)]
    log.write_text('{"operation": "cut sh')
    with Bench(log=log, faults=Faults(missed_trigger={1})), connect("chipwhisperer") as target:
        traces = [shoot(target, state) for state in states]
    captures = read_log(log)
    assert [capture.inputs["input"] for capture in captures] == states
    assert [capture.fault for capture in captures] == ["", "missed_trigger", ""]
    assert np.array_equal(captures[2].trace, traces[2])


def test_a_fault_can_depend_on_the_inputs():
    faults = Faults(length_change=lambda inputs: inputs["input"][0] == 1)
    lengths = []
    with Bench(faults=faults), connect("chipwhisperer") as target:
        for first in (0, 1, 2):
            shoot(target, bytes([first]) * 200)
            lengths.append(target.scope.trigger_samples())
    assert lengths[0] == lengths[2] < lengths[1]


def shifts_and_miscounts(bench, target, count):
    """By how many samples each trace starts late, and each trigger is too long."""
    power, found = np.repeat(simulated_power(bytes(200)), 4) - IDLE, []
    scale = 2**bench.model.bits // 1024
    target.scope.set_window(400, 2000)
    for _ in range(count):
        trace = shoot(target) // scale - 512
        (shift,) = (n for n in range(-20, 21) if np.array_equal(trace, power[400 + n :][:2000]))
        found.append((shift, target.scope.trigger_samples() - 4 * bench.board.machine.window[0]))
    return set(found)


def test_a_husky_sees_each_edge_of_the_trigger_up_to_a_sample_late():
    with Bench("husky", noise=0) as bench, connect("chipwhisperer") as target:
        assert shifts_and_miscounts(bench, target, 20) == {(0, 0), (0, 1), (1, -1), (1, 0)}


def test_jitter_can_be_switched_on_and_leaves_the_triggers_length():
    with Bench(noise=0) as bench, connect("chipwhisperer") as target:
        assert shifts_and_miscounts(bench, target, 5) == {(0, 0)}
        bench.faults.jitter = 2
        assert shifts_and_miscounts(bench, target, 25) == {(n, 0) for n in range(-2, 3)}


def test_the_ring_drops_what_nobody_fetches():
    with Bench() as bench, connect("chipwhisperer") as target:
        usart = target.scope.driver._get_usart()
        for _ in range(2):
            usart.write(encode_request(Command.ECHO, 0, bytes(116)))
            bench.sleep(0.05)
        assert len(target.link.read(0)) == 199
    assert bench.overruns == 2 * (116 + 5 + 6) - 199


@pytest.mark.parametrize("line", [{"baud": 115_200}, {"baud": 230_400, "parity": "even"}])
def test_other_line_settings_are_not_understood(line):
    with Bench(), connect("chipwhisperer") as target:
        target.scope.driver._get_usart().init(**line)
        with pytest.raises(TargetError):
            Device(target.link)


def test_unknown_names_raise():
    with Bench(), connect("chipwhisperer") as target:
        driver = target.scope.driver
        for part, name in ((driver.adc, "sample"), (driver.clock, "adc_mul"), (driver, "gian")):
            with pytest.raises(AttributeError):
                setattr(part, name, 1)
            with pytest.raises(AttributeError):
                getattr(part, name)


@pytest.mark.parametrize(
    ("imitation", "module", "real"),
    [
        (settings.HuskyAdc, "_OpenADCInterface", "TriggerSettings"),
        (settings.Gain, "_OpenADCInterface", "GainSettings"),
        (settings.LiteClock, "_OpenADCInterface", "ClockSettings"),
        (settings.HuskyClock, "cwhardware.ChipWhispererHuskyClock", "ChipWhispererHuskyClock"),
        (settings.Io, "cwhardware.ChipWhispererExtra", "GPIOSettings"),
        (Driver, "OpenADC", "OpenADC"),
    ],
)
def test_every_imitated_name_is_the_real_one(imitation, module, real):
    real = getattr(importlib.import_module(f"chipwhisperer.capture.scopes.{module}"), real)
    names = {name for name in dir(imitation) if not name.startswith("_")}
    set_on_instances = set(re.findall(r"self\.(\w+) = ", inspect.getsource(real)))
    assert names
    assert names <= {*dir(real), *set_on_instances}


def test_it_serves_another_process():
    line = [*command("--model", "husky"), "list", "--json", "--target", "chipwhisperer"]
    done = subprocess.run(line, env=environment(), capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["firmware"] in synchronous_image().name
    assert done.stderr == ""
