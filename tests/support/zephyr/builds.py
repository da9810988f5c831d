"""Zephyr builds for tests, which skip without a west workspace (ZEPHYR_BASE, and `west` on PATH).

Call `west_build` in a test, or import the fixture `zephyr_build`, which gives that function.
Build folders stay in pqlab's cache, so a later run rebuilds only what has changed.
"""

import functools
import hashlib
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock

from pqlab_capture.firmware import cache_directory
from support.paths import ROOT


@dataclass(frozen=True)
class Build:
    """A finished `west build`. `log` has the output of every run that made `directory`."""

    directory: Path
    log: str

    @property
    def elf(self):
        return self.directory / "zephyr" / "zephyr.elf"

    @property
    def hex(self):
        return self.directory / "zephyr" / "zephyr.hex"


def west(*arguments, **options):
    """Run west and return the finished process, with both of its streams in `stdout`."""
    if not Path(os.environ.get("ZEPHYR_BASE", ""), "Kconfig.zephyr").is_file():
        pytest.skip("needs a Zephyr workspace: ZEPHYR_BASE does not name one (docs/zephyr.md)")
    if shutil.which("west") is None:
        pytest.skip("needs a Zephyr workspace: west is not on the PATH (docs/zephyr.md)")
    return subprocess.run(
        ["west", *map(str, arguments)],
        cwd=Path(os.environ["ZEPHYR_BASE"]).parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )


@functools.cache
def west_build(board="cw308_stm32f4", *options, source="app"):
    """Build the application in `source`. `options` go to `west build`, such as "-S", "name"."""
    recipe = repr((ROOT, os.environ.get("ZEPHYR_BASE"), source, options))
    name = f"{board.replace('/', '-')}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    directory = cache_directory() / "zephyr" / name
    log = directory.with_suffix(".log")
    assert west("--version").returncode == 0
    directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(directory.with_suffix(".lock")):
        # A warning appears only when its file is compiled, so a build that had one is not kept.
        earlier = log.read_text() if log.exists() and directory.exists() else ""
        log.unlink(missing_ok=True)
        if earlier and "warning" not in earlier.lower():
            done = west("build", "-d", directory)
        else:
            earlier = ""
            shutil.rmtree(directory, ignore_errors=True)
            done = west("build", "-d", directory, "-b", board, ROOT / source, *options)
        assert done.returncode == 0, done.stdout[-4000:]
        log.write_text(earlier + done.stdout)
    return Build(directory, earlier + done.stdout)


@pytest.fixture(scope="session")
def zephyr_build():
    return west_build
