"""Each rule of docs/reference/cycle-model.md, in a routine small enough to count by hand."""

import pytest

from support.sim.snippets import machine_for

RETURN = 3  # the BX LR that ends every routine

# r0 and r1 point to RAM. `.n` and `.w` pin the widths where a rule looks at them.
RULES = {
    "1: an ALU operation": ("adds r2, r3", 1),
    "1: a shifted operand": ("eor r2, r2, r3, ror #7", 1),
    "1: multiplies": ("mla r2, r3, r3, r2; smlal r2, r3, r1, r1; smlad r2, r3, r3, r2", 3),
    "1: a VMOV of one register": ("vmov s0, r2", 1),
    "1: a VMOV of two": ("vmov s0, s1, r2, r3", 2),
    "2: a load": ("ldr r2, [r0]", 2),
    "2: loads overlap": ("ldr r2, [r0]; ldrb r3, [r0, #4]; ldr r2, [r1]", 4),
    "2: unless the address was just loaded": ("str r1, [r0]; nop; ldr r2, [r0]; ldr r3, [r2]", 6),
    "2: or just written back": ("ldr r2, [r0], #4; ldr r3, [r0]", 4),
    "2: a load after a store": ("str r2, [r0]; ldr r3, [r1]", 4),
    "2: but not after one with a register offset": (
        "movs r3, #0; nop; str r2, [r0, r3]; ldr r3, [r1]",
        6,
    ),
    "3: a store": ("str r2, [r0]", 1),
    "3: with write-back": ("str r2, [r0, #4]!", 1),
    "3: five loads and a store": ("ldr r2, [r0];" * 5 + "str r2, [r1]", 6),
    "3: a store to the address just loaded": ("str r1, [r0]; nop; ldr r2, [r0]; str r3, [r2]", 5),
    "3: a register offset": ("movs r3, #0; nop; str r2, [r0, r3]", 4),
    "3: a register offset after a load": ("movs r3, #0; ldr r2, [r1]; str r2, [r0, r3]", 4),
    "4: LDM and STM": ("ldm r0, {r1-r3}; stm r0, {r2, r3}", 7),
    "4: PUSH and POP": ("push {r4-r7}; pop {r4-r7}", 10),
    "4: LDRD and STRD": ("ldrd r2, r3, [r0]; strd r2, r3, [r1]", 6),
    "4: the FPU's": ("vldr s0, [r0]; vstr d1, [r1]; vldm r0, {s0-s3}", 10),
    "4: no overlap": ("ldr r2, [r0]; vldr s0, [r0]; ldr r2, [r0]; ldrd r2, r3, [r0]", 9),
    "5: an address just computed": ("adds r0, #4; ldr r2, [r0]", 4),
    "5: an offset just computed": ("movs r3, #4; ldr r2, [r0, r3]", 4),
    "5: for a multiple store": ("adds r0, #4; stm r0!, {r2, r3}", 5),
    "5: but not the data": ("adds r2, #4; str r2, [r0]", 2),
    "5: nor an earlier instruction": ("adds r0, #4; nop; ldr r2, [r0]", 4),
    "6: a branch not taken": ("cmp r0, #0; beq 1f; nop; 1:", 3),
    "6: taken": ("cmp r0, #0; bne 1f; nop; 1:", 3),
    "6: CBNZ": ("cbnz r0, 1f; nop; nop; nop; 1:", 2),
    "6: BL and BX": ("mov r12, lr; bl 1f; b 2f; 1: bx lr; 2: mov lr, r12", 9),
    "6: BLX": ("mov r12, lr; adr r2, 1f; adds r2, #1; blx r2; .balign 4; 1: mov lr, r12", 7),
    "6: TBB": ("movs r2, #0; nop; tbb [pc, r2]; .byte 1, 0", 7),
    "6: a MOV to the PC": ("adr r2, 1f; mov pc, r2; 1:", 4),
    "6: a POP of the PC": ("adr r2, 1f; adds r2, #1; push {r2}; pop {pc}; 1:", 8),
    "6: a wide, aligned target": ("b.n 1f; nop; 1: nop.w", 3),
    "6: a wide, misaligned target": ("b.n 1f; 1: nop.w", 4),
    "6: a taken branch ends an overlap": ("adds r0, #4; b.n 1f; 1: ldr r2, [r0]", 5),
    "7: IT after a narrow instruction": ("cmp.n r0, #0; it ne; addne r2, r3", 2),
    "7: IT after a wide one": ("cmp.w r0, #0; it ne; addne r2, r3", 3),
    "7: a skipped instruction": ("cmp.n r0, #0; itt eq; addeq r2, r3; ldmeq r0, {r1-r3}", 3),
    "8: two misaligned": ("nop.n; nop.w; nop.w", 3),
    "8: three": ("nop.n; nop.w; nop.w; nop.w", 5),
    "8: once for each run": ("nop.n;" + "nop.w;" * 7 + "nop.n; nop.n;" + "nop.w;" * 3, 15),
    "8: aligned": ("nop.w;" * 7, 7),
    "9: a halfword at an odd address": ("ldrh r2, [r0, #1]", 3),
    "9: a word at 2 mod 4": ("ldr r2, [r0, #2]", 3),
    "9: a word at an odd address": ("str r2, [r0, #3]", 3),
    "9: a byte anywhere": ("ldrb r2, [r0, #3]", 2),
    "11: the shortest division": ("movs r2, #1; udiv r2, r2, r0", 3),
    "11: the longest": ("movs r2, #1; mvns r3, r2; udiv r2, r3, r2", 14),
}


def cycles(body, **options):
    return machine_for(body, **options).call("f", "in", "out").cycles - RETURN


@pytest.mark.parametrize(("body", "expected"), RULES.values(), ids=RULES)
def test_rule(body, expected):
    assert cycles(body) == expected


@pytest.mark.parametrize(
    ("body", "extra"),
    [
        ("ldr r2, [r0]", 1),
        ("ldr r2, [r0]; ldr r3, [r0]; ldm r0, {r2, r3}", 1),
        ("ldrd r2, r3, [r0]; nop; ldm r0, {r2, r3}", 2),
        ("str r2, [r0]; ldr r3, [r1]", 0),
        ("vldr s0, [r0]", 0),
    ],
)
def test_rule_10_slows_only_the_first_of_a_run_of_loads(body, extra):
    assert cycles(body, slow_sram=True) == cycles(body) + extra


def test_the_profile_adds_up():
    machine = machine_for("push {lr}; bl g; pop {pc}; .size f, . - f; .type g, %function; g: nop")
    assert sum(machine.profile("f").values()) == machine.call("f").cycles
