"""Builds a copy of the firmware with planted faults, and runs experiments with each one on."""

import io
import re
import shutil
from pathlib import Path

from elftools.elf.elffile import ELFFile

import pqlab
from pqlab_capture.firmware import build_firmware
from pqlab_sim import Image
from support.source_copies import copy_sources

PLANTS = "masked/plants.h"
_HEADER = Path(__file__).with_name("plants.h")
_FAULTS = re.findall(r"\w+", re.search(r"enum \{(.*?)\}", _HEADER.read_text(), re.S)[1])
_NOP = bytes.fromhex("aff30080")


class Planted:
    """An insertion is a file, some of its text, and what goes before that. A comment names each
    fault's line. `left_out` and the file patterns `unused` keep the build short."""

    def __init__(self, root, insertions, left_out, unused):
        self.root = root
        ignore = shutil.ignore_patterns(*unused)
        copy_sources(root, ignore=ignore)
        shutil.copy(_HEADER, root / PLANTS)
        for name, anchor, fault in insertions:
            text = (root / name).read_text()
            assert anchor in text, f"{name} has changed; move the plant"
            (root / name).write_text(text.replace(anchor, fault + anchor, 1))
        defines = "".join(f"#define PQLAB_WITHOUT_{part}\n" for part in left_out)
        changed = {root / name for name, _, _ in insertions}
        for path in root.rglob("*.c"):
            plants = f'#include "{PLANTS}"\n' * (path in changed)
            path.write_text(defines + plants + path.read_text())
        self.image = Image(build_firmware(root))

    def patched(self, symbol, data):
        elf = self.image.path.read_bytes()
        (at,) = ELFFile(io.BytesIO(elf)).address_offsets(self.image.symbol(symbol).address)
        path = self.root / "patched.elf"
        path.write_bytes(elf[:at] + data + elf[at + len(data) :])
        return path

    def run(self, fault, experiment, traces, **options):
        if fault == "CLEARING":
            image = self.patched("clearing", _NOP)
        else:
            image = self.patched("planted", bytes([_FAULTS.index(fault)]))
        return pqlab.tvla(experiment, traces=traces, image=image, jobs=1, **options)

    def line(self, file, fault):
        lines = (self.root / file).read_text().splitlines()
        return next(n for n, line in enumerate(lines, 1) if f"/* {fault} */" in line)


def places(result):
    return {(leak.place.function, leak.place.file, leak.place.line) for leak in result.leaks}
