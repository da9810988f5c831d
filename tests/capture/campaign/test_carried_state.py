"""No leak verdict rests on a function's own generator being the same in every trace."""

import pytest

import pqlab
from pqlab_capture.campaign.simulated import carried_state
from support.sim.routines import WIDE_CLEAR
from support.sim.snippets import FIRST_LINE, assemble

DATA = """.data; .balign 4
state: .word 0x01000200; .size state, 4
calls: .word 0; .size calls, 4"""
XORSHIFT = (
    "ldr r3, =state; ldr r4, [r3]; eor r4, r4, r4, lsl #13; eor r4, r4, r4, lsr #17; "
    "eor r4, r4, r4, lsl #5; str r4, [r3]"
)
COUNT = "ldr r3, =calls; ldr r4, [r3]; adds r4, #1; str r4, [r3]"
# Joins the shares under the mask in r4, and stores that.
BLIND = (
    f"ldr r5, [r0]; eor r4, r4, r5; {WIDE_CLEAR}; ldr r6, [r0, #4]; {WIDE_CLEAR}; "
    "eor r7, r4, r6; str r7, [r1, #32]"
)
LEAKY = "ldrd r8, r9, [r0]"


def run(*lines, **options):
    options = {"shared": "in:8", "traces": 1000, "model": "standard", "scouts": 64} | options
    elf = assemble("\n".join(lines), after=DATA)
    return pqlab.tvla(elf=elf, call="f", arguments=["in", "out", "scratch"], jobs=1, **options)


def lines_of(result):
    return {leak.place.line - FIRST_LINE for leak in result.leaks}


@pytest.mark.parametrize("options", [{}, {"window": (12, 100)}, {"model": "power"}], ids=str)
def test_a_frozen_generator_is_named_and_is_no_leak(options):
    with pytest.raises(pqlab.InconclusiveError, match=r"changes 'state' from.*--random state") as e:
        run(XORSHIFT, BLIND, **options)
    assert e.value.result.verdict.leak
    assert not e.value.result.leaks
    assert run(XORSHIFT, BLIND, random="state", **options).passed


def test_the_stored_traces_of_a_frozen_generator_give_no_leak(tmp_path):
    with pytest.raises(pqlab.InconclusiveError):
        run(XORSHIFT, BLIND, model="power", store=True, out=tmp_path)
    with pytest.raises(pqlab.InconclusiveError, match="changes 'state' from") as error:
        pqlab.analyze(tmp_path)
    assert error.value.result.verdict.leak


def test_a_generator_that_seeds_itself_in_its_first_call_is_found():
    seed = "ldr r3, =calls; ldr r4, [r3]; cbnz r4, 1f; str r3, [r3]; ldr r4, =state; str r3, [r4]"
    with pytest.raises(pqlab.InconclusiveError, match="changes 'state' from"):
        run(f"{seed}; 1: {XORSHIFT}", BLIND)


def test_a_counter_does_not_tell_the_classes_apart(monkeypatch):
    monkeypatch.setattr(carried_state, "_MOST_BLOCK_TRACES", 333)
    with pytest.raises(pqlab.InconclusiveError, match="changes 'calls', 'state' from"):
        run(COUNT, XORSHIFT, BLIND, traces=5000)


def test_a_leak_beside_a_counter_is_reported():
    result = run(COUNT, LEAKY)
    assert result.leak
    assert lines_of(result) == {1}
    assert not result.warnings
    assert result.setup["Carried state"].startswith("'calls'; the leaks remain when")


def test_a_leak_beside_an_index_that_runs_out_of_the_memory_is_reported():
    assert run(f"{COUNT}; lsls r4, #12; str r4, [r2, r4]", LEAKY).leak


def test_a_leak_beside_a_generator_is_listed_alone():
    result = run(XORSHIFT, f"{BLIND}; {WIDE_CLEAR}", LEAKY)
    assert result.leak
    assert lines_of(result) == {2}
    assert any("not listed" in warning for warning in result.warnings)


def test_a_poor_generator_leaks():
    assert run(COUNT, BLIND).leak


def test_a_constant_mask_leaks_and_an_output_is_no_state():
    result = run("ldr r3, =state; ldr r4, [r3]", BLIND)
    assert result.leak
    assert "Carried state" not in result.setup
