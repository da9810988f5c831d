"""What `pq selftest` expects of each operation, computed on a target."""

import zlib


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


def computed_answers(target):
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
