"""The build profiles, and the two forms in which a device describes its operations."""

import json
import struct

import pytest

from pqlab.cli import run
from pqlab_capture.device.channel import Channel
from pqlab_capture.device.description import parse_operation, parse_summary
from pqlab_capture.device.protocol import MAX_REPLY, Command, Record
from pqlab_capture.errors import InputError
from pqlab_capture.firmware import build_firmware
from pqlab_capture.targets import connect


def record(channel, kind, index):
    pages = []
    while not pages or len(pages[-1]) == MAX_REPLY:
        place = struct.pack("<HH", index, MAX_REPLY * len(pages))
        pages.append(channel.request(Command.DESCRIBE, kind, place))
    return b"".join(pages)


@pytest.mark.parametrize(
    ("asked", "built"), [(None, "speed"), ("stack", "stack"), ("size", "size")]
)
def test_the_device_reports_its_profile(asked, built):
    assert connect(profile=asked).device.profile == built
    assert connect(image=build_firmware(profile=built)).device.profile == built


def test_a_profile_that_contradicts_the_image_is_refused():
    with pytest.raises(InputError, match="built with the profile 'speed', not 'stack'"):
        connect(image=build_firmware(), profile="stack")


def test_the_command_line_passes_the_profile_on(capsys):
    assert run(["list", "--profile", "stack", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["profile"] == "stack"
    for command in (["list"], ["tvla", "keccak.f1600"]):
        assert run([*command, "--profile", "small"]) == 2
        assert "use speed, stack or size" in capsys.readouterr().err
        assert run([*command, "--profile", "stack", "--image", str(build_firmware())]) == 2
        assert "not 'stack'" in capsys.readouterr().err


def test_group_records_say_the_same_as_operation_records(target):
    channel = Channel(target.link)
    for operation in target.device.operations:
        index = operation.index
        assert parse_operation(index, record(channel, Record.OPERATION, index)) == operation


def test_a_device_record_may_end_at_the_identity(target):
    whole = record(Channel(target.link), Record.DEVICE, 0)
    summary = parse_summary(whole[: whole.index(b"\5speed")])
    assert (summary.profile, summary.arena_address) == ("speed", None)
    assert summary.identity == target.device.identity
