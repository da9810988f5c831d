"""The generator parts shares that would meet, and refuses what it cannot part."""

from itertools import pairwise

import pytest

from codegen.common.asm import Assembly
from codegen.masked.core import Core, Instruction
from codegen.masked.emit import HazardError, emit
from codegen.masked.program import Cell, Program, Value, Word
from codegen.masked.signals import PUBLIC, may_meet, share

X0, X1, Y0, Y1 = (Cell("r0", 16 * i) for i in range(4))
MEMORIES = {"r0": "state", "r4": "other", "sp": "stack"}
x0, x1, y0, y1 = (share("g", variable, index) for variable in (0, 1) for index in (0, 1))


@pytest.fixture
def program():
    signals = {X0: x0, X1: x1, Y0: y0, Y1: y1}
    return Program({cell: Word(Value(signal)) for cell, signal in signals.items()})


def mnemonics(program, registers=("r1", "r2", "r3", "r5", "r6")):
    """What is written, with clearing instructions in capitals."""
    asm = Assembly()
    emit(asm, program, registers, MEMORIES, Cell("sp", 0))
    words = [line.split()[0].removesuffix(".w") for line in asm.text().splitlines()[1:]]
    pairs = pairwise(words)
    return " ".join(now.upper() if before == "/*" else now for before, now in pairs if now != "/*")


def load(target, signal, base="r0", offset=0):
    return Instruction("ldr", target, signal, cell=Cell(base, offset))


def store(source, signal, base="r0"):
    return Instruction("str", None, signal, (source,), cell=Cell(base, 0))


def eor(target, first, second, rotation=0):
    return Instruction("eor", target, PUBLIC, (first, second), rotation)


def hazards(*instructions):
    """Those of the last instruction, when r1 and r2 start with the two shares of x."""
    core = Core(may_meet, MEMORIES, {"r1": x0, "r2": x1}, {})
    for instruction in instructions[:-1]:
        core = core.after(instruction)
    return set(core.hazards(instructions[-1]))


def test_a_partial_product_counts_as_a_share():
    assert may_meet(x0, y1)
    assert may_meet(x0 & y0, y0)
    assert may_meet(x0, share("another", 0, 1))
    assert not may_meet(x0, x1)
    assert not may_meet(x0 & y0, y1)
    assert not may_meet(x0 & y0, x0 & y1)
    assert not may_meet(x0 ^ x1, share("another", 0, 1))


def test_only_an_access_to_the_same_memory_is_sure_to_clear_its_bus():
    first, last = load("r5", x0), load("r6", x1)
    assert not hazards(first, load("r7", PUBLIC), last)
    assert hazards(first, load("r7", PUBLIC, "sp"), last) == {"load bus", "data bus"}


def test_another_memory_may_be_on_the_same_bus():
    assert hazards(load("r5", x0, "r4"), eor("r7", "r0", "r0"), load("r6", x1)) == {
        "load bus",
        "data bus",
    }


def test_an_offset_or_a_rotation_names_a_register_for_the_decoder():
    assert hazards(eor("r5", "r0", "r1"), load("r6", PUBLIC, offset=2)) == {"port 2"}
    assert hazards(eor("r5", "r0", "r0", 4), eor("r6", "r0", "r0", 8)) == {"port 3"}


def test_a_store_and_an_overwritten_register_meet_a_second_operand():
    between = Instruction("mov", "r7", PUBLIC)
    assert hazards(store("r1", x0), between, eor("r5", "r0", "r2")) == {"read port"}
    assert hazards(load("r1", PUBLIC), between, eor("r5", "r0", "r2")) == {"read port"}


def test_the_shifter_keeps_its_value_across_plain_instructions():
    plain = eor("r6", "r0", "r0")
    assert hazards(eor("r5", "r0", "r1", 1), plain, eor("r5", "r0", "r2", 1)) == {"shifter"}


def test_other_work_between_shares_needs_no_clearing(program):
    for cell in X0, Y0, X1, Y1:
        program.load(cell)
    assert mnemonics(program) == "ldr ldr ldr ldr"


def test_shares_on_an_operand_path_are_parted_even_when_rotated(program):
    x0, y0, x1, y1 = map(program.load, (X0, Y0, X1, Y1))
    program.logic("eor", x0, y0)
    program.logic("eor", x1.rotated_left(5), y1)
    assert mnemonics(program).endswith("eor ORR eor")


def test_stores_of_both_shares_are_parted(program):
    x0, _, x1, _ = map(program.load, (X0, Y0, X1, Y1))
    program.store(X0, x0)
    program.store(X1, x1)
    assert mnemonics(program).endswith("str STR str")


def test_loads_are_refused_when_no_cell_of_their_memory_can_part_them(program):
    program.load(X0)
    program.load(X1)
    with pytest.raises(HazardError, match="load bus"):
        mnemonics(program)


def test_both_shares_in_one_instruction_are_refused(program):
    x0, _, x1 = map(program.load, (X0, Y0, X1))
    program.logic("and", x0, x1)
    with pytest.raises(HazardError, match=r"and reveals .* operands"):
        mnemonics(program)


def test_overwriting_a_cell_with_the_other_share_is_refused(program):
    program.store(X1, program.load(X0))
    with pytest.raises(HazardError, match="offset=16"):
        mnemonics(program)


def test_running_out_of_registers_is_refused(program):
    program.logic("eor", program.load(X0), program.load(Y0))
    with pytest.raises(HazardError, match="no register"):
        mnemonics(program, ["r1"])
