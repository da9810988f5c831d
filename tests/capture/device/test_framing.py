import pytest
from hypothesis import given
from hypothesis import strategies as st

from pqlab_capture.device.simpleserial import FrameError, crc8, decode_reply, encode_request, seal


def test_crc_check_value():
    assert crc8(b"123456789") == 0xC3


@pytest.mark.parametrize(
    ("fields", "wire"),
    [
        ((ord("v"), 0, b""), "02 76 01 02 79 00"),
        ((1, 1, bytes([0, 1, 2, 0])), "04 01 01 04 03 01 02 02 cd 00"),
    ],
)
def test_requests_are_those_of_chipwhisperer(fields, wire):
    assert encode_request(*fields) == bytes.fromhex(wire)


@pytest.mark.parametrize(
    ("wire", "command", "payload"),
    [
        ("05 72 01 03 4e", "r", b"\3"),
        ("03 65 01 02 eb", "e", b"\0"),
        ("05 65 01 02 71", "e", b"\2"),
    ],
)
def test_replies_are_those_of_chipwhisperer(wire, command, payload):
    assert decode_reply(bytes.fromhex(wire)) == (ord(command), payload)


@given(st.binary(max_size=249))
def test_any_payload_survives_and_only_the_last_byte_is_zero(payload):
    wire = seal(bytes([ord("r"), len(payload)]) + payload)
    assert wire.index(0) == len(wire) - 1 == len(payload) + 4
    assert decode_reply(wire[:-1]) == (ord("r"), payload)


@pytest.mark.parametrize(
    ("wire", "cause"),
    [
        (b"", "length"),
        (bytes.fromhex("05 72 01 03 4f"), "CRC"),
        (bytes.fromhex("06 72 01 03 4e"), "cut short"),
        (seal(b"r\2\3")[:-1], "length"),
    ],
)
def test_a_bad_reply_is_refused(wire, cause):
    with pytest.raises(FrameError, match=cause):
        decode_reply(wire)


def test_an_overlong_payload_is_refused():
    with pytest.raises(FrameError, match="249"):
        encode_request(1, 0, bytes(250))
