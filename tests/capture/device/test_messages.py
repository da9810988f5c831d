"""Messages that are streamed to the device, over a sound line and a bad one."""

import hashlib
import random
import struct
import zlib

import pytest
from dilithium_py.ml_dsa import ML_DSA_44

from pqlab_capture.device import Device, Message, StatusError
from pqlab_capture.device.protocol import Command, Status
from pqlab_capture.device.simpleserial import encode_request
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.values import signature_inputs
from pqlab_sim import Event
from support.server.exchanges import statuses
from support.server.host_server import HostLink

KEY = random.Random(0).randbytes(1312)


@pytest.fixture
def link(servers):
    with HostLink(servers["real"]) as opened:
        yield opened


def mu_of(message, context=b""):
    tr = hashlib.shake_256(KEY).digest(64)
    return hashlib.shake_256(tr + bytes([0, len(context)]) + context + message).digest(64)


def hashed(device, message):
    operation = device.find("ml-dsa-44", "verify-mu")
    device.load(operation, {"pk": KEY})
    device.load_message(operation, message)
    return device.read(operation, "mu")


@pytest.mark.parametrize("context_bytes", [0, 1, 240, 255])
def test_mu_is_that_of_the_standard(link, context_bytes):
    device, generator = Device(link), random.Random(1)
    for size in (0, 1, 239, 240, 241, 30_000):  # the last is larger than the arena
        message, context = generator.randbytes(size), generator.randbytes(context_bytes)
        blocks = (message[:7], b"", message[7:])
        assert hashed(device, Message(iter(blocks), context)) == mu_of(message, context)


def test_equal_pieces_are_not_taken_for_repeats(link):
    assert hashed(Device(link), Message(bytes(960))) == mu_of(bytes(960))


class BadLine:
    """Spoils every third request for a message, or its reply."""

    def __init__(self, link, fault, period=3):
        self.link, self.fault, self.period, self.count = link, fault, period, 0
        self.read, self.whereabouts = link.read, link.whereabouts

    def write(self, wire):
        self.count += (for_message := wire[1:2] in (b"b", b"m", b"f"))
        if not for_message or self.count % self.period != 1 % self.period:
            self.link.write(wire)
        elif self.fault == "request damaged":
            self.link.write(wire[:-2] + bytes([wire[-2] ^ 0x40 or 1, 0]))
        elif self.fault == "request doubled":
            self.link.write(wire + wire)
        elif self.fault != "request lost":
            self.link.write(wire)
            self.link.arrived = b"" if self.fault == "reply lost" else b"\7" + self.link.arrived


@pytest.mark.parametrize(
    "fault", ["request lost", "request damaged", "request doubled", "reply lost", "reply damaged"]
)
def test_a_bad_line_does_not_change_mu(link, fault):
    for pieces in (1, 2, 3):  # so that the fault meets each of the three commands
        line = BadLine(link, fault)
        message = random.Random(2).randbytes(240 * pieces)
        assert hashed(Device(line), Message(message, b"ctx")) == mu_of(message, b"ctx")
        assert line.count >= pieces + 3 + (fault != "request doubled")


def test_a_dead_line_ends_in_an_error(link):
    with pytest.raises(TargetError, match="did not answer BEGIN"):
        hashed(Device(BadLine(link, "request lost", period=1)), Message(b"hello"))


def test_nothing_runs_on_a_stream_with_a_gap_or_without_its_end(link):
    device = Device(link)
    operation = device.find("ml-dsa-44", "verify-mu")
    device.load(operation, {"pk": KEY})
    start = zlib.crc32(bytes(2))

    def send(command, offset, so_far, piece=b""):
        payload = struct.pack("<II", offset, zlib.crc32(so_far, start)) + piece
        return statuses(link, encode_request(command, 0, payload))

    assert send(Command.PIECE, 0, b"ab", b"ab") == [Status.ORDER]
    begin = encode_request(Command.BEGIN, 0, struct.pack("<HB", operation.index, 0))
    assert statuses(link, begin) == send(Command.PIECE, 0, b"ab", b"ab") == [Status.OK]
    assert send(Command.PIECE, 4, b"abcdef", b"ef") == [Status.STREAM]
    assert send(Command.PIECE, 2, b"abcd", b"cX") == [Status.STREAM]
    assert send(Command.FINISH, 4, b"abcd") == [Status.STREAM]
    with pytest.raises(StatusError, match="out of order"):
        device.prepare(operation)
    assert send(Command.PIECE, 2, b"abcd", b"cd") == send(Command.FINISH, 4, b"abcd") == [Status.OK]
    assert device.read(operation, "mu") == mu_of(b"abcd")
    device.prepare(operation)


def test_hashing_never_raises_the_trigger(target):
    device = target.device
    device.prepare(device.find("ml-dsa-44", "verify-mu"), stage=("hash", 0))
    assert hashed(device, Message(b"hello")) == mu_of(b"hello")
    device.prepare(device.find("keccak", "f1600"))
    device.start()
    assert target.machine.run(1_000_000, Event.TRIGGER_ROSE)


def test_the_whole_calls_agree_with_dilithium_py(server):
    _, device = server
    pk, sk = ML_DSA_44.key_derive(bytes(32))
    message = bytes(range(59))
    sign, verify = (device.find("ml-dsa-44", name) for name in ("sign", "verify"))
    signed = device.run(sign, {"sk": sk, "msg": message}, deterministic=True)
    signature = signed.outputs["sig"]
    assert signature == ML_DSA_44.sign(sk, message, deterministic=True)
    assert signed.random_bytes == 0
    for text, valid in ((message, b"\1"), (message[::-1], b"\0")):
        assert device.run(verify, {"pk": pk, "msg": text, "sig": signature}).outputs == {
            "valid": valid
        }


def test_the_device_judges_a_signatures_length(link):
    device = Device(link)
    pk, sk = ML_DSA_44.key_derive(bytes(32))
    signature = ML_DSA_44.sign(sk, b"", deterministic=True)
    verify = device.find("ml-dsa-44", "verify-mu")
    for given in (signature, signature + b"\0", signature * 2, signature[:-1], b""):
        inputs = {"pk": pk} | signature_inputs(given, len(signature))
        valid = device.run(verify, inputs, message=Message(b"")).outputs["valid"]
        assert valid == bytes([given == signature])


def test_wrong_requests_are_named(link):
    device = Device(link)
    verify = device.find("dilithium2", "verify-mu")
    device.load(verify, {"pk": KEY})
    for call, cause in [
        (lambda: device.load_message(verify, Message(b"", b"c")), "dilithium2 takes no context"),
        (lambda: device.load_message(verify, Message(b"", bytes(256))), "at most 255"),
        (lambda: device.load_message(verify, Message(b"", b"c", True)), "internal interface"),
        (lambda: device.load_message(device.operations[0], Message(b"")), "no buffer 'mu'"),
        (lambda: device.prepare(verify, deterministic=True), "does not sign"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
