"""`--buffers` and `--stack`: each in SRAM or in core-coupled RAM."""

import itertools
import subprocess

import numpy as np
import pytest

import pqlab
from pqlab_capture.campaign.simulated.firmware_subject import prepare_operation
from pqlab_capture.schemes.catalogue import find_experiment
from pqlab_capture.schemes.experiment import Inputs
from pqlab_sim.memory_map import CCM
from pqlab_sim.placement import stack_around
from support.sim.snippets import assemble

PLACEMENTS = list(itertools.product(("sram", "ccm"), repeat=2))
# The load between the shares is from the stack, so it clears only the stack's bus.
THROUGH_THE_STACK = (
    "ldr.w r2, [r0]; ldr.w r2, [sp, #-4]; eor.w r12, r12, r12, ror #1; ldr.w r3, [r0, #4]"
)


def campaign(elf, **options):
    return pqlab.tvla(elf=elf, call="f", shared="in", arguments=["in"], traces=500, **options)


@pytest.mark.parametrize(("buffers", "stack"), [*PLACEMENTS, ("ccm", None), (None, "ccm")])
def test_clearing_through_the_stack_works_only_on_the_buffers_bus(buffers, stack):
    result = campaign(assemble(THROUGH_THE_STACK, size=8), buffers=buffers, stack=stack)
    assert result.leak == (buffers != stack)
    assert ("load-bus" in {leak.term for leak in result.leaks}) == result.leak
    assert ("Stack" in result.setup) == (f"--stack {stack}" in result.command) == bool(stack)


def test_placed_buffers_leak_exactly_as_those_that_were_linked_there(tmp_path):
    in_sram, in_ccm = assemble(THROUGH_THE_STACK, size=8), tmp_path / "ccm.elf"
    link = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-nostdlib", "-e", "f", "-Ttext=0x08000000"]
    link += [f"-Tbss={CCM.start:#x}", in_sram.with_suffix(".S"), "-o", in_ccm]
    subprocess.run(link, check=True)

    def leaks(elf, **options):
        return [(leak.cycle, leak.term, leak.t) for leak in campaign(elf, **options).leaks]

    assert leaks(in_ccm, buffers="sram") == leaks(in_sram) == []
    assert leaks(in_sram, buffers="ccm") == leaks(in_ccm) != []


def test_the_firmwares_areas_are_its_stack_and_the_operations_buffers():
    experiment = find_experiment("gadget.and")
    inputs = Inputs(experiment, 0, None, False)
    subject = prepare_operation(experiment, inputs, masked=True, masks=True, stage=None, image=None)
    image, areas = subject.machine.image, subject.areas
    stack = range(*(image.symbol(name).address for name in ("stack_limit", "stack_top")))
    assert stack_around(image, areas.stack_pointer) == stack
    (buffers,) = areas.buffers
    for slot in subject.feed.input_slots:
        assert all(at in buffers and at + slot.size - 1 in buffers for at in slot.addresses)


def test_each_placement_gives_the_firmware_other_traces(tmp_path):
    def t_values(name, **options):
        options |= {"traces": 200, "masks": False, "out": tmp_path / name}
        assert pqlab.tvla("gadget.and", **options).leak
        return np.load(tmp_path / name / "t.npy").tobytes()

    placed = {(b, s): t_values(b + s, buffers=b, stack=s) for b, s in PLACEMENTS}
    assert len(set(placed.values())) == 4
    assert t_values("as-linked") == placed["ccm", "sram"]
    with pytest.raises(pqlab.InputError, match="stack = sram, not ccm"):
        t_values("sramsram", buffers="sram", stack="ccm")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"stack": "flash"}, "no memory 'flash'; use sram or ccm"),
        ({"buffers": "ccm", "target": "chipwhisperer"}, "--buffers is for the simulator"),
    ],
)
def test_a_placement_that_cannot_be_made_is_refused(options, cause):
    with pytest.raises(pqlab.InputError, match=cause):
        pqlab.tvla("gadget.and", **options)


def test_data_linked_outside_the_chips_ram_is_on_the_bus_of_sram(tmp_path):
    """At its own address it would share the flash's bus, where a literal would part the shares."""
    clear = "mov r2, #0; ldr r2, =0x12345678; mov r2, #0"
    source = assemble(f"ldr r2, [r0]; {clear}; ldr r2, [r0, #4]", size=8).with_suffix(".S")
    elf = tmp_path / "stray.elf"
    command = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-nostdlib", "-e", "f", source, "-o", elf]
    subprocess.run(command, check=True)
    options = {"elf": elf, "call": "f", "shared": "in", "arguments": ["in"], "traces": 400}
    result = pqlab.tvla(model="standard", **options)
    assert "load-bus" in {leak.term for leak in result.leaks}
    assert result.setup["Buffers"] == "in SRAM"
    assert pqlab.tvla(model="standard", buffers="ccm", **options).passed
