"""Every bad request gets exactly one status, and the next request works."""

import random
import struct

import pytest

from pqlab_capture.device import Device, StatusError
from pqlab_capture.device.protocol import MAX_REPLY, Command, Option, Status
from pqlab_capture.device.simpleserial import encode_request, seal
from support.server.exchanges import assert_works, frames, statuses
from support.server.host_server import HostLink

# Operation 0 is a key generation: buffer 0 is its 96 coins, and buffer 1 an output.


def write(buffer=0, operation=0, offset=0, data=b"x"):
    return encode_request(Command.WRITE, buffer, struct.pack("<HI", operation, offset) + data)


def read(buffer=0, operation=0, offset=0, length=1):
    return encode_request(Command.READ, buffer, struct.pack("<HIB", operation, offset, length))


def prepare(operation=0, options=0, stage=0, run=0):
    payload = struct.pack("<HHBII", operation, options, stage, run, 0)
    return encode_request(Command.PREPARE, 0, payload)


def log(index):
    return encode_request(Command.LOG, 0, struct.pack("<I", index))


def describe(record, index):
    return encode_request(Command.DESCRIBE, record, struct.pack("<HH", index, 0))


RUN, STACK = encode_request(Command.RUN), encode_request(Command.STACK)

# Requests that succeed, then one that does not.
BAD = {
    "unknown command": (Status.COMMAND, [encode_request(ord("?"))]),
    "command zero": (Status.COMMAND, [encode_request(0)]),
    "unknown subcommand": (Status.COMMAND, [encode_request(Command.RUN, 1)]),
    "wrong CRC": (Status.CRC, [bytes.fromhex("02 76 01 02 78 00")]),
    "short frame": (Status.LENGTH, [seal(b"v")]),
    "frame of no bytes": (Status.LENGTH, [b"\1\0"]),
    "length too high": (Status.LENGTH, [seal(b"y\0\2x")]),
    "length too low": (Status.LENGTH, [seal(b"y\0\0x")]),
    "one byte overlong": (Status.LENGTH, [seal(b"i\0\xfa" + bytes(250))]),
    "far overlong": (Status.LENGTH, [b"\xff" * 400 + b"\0"]),
    "payload too short": (Status.LENGTH, [encode_request(Command.WRITE, 0, bytes(5))]),
    "payload too long": (Status.LENGTH, [encode_request(Command.ECHO, 0, bytes(MAX_REPLY + 1))]),
    "lone zero": (Status.STRAY_ZERO, [b"\0"]),
    "COBS code past the end": (Status.STRAY_ZERO, [b"\x09abc\0"]),
    "unknown record": (Status.INDEX, [describe(9, 0)]),
    "second device": (Status.INDEX, [describe(0, 1)]),
    "describe no operation": (Status.INDEX, [describe(2, 0xFFFF)]),
    "write no operation": (Status.INDEX, [write(operation=999)]),
    "write no buffer": (Status.INDEX, [write(buffer=3)]),
    "write an output": (Status.INDEX, [write(buffer=1)]),
    "read no operation": (Status.INDEX, [read(operation=999)]),
    "read no buffer": (Status.INDEX, [write(), read(buffer=255)]),
    "prepare no operation": (Status.INDEX, [prepare(operation=999)]),
    "prepare no stage": (Status.INDEX, [prepare(stage=255)]),
    "write past the end": (Status.RANGE, [write(offset=95), write(offset=96)]),
    "write wraps round": (Status.RANGE, [write(offset=2**32 - 1, data=b"xx")]),
    "read past the end": (Status.RANGE, [write(), read(offset=95), read(offset=95, length=2)]),
    "read too much": (Status.RANGE, [write(), read(1, length=116), read(1, length=117)]),
    "log past the end": (Status.RANGE, [prepare(options=Option.LOG_STAGES), RUN, log(2**32 - 1)]),
    "unknown option": (Status.OPTION, [prepare(options=0x8000)]),
    "run unprepared": (Status.ORDER, [RUN]),
    "run twice": (Status.ORDER, [prepare(), RUN, RUN]),
    "run after loading another": (Status.ORDER, [prepare(), write(operation=1), RUN]),
    "read another operation": (Status.ORDER, [write(), read(operation=1)]),
    "stack before a run": (Status.ORDER, [prepare(), STACK]),
    "log not kept": (Status.ORDER, [prepare(), RUN, log(0)]),
    "stage not reached": (Status.STAGE, [prepare(options=Option.STAGE_TRIGGER, run=1), RUN]),
}


@pytest.mark.parametrize("case", BAD)
@pytest.mark.parametrize(
    "server", ["host", pytest.param("m4", marks=pytest.mark.slow)], indirect=True
)
def test_one_status_and_then_all_is_well(server, case):
    link, device = server
    status, (*good, bad) = BAD[case]
    for wire in good:
        assert statuses(link, wire) == [Status.OK]
    assert statuses(link, bad) == [status]
    assert_works(device)


def test_reserved_requests(server):
    link, _ = server
    assert frames(link, bytes.fromhex("02 76 01 02 79 00")) == [
        (ord("r"), b"\3"),
        (ord("e"), b"\0"),
    ]
    assert sorted(frames(link, encode_request(Command.LIST))[0][1]) == sorted(Command)


def test_the_longest_request_is_taken(server):
    link, device = server
    data = bytes(range(1, 244))
    assert statuses(link, write(operation=1, offset=1, data=data)) == [Status.OK]
    assert device.read(device.operations[1], "pk")[:245] == b"\0" + data + b"\0"


def test_a_refused_request_loses_no_input(server):
    link, device = server
    device.load(device.operations[0], {"coins": b"c" * 96})
    assert statuses(link, write(operation=1, offset=2**20)) == [Status.RANGE]
    assert statuses(link, prepare(operation=1, options=0x8000)) == [Status.OPTION]
    assert device.read(device.operations[0], "coins") == b"c" * 96


def test_garbage(server):
    link, device = server
    generator = random.Random(1)
    for _ in range(60):
        noise = generator.randbytes(generator.choice([1, 5, 20, 300])).replace(b"\0", b"\1")
        (status,) = statuses(link, noise + b"\0")
        assert status in (Status.CRC, Status.LENGTH, Status.STRAY_ZERO)
    # With zeros in it, the M4 answers while more arrives, and its UART overruns.
    frames(link, bytes(generator.choices(range(8), k=500)))
    assert_works(Device(link))
    assert_works(device)


def test_sound_frames_with_random_fields(servers):
    generator = random.Random(2)
    lengths = {Command.PREPARE: 13, Command.WRITE: 40, Command.READ: 7, Command.RUN: 0}
    lengths |= {Command.STACK: 0, Command.LOG: 4, Command.DESCRIBE: 4}
    succeeded = set()
    with HostLink(servers["real"]) as link:
        for _ in range(4000):
            command = generator.choice(list(lengths))
            fields = generator.choices([0, 1, 2, 8, 17, 255], [30, 1, 1, 3, 1, 1], k=41)
            wire = encode_request(command, fields[0], bytes(fields[1 : 1 + lengths[command]]))
            *data, (kind, (status,)) = frames(link, wire)
            assert kind == ord("e") and status in list(Status)
            assert len(data) <= 1 and all(0 < len(payload) <= MAX_REPLY for _, payload in data)
            if status == Status.OK:
                succeeded.add(command)
        assert_works(Device(link))
    assert succeeded == set(lengths)


@pytest.mark.parametrize("drawn", [1, 3])
def test_injected_coins_must_be_used_exactly(odd, drawn):
    draw = odd.find("odd", "draw")
    with pytest.raises(StatusError, match="coins") as caught:
        odd.run(draw, {"count": bytes([drawn, 0]), "coins": b"ab"})
    assert caught.value.status == Status.COINS
    assert odd.read(draw, "output") == bytes(4)
    assert odd.run(draw, {"count": b"\2\0", "coins": b"ab"}).outputs["output"] == b"b\0\0\0"


@pytest.mark.parametrize("status", [Status.ARGUMENT, Status.RANDOM, Status.KEY, Status.PRIVILEGE])
def test_library_errors_come_through(odd, status):
    fail = odd.find("odd", "fail")
    with pytest.raises(StatusError) as caught:
        odd.run(fail, {"count": bytes([status - 0x20, 0])})
    assert "unknown" not in str(caught.value)
    assert caught.value.status == status
    assert odd.run(fail, {"count": bytes(2)}).random_bytes == 0


def test_buffers_that_outgrow_the_arena_are_refused(servers, monkeypatch):
    monkeypatch.setenv("ODD_OUTPUT_BYTES", "1000000")
    with HostLink(servers["odd"]) as link, pytest.raises(StatusError, match="SESSION_ARENA_BYTES"):
        Device(link)
