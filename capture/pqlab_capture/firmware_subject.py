"""Prepares one operation of the command server for a campaign."""

import os

from pqlab_capture.device import Device, Operation
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.experiment import Experiment, Inputs
from pqlab_capture.sharing import sharing_of
from pqlab_capture.subject import Feed, Slot, Subject, variant_name
from pqlab_capture.targets import Target, connect
from pqlab_sim import Event

_REQUEST_CYCLES = 10_000_000  # ample for the few bytes of RUN


def _slots(operation: Operation, inputs: bool) -> list[Slot]:
    buffers = operation.buffers
    slots = []
    for name, buffer in buffers.items():
        if (buffer.is_input if inputs else buffer.is_output) and not name.endswith(".1"):
            value = name.removesuffix(".0")
            if value == name:
                slots.append(Slot(value, buffer.size, (buffer.address,)))
            else:
                addresses = (buffer.address, buffers[f"{value}.1"].address)
                slots.append(Slot(value, buffer.size, addresses, sharing_of(operation.name, value)))
    return slots


def _find(target: Target, experiment: Experiment, masked: bool) -> Operation:
    key = (experiment.scheme, experiment.operation)
    offered = {op.masked for op in target.device.operations if (op.scheme, op.name) == key}
    if masked and offered == {False}:
        raise InputError(
            f"this firmware has no masked {'.'.join(key)}; add --unmasked to test the unmasked one"
        )
    return target.device.find(*key, masked)


def find_feed(
    target: Target, experiment: Experiment, inputs: Inputs, *, masked: bool, masks: bool
) -> tuple[Operation, Feed]:
    """The firmware's operation for an experiment, and what fills and checks its buffers."""
    operation = _find(target, experiment, masked)
    feed = Feed(experiment, inputs, _slots(operation, True), _slots(operation, False), masks)
    values = inputs.draw(0, 0, range(1))
    if any(values[slot.value].shape[1] != slot.size for slot in feed.input_slots):
        raise TargetError(f"the inputs of {operation} have other sizes than expected; rebuild it")
    return operation, feed


def load_row(device: Device, operation: Operation, row: bytes) -> None:
    """Write one trace's inputs, given end to end, over the UART."""
    inputs = {}
    for name, buffer in operation.buffers.items():
        if buffer.is_input:
            inputs[name], row = row[: buffer.size], row[buffer.size :]
    device.load(operation, inputs)


def send_run(
    target: Target, operation: Operation, row: bytes, masks: bool, stage: tuple[str, int] | None
) -> None:
    """Load one trace's inputs over the UART, and stop as the firmware has read all of RUN."""
    load_row(target.device, operation, row)
    target.device.prepare(operation, masks=masks, stage=stage)
    target.device.start()
    if not target.require_machine().run(_REQUEST_CYCLES, Event.INPUT_DRAINED):
        raise TargetError(f"the target does not read its UART; it is {target.link.whereabouts()}")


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
    operation, feed = find_feed(target, experiment, inputs, masked=masked, masks=masks)
    rows = feed.draw(0, 0, range(1))[1]
    # The first run shows that the firmware accepts these inputs and has that stage.
    send_run(target, operation, rows.tobytes(), masks, stage)
    cycles = target.device.finish().cycles
    send_run(target, operation, bytes(rows.size), masks, stage)
    machine = target.require_machine()
    machine.watch_stages(target.device.marker_address)
    variant = variant_name(masked, masks)
    warnings = []
    if target.timing is None:
        warnings.append(
            "The firmware sets flash wait states, which are not modelled. "
            "Cycles here only number the samples."
        )
    device = target.device
    return Subject(machine, False, feed, variant, device.identity, cycles, device.stages, warnings)
