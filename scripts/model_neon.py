"""Give llvm-mca's cycles for the Neon NTTs and products, beside those of their papers' code.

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
from elftools.elf.elffile import ELFFile

from pqlab_capture.checks.bench.neon.kernel_calls import typical_calls
from pqlab_capture.errors import TargetError
from pqlab_capture.table import Cell, lay_out
from pqlab_capture.targets.neon.build import build_programs
from pqlab_capture.targets.neon.calls import Argument, Within, function_addresses

try:
    import unicorn
    from unicorn import arm64_const
except ModuleNotFoundError:
    sys.exit("pqlab: this script needs Unicorn; ./scripts/test installs it, with the extra `test`")

MODEL = "llvm-mca-14"
PAPER = {
    "pqlab_q3329_forward_neon": (932, 1016),
    "pqlab_q3329_inverse_neon": (967, 1072),
    "pqlab_ntt23_forward_neon": (1734, 1735),
    "pqlab_ntt23_inverse_neon": (2193, 2072),
}
"""The instructions and llvm-mca 14's cycles of the same transform in the published code."""

PRODUCTS = {
    "pqlab_cyclic677_multiply_neon": (45401, 40420),
    "pqlab_cyclic701_multiply_neon": (50541, 44964),
    "pqlab_cyclic821_multiply_neon": (57984, 55548),
    "pqlab_saber_inner_product_toom_neon": (18402, 19919),
    "pqlab_saber_matrix_vector_toom_neon": (55013, 64967),
    "pqlab_q4591_good_thomas_neon": (41718, 43173),
    "pqlab_q4591_good_schoenhage_bruun_neon": (48792, 37250),
    "pqlab_q4591_good_rader_bruun_neon": (40476, 34604),
}
"""The same for whole products. kernels/neon/README.md says how that code was built."""

_WITHOUT_PEER = ("pqlab_saber_inner_product_ntt_neon", "pqlab_saber_matrix_vector_ntt_neon")

STACK_TOP = 1 << 24
_ARRAYS, _ARRAY_BYTES = STACK_TOP // 2, 1 << 16  # the program lies below them


def ready_core(program: Path, function: str, *arguments: Argument) -> unicorn.Uc:
    """Return a core at the start of a call, which returns to address 0."""
    core = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
    core.mem_map(0, STACK_TOP)
    with program.open("rb") as file:
        for segment in ELFFile(file).iter_segments("PT_LOAD"):
            core.mem_write(segment["p_vaddr"], segment.data())
    for number, argument in enumerate(arguments):
        if isinstance(argument, Within):
            value = _ARRAYS + argument.argument * _ARRAY_BYTES + argument.offset
        elif isinstance(argument, int):
            value = argument
        else:
            value = _ARRAYS + number * _ARRAY_BYTES
            core.mem_write(value, argument.tobytes())
        core.reg_write(arm64_const.UC_ARM64_REG_X0 + number, value)
    core.reg_write(arm64_const.UC_ARM64_REG_SP, STACK_TOP)
    core.reg_write(arm64_const.UC_ARM64_REG_LR, 0)
    core.reg_write(arm64_const.UC_ARM64_REG_PC, function_addresses(program)[function])
    return core


def executed(program: Path, function: str) -> list[str]:
    """Return the instructions of one typical call, from the first to the return."""
    arguments = typical_calls()[function.removeprefix("pqlab_").removesuffix("_neon")]
    core = ready_core(program, function, *arguments)
    addresses: list[int] = []
    core.hook_add(unicorn.UC_HOOK_CODE, lambda _, address, *rest: addresses.append(address))
    core.emu_start(function_addresses(program)[function], 0)
    decoder = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    text = {
        at: " ".join(next(decoder.disasm_lite(bytes(core.mem_read(at, 4)), 0))[2:])
        for at in set(addresses)
    }
    return [text[at] for at in addresses]


def modelled_cycles(instructions: list[str]) -> int:
    """Return llvm-mca's total for one pass through the instructions.

    Calls are left out: it gives each 100 cycles for the callee, whose own instructions follow.
    """
    instructions = [line for line in instructions if line.split()[0] not in ("bl", "blr")]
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
        for function, (most_instructions, most_cycles) in (PAPER | PRODUCTS).items():
            stream = executed(program, function)
            cycles = modelled_cycles(stream)
            ratio = f"{cycles / most_cycles:.2f}"
            rows.append([function, len(stream), most_instructions, cycles, most_cycles, ratio])
            within &= len(stream) <= most_instructions and cycles <= most_cycles
        for function in _WITHOUT_PEER:
            stream = executed(program, function)
            rows.append([function, len(stream), None, modelled_cycles(stream), None, None])
    except TargetError as error:
        print(f"pqlab: {error}", file=sys.stderr)
        return 3
    headings = ("kernel", "instructions", "paper's code", "llvm-mca", "paper's code", "ratio")
    print("\n".join(lay_out(headings, rows, 1, markdown=False)))
    return 0 if within else 1


if __name__ == "__main__":
    sys.exit(main())
