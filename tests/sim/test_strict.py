"""Each term of the strict model has a routine that passes `standard` and leaks through it."""

import numpy as np
import pytest

from pqlab_sim.layout import TERMS
from support.sim import routines
from support.sim.routines import WEIGHTS, leaks
from support.sim.routines import WIDE_CLEAR as CLEAR
from support.sim.snippets import lockstep_for, numbers, samples_by_line

LOAD = f"ldr.w r2, [r0]; {CLEAR}; ldr.w r3, [r0, #4]; {CLEAR}"
TURN = f"ror.w r3, r3, #8; {CLEAR}"  # the second share, rotated

# Term: (the first access to a share, what clears the path, the leaking second access).
ROUTINES = {
    "operand-pair": ("", f"mov.w r2, #0; {CLEAR}", "smultb r4, r2, r3"),
    "forwarding": ("ldr.w r4, [r0]", "mov.w r5, #0", "smultb r5, r3, r12"),
    "shifter-in-out": (
        f"uxth.w r4, r2; {CLEAR}; lsl.w r3, r3, #16; {CLEAR}; orr.w r4, r4, r3; {CLEAR}",
        f"uxth.w r4, r4; {CLEAR}",
        f"ror.w r5, r4, #16; {CLEAR}; mov.w r5, #0",
    ),
    "shifter-output": (
        f"{TURN}; and.w r4, r12, r2, ror #9; mov.w r5, r12",
        "ror.w r5, r12, #1",
        "and.w r5, r12, r3, ror #1",
    ),
    "latch-shifted": (
        f"{TURN}; and.w r4, r12, r2, ror #8",
        "mov.w r5, r12",
        "and.w r5, r12, r3",
    ),
    "decode-port": ("mov.w r4, #2", "mov.w r5, #0", "mov.w r5, #3"),
    "read-port": ("str.w r2, [r1, #4]", "mov.w r5, r12", "mov.w r5, r3"),
}


def test_every_term_has_a_routine():
    paths = [term for term in routines.ROUTINES if term not in ("flags", "address-bus")]
    paired = [f"pair-{term}" for term in paths] + [t.replace("weight", "square") for t in WEIGHTS]
    assert {*routines.ROUTINES, *WEIGHTS, *ROUTINES, *paired, "square-bus", "power"} == set(TERMS)


@pytest.mark.parametrize("term", ROUTINES)
def test_a_routine_that_passes_standard_leaks_until_it_is_repaired(term):
    first, repair, second = ROUTINES[term]
    assert leaks(LOAD, first, "", second) == set()
    assert leaks(LOAD, first, "", second, model="strict") == {(3, term)}
    assert leaks(LOAD, first, repair, second, model="strict") == set()


def test_the_decoder_reads_for_an_instruction_that_it_skips():
    first = "cmp.w r1, r1; it ne; movne.w r4, r2"
    assert leaks(LOAD, first, "mov.w r5, r3") == set()
    assert leaks(LOAD, first, "mov.w r5, r3", model="strict") == {(2, "decode-port")}


def test_the_decoder_reads_for_the_instruction_behind_a_taken_branch():
    def found(shadow):
        return leaks(LOAD, f"b.w 1f; mov.w r4, {shadow}", "1: mov.w r5, r3", model="strict")

    assert found("r2") == {(2, "decode-port")}
    assert found("r12") == set()


# After r2 = 0xff, r3 = 0xf and r4 = 1, with zero on the port. [r0] holds 0xff and [r1] zero.
READS = {
    "eor.w r5, r2, r3, lsl #8": [4],
    "mla r5, r2, r3, r4": [4],
    "ldr r5, [r1, r3]": [4],
    "strb r2, [r1, r4]": [1, 7],
    "strd r2, r3, [r1]": [8, 4],
    "stm r1, {r2-r4}": [8, 4, 3],
    "ldr.w r3, [r0]": [4],
    "ldrb r3, [r0], #1": [4],
    "ldr.w r3, [r1, r4]": [1],
    "ldr.n r3, [r0]; str r3, [r1]": [4],
    "ldr.w r3, [r0]; str r3, [r1]": [4, 0],
    "ldr.n r3, [r0]; nop; str r3, [r1]": [8],
    "ldr.n r3, [r0]; str r2, [r1]": [8],
    "ldr.n r3, [r0]; strb r3, [r1, r4]": [1, 7],
    "mov r5, r2; adds r5, #1; ldr.n r5, [r0]; ldrd r5, r6, [r0]; mov r5, r3": [8, 4],
    "vmov s0, r2; vstr s0, [r1]; vmov r5, s1; mov r5, r3": [8, 4],
    "cmp r2, #0; ite eq; moveq r5, r2; movne r5, r3": [0, 4],
    "cmp r2, #0; it eq; streq r2, [r1]; mov r5, r3": [4],
}


@pytest.mark.parametrize("code", READS)
def test_what_the_read_port_takes(code):
    body = f"movs r2, #255; movs r3, #15; movs r4, #1\n{code}\nnop"
    assert samples_by_line(body, [0xFF], model="strict")[1, "read-port"] == READS[code]


def test_a_lane_that_leaves_its_batch_behind_a_load_keeps_the_old_value():
    body = "ldr r4, [r0]; and r4, #1; add r4, r1; movs r3, #15; ldr r3, [r0]; strh r3, [r4]"
    inputs = np.random.default_rng(2).integers(0, 256, (64, 4), np.uint8)
    lockstep = lockstep_for(body, inputs, model="strict")
    traces = lockstep.run(0, numbers(64), inputs, keep_traces=True).traces
    terms = lockstep.layout.describe(0, lockstep.layout.samples)[1]
    out = lockstep.image.symbol("out").address
    at_store = traces[:, terms == TERMS.index("read-port")][:, 1]
    assert set(at_store.tolist()) == {(out ^ 15).bit_count()}


def test_samples_are_the_distances_they_are_named_for():
    body = "ldrd r2, r3, [r0]\neor r4, r2, r3, lsl #4\nubfx r5, r3, #1, #2"
    found = samples_by_line(body, [0x0000_0103, 0x0000_0007], model="strict")
    assert found[1, "forwarding"] == [2, 0]  # against the loaded 7
    assert found[1, "operand-pair"] == [2, 6]  # with 7, and with 0x70
    assert found[1, "shifter-in-out"] == [6]
    assert found[1, "shifter-output"] == found[1, "latch-shifted"] == [3]
    assert found[2, "shifter-output"] == [6]  # 0x80000003


def test_strict_has_every_standard_sample():
    body = "ldm r0, {r2-r3}; cmp r2, r3; it hi; addhi r2, r2, r3, ror #3; strh r2, [r1, #3]"
    inputs = np.random.default_rng(1).integers(0, 256, (64, 16), np.uint8)
    standard, strict = (lockstep_for(body, inputs, model=m) for m in ("standard", "strict"))
    few, many = (
        ls.run(0, numbers(64), inputs, keep_traces=True).traces for ls in (standard, strict)
    )
    terms = strict.layout.describe(0, strict.layout.samples)[1]
    assert (many[:, terms <= TERMS.index("flags")] == few).all()
