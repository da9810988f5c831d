"""Give llvm-mca's cycles for the Neon NTTs, beside those of the code of the "Neon NTT" paper.

Unicorn runs one whole call, and llvm-mca gets the instructions in the order that they ran. Its
cortex-a72 reads well below a real core, so only the ratios mean anything. Exits with 1 if one of
them exceeds 1.
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

import capstone
import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm64_const

from pqlab_capture.bench.table import Cell, lay_out
from pqlab_capture.errors import TargetError
from pqlab_capture.neon.build import build_programs
from pqlab_capture.neon.calls import function_addresses

MODEL = "llvm-mca-14"
PAPER = {
    "pqlab_q3329_forward_neon": (932, 1016),
    "pqlab_q3329_inverse_neon": (967, 1072),
    "pqlab_ntt23_forward_neon": (1734, 1735),
    "pqlab_ntt23_inverse_neon": (2193, 2072),
}
"""The instructions and llvm-mca 14's cycles of the same transform in the paper's code."""

_MEMORY = 1 << 24  # the program lies in its lower half
_POLYNOMIAL = _MEMORY // 2


def executed(program: Path, function: str) -> list[str]:
    """Return the instructions of one call on a polynomial, from the first to the return."""
    core = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
    core.mem_map(0, _MEMORY)
    with program.open("rb") as file:
        for segment in ELFFile(file).iter_segments("PT_LOAD"):
            core.mem_write(segment["p_vaddr"], segment.data())
    core.reg_write(arm64_const.UC_ARM64_REG_X0, _POLYNOMIAL)
    core.reg_write(arm64_const.UC_ARM64_REG_SP, _MEMORY)
    core.reg_write(arm64_const.UC_ARM64_REG_LR, 0)
    addresses: list[int] = []
    core.hook_add(unicorn.UC_HOOK_CODE, lambda _, address, *rest: addresses.append(address))
    core.emu_start(function_addresses(program)[function], 0)
    decoder = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    decoded = (next(decoder.disasm_lite(bytes(core.mem_read(at, 4)), 0)) for at in addresses)
    return [f"{mnemonic} {operands}" for _, _, mnemonic, operands in decoded]


def modelled_cycles(instructions: list[str]) -> int:
    """Return llvm-mca's total for one pass through the instructions."""
    command = [MODEL, "-mtriple=aarch64", "-mcpu=cortex-a72", "-iterations=1"]
    text = "\n".join(instructions)
    report = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    totals = dict(re.findall(r"^(Instructions|Total Cycles): +(\d+)$", report, re.MULTILINE))
    if int(totals["Instructions"]) != len(instructions):
        raise TargetError(f"{MODEL} left out some instructions; reinstall it")
    return int(totals["Total Cycles"])


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    rows: list[list[Cell]] = []
    within = True
    try:
        if shutil.which(MODEL) is None:
            raise TargetError(f"{MODEL} is not on the PATH; install Debian's llvm-14")
        program = build_programs().calls
        for function, (most_instructions, most_cycles) in PAPER.items():
            stream = executed(program, function)
            cycles = modelled_cycles(stream)
            ratio = f"{cycles / most_cycles:.2f}"
            rows.append([function, len(stream), most_instructions, cycles, most_cycles, ratio])
            within &= len(stream) <= most_instructions and cycles <= most_cycles
    except TargetError as error:
        print(f"pqlab: {error}", file=sys.stderr)
        return 3
    headings = ("kernel", "instructions", "paper's code", "llvm-mca", "paper's code", "ratio")
    print("\n".join(lay_out(headings, rows, 1, markdown=False)))
    return 0 if within else 1


if __name__ == "__main__":
    sys.exit(main())
