"""Fault campaigns on one case of the library, and weakened binaries as their controls."""

import io
from dataclasses import replace

from elftools.elf.elffile import ELFFile

from pqlab_capture.campaign.progress import ignore
from pqlab_capture.checks.faults.campaign import Campaign
from pqlab_capture.checks.faults.selection import Restriction
from pqlab_capture.checks.faults.subject import Model
from pqlab_sim import Image

MODEL = Model("skip", 0, 4_000_000, 10**8)
NOP, RETURN_ZERO = bytes.fromhex("aff30080"), bytes.fromhex("00207047")


def sweep(code, case, executions=None, **restriction):
    cases = [each for each in code.goal.cases if each.name == case]
    campaign = Campaign(code, cases, MODEL, Restriction(**restriction))
    return campaign.run(executions, None, 1, None, ignore)


def patched_image(image, address, data, folder):
    elf = image.path.read_bytes()
    (at,) = ELFFile(io.BytesIO(elf)).address_offsets(address & ~1)
    (folder / "patched.elf").write_bytes(elf[:at] + data + elf[at + len(data) :])
    return Image(folder / "patched.elf")


def patched(code, address, data, folder):
    return replace(code, image=patched_image(code.image, address, data, folder), marked=None)
