"""What a function of the Neon build leaves on its stack, in Unicorn."""

from unicorn import arm64_const

from model_neon import STACK_TOP, ready_core
from pqlab_capture.targets.neon.build import build_programs

STACK_BYTES = 1 << 16
STACK = STACK_TOP - STACK_BYTES


def run(function, *arguments, instructions=10**6, registers=()):
    """The core after so many instructions of a call, or after its return."""
    core = ready_core(build_programs().calls, function, *arguments)
    for register, value in dict(registers).items():
        core.reg_write(register, value)
    core.emu_start(core.reg_read(arm64_const.UC_ARM64_REG_PC), 0, count=instructions)
    return core


def stack_of(core):
    """It starts as zeros."""
    return bytes(core.mem_read(STACK, STACK_BYTES))


def stack_after(function, *arguments, instructions=10**6):
    return stack_of(run(function, *arguments, instructions=instructions))
