"""Feeds an operation of the command server, on a board or on the simulator, over its UART."""

import os

import numpy as np

from pqlab_capture.campaign.feed import Feed
from pqlab_capture.device import Device, Operation
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.schemes.experiment import Experiment, Inputs
from pqlab_capture.schemes.replay import AUDIT, SCRIPT, Script
from pqlab_capture.slots import Slot, buffer_names, sizes_of, slots_of
from pqlab_capture.targets import Target


def _find(target: Target, experiment: Experiment, masked: bool) -> Operation:
    key = (experiment.scheme, experiment.operation)
    offered = {op.masked for op in target.device.operations if (op.scheme, op.name) == key}
    if masked and offered == {False}:
        raise InputError(
            f"this firmware has no masked {'.'.join(key)}; add --unmasked to test the unmasked one"
        )
    return target.device.find(*key, masked)


def find_feed(
    target: Target,
    experiment: Experiment,
    inputs: Inputs,
    *,
    masked: bool,
    masks: bool,
    image: str | os.PathLike[str] | None = None,
) -> tuple[Operation, Feed]:
    """The firmware's operation for an experiment, and what fills and checks its buffers.

    `image` is the ELF that a board runs, in which an error can then name a source line.
    """
    operation = _find(target, experiment, masked)
    input_slots, output_slots = (slots_of(operation, outputs=which) for which in (False, True))
    values = inputs.draw(0, 0, range(1))
    if any(values[name].shape[1] != size for name, size in sizes_of(input_slots).items()):
        raise TargetError(f"the inputs of {operation} have other sizes than expected; rebuild it")
    script = None
    if masked and experiment.replay:
        if not {SCRIPT, AUDIT} <= operation.buffers.keys():
            raise TargetError(f"this firmware cannot replay {operation}; rebuild it")
        releases = experiment.replay.releases(inputs.fixed_outputs)
        script = Script(operation, releases, target.machine.image if target.machine else image)
        audit = operation.buffers[AUDIT]
        output_slots.append(Slot(AUDIT, audit.size, (audit.address,), buffers=(AUDIT,)))
    return operation, Feed(experiment, inputs, input_slots, output_slots, masks, script)


def load_row(device: Device, operation: Operation, feed: Feed, row: bytes) -> None:
    """Write one trace's inputs, given end to end, and any script, over the UART."""
    inputs = {SCRIPT: feed.script.encoded} if feed.script else {}
    for name in buffer_names(feed.input_slots):
        size = operation.buffers[name].size
        inputs[name], row = row[:size], row[size:]
    device.load(operation, inputs)


def read_row(device: Device, operation: Operation, feed: Feed) -> Bytes:
    """The outputs of the last run, as one row."""
    data = b"".join(device.read(operation, name) for name in buffer_names(feed.output_slots))
    return np.frombuffer(data, np.uint8).reshape(1, -1)
