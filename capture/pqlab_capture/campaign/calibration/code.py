"""The code that ran on the chip, ready to run on the simulator with the same inputs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pqlab_analysis.traces.campaign.layout import Attributes
from pqlab_analysis.traces.trace_set import TraceSet
from pqlab_capture.campaign.plan import Variant, parse_stage
from pqlab_capture.campaign.simulated.firmware_subject import prepare_operation
from pqlab_capture.described.program import Program
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.catalogue import find_experiment
from pqlab_capture.schemes.experiment import Experiment, Inputs, Role
from pqlab_capture.slots import Slot, sizes_of
from pqlab_sim import Machine
from pqlab_sim.placement import Areas


def _names(slot: Slot) -> Sequence[str]:
    """Those of a slot's fields, as `Feed.fields` has them."""
    if slot.shares == 1:
        return [slot.value]
    return slot.buffers or [f"{slot.value}.{share}" for share in range(slot.shares)]


@dataclass(frozen=True)
class Code:
    """A chip at the point where every trace starts, and the places of its inputs."""

    name: str
    machine: Machine
    is_call: bool
    slots: Sequence[Slot]
    areas: Areas
    fixed: Mapping[str, bytes] = field(default_factory=dict)
    """The values that a description gives."""

    @property
    def sizes(self) -> dict[str, int]:
        """The bytes of each input that the chip got: a clear value, or one share."""
        whole = sizes_of(self.slots)
        return {
            name: slot.size if slot.shares > 1 else whole[name]
            for slot in self.slots
            for name in _names(slot)
        }

    def rows(self, inputs: Mapping[str, Bytes]) -> Bytes:
        """What the simulator takes, from a row of each of those inputs for each trace."""
        columns = [
            inputs[name] if slot.shares > 1 else slot.part_of(inputs[name])
            for slot in self.slots
            for name in _names(slot)
        ]
        return np.ascontiguousarray(np.hstack(columns))


def described_code(program: Program) -> Code:
    """A user's function."""
    if not program.inputs:
        raise InputError("name the arrays that held each trace's inputs, as with --public SYM")
    machine, slots = program.loaded({}), [each.slot for each in program.inputs]
    areas = Areas(program.memory.areas, machine.stack_pointer)
    return Code(program.call.function, machine, True, slots, areas, program.fixed)


def _inputs(experiment: Experiment, settings: Attributes, traces: TraceSet) -> Inputs:
    """A replay follows the fixed value, which the user may have chosen. Class 0 holds it."""
    seed, identical = settings["seed"], settings["classes"] == "identical"
    inputs = Inputs(experiment, seed, None, identical)
    if identical or inputs.fixed_sha256() == settings["fixed_sha256"]:
        return inputs
    assert traces.groups is not None
    row, fixed, used = int(traces.groups.argmin()), b"", dict[str, int]()
    for part in experiment.parts:
        start = used.get(part.value, 0)
        used[part.value] = start + part.size
        if part.role is Role.TESTED:
            table = traces.fields.tables[part.value]
            fixed += table.read(range(row, row + 1), range(start, start + part.size)).tobytes()
    return Inputs(experiment, seed, fixed, identical)


def campaign_code(
    settings: Attributes, traces: TraceSet, image: str | os.PathLike[str] | None
) -> Code:
    """The operation of pqlab's firmware that a campaign with these settings ran."""
    experiment, variant = find_experiment(settings["experiment"]), Variant(settings["variant"])
    subject = prepare_operation(
        experiment,
        _inputs(experiment, settings, traces),
        masked=variant is not Variant.UNMASKED,
        masks=variant is not Variant.MASKS_OFF,
        stage=parse_stage(settings["stage"]),
        image=image,
    )
    if subject.identity != settings["firmware_identity"]:
        raise InputError(
            f"the traces are of build {settings['firmware_identity']}, but "
            f"{image or 'the default firmware'} is build {subject.identity}; give the ELF that ran "
            "as --image"
        )
    return Code(experiment.name, subject.machine, False, subject.feed.input_slots, subject.areas)
