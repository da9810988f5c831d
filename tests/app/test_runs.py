"""What campaigns rely on: the state a run starts from, its timing and its stages."""

import itertools
import re

import pytest

from pqlab_capture.errors import InputError
from pqlab_capture.firmware import build_firmware
from pqlab_capture.targets import connect
from pqlab_sim import Event, FaultError
from pqlab_sim.memory_map import CCM
from support.server.exchanges import assert_works, random_inputs
from support.source_copies import copy_sources

SRAM_START, SRAM_BYTES = 0x2000_0000, 128 * 1024
PATIENCE = 10_000_000
HARNESS_CYCLES = 100


def begin(target, operation, inputs, **options):
    """Stop at the moment the firmware has read RUN's last byte."""
    target.device.load(operation, inputs)
    target.device.prepare(operation, **options)
    target.device.start()
    assert target.machine.run(PATIENCE, Event.INPUT_DRAINED)


def marker(target):
    word = target.machine.read(target.device.marker_address, 4)
    return target.device.stages[int.from_bytes(word, "little")]


def test_a_run_starts_from_the_same_state_whatever_ran_before():
    states = []
    for history in ([], [("firesaber", "decaps", False), ("keccak", "f1600", True)]):
        target = connect()
        device, machine = target.device, target.machine
        for earlier in itertools.starmap(device.find, history):
            device.run(earlier, random_inputs(earlier, 1), log_stages=True)
        operation = device.find("keccak", "f1600", True)
        begin(target, operation, random_inputs(operation))
        machine.seed_rng(7)
        assert machine.run(PATIENCE, Event.TRIGGER_ROSE)
        registers = [machine.native.register(number) for number in range(16)]
        # Above the stack pointer lie the server's own frames, which no operation touches.
        stack_top = machine.image.symbol("stack_top").address
        below = machine.read(SRAM_START, registers[13] - SRAM_START)
        above = machine.read(stack_top, SRAM_START + SRAM_BYTES - stack_top)
        states.append((registers, below, above, machine.read(CCM.start, len(CCM))))
    assert states[0] == states[1]


def test_inputs_lie_only_in_their_buffers(target):
    operation = target.device.find("keccak", "f1600", True)
    inputs = random_inputs(operation)
    begin(target, operation, inputs)
    sram, ccm = (
        target.machine.read(SRAM_START, SRAM_BYTES),
        target.machine.read(CCM.start, len(CCM)),
    )
    for name, value in inputs.items():
        for offset in range(0, len(value), 4):
            word = value[offset : offset + 4]
            assert (sram.count(word), ccm.count(word)) == (0, 1)
            assert CCM.start + ccm.index(word) == operation.buffers[name].address + offset


def test_buffers_can_be_used_by_address_and_the_stretch_is_short_and_constant(target):
    device, machine = target.device, target.machine
    for operation in device.operations:
        if operation.scheme not in ("lightsaber", "keccak"):
            continue
        stretches = set()
        for seed in range(2):
            inputs = random_inputs(operation, seed)
            machine.seed_rng(seed)
            expected = device.run(operation, inputs)
            begin(target, operation, {name: bytes(len(v)) for name, v in inputs.items()})
            machine.seed_rng(seed)
            for name, value in inputs.items():
                machine.write(operation.buffers[name].address, value)
            before = machine.cycles
            assert machine.run(PATIENCE, Event.TRANSMITTED)
            stretches.add(machine.cycles - before)
            for name, value in expected.outputs.items():
                assert machine.read(operation.buffers[name].address, len(value)) == value
            assert device.finish().cycles == expected.cycles
        (stretch,) = stretches
        assert 0 < machine.window[0] - expected.cycles < HARNESS_CYCLES
        assert machine.window[0] < stretch < expected.cycles + 1500


def test_cycles_and_stack_agree_with_a_direct_call(target):
    device, machine = target.device, target.machine
    operation = device.find("keccak", "sha3-512")
    cycles = device.run(operation, random_inputs(operation)).cycles
    reported = device.stack_bytes()
    stack_top = machine.image.symbol("stack_top").address
    machine.write(SRAM_START, b"\x5a" * (stack_top - SRAM_START))
    output, message = (operation.buffers[name].address for name in ("output", "input"))
    call = machine.call("pqlab_sha3_512", output, message, 64)
    used = len(machine.read(SRAM_START, stack_top - SRAM_START).lstrip(b"\x5a"))
    # The table row's function fetches the arguments and has one small frame.
    assert 0 <= cycles - call.cycles < 20
    assert 0 <= reported - used <= 8


def test_a_stack_overflow_faults(tmp_path, monkeypatch):
    monkeypatch.setenv("PQLAB_CACHE", str(tmp_path / "cache"))
    copy_sources(tmp_path)
    script = tmp_path / "app/baremetal/stm32f405.ld"
    script.write_text(re.sub(r"STACK_BYTES = \w+", "STACK_BYTES = 2K", script.read_text()))
    device = connect(image=build_firmware(tmp_path)).device
    assert_works(device)
    with pytest.raises(FaultError, match="0x1fff"):
        device.run(device.find("saber", "keygen"), {}, trng_coins=True)


def test_every_stage_run_can_have_the_trigger(target):
    device, machine = target.device, target.machine
    operation = device.find("lightsaber", "inner-product", True)
    plain = device.run(operation, random_inputs(operation))
    assert device.run(operation, random_inputs(operation), log_stages=True) == plain
    log = device.stage_log()
    assert (log[0].name, log[0].start, log[-1].end) == ("start", 0, plain.cycles)
    assert [run.index for run in log if run.name == "inverse-ntt"] == [0, 1]
    for run in log:
        begin(target, operation, {}, stage=(run.name, run.index))
        assert machine.run(PATIENCE, Event.TRIGGER_ROSE)
        assert marker(target) == run.name
        assert machine.run(PATIENCE, Event.TRIGGER_FELL)
        assert marker(target) == run.name
        assert machine.run(PATIENCE, Event.TRIGGER_ROSE | Event.TRANSMITTED) == Event.TRANSMITTED
        assert device.finish().cycles == plain.cycles
        assert 0 < machine.window[0] - (run.end - run.start) < HARNESS_CYCLES


def test_the_log_gives_the_times_of_a_run_without_it(target):
    device, machine = target.device, target.machine
    operation = device.find("saber", "decaps")
    device.run(operation, random_inputs(operation), log_stages=True)
    log = device.stage_log()
    begin(target, operation, {})
    assert machine.run(PATIENCE, Event.TRIGGER_ROSE)
    assert marker(target) == "start"
    machine.native.watch_stages(device.marker_address)
    rose, lags = machine.cycles, set()
    for run in log[1:]:
        assert machine.run(PATIENCE, Event.STAGE_MARKED)
        assert marker(target) == run.name
        lags.add(machine.cycles - rose - run.start)
    assert machine.run(PATIENCE, Event.STAGE_MARKED | Event.TRIGGER_FELL) == Event.TRIGGER_FELL
    assert len(log) > 22  # more than one page
    (lag,) = lags
    assert 0 <= lag < HARNESS_CYCLES


@pytest.mark.parametrize(
    ("stage", "remedy"), [(("inverse-ntt", 2), "from 0 to 1"), (("compare", 0), "another stage")]
)
def test_a_stage_run_that_never_happens(target, stage, remedy):
    operation = target.device.find("saber", "inner-product", True)
    with pytest.raises(InputError, match=remedy):
        target.device.run(operation, random_inputs(operation), stage=stage)
    assert target.machine.window == (0, 0)
    assert_works(target.device)


@pytest.mark.parametrize("marks", [0, 255, 256, 1000])
def test_a_log_of_any_length_can_be_read(odd, marks):
    odd.run(odd.find("odd", "mark"), {"count": marks.to_bytes(2, "little")}, log_stages=True)
    expected = [divmod(index, len(odd.stages)) for index in range(marks + 1)]
    for _ in range(2):
        assert [(run.index, odd.stages.index(run.name)) for run in odd.stage_log()] == expected


def test_cycles_are_right_after_a_probe_has_stopped_the_counter(target):
    operation = target.device.find("keccak", "sha3-512")
    before = target.device.run(operation, {"input": bytes(64)}).cycles
    target.machine.write_peripheral(0xE000_EDFC, 0)  # DEMCR
    assert target.device.run(operation, {"input": bytes(64)}).cycles == before
