"""Prepares one operation of the command server for a campaign."""

import os
from functools import partial

import numpy as np

from pqlab_capture.campaign.simulated.subject import Feed, Subject, variant_name
from pqlab_capture.device import Device, Operation
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.schemes.experiment import Experiment, Inputs
from pqlab_capture.schemes.replay import AUDIT, SCRIPT, Script
from pqlab_capture.slots import Slot, buffer_names, regions, sizes_of, slots_of
from pqlab_capture.targets import Target, connect
from pqlab_sim import Event
from pqlab_sim.machine import MAX_CYCLES
from pqlab_sim.placement import Areas

_REQUEST_CYCLES = 10_000_000  # ample for the few bytes of RUN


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


def send_run(
    target: Target, operation: Operation, feed: Feed, row: bytes, stage: tuple[str, int] | None
) -> None:
    """Load one trace's inputs over the UART, and stop as the firmware has read all of RUN."""
    load_row(target.device, operation, feed, row)
    _start_run(target, operation, feed, stage)


def _start_run(
    target: Target, operation: Operation, feed: Feed, stage: tuple[str, int] | None
) -> None:
    target.device.prepare(operation, masks=feed.masks, stage=stage, replay=bool(feed.script))
    target.device.start()
    if not target.require_machine().run(_REQUEST_CYCLES, Event.INPUT_DRAINED):
        raise TargetError(f"the target does not read its UART; it is {target.link.whereabouts()}")


def _span(operation: Operation) -> range:
    """The addresses of all its buffers, which lie side by side."""
    buffers = operation.buffers.values()
    return range(min(b.address for b in buffers), max(b.address + b.size for b in buffers))


def prepare_operation(
    experiment: Experiment,
    inputs: Inputs,
    *,
    masked: bool,
    masks: bool,
    stage: tuple[str, int] | None,
    image: str | os.PathLike[str] | None,
    profile: str | None = None,
) -> Subject:
    """Boot the firmware, run the operation once over the UART, and stop as the next run starts."""
    target = connect(image=image, profile=profile)
    if (cpu := target.require_machine().image.cpu) != "cortex-m4":
        raise InputError(f"the leakage models describe the Cortex-M4, not the {cpu} of {image}")
    operation, feed = find_feed(target, experiment, inputs, masked=masked, masks=masks)
    rows = feed.draw(0, 0, range(1))[1]
    # The first run shows that the firmware accepts these inputs and has that stage.
    send_run(target, operation, feed, rows.tobytes(), stage)
    machine = target.require_machine()
    machine.run(MAX_CYCLES, Event.TRIGGER_ROSE | Event.TRANSMITTED)
    areas = Areas([_span(operation)], machine.stack_pointer)
    cycles = target.device.finish().cycles
    if feed.script:
        feed.audit(np.frombuffer(target.device.read(operation, AUDIT), np.uint8)[None])
    for address, size in regions(feed.input_slots):
        machine.write(address, bytes(size))
    _start_run(target, operation, feed, stage)
    machine.watch_stages(target.device.marker_address)
    variant = variant_name(masked, masks)
    warnings = []
    if target.timing is None:
        warnings.append(
            "The firmware sets flash wait states, which are not modelled. "
            "Cycles here only number the samples."
        )
    device = target.device
    again = partial(
        prepare_operation, experiment, inputs=inputs, masked=masked, masks=masks, stage=stage
    )
    return Subject(
        machine,
        False,
        feed,
        variant,
        device.identity,
        cycles,
        areas,
        device.stages,
        warnings,
        again,
    )
