"""Opening the target, and what goes wrong with it."""

import shutil

import numpy as np
import pytest

from pqlab_capture.device import Device
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.targets.neon import tools
from pqlab_capture.targets.neon.build import build_programs
from pqlab_capture.targets.neon.calls import Caller
from pqlab_capture.targets.neon.link import NeonLink, open_link
from pqlab_capture.targets.neon.process import BASE_CORE


def fresh_key(link):
    with link:
        device = Device(link)
        return device.run(device.find("lightsaber", "keygen"), {}, trng_coins=True).outputs["sk"]


def test_server_is_unmasked_and_has_the_profile():
    with open_link("stack", 0) as link:
        device = Device(link)
        assert link.emulated != tools.is_native()
    assert device.profile == "stack"
    assert len(device.schemes) == 21
    assert not any(operation.masked for operation in device.operations)
    link.close()
    with pytest.raises(TargetError, match="is closed"):
        link.write(b"\0")


def test_coins_repeat_only_with_a_seed():
    server = build_programs().server
    keys = [fresh_key(NeonLink(server, BASE_CORE, seed=seed)) for seed in (1, 1, 2, None, None)]
    assert keys[0] == keys[1]
    assert len(set(keys)) == 4


@pytest.mark.parametrize(
    ("tool", "package"),
    [(tools.CROSS_COMPILER, "gcc-aarch64-linux-gnu"), (tools.EMULATOR, "qemu-user")],
)
def test_missing_tool_names_its_package(monkeypatch, tool, package):
    which = shutil.which
    monkeypatch.setattr(tools, "is_native", lambda: False)
    monkeypatch.setattr(shutil, "which", lambda name: None if name == tool else which(name))
    with pytest.raises(TargetError, match=f"^{tool} is not on the PATH.*apt install {package}.*$"):
        open_link("speed", 0)


def test_unknown_profile_is_refused():
    with pytest.raises(InputError, match="no profile 'small'"):
        open_link("small", 0)


def test_unwritable_cache_says_what_to_set(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PQLAB_CACHE", str(tmp_path / "file"))
    with pytest.raises(TargetError, match="set PQLAB_CACHE"):
        open_link("speed", 0)


def test_reading_beyond_a_buffer_stops_the_program_with_one_line(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)  # for a core dump
    with (
        Caller(build_programs().calls, BASE_CORE, "nanoseconds") as caller,
        pytest.raises(TargetError, match=r"^the Neon target stopped \(.*signal 11.*$"),
    ):
        caller.call("pqlab_q3329_unreduced_neon", np.zeros(47, np.uint8), 32)
