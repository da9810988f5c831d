"""clang-tidy on the C files that need Zephyr's headers, with the flags of their build."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support.paths import ROOT
from support.zephyr.images import build

BUILDS = {
    "app/zephyr": "cw308",
    "samples/kem/src": "sample",
    "samples/masked_kem/src": "masked-sample",
    "samples/secure_update/src": "update-sample",
    "samples/masked_device/src": "device-sample",
    "zephyr/random": "probe",
}
SOURCES = [
    path for name in ("app/zephyr", "samples", "zephyr") for path in (ROOT / name).rglob("*.c")
]
TARGET = ["--target=arm-none-eabi", "-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard"]


def clang_flags(command):
    """The preprocessor's part of a GCC command, with Zephyr's headers as system headers."""
    words = iter(shlex.split(command))
    flags = [*TARGET, "-ffreestanding"]
    for word in words:
        if word in ("-imacros", "-isystem"):
            path = next(words)
            flags += [] if "/lib/gcc/" in path else [word, path]  # Clang has its own
        elif word.startswith("-I") and not Path(word[2:]).resolve().is_relative_to(ROOT):
            flags += ["-isystem", word[2:]]
        elif word.startswith(("-I", "-D", "-std=")):
            flags.append(word)
    return flags


@pytest.mark.parametrize("source", sorted(SOURCES), ids=lambda path: str(path.relative_to(ROOT)))
def test_clang_tidy(source):
    if shutil.which("clang-tidy") is None:
        pytest.skip("needs clang-tidy")
    made = build(BUILDS[source.parent.relative_to(ROOT).as_posix()])
    entries = json.loads((made.directory / "compile_commands.json").read_text())
    (command,) = (e["command"] for e in entries if Path(e["file"]).resolve() == source)
    tidy = ["clang-tidy", "--quiet", source, "--", *clang_flags(command)]
    done = subprocess.run(tidy, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
