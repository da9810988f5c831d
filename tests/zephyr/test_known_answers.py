"""The selftest's table, recomputed on the bare-metal firmware. It needs no workspace."""

import re
import zlib

from pqlab_capture.targets import connect
from zephyr_builds import ROOT


def test_every_operation_has_its_answer():
    device = connect().device
    made = {}
    rows = []
    for operation in (operation for operation in device.operations if not operation.masked):
        kept = made.setdefault(operation.scheme, {})
        inputs = {
            name: bytes(range(b.size)) if name == "coins" else kept.get(name, b"\xff" * b.size)
            for name, b in operation.buffers.items()
            if b.is_input
        }
        outputs = device.run(operation, inputs).outputs
        kept |= outputs
        crc = zlib.crc32(b"".join(outputs.values()))
        rows.append(f'{{"{operation.scheme}", "{operation.name}", {crc:#010x}}}')
    table = (ROOT / "app" / "zephyr" / "known_answers.c").read_text()
    assert re.findall(r'\{".*?\}', table) == rows
