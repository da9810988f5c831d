"""The models against sequences measured on real chips (docs/reference/leakage-models.md).

`strict` must report every sequence that leaks on silicon. Both models also report some that did
not leak on the one chip that was tried.
"""

import pytest

from support.sim.routines import WIDE_CLEAR, leaks

# r8 points at the shares x0 and x1, and r9 at fresh random words. Every other register is zero.
SETUP = f"mov.w r8, r0; {WIDE_CLEAR}; mov.w r10, r1; ldr.w r9, =scratch; mov.w r0, #0; mov.w r1, #0"
CLEAR = WIDE_CLEAR.replace("[r1,", "[r10,")
SHARES = {"x0": "[r8]", "x1": "[r8, #4]"}


def two_eors(order, between=""):
    """Loads r1 to r4 with shares and independent masks, then combines them in pairs."""
    loads = (
        f"ldr.w r{number}, {SHARES.get(name, f'[r9, #{4 * number}]')}"
        for number, name in enumerate(order.split(), 1)
    )
    return f"{'; '.join(loads)}; eors r1, r2; {between}; eors r3, r4"


def stored_result_then(use):
    """`eors` makes x0 in r0, and `strb` stores it. x1 waits in r5."""
    return (
        f"ldr.w r5, [r8, #4]; {CLEAR}; ldr.w r6, [r9]; {CLEAR}; ldr.w r0, [r8]; {CLEAR}; "
        f"eor.w r0, r0, r6; {CLEAR}; ldr.w r1, [r9, #4]; mov.w r2, r10; {CLEAR}; "
        f"eors r0, r6; strb r0, [r2, #16]; {use}"
    )


def bytes_in_place(old, waiting):
    """`old` holds x0. `waiting` holds x1, and so does byte 1 of the random words at r2."""
    return (
        f"ldrb.w {waiting}, [r8, #4]; strb.w {waiting}, [r9, #1]; {CLEAR}; "
        f"ldrb.w {old}, [r8]; {CLEAR}; mov.w r2, r9; {CLEAR}"
    )


THREE_LOADS = "ldrb r5, [r2, #1]; ldrb r1, [r2, #2]; ldrb r7, [r2, #3]"
# What `read-port` was added for. No other term reports them.
READ_PORT = {
    "SAM4S: a 32-bit load over a share, then Rm": (
        f"{bytes_in_place('r11', 'r6')}; ldrb.w r11, [r2]; {THREE_LOADS}; eor.w r0, r11, r5"
    ),
    "SAM4S: an older value stored, then Rm": (
        f"{bytes_in_place('r3', 'r6')}; str.w r3, [r2, #8]; adds r2, #4; cmp r4, r6"
    ),
    "SAM4S: a load over a share and its store, then a store": (
        f"{bytes_in_place('r1', 'r6')}; ldrb r1, [r2, #4]; strb r1, [r2, #8]; "
        "ldrb r1, [r2, #12]; strb r6, [r2, #16]"
    ),
}
ADDS = "adds r5, #1"
# Sequence: (its code, whether the chip leaked, whether `standard` does, whether `strict` does).
SEQUENCES = {
    "F303: an ALU instruction between two loads": (
        "ldr.w r1, [r8]; eors r3, r4; ldr.w r2, [r8, #4]",
        *(True, True, True),
    ),
    "F303: a load over the other share": (
        "ldr.w r1, [r8]; ldr.w r2, [r9]; ldr.w r1, [r8, #4]",
        *(False, True, True),
    ),
    "F303: x0 m x1 m": (two_eors("x0 m x1 m"), True, True, True),
    "F303: m x0 m x1": (two_eors("m x0 m x1"), True, True, True),
    "F303: m x0 x1 m": (two_eors("m x0 x1 m"), True, True, True),
    "F303: m x0 m x1, adds": (two_eors("m x0 m x1", ADDS), True, True, True),
    "F303: m x0 x1 m, adds": (two_eors("m x0 x1 m", ADDS), True, True, True),
    "F303: x0 m x1 m, adds": (two_eors("x0 m x1 m", ADDS), False, False, False),
    "F303: x0 m m x1": (two_eors("x0 m m x1"), False, False, True),
    "F303: x0 m m x1, adds": (two_eors("x0 m m x1", ADDS), False, False, True),
    "F303: an operand behind a taken branch": (
        f"ldr.w r2, [r8]; {CLEAR}; ldr.w r3, [r8, #4]; {CLEAR}; "
        "b.w 1f; eor.w r4, r3, r12; 1: eor.w r5, r2, r12",
        *(True, False, True),
    ),
    "SAM4S: a stored result, then Rm": (stored_result_then("eor.w r0, r1, r5"), True, False, True),
    "SAM4S: a stored result, then Rn": (stored_result_then("eor.w r0, r5, r1"), True, False, True),
    **{name: (code, True, False, True) for name, code in READ_PORT.items()},
    "SAM4S: a 16-bit load over a share, then Rm": (
        f"{bytes_in_place('r3', 'r6')}; ldrb r3, [r2, #4]; eor.w r0, r3, r6",
        *(False, False, False),
    ),
}


def found(code, model):
    return leaks(SETUP, code, model=model, random=["scratch"])


@pytest.mark.parametrize("name", SEQUENCES)
def test_the_models_give_their_documented_verdicts(name):
    code, silicon, standard, strict = SEQUENCES[name]
    assert bool(found(code, "standard")) == standard
    assert bool(found(code, "strict")) == strict
    assert strict or not silicon


@pytest.mark.parametrize("name", READ_PORT)
def test_only_the_read_port_reports_the_sequences_that_it_was_added_for(name):
    assert {term for _, term in found(READ_PORT[name], "strict")} == {"read-port"}


@pytest.mark.parametrize("name", SEQUENCES)
def test_no_sequence_leaks_with_a_mask_in_place_of_the_second_share(name):
    """A pass needs that share too, so it is read first, and cleared away."""
    code = SEQUENCES[name][0].replace(SHARES["x1"], "[r9, #32]")
    first = f"ldr.w r11, {SHARES['x1']}; {CLEAR}; mov.w r11, #0; {CLEAR}"
    assert found(f"{first}; {code}", "strict") == set()
