"""The selftest's table, recomputed on the bare-metal firmware. It needs no workspace."""

import json
import re
import zlib

from pqlab_capture.targets import connect
from support.paths import ROOT


def outputs_of(target, operation, inputs):
    """Run with values moved by address, which is far quicker than the simulated UART."""
    device, machine = target.device, target.machine
    device.prepare(operation)
    for name, value in inputs.items():
        machine.write(operation.buffers[name].address, value)
    device.start()
    device.finish()
    buffers = operation.buffers.values()
    return {b.name: machine.read(b.address, b.size) for b in buffers if b.is_output}


def counting(size):
    return bytes(i % 256 for i in range(size))


def computed_answers():
    target = connect()
    made, answers = {}, {}
    for operation in target.device.operations:
        if operation.masked or operation.is_lab or "valid" in operation.buffers:
            continue
        kept = made.setdefault(operation.scheme, {})
        inputs = {
            name: counting(b.size) if name == "coins" else kept.get(name, b"\xff" * b.size)
            for name, b in operation.buffers.items()
            if b.is_input
        }
        outputs = outputs_of(target, operation, inputs)
        kept |= outputs
        crc = zlib.crc32(b"".join(outputs.values()))
        answers.setdefault(operation.scheme, {})[operation.name] = f"{crc:08x}"
    return answers


def test_every_operation_has_its_answer():
    table = "".join(path.read_text() for path in (ROOT / "app" / "zephyr").glob("known_answers.*"))
    listed = {}
    for scheme, operation, crc in re.findall(r'\{"(.*?)", "(.*?)", 0x(\w+)\}', table):
        listed.setdefault(scheme, {})[operation] = crc
    computed = computed_answers()
    new = [f'{s}: "selftest": {json.dumps(a)}' for s, a in computed.items() if s not in listed]
    assert not new, "add these to their sets in pqlab.json:\n" + "\n".join(new)
    assert listed == computed
