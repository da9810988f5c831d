"""What Zephyr's start-up and drivers ask of the chip, without needing Zephyr."""

import pytest

from pqlab_sim import FaultError, Image, Machine
from support.sim.snippets import assemble, machine_for

RCC, RNG, CPACR, DBGMCU_CR = 0x40023800, 0x50060800, 0xE000ED88, 0xE0042004
NVIC_PENDING_64 = 0xE000E208
RNG_IRQ = 80
UNPRIVILEGED = "movs r2, #1; msr control, r2; isb"


def poke(*pairs):
    return "; ".join(f"ldr r2, ={at}; ldr r3, ={value}; str r3, [r2]" for at, value in pairs)


def peek(address):
    return f"ldr r2, ={address}; ldr r0, [r2]"


def test_the_fpu_can_be_opened_to_privileged_code_alone():
    use = "vmov s0, r0; adds r0, #1; vmov r0, s0"
    assert machine_for(f"{poke((CPACR, 0x5 << 20))}; {use}").call("f", 7).value == 7
    assert machine_for(f"{UNPRIVILEGED}; {use}").call("f", 7).value == 7
    with pytest.raises(FaultError, match="FPU is off"):
        machine_for(f"{poke((CPACR, 0x5 << 20))}; {UNPRIVILEGED}; {use}").call("f", 7)


def test_the_audio_pll_locks_and_is_then_fixed():
    start = poke((RCC + 0x84, 2 << 28 | 271 << 6), (RCC, 0x81 | 1 << 26))
    assert machine_for(peek(RCC + 0x84)).call("f").value == 0x20003000
    assert machine_for(f"{start}; {peek(RCC)}").call("f").value >> 26 == 3
    with pytest.raises(FaultError, match="while the PLLI2S runs"):
        machine_for(f"{start}; {poke((RCC + 0x84, 0))}").call("f")


def test_the_running_plls_settings_may_be_written_back_unchanged():
    body = f"{poke((RCC, 0x01000081), (RCC + 4, 0x24003010))}; {peek(RCC + 4)}"
    assert machine_for(body).call("f").value == 0x24003010


def test_dbgmcu_control_keeps_its_defined_bits():
    assert machine_for(peek(DBGMCU_CR)).call("f").value == 0
    assert machine_for(f"{poke((DBGMCU_CR, 0xFFFF))}; {peek(DBGMCU_CR)}").call("f").value == 0xE7


@pytest.mark.parametrize(
    ("pll", "control", "turns", "pending"),
    [(True, 0xC, 20, True), (True, 0xC, 1, False), (True, 4, 20, False), (False, 0xC, 1, True)],
    ids=["ready", "not yet", "not enabled", "clock error"],
)
def test_the_rng_asks_for_its_interrupt(pll, control, turns, pending):
    clocks = poke((RCC + 4, 8 | 96 << 6 | 3 << 16 | 4 << 24), (RCC, 0x81 | pll << 24))
    start = poke((RCC + 0x34, 1 << 6), (RNG, control))
    body = f"{clocks}; {start}; 1: subs r0, #1; bne 1b; {peek(NVIC_PENDING_64)}"
    assert machine_for(body).call("f", turns).value == pending << (RNG_IRQ - 64)


@pytest.mark.parametrize(
    ("symbol", "option", "hz"),
    [(None, None, 8_000_000), (7_372_800, None, 7_372_800), (7_372_800, 10**7, 10**7)],
)
def test_the_external_clock_comes_from_the_image(symbol, option, hz):
    name = "CONFIG_CLOCK_STM32_HSE_CLOCK"
    after = f".global {name}; .equ {name}, {symbol}" if symbol else ""
    image = Image(assemble(poke((RCC, 0x10081), (RCC + 8, 1)), after=after))
    machine = Machine(image, boot=False, hse_hz=option)
    machine.call("f")
    assert machine.clock_hz == hz
