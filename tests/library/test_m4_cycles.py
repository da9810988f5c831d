"""Modelled cycles on the Cortex-M4: the figures of docs/library.md, and Saber's budget."""

import re

from library.saber_calls import SETS, Tape
from library.targets import ROOT

BUFFERS = (0x20010000, 0x20010400, 0x20010800)


def test_documented_kernel_cycles_are_current(kernel_m4):
    page = (ROOT / "docs" / "library.md").read_text()
    rows = re.findall(r"^\| `(pqlab_\w+_m4)`(?:, (\d+) lanes)? \| ([\d,]+) \|$", page, re.MULTILINE)
    assert rows
    for kernel, lanes, documented in rows:
        result = kernel_m4.machine.call(kernel, *BUFFERS[:2], int(lanes) if lanes else BUFFERS[2])
        assert f"{result.cycles:,}" == documented, kernel


def test_saber_is_within_its_budget(m4_for, rng):
    m4, saber = m4_for("speed"), SETS[1]
    pk, sk = saber.keygen(m4, Tape(rng.bytes(96)))
    assert m4.cycles <= 561_000
    ct, _ = saber.encaps(m4, pk, Tape(rng.bytes(32)))
    assert m4.cycles <= 712_000
    saber.decaps(m4, sk, ct)
    assert m4.cycles <= 687_000
