"""Each of the core's buses keeps its own last address and data."""

import numpy as np
import pytest

from pqlab_sim.layout import TERMS
from support.sim.routines import CLEAR, LOAD, leaks
from support.sim.snippets import lockstep_for, numbers, samples_by_line

CCM, SRAM = 0x1000_0000, 0x2001_0000
# A word that may be read, and holds zero or another constant, by memory.
READABLE = {
    "flash": ("D", 0x0800_0000),
    "ccm": ("D", CCM + 64),
    "sram": ("S", SRAM + 64),
    "peripheral": ("S", 0x4002_3808),  # RCC_CFGR
    "private": ("private", 0xE000_E014),  # SYST_RVR
}
HOMES = {"ccm": CCM, "sram": SRAM}
WRITABLE = [name for name in READABLE if name != "flash"]


def point(register, address):
    return f"movw {register}, #{address & 0xFFFF}; movt {register}, #{address >> 16}"


def place_shares(home, other):
    """The shares go to [r6] and [r6, #4], and stay in r2 and r3. r7 points at `other`."""
    wipe = f"str r12, [r6, #8]; ldr r12, [r6, #8]; {CLEAR}"
    return (
        f"{point('r6', HOMES[home])}; {point('r7', READABLE[other][1])}; {LOAD}; "
        f"str r2, [r6]; {wipe}; str r3, [r6, #4]; {wipe}"
    )


def on_one_bus(home, other):
    return READABLE[home][0] == READABLE[other][0]


@pytest.mark.parametrize("other", READABLE)
@pytest.mark.parametrize("home", HOMES)
def test_only_a_load_on_the_same_bus_parts_two_loads(home, other):
    body = (place_shares(home, other), "ldr r4, [r6]", "ldr r5, [r7]", "ldr r5, [r6, #4]")
    expected = set() if on_one_bus(home, other) else {(3, "load-bus"), (3, "data-bus")}
    assert leaks(*body) == expected


@pytest.mark.parametrize("other", WRITABLE)
@pytest.mark.parametrize("home", HOMES)
def test_only_a_store_on_the_same_bus_parts_two_stores(home, other):
    body = (place_shares(home, other), "str r2, [r6, #12]", "str r12, [r7]", "str r3, [r6, #16]")
    expected = set() if on_one_bus(home, other) else {(3, "store-bus"), (3, "data-bus")}
    assert leaks(*body) == expected


@pytest.mark.parametrize("other", ["ccm", "sram"])
def test_each_bus_keeps_its_own_address(other):
    index = f"and r2, #28; {CLEAR}; and r3, #28; {CLEAR}"
    body = (
        f"{point('r6', CCM)}; {point('r7', READABLE[other][1])}; {LOAD}; {index}",
        "ldr r4, [r6, r2]; mov r4, r12",
        "ldr r4, [r7]",
        "ldr r4, [r6, r3]",
    )
    assert leaks(*body) == (set() if other == "ccm" else {(3, "address-bus")})


@pytest.mark.parametrize(
    ("model", "terms"),
    [
        ("strict", {"load-bus", "data-bus"}),
        ("pairing", {"pair-load-bus", "pair-data-bus"}),
        ("power", {"power"}),
    ],
)
def test_the_other_models_have_the_buses_too(model, terms):
    def found(other):
        wipe = "eor.w r12, r12, r12, ror #1; mla r12, r12, r12, r12"
        setup = (
            f"{point('r6', CCM)}; {point('r7', READABLE[other][1])}; "
            f"ldr.w r8, [r0]; str.w r8, [r6]; mov.w r8, #0; {wipe}; "
            f"str.w r12, [r6, #12]; ldr.w r12, [r1, #12]; {wipe}; "
            "ldr.w r9, [r0, #4]; str.w r9, [r6, #4]; mov.w r9, #0; "
            f"str.w r12, [r6, #12]; ldr.w r12, [r1, #12]; {wipe}"
        )
        return leaks(setup, "ldr.w r4, [r6]", "ldr.w r5, [r7]", "ldr.w r8, [r6, #4]", model=model)

    assert found("sram") == {(3, term) for term in terms}
    assert found("ccm") == set()


def test_an_exception_frame_crosses_the_bus_of_its_stack():
    def load_after_frame(stack):
        body = f"""{point("r6", CCM)}; {point("r7", stack)}; mov r8, sp; mov sp, r7
            ldr r2, [r0]; str r2, [r6]; ldr r2, [r6]; {point("r4", SRAM)}; adr r5, 1f + 1
            str r5, [r4, #44]; {point("r5", 0xE000_ED08)}; str r4, [r5]; svc #0
            ldr r3, [r6]
            mov sp, r8; bx lr; .balign 4; 1:"""
        return samples_by_line(body, [0xFFFF], model="standard")[3, "load-bus"][-1]

    assert load_after_frame(SRAM + 1024) == 0
    assert load_after_frame(CCM + 1024) > 0


def test_lanes_that_use_different_buses_each_keep_their_own_latches():
    body = f"""{point("r6", CCM)}; mvn r3, #0; str r3, [r6]; ldr r3, [r6]
        ldrb r2, [r0]; and r2, #1; add r7, r6, r2, lsl #28; add r7, #4096; ldr r4, [r7]
        ldr r5, [r6]"""
    inputs = np.random.default_rng(4).integers(0, 256, (64, 4), np.uint8)
    lockstep = lockstep_for(body, inputs, model="standard")
    traces = lockstep.run(0, numbers(64), inputs, keep_traces=True).traces
    terms = lockstep.layout.describe(0, lockstep.layout.samples)[1]
    last_load = traces[:, terms == TERMS.index("load-bus")][:, -1]
    assert last_load.tolist() == np.where(inputs[:, 0] & 1, 0, 32).tolist()
