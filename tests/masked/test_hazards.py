"""The generator parts shares that would meet, and refuses what it cannot part."""

from itertools import pairwise

import pytest

from codegen import masked_keccak
from codegen.asm import Assembly
from codegen.masked_emit import HazardError, emit
from codegen.masked_program import Cell, Program, Value, Word
from codegen.masked_signals import may_meet, share

X0, X1, Y0, Y1 = (Cell("r0", 4 * i) for i in range(4))


@pytest.fixture
def program():
    signals = {X0: (0, 0), X1: (0, 1), Y0: (1, 0), Y1: (1, 1)}
    return Program({cell: Word(Value(share("g", *where))) for cell, where in signals.items()})


def mnemonics(program, registers=("r1", "r2", "r3", "r4", "r5")):
    """What is written, with clearing instructions in capitals."""
    asm = Assembly()
    emit(asm, program, registers, "r0", Cell("sp", 0))
    words = [line.split()[0].removesuffix(".w") for line in asm.text().splitlines()[1:]]
    pairs = pairwise(words)
    return " ".join(now.upper() if before == "/*" else now for before, now in pairs if now != "/*")


def test_a_partial_product_counts_as_a_share():
    x0, x1, y0, y1 = (share("g", variable, index) for variable in (0, 1) for index in (0, 1))
    assert may_meet(x0, y1)
    assert may_meet(x0 & y0, y0)
    assert may_meet(x0, share("another", 0, 1))
    assert not may_meet(x0, x1)
    assert not may_meet(x0 & y0, y1)
    assert not may_meet(x0 & y0, x0 & y1)
    assert not may_meet(x0 ^ x1, share("another", 0, 1))


def test_other_work_between_shares_needs_no_clearing(program):
    for cell in X0, Y0, X1, Y1:
        program.load(cell)
    assert mnemonics(program) == "ldr ldr ldr ldr"


def test_loads_of_both_shares_are_parted(program):
    program.load(X0)
    program.load(X1)
    assert mnemonics(program) == "ldr LDR ldr"


def test_a_register_is_zeroed_before_it_takes_the_other_share(program):
    program.load(X0)
    program.load(X1)
    assert mnemonics(program, ["r1"]) == "ldr MOV LDR ldr"


def test_stores_of_both_shares_are_parted(program):
    x0, _, x1 = map(program.load, (X0, Y0, X1))
    program.store(X1, x1)
    program.store(X0, x0)
    assert mnemonics(program) == "ldr ldr ldr str STR str"


def test_shares_on_an_operand_path_are_parted_even_when_rotated(program):
    x0, y0, x1, y1 = map(program.load, (X0, Y0, X1, Y1))
    program.logic("eor", x0, y0)
    program.logic("eor", x1.rotated_left(5), y1)
    assert mnemonics(program) == "ldr ldr ldr ldr eor ORR eor"


def test_both_shares_in_one_instruction_are_refused(program):
    x0, _, x1 = map(program.load, (X0, Y0, X1))
    program.logic("and", x0, x1)
    with pytest.raises(HazardError, match="operands of and"):
        mnemonics(program)


def test_overwriting_a_cell_with_the_other_share_is_refused(program):
    program.store(X1, program.load(X0))
    with pytest.raises(HazardError, match="offset=4"):
        mnemonics(program)


def test_running_out_of_registers_is_refused(program):
    program.logic("eor", program.load(X0), program.load(Y0))
    with pytest.raises(HazardError, match="no register"):
        mnemonics(program, ["r1"])


def test_the_permutation_needs_no_clearing():
    (text,) = masked_keccak.outputs().values()
    assert "/* clear */" not in text
