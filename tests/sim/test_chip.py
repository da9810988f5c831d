"""The simulator refuses what the chip refuses, and says where."""

import pytest

from pqlab_sim import FaultError, Image, Machine
from pqlab_sim.machine import Hold
from support.sim.snippets import FIRST_LINE, assemble, machine_for, peek, poke

RCC, RNG, USART1, GPIOA = 0x40023800, 0x50060800, 0x40011000, 0x40020000
PLL_24_MHZ = poke((RCC + 4, 8 | 96 << 6 | 3 << 16 | 4 << 24), (RCC, 0x01000081), (RCC + 8, 2))
RNG_ON = f"{PLL_24_MHZ}; {poke((RCC + 0x34, 1 << 6), (RNG, 4))}"
USART_ON = poke((RCC + 0x44, 1 << 4), (USART1 + 8, 100), (USART1 + 12, 0x200C))
USART_PINS = poke((RCC + 0x30, 1), (GPIOA, 0xA << 18), (GPIOA + 0x24, 0x770))

REFUSALS = {
    "unclocked GPIO": (peek(GPIOA), "0x40020000 while its clock is off"),
    "unclocked RNG": (peek(RNG + 8), "RNG .* its clock is off"),
    "unknown peripheral": (peek(0x40012000), "read of 0x40012000, a register that .* not model"),
    "unknown register": (poke((RCC + 0x3F0, 1)), "write to 0x40023bf0"),
    "no memory": (peek(0x30000000), "read of 0x30000000, where there is no memory"),
    "past SRAM": (peek(0x20020000), "read of 0x20020000"),
    "write to flash": (poke((0x08000000, 1)), "which is flash"),
    "misaligned LDM": ("adds r0, #2; ldm r0, {r2, r3}", "misaligned"),
    "misaligned STRD": ("adds r0, #1; strd r2, r3, [r0]", "misaligned"),
    "misaligned VLDR": ("adds r0, #2; vldr s0, [r0]", "misaligned"),
    "trapped unaligned load": (poke((0xE000ED14, 0x208)) + "; ldr r2, [r0, #1]", "misaligned"),
    "trapped division": (poke((0xE000ED14, 0x210)) + "; movs r2, #0; udiv r0, r0, r2", "by zero"),
    "FPU off": (poke((0xE000ED88, 0)) + "; vmov s0, r0", "FPU is off"),
    "float arithmetic": ("vadd.f32 s0, s1, s2", "floating-point arithmetic is not modelled"),
    "undefined": ("udf #1", "undefined"),
    "breakpoint": ("bkpt #1", "breakpoint"),
    "ARM state": ("movs r2, #4; bx r2", "Thumb bit"),
    "wild jump": ("ldr r2, =0x08080001; bx r2", "branch to 0x08080000, where there is no code"),
    "stack overflow": ("1: push {r0-r7}; b 1b", "stack overflow"),
    "branch to itself": ("1: b 1b", "endless loop"),
    "sleep for ever": ("wfi", "endless sleep"),
    "too fast for flash": (
        poke((RCC + 4, 8 | 168 << 6 | 7 << 24), (RCC, 0x01000081), (RCC + 8, 2)),
        "168000000 Hz is too fast for 0 flash wait states",
    ),
    "clock without source": (poke((RCC + 8, 1)), "source is off"),
    "PLL changed while on": (f"{PLL_24_MHZ}; {poke((RCC + 4, 0))}", "while the PLL runs"),
    "USART without pins": (f"{USART_ON}; {poke((USART1 + 4, 65))}", "no pin is set to its TX"),
    "USART overrun by firmware": (
        f"{USART_ON}; {USART_PINS}; {poke(*[(USART1 + 4, 65)] * 3)}",
        "before TXE",
    ),
}


@pytest.mark.parametrize(("body", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_refusal_names_cause_and_place(body, cause):
    with pytest.raises(FaultError, match=cause) as caught:
        machine_for("nop\n" + body).call("f", "in")
    assert "in f (" in str(caught.value)
    assert f".S:{FIRST_LINE + 1}," in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_long_loop_is_stopped_with_its_place():
    with pytest.raises(FaultError, match=r"in f \(.*endless loop\? Still running after 5000"):
        machine_for("1: adds r2, #1; b 1b").call("f", max_cycles=5000)


def test_code_runs_from_sram_but_not_from_ccm():
    body = "ldr r2, =0x47702007; str r2, [r0]; adds r0, #1; bx r0"  # movs r0, #7; bx lr
    assert machine_for(body).call("f", "in").value == 7
    with pytest.raises(FaultError, match="CCM cannot hold code"):
        machine_for(body).call("f", 0x10000000)


DRAW = f"""
    {RNG_ON}; ldr r2, ={RNG}
1:  ldr r3, [r2, #4]; lsls r12, r3, #31; beq 1b
    ldr r3, [r2, #8]; str r3, [r0], #4; subs r1, #1; bne 1b
"""


def draw(count, **options):
    machine = machine_for(DRAW, **options)
    cycles = machine.call("f", 0x20001000, count).cycles
    data = machine.read(0x20001000, 4 * count)
    return [data[i : i + 4] for i in range(0, len(data), 4)], cycles


def test_rng_words_follow_the_seed_and_never_repeat():
    words = draw(20_000, seed=1)[0]
    assert len(set(words)) == len(words)
    assert words[:8] == draw(8, seed=1)[0] != draw(8, seed=2)[0]
    ones = sum(int.from_bytes(word).bit_count() for word in words)
    assert abs(ones - 16 * len(words)) < 5 * (8 * len(words)) ** 0.5


def test_rng_takes_42_of_its_clocks_for_a_word():
    """21 core cycles at 24 MHz, and the polling loop adds up to one turn and the read."""
    per_word = (draw(1100)[1] - draw(100)[1]) / 1000
    assert 21 <= per_word <= 21 + 6 + 5
    early = f"{RNG_ON}; {peek(RNG + 8)}"
    assert machine_for(early).call("f").value == 0


def test_rng_without_the_pll_reports_a_clock_error():
    body = f"{poke((RCC + 0x34, 1 << 6), (RNG, 4))}; {peek(RNG + 4)}"
    assert machine_for(body).call("f").value == 0x22  # CEIS and CECS, no DRDY


def test_cycle_counter_needs_tracing_and_counts_modelled_cycles():
    count = (
        f"{poke((0xE0001000, 1))}; {peek(0xE0001004)}; nop; nop; nop; ldr r1, [r2]; subs r0, r1, r0"
    )
    assert machine_for(count).call("f").value == 0
    assert machine_for(f"{poke((0xE000EDFC, 1 << 24))}; {count}").call("f").value == 2 + 3


def test_an_unread_byte_overruns_the_receiver():
    wait = "ldr r3, =2000; 1: subs r3, #1; bne 1b"
    read = f"{peek(USART1)}; ldr r3, [r2, #4]; orr r0, r0, r3, lsl #8"
    body = f"{USART_ON}; {USART_PINS}; {wait}; {read}"
    for sent, overrun in ((b"a", 0), (b"ab", 8)):
        machine = machine_for(body)
        machine.uart_write(sent)
        assert machine.call("f").value == ord("a") << 8 | 0xE0 | overrun
        assert machine.baud == 160_000


def test_trigger_window_is_measured():
    high, low = (f"ldr r3, ={1 << bit}; str r3, [r2, #0x18]" for bit in (12, 28))
    machine = machine_for(f"{poke((RCC + 0x30, 1), (GPIOA, 1 << 24))}; {high}; nop; nop; {low}")
    machine.call("f")
    assert machine.window == (4, 4)


def test_the_longest_hold_in_the_window_is_measured_and_placed():
    high, low = (f"ldr r3, ={1 << bit}; str r3, [r2, #0x18]" for bit in (12, 28))
    # Setting PRIMASK again, and restoring a set one, neither begin nor end a hold.
    nested = "mrs r0, primask; cpsid i; nop; msr primask, r0"
    g = f".type g, %function; g: cpsid i; {nested}; {'nop; ' * 50} cpsie i; bx lr; .size g, . - g"

    def hold(inside):
        before = f"{poke((RCC + 0x30, 1), (GPIOA, 1 << 24))}; cpsid i; {'nop; ' * 200} cpsie i"
        body = f"push {{lr}}; {before}; {high}; {inside}; {low}; pop {{lr}}"
        machine = Machine(Image(assemble(body, after=g)), boot=False)
        machine.call("f")
        return machine.window_hold

    assert hold("nop") == Hold(0, None)
    assert hold("cpsid i; nop; nop; cpsie i") == Hold(3, "f")
    longest = hold("cpsid i; nop; cpsie i; bl g; cpsid i; nop; cpsie i")
    assert longest.function == "g" and 55 <= longest.cycles <= 58
    assert hold(f"bl g; cpsid i; {'nop; ' * 99} nop").cycles > 100
