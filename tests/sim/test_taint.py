"""What the tracker reports in small programs, and what it rightly does not."""

import pytest

from pqlab_sim import Event, FaultError, Image, ImageError, Machine
from pqlab_sim.taint import Tracker
from support.sim.snippets import FIRST_LINE, assemble

# The first word of `in` is secret, and r2 gets it. Lines count from here.
LOAD = "ldr r2, [r0]"

FOUND = {
    "branch": ("cmp r2, #5\nbeq 1f; 1:", (2, "branch")),
    "CBZ": ("cbz r2, 1f; nop; 1:", (1, "branch")),
    "table branch": ("and r2, #0x10; str r2, [r1]; mov r3, #0\ntbb [r1, r3]; nop", (2, "branch")),
    "return under IT": ("cmp r2, #5; it eq\nbxeq lr", (2, "branch")),
    "jump": ("and r2, #2; adr r3, 1f + 1; add r3, r2\nbx r3; .balign 4; 1: nop", (2, "branch")),
    "look-up": ("and r2, #28\nldr r3, [r1, r2]", (2, "address")),
    "store": ("and r2, #28; add r1, r2\nstm r1, {r0, r3}", (2, "address")),
    "dividend": ("mov r3, #7\nudiv r3, r2, r3", (2, "division")),
    "divisor": ("mov r3, #7\nsdiv r3, r3, r2", (2, "division")),
    "library": (
        "push {lr}; mov r0, r2; mov r2, #7\nbl __aeabi_uldivmod; pop {pc}",
        (2, "division"),
    ),
    "skipped store": ("cmp r2, #5; it eq\nstreq r3, [r1]", (2, "conditional")),
    "load under IT": ("cmp r2, #5; it ne\nldrne r3, [r1]", (2, "conditional")),
    "slow move under IT": ("cmp r2, #5; it ne\nvmovne r3, r12, d0", (2, "conditional")),
    "mask register": ("msr basepri, r2", (1, "device")),
    "through IT": ("mov r3, #0; cmp r2, #5; it eq; moveq r3, #4\nldr r3, [r1, r3]", (2, "address")),
    "through the FPU": ("vmov s7, r2; vpush {s7}; pop {r3}\ncbz r3, 1f; nop; 1:", (2, "branch")),
    "through FPSCR": ("vmsr fpscr, r2; vmrs APSR_nzcv, fpscr\nbcs 1f; 1:", (2, "branch")),
    "through GE": ("usub8 r3, r2, r1; sel r3, r0, r1\nldr r3, [r3]", (2, "address")),
    "through STREX": (
        "ldrex r3, [r1]; strex r3, r2, [r1]; ldr r3, [r1]\ncbz r3, 1f; nop; 1:",
        (2, "branch"),
    ),
    "unaligned": ("str r2, [r1, #3]; ldrb r3, [r1, #6]\ncbz r3, 1f; nop; 1:", (2, "branch")),
}
CLEAN = {
    "the next word": "ldr r3, [r0, #4]; cbz r3, 1f; nop; 1:",
    "the next byte": "strb r2, [r1]; ldrb r3, [r1, #1]; cbz r3, 1f; nop; 1:",
    "overwritten memory": "str r2, [r1]; str r1, [r1]; ldr r3, [r1]; ldr r3, [r3]",
    "masked off": "uxth r2, r2; orr r2, #0x10000; tst r2, #0x10000; bne 1f; 1: cbz r3, 2f; nop; 2:",
    "shifted out": "uxtb r2, r2; add r2, #0x300; lsr r2, #8; ldrb r3, [r1, r2]",
    "cancelled": "eor r2, r2; ldr r3, [r1, r2]",
    "the other half": "pkhbt r2, r3, r2, lsl #16; uadd16 r2, r2, r2; uxth r2, r2; ldr r3, [r1, r2]",
    "another flag": "cmp r1, #0; tst r2, r2; bcs 1f; 1:",
    "a selection": "cmp r2, #5; ite eq; moveq r3, r0; movne r3, r1; str r3, [r1]",
    "a product": "umull r2, r3, r2, r2; lsl r3, r3, r2; str r3, [r1]",
    "a public division": (
        "udiv r3, r0, r1; push {r2, lr}; mov r2, #7; bl __aeabi_uldivmod; pop {r2, pc}"
    ),
}


def follow(body, secret=4):
    machine = Machine(Image(assemble(f"{LOAD}\n{body}")), boot=False)
    machine.enter("f", "in", "out", "scratch", 0)
    tracker = Tracker(machine)
    return tracker, tracker.follow([(machine.image.symbol("in").address, secret)], Event.RETURNED)


def findings(body, secret=4):
    tracker, trail = follow(body, secret)
    locate = tracker.machine.image.locate
    return [(locate(address).line - FIRST_LINE, kind) for kind, address in trail.findings]


@pytest.mark.parametrize("name", FOUND)
def test_a_secret_is_found_where_it_changes_the_time(name):
    body, expected = FOUND[name]
    assert findings(body) == [expected]
    assert findings(body, secret=0) == []


@pytest.mark.parametrize("name", CLEAN)
def test_public_bits_beside_secret_ones_stay_public(name):
    assert findings(CLEAN[name]) == []


def test_what_a_secret_address_reads_is_secret():
    found = findings("and r2, #28\nldr r3, [r1, r2]\ncbz r3, 1f; nop; 1:")
    assert sorted(found) == [(2, "address"), (3, "branch")]


@pytest.mark.parametrize(
    ("marker", "use"),
    [
        ("pqlab_public.WHY.r2.0:", "cbz r2, 1f; nop; 1:"),
        ("cmp r2, #1; pqlab_public.WHY.z.0:", "beq 1f; 1:"),
        ("mov ip, #4; pqlab_public.WHY.r0.ip.7:", "ldr r3, [r0]; cbz r3, 1f; nop; 1:"),
    ],
)
def test_a_marker_releases_what_it_names(marker, use):
    _, trail = follow(f"{marker} {use}")
    assert not trail.findings
    assert [(m.decision, count) for m, count in trail.releases.items()] == [("WHY", 1)]
    assert findings(f"{marker.replace('pqlab_public', 'label')} {use}") == [(1, "branch")]


@pytest.mark.parametrize(
    "body",
    [
        "mov r3, r2; pqlab_public.WHY.r2.0: cbz r3, 1f; nop; 1:",
        "cmp r2, #1; pqlab_public.WHY.z.0: bcs 1f; 1:",
        "mov r3, #3; pqlab_public.WHY.r0.r3.0: ldr r3, [r0]; cbz r3, 1f; nop; 1:",
    ],
)
def test_a_marker_releases_no_more(body):
    assert findings(body) == [(1, "branch")]


def test_code_that_did_not_run_is_noted_at_its_branch():
    body = "mov r3, #2; 1: subs r3, #1; bne 1b\ncbz r3, 2f\nldrb r3, [r1, r2]; 2:"
    tracker, trail = follow(body)
    assert not trail.findings
    assert [tracker.machine.image.locate(a).line - FIRST_LINE for a in tracker.frontier()] == [2]
    assert len(tracker.visited()) == 6


def test_what_cannot_be_followed_is_refused():
    with pytest.raises(ImageError, match=r"malformed marker 'pqlab_public\.WHY\.q3\.0'"):
        follow("pqlab_public.WHY.q3.0: nop")
    with pytest.raises(FaultError, match="not followed through SVC"):
        follow("svc #0")
    with pytest.raises(FaultError, match="a public marker names 0x30000000"):
        follow("mov r3, #0x30000000; pqlab_public.WHY.r3.r3.0: nop")
