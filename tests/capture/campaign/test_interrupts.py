"""`pqlab tvla --interrupts`: a tick finds whatever is in the registers, unless it is held off."""

import json

import numpy as np
import pytest

import pqlab
from pqlab.cli import run
from pqlab_sim.lockstep import TICK_CYCLES
from support.sim.snippets import FIRST_LINE, assemble, lockstep_for, numbers

EVERY_INSTRUCTION = TICK_CYCLES + 1
# Zero on every path and bus, from instructions that name r12 and r1 alone.
CLEAR = "ldr.w r12, [r1]; str.w r12, [r1]; eor.w r12, r12, r12, ror #1; mla r12, r12, r12, r12"


def holding(first, second, lock="", unlock=""):
    """Keeps the shares in two neighbouring registers, which a handler saves one after the other."""
    load, zero = ("vldr", "vmov {}, r12") if first[0] == "s" else ("ldr.w", "mov.w {}, r12")
    steps = [f"{load} {first}, [r0]", f"{load} {second}, [r0, #4]"]
    steps += [zero.format(first), zero.format(second)]
    return "\n".join([lock, *(f"{step}; {CLEAR}" for step in steps), unlock, "nop"])


def campaign(body, **options):
    elf = assemble(body, size=8)
    return pqlab.tvla(
        elf=elf, call="f", shared="in", arguments=["in", "out"], traces=500, **options
    )


@pytest.mark.parametrize("registers", [("r2", "r3"), ("r10", "r11"), ("s0", "s1"), ("s30", "s31")])
def test_shares_in_registers_leak_through_a_tick_unless_it_is_held_off(registers):
    assert campaign(holding(*registers)).passed
    ticked = campaign(holding(*registers), interrupts=EVERY_INSTRUCTION)
    assert ticked.leak
    strongest = ticked.leaks[0].place
    assert strongest.instruction.startswith("interrupt before ")
    assert strongest.line - FIRST_LINE in (2, 3)
    assert campaign(holding(*registers, "cpsid i", "cpsie i"), interrupts=EVERY_INSTRUCTION).passed


def test_basepri_does_not_hold_the_tick_off():
    body = holding("r2", "r3", "movs r2, #16; msr basepri, r2", "msr basepri, r12")
    assert campaign(body, interrupts=EVERY_INSTRUCTION).leak


def test_a_tick_changes_no_result_and_costs_what_it_says():
    body = (
        "ldm r0, {r2-r7}; vmov s20, r2; cmp r3, r4; ite hi; addhi r5, r6; subls r5, r7; "
        "adc r6, r6, r7; vmov r2, s20; stm r1, {r2-r7}"
    )
    inputs = np.random.default_rng(0).integers(0, 256, (64, 24), np.uint8)
    plain, ticked = (lockstep_for(body, inputs, interrupts=p) for p in (None, EVERY_INSTRUCTION))
    expected, got = (x.run(0, numbers(64), inputs, keep_outputs=True) for x in (plain, ticked))
    assert expected.outputs.any()
    assert (got.outputs == expected.outputs).all()
    nops = "nop; " * 1000
    cycles = [lockstep_for(nops, inputs, interrupts=p).layout.cycles for p in (None, 400)]
    assert cycles[1] - cycles[0] == TICK_CYCLES * (cycles[0] // (400 - TICK_CYCLES))


@pytest.mark.parametrize(("lock", "period"), [("", 10_000), ("cpsid i", EVERY_INSTRUCTION + 1)])
def test_a_campaign_that_served_no_tick_has_no_verdict(lock, period):
    with pytest.raises(pqlab.InconclusiveError, match="No tick was served"):
        campaign(holding("r2", "r3", lock).strip(), interrupts=period)


def test_the_firmware_runs_under_a_tick_that_is_stored_and_reported(tmp_path, capsys):
    words = ["tvla", "keccak.f1600", "--unmasked", "--identical", "--traces", "256"]
    words += ["--out", str(tmp_path)]
    assert run([*words, "--interrupts", "1000"]) == 0
    assert "interrupts every 1,000 cycles" in capsys.readouterr().out
    result = json.loads((tmp_path / "result.json").read_text())
    served = (result["cycles"] + TICK_CYCLES) // 1000
    assert result["setup"]["Interrupts"] == f"every 1,000 cycles, {served} served a trace"
    assert served > 5
    assert result["cycles_covered"] == result["cycles"]
    assert "--interrupts 1000" in result["command"]
    assert result["setup"]["Interrupts"] in (tmp_path / "report.html").read_text()
    assert run(words) == 2
    assert "interrupts = 1000" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"interrupts": 0}, "needs a period from"),
        ({"interrupts": TICK_CYCLES}, "needs a period from"),
        ({"interrupts": 2**32}, "needs a period from"),
        ({"interrupts": 1000, "target": "chipwhisperer"}, "--interrupts is for the simulator"),
    ],
)
def test_a_tick_that_cannot_run_is_refused(options, cause):
    with pytest.raises(pqlab.InputError, match=cause):
        pqlab.tvla("gadget.and", **options)
