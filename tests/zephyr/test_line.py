"""The UART: pastes, long output, and the switch between the shell and SimpleSerial."""

import re

import pytest

from pqlab_capture.device.channel import StatusError
from pqlab_capture.device.protocol import Command, Status
from pqlab_capture.device.simpleserial import decode_reply, encode_request
from pqlab_capture.targets import connect
from pqlab_sim import Event
from support.zephyr.images import build
from support.zephyr.terminal import PROMPT, Terminal

QUEUE_BYTES = 4096


def test_a_paste_is_kept_while_operations_run_and_spoils_no_figure(elf):
    terminal = Terminal(elf)
    calm = re.search(r"saber keygen, .*", terminal.run("pq keygen saber")).group()
    words = [f"word{number:03}" + "x" * 50 for number in range(70)]
    paste = "pq keygen saber\r" + "".join(f"{word}\r" for word in words)
    assert QUEUE_BYTES - 100 < len(paste) <= QUEUE_BYTES
    shown = terminal.type(paste)
    assert re.findall(r"(\w+): command not found", shown) == words
    assert calm in shown


def test_a_paste_of_masked_commands_arrives_whole(terminal):
    steps = ("keygen", "encaps", "decaps")
    shown = terminal.type(
        "".join(f"pq {step} saber --masked\r" for step in steps) + "x" * 60 + "\r"
    )
    assert re.findall(r"saber (\w+), masked", shown) == list(steps)
    assert "x" * 60 + ": command not found" in shown


def test_input_that_masked_code_loses_is_reported_and_its_line_never_runs(terminal):
    calm = re.search(r"saber keygen, .*", terminal.run("pq keygen saber --masked")).group()
    terminal.machine.uart_write(b"pq keygen saber --masked\r")
    assert terminal.machine.run(10_000_000, Event.TRIGGER_ROSE)
    shown = terminal.type("x" * 200 + "\r")
    assert "error: input was lost while interrupts were held off" in shown
    assert "command not found" not in shown
    assert calm in shown
    assert "ct:" in terminal.run("pq encaps saber")


def test_a_host_takes_the_line_from_a_masked_operation(terminal):
    terminal.machine.uart_write(b"pq keygen saber --masked\r")
    assert terminal.machine.run(10_000_000, Event.TRIGGER_ROSE)
    assert "saber" in terminal.connect().schemes


def test_too_long_a_paste_is_reported_and_its_cut_line_never_runs(terminal):
    line = "pq keygen keccak\r"
    shown = terminal.type("pq keygen saber\r" + line * 300)
    dropped = int(re.search(r"error: (\d+) bytes of input were dropped", shown).group(1))
    assert shown.count("needs a scheme") == (300 * len(line) - dropped) // len(line)
    assert shown.endswith(PROMPT)
    assert "matches" not in terminal.run("pq encaps saber")


@pytest.mark.parametrize(("name", "fits"), [("cw308", True), ("disco", False)])
def test_output_is_slow_enough_for_a_chipwhisperer_polled_every_45_ms(name, fits):
    machine = Terminal(build(name).elf).machine
    machine.uart_write(b"pq list\r")
    polls = []
    for _ in range(10):
        machine.run(machine.clock_hz * 45 // 1000)
        polls.append(len(machine.uart_read()))
    assert sum(polls) > 1000
    assert (max(polls) <= 199) == fits


def replies(machine):
    *frames, rest = machine.uart_read().split(b"\0")
    assert rest == b""
    return [decode_reply(frame) for frame in frames]


def test_a_zero_silences_a_busy_shell_and_what_follows_it_is_served(terminal):
    machine = terminal.machine
    machine.uart_write(b"pq bench\rpq list\r")
    assert machine.run(10_000_000, Event.TRIGGER_ROSE)
    machine.uart_read()
    machine.uart_write(b"\0" + encode_request(Command.ECHO, 0, b"hello"))
    machine.run(1_000_000)
    assert replies(machine) == [
        (ord("e"), bytes([Status.STRAY_ZERO])),
        (ord("r"), b"hello"),
        (ord("e"), bytes([Status.OK])),
    ]
    machine.uart_write(b"pq list\r")
    machine.run(40_000_000)
    assert machine.uart_read() == b""


@pytest.mark.parametrize("name", ["cw308", "disco", "small"])
def test_exit_returns_to_a_clean_prompt_and_the_host_can_come_back(name):
    terminal = Terminal(build(name).elf)
    terminal.type("half a li")
    device = terminal.connect()
    operation = device.find("keccak", "sha3-512")
    for _ in range(2):
        digest = device.run(operation, {"input": bytes(64)}).outputs["output"]
        assert digest[:4].hex() == "243d92f5"
        device.exit()
        assert terminal.wait() == ""
        assert terminal.machine.read(operation.buffers["output"].address, 64) == bytes(64)
        assert "sha3-512" in terminal.run("pq list keccak")


def test_a_host_cannot_read_the_shells_key(terminal):
    terminal.run("pq keygen saber")
    device = terminal.connect()
    with pytest.raises(StatusError, match="out of order"):
        device.read(device.find("saber", "keygen"), "sk")


def test_the_bare_metal_firmware_refuses_exit():
    device = connect().device
    with pytest.raises(StatusError, match="has no shell"):
        device.exit()
    assert device.run(device.find("keccak", "sha3-512"), {"input": bytes(64)}).cycles > 0


def test_the_shell_outlives_a_probe_that_stops_the_cycle_counter(elf):
    terminal = Terminal(elf)
    figures = re.search(r"saber keygen, .*", terminal.run("pq keygen saber")).group()
    terminal.machine.write_peripheral(0xE000_EDFC, 0)  # DEMCR
    assert figures in terminal.run("pq keygen saber")
