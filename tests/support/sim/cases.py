"""Random instructions, and states in which they can run."""

import os
import re

from pqlab_sim.memory_map import FLASH
from support.sim.encodings import MNEMONICS, random_encoding
from support.sim.oracle import APSR, APSR_BITS, DATA, REGISTERS, State, disassemble, operand

SEEDS = range(int(os.environ.get("PQLAB_ORACLE_SEEDS", "1")))
SLOT = 32
NOP = b"\x00\xbf"
# They wait, raise an exception or change the core's mode.
SYSTEM = re.compile(r"it[te]*$|wf[ie]|yield|sev|svc|bkpt|udf|trap|cps|hint|dbg|setend|hlt")
MEMORY = re.compile(r"v?(ld|st|push|pop)|tb[bh]|pl[di]")
BRANCH = re.compile(r"b(l?x?|eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)$|cbn?z|tb[bh]")


def base_name(mnemonic):
    if mnemonic in MNEMONICS:
        return mnemonic
    return "b" if BRANCH.match(mnemonic) else mnemonic.removesuffix("s")


def draw_instruction(rng, wanted=lambda mnemonic, operands: True):
    while True:
        code = random_encoding(rng)
        mnemonic, operands = disassemble(code) or ("?", "")
        special = mnemonic in ("msr", "mrs") and "psr" not in operands
        if not SYSTEM.match(mnemonic) and not special and wanted(mnemonic, operands):
            return code, mnemonic, operands


def draw_state(rng, pc, data, mnemonic="", operands=""):
    registers = {number: operand(rng) for number in REGISTERS}
    registers[APSR] = rng.getrandbits(32) & APSR_BITS
    names = {"sb": 9, "sl": 10, "fp": 11, "ip": 12, "sp": 13, "lr": 14} | {
        f"r{n}": n for n in range(9)
    }
    used = [names[word] for word in re.findall(r"\w+", operands.split("[")[-1]) if word in names]
    registers[13] = rng.randrange(DATA.start + 0x1400, DATA.stop - 0x1400, 4)
    if MEMORY.match(mnemonic) and used:
        if "[" in operands and used[-1] != 13:
            registers[used[-1]] = rng.randrange(200)
        if "[pc" not in operands and used[0] != 13:
            step = rng.choice((1, 4, 4))
            registers[used[0]] = rng.randrange(DATA.start + 0x1400, DATA.stop - 0x1400, step)
    elif "pc" in operands or mnemonic in ("bx", "blx"):
        for number in set(used) - {13}:
            registers[number] = rng.randrange(0, 0x800) + (0 if mnemonic == "add" else FLASH.start)
    return State(registers, pc, data)


def flash_of(programs):
    return b"".join(program + NOP * ((SLOT - len(program)) // 2) for program in programs)
