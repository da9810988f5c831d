"""`pqlab sim` on an image whose `main` returns."""

import json
import os
import sys
from pathlib import Path

import pytest

from support.sim.snippets import assemble, poke

VECTORS = ".word 0x20020000, f"
MAIN = ".global main; .type main, %function; main: {}; .ltorg"
UART_ON = poke((0x40023844, 0x10), (0x40011008, 139), (0x4001100C, 0x2008))
UART_ON += "; " + poke((0x40023830, 1), (0x40020000, 0xA << 18), (0x40020024, 0x770))
SEND = poke((0x40011004, ord("!")))
RESET_ONCE = (
    f"ldr r0, =in; ldr r1, [r0]; cbnz r1, 1f; str r0, [r0]; {poke((0xE000ED0C, 0x05FA0004))}"
)


@pytest.fixture
def boot(pqlab, monkeypatch):
    def call(start_up, main, status=0):
        elf = assemble(start_up, before=VECTORS, after=MAIN.format(main))
        with Path(os.devnull).open() as nothing:
            monkeypatch.setattr(sys, "stdin", nothing)
            printed = pqlab(f"sim {elf} --json --max-cycles 300000", status)
        return printed.err if status else json.loads(printed.out)

    return call


@pytest.mark.parametrize("start_up", ["bl main; b .", "bl main; bkpt #0", "b main"])
def test_it_ends_with_the_result_and_the_cost_of_main(boot, start_up):
    result = boot(start_up, "movs r0, #7; bx lr")
    assert (result["r0"], result["instructions"]) == (7, 3)


def test_it_does_so_after_a_reset(boot):
    assert boot("bl main; b .", f"{RESET_ONCE}; b .; 1: movs r0, #7; bx lr")["r0"] == 7


def test_what_the_start_up_code_still_sends_arrives(boot):
    assert boot(f"{UART_ON}; bl main; {SEND}; b .", "bx lr")["uart"] == "!"


@pytest.mark.parametrize(("main", "cause"), [("b .", "endless loop"), ("udf #0", "in main")])
def test_control_a_main_that_does_not_return_is_an_error(boot, main, cause):
    assert cause in boot("bl main; b .", main, status=3)
