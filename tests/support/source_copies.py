"""Copies of the firmware's sources, for tests that plant something in them."""

import re
import shutil

from pqlab_capture.firmware import APP_FOLDERS
from pqlab_capture.firmware.c_library import folders
from support.paths import ROOT


def copy_sources(root, masked=True, ignore=None):
    """Fills `root` with what `build_firmware(root)` needs."""
    for folder in (*folders(masked=masked), *APP_FOLDERS):
        shutil.copytree(ROOT / folder, root / folder, ignore=ignore)


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text())
    assert count == 1
    path.write_text(text)
