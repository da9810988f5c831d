import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from pqlab.cli import run
from pqlab_capture.firmware import build_firmware
from support.source_copies import copy_sources


@pytest.fixture(scope="session")
def chatty(tmp_path_factory):
    """The bare-metal firmware with chatty.c between its UART and its server."""
    root = tmp_path_factory.mktemp("chatty")
    copy_sources(root)
    shutil.copy(Path(__file__).with_name("chatty.c"), root / "app/baremetal")
    startup = root / "app/baremetal/startup.c"
    startup.write_text("#define server_receive chatty_receive\n" + startup.read_text())
    return build_firmware(root)


@pytest.fixture
def pqlab(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, checks its status and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        actual = run(line.split())
        printed = capsys.readouterr()
        assert actual == status, printed.err
        return printed

    return call


@pytest.fixture
def script(tmp_path, monkeypatch, capfd):
    """Runs `pqlab shell` on these bytes, checks its status and returns what it printed."""

    def call(text, *options, status=0):
        (tmp_path / "script").write_bytes(text)
        with (tmp_path / "script").open() as file:
            monkeypatch.setattr(sys, "stdin", file)
            actual = run(["shell", *map(str, options)])
        printed = capfd.readouterr()
        assert actual == status, printed.err
        return printed

    return call


@pytest.fixture
def serial_port():
    """Boots an image in another process, and returns the port that its UART is on."""
    with ExitStack() as stack:

        def boot(image, *options):
            command = [sys.executable, "-m", "pqlab", "sim", image, "--pty", *options]
            process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return re.search(r"/dev/[\w/]+", process.stderr.readline())[0]

        yield boot
