"""`west flash` itself, with the double attached. Needs a Zephyr workspace."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from doubles import Bench, command, environment
from pqlab_capture.hardware.identity import image_identity
from pqlab_capture.targets import connect, open_link
from support.campaigns.measured import shoot
from support.zephyr.builds import west_build


@pytest.fixture(scope="module")
def build():
    return west_build("cw308_stm32f4")


def west_flash(start, build, *options):
    return subprocess.run(
        [*start, "flash", "--no-rebuild", "-d", build.directory, *options],
        cwd=Path(os.environ["ZEPHYR_BASE"]).parent,
        env=environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_it_programs_a_blank_chip(build, tmp_path):
    flash = tmp_path / "flash.bin"
    flash.touch()
    start = command("--module", "west", "--flash", flash)
    done = west_flash(start, build, "--baud", "57600", "--serial-number", "50203120")
    assert done.returncode == 0, done.stdout
    assert "at 57600 baud" in done.stdout
    assert done.stdout.count("Wrote ") == done.stdout.count("Read back ") == 10
    assert done.stdout.count(f"runs build {image_identity(build.elf)}") == 1
    with Bench(image=flash.read_bytes()) as bench:
        with open_link("chipwhisperer") as link:
            assert b"$ " in link.read(1)  # the shell's prompt: opening the link left it on
        with connect("chipwhisperer", image=build.elf) as target:
            target.reset()
            first, second = shoot(target, bytes(200)), shoot(target, bytes(range(200)))
    assert second.mean() > first.mean()  # a state of zeros starts with fewer bit flips
    assert bench.overruns == 0


def test_it_fails_on_a_wrong_build_identity(build):
    done = west_flash(command("--module", "west", "--stuck-flash", "1"), build)
    assert done.returncode != 0
    assert f"not {image_identity(build.elf)}" in done.stdout
    assert "Traceback" not in done.stdout


def test_it_picks_the_scope_by_serial_number(build):
    done = west_flash(command("--module", "west"), build, "--dev-id", "B2")
    assert done.returncode != 0
    assert "no ChipWhisperer has the serial number B2" in done.stdout


@pytest.mark.parametrize(
    ("missing", "remedy"),
    [("pqlab_capture", "[chipwhisperer]'"), ("chipwhisperer", "pip install chipwhisperer")],
)
def test_it_says_what_to_install(build, missing, remedy):
    program = f"import sys; sys.modules[{missing!r}] = None; import west.app.main as m; m.main()"
    done = west_flash([sys.executable, "-c", program], build)
    assert done.returncode != 0
    assert remedy in done.stdout
    assert "Traceback" not in done.stdout
