"""Routines whose lanes disagree, and their sums in lockstep."""

import numpy as np

from pqlab_sim.lockstep import MODELS
from pqlab_sim.tally import Tally
from support.sim.snippets import lockstep_for, numbers

ROUTINES = {
    "straight": "ldm r0, {r2, r3}; umull r2, r3, r2, r3; cmp r2, r3; eor r3, r2; stm r1, {r2, r3}",
    "predicated": "ldm r0, {r2, r3}; cmp r2, r3; ite lo; movlo r2, r3; addshs r2, r3; stm r1, {r2}",
    "conditional store": "ldr r2, [r0]; cmp r2, #0; it mi; strmi r2, [r1]; str r2, [r1, #4]",
    "branch": "ldr r2, [r0]; cmp r2, #0; bmi 1f; mvns r2, r2; 1: str r2, [r1]",
    "rare branch": "ldrb r2, [r0]; cmp r2, #8; bhs 1f; mvns r2, r2; 1: str r2, [r1]",
    "loop": "ldrb r2, [r0]; lsrs r2, #4; 1: add r3, r3, r2; subs r2, #1; bpl 1b; str r3, [r1]",
    "table": "ldrb r2, [r0]; and r2, #15; ldrb r3, [r0, r2]; strb r3, [r1, r2]; ldr r3, [r1]",
    "table in flash": "ldrb r2, [r0]; and r2, #7; adr r3, f; ldrb r3, [r3, r2]; str r3, [r1]",
    "unaligned": "ldrb r2, [r0]; and r2, #7; ldr r3, [r0, r2]; strh r3, [r1, r2]",
    "multiple": "ldrb r2, [r0]; and r2, #12; add r1, r2; ldm r0, {r2, r3}; stm r1, {r2, r3}",
    "division": "ldr r2, [r0]; ldrb r3, [r0, #4]; lsr r2, r2, r3; udiv r2, r2, r3; str r2, [r1]",
    "TBB": "ldrb r2, [r0]; and r2, #1; tbb [pc, r2]; .byte 1, 2; adds r2, #7; str r2, [r1]",
    "return address": (
        "ldrb r2, [r0]; and r2, #2; adr r3, 1f; add r3, r2; adds r3, #1; push {r3}; pop {pc}; "
        ".balign 4; 1: adds r2, #7; str r2, [r1]"
    ),
}
TRACES = 200
RECORDINGS = [*({"model": model} for model in MODELS), {"model": "power", "noise": 3.0}]


def random_inputs(rows=TRACES):
    return np.random.default_rng(5).integers(0, 256, (rows, 16), np.uint8)


def summed(lockstep, inputs, lanes):
    sums, tally = lockstep.new_sums(), Tally()
    tally.add(lockstep.run(3, numbers(len(inputs)), inputs, sums, lanes=lanes).counts)
    return sums.tolist(), tally.rows().tolist()


def fingerprint():
    inputs = random_inputs()
    return [
        summed(lockstep_for(body, inputs, **r), inputs, 64)
        for body in ROUTINES.values()
        for r in RECORDINGS
    ]
