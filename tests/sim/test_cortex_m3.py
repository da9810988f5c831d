"""How the Cortex-M3 and its chip differ from the Cortex-M4 (docs/reference/cycle-model.md)."""

import pytest

from pqlab_sim import Image, Machine
from pqlab_sim.errors import FaultError
from support.sim.snippets import assemble

RETURN = 3
SMALL, LARGE = "movw r2, #300; movw r3, #300", "movt r2, #300; movt r3, #300"
MIXED = "movw r2, #300; movt r3, #300"

RULES = {
    "1: MUL": ("mul r2, r3, r3", 1),
    "10: a load": ("ldr r2, [r0]", 3),
    "10: but not behind another": ("ldr r2, [r0]; ldr r3, [r1]", 4),
    "13: MLA and MLS": ("mla r2, r3, r3, r2; mls r2, r3, r3, r2", 4),
    "13: unless skipped": ("cmp.n r0, #0; it eq; mlaeq r2, r3, r3, r2", 2),
    "14: small operands": (f"{SMALL}; umull r2, r3, r2, r3", 2 + 3),
    "14: a small negative one": ("mvn r2, #5; movw r3, #300; smull r2, r3, r2, r3", 2 + 3),
    "14: one large": (f"{MIXED}; umull r2, r3, r2, r3", 2 + 4),
    "14: two large": (f"{LARGE}; smull r2, r3, r2, r3", 2 + 5),
    "14: accumulating, small": (f"{SMALL}; umlal r0, r1, r2, r3", 2 + 4),
    "14: accumulating, large": (f"{LARGE}; smlal r0, r1, r2, r3", 2 + 7),
    "15: a load with write-back": ("ldr r2, [r0], #4", 4),
    "15: but not a store": ("str r2, [r0], #4", 1),
}
ARMV7E_ONLY = [
    *("smlabb r2, r2, r3, r3", "smulwb r2, r2, r3", "smlad r2, r2, r3, r3", "smmul r2, r2, r3"),
    *("smlalbb r2, r3, r0, r1", "smlald r2, r3, r0, r1", "umaal r2, r3, r0, r1"),
    *("uadd16 r2, r2, r3", "qadd r2, r2, r3", "usad8 r2, r2, r3", "sel r2, r2, r3"),
    *("pkhbt r2, r2, r3", "sxtab r2, r2, r3", "uxtb16 r2, r3", "ssat16 r2, #4, r3"),
    *("msr APSR_g, r2", "vmov s0, r2", "vldr s0, [r0]", "vmrs r2, fpscr"),
]


def call(body, cpu="cortex-m3"):
    return Machine(Image(assemble(body), cpu), boot=False).call("f", "in", "out")


@pytest.mark.parametrize("rule", RULES)
def test_rule(rule):
    body, cycles = RULES[rule]
    assert call(body).cycles == cycles + RETURN


@pytest.mark.parametrize("instruction", ARMV7E_ONLY)
def test_it_refuses_dsp_and_fpu_instructions(instruction):
    assert call(instruction, "cortex-m4").instructions == 2
    with pytest.raises(FaultError, match=r"in f .*the Cortex-M3 has no DSP or FPU"):
        call(instruction)


def test_it_keeps_their_plain_neighbours():
    body = "ssat r2, #4, r3; sxtb r2, r3, ror #8; uxth r2, r3; rev16 r2, r3; msr APSR_nzcvq, r2"
    assert call(body).instructions == 6


def test_its_chip_has_no_core_coupled_ram():
    body = "mov r0, #0x10000000; ldr r0, [r0]"
    assert call(body, "cortex-m4").value == 0
    with pytest.raises(FaultError, match="0x10000000"):
        call(body)
