"""What the Cortex-M4 kernels mod 3329 share: a pool of registers, frames and loops.

Two coefficients share a word. The kernels never spill, so no coefficient reaches the FPU.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction

from codegen.common import contracts
from codegen.common.asm import Assembly, at
from codegen.common.listing import Roles
from codegen.common.q3329 import CENTRED, HALFWORD, Q

REGISTERS = (*(f"r{number}" for number in range(4)), "r12", "lr", *(f"r{n}" for n in range(4, 12)))

# SMLAWB of a factor, x and an offset leaves a 16-bit fraction; SMULWB of q and that is the product.
CENTRED_OFFSET = 8
CANONICAL_OFFSET = 15 - HALFWORD  # adding CENTRED to that product gives 0..q-1


def check_offset(offset: int, addend: int = 0) -> None:
    """For every 16-bit x and factor, the product plus `addend` is right and within addend ± q/2."""
    noise = Fraction(HALFWORD, 2 * 2**16)  # x times the rounding error of the factor
    for product in (-CENTRED, CENTRED):
        exact = Fraction((product + addend) * 2**16, Q) + offset
        low, high = exact - noise - 1, exact + noise
        assert max(-low, high) < HALFWORD, "the fraction wraps"
        assert product <= low * Q / 2**16 < high * Q / 2**16 < product + 1, "it rounds wrongly"


class Pool:
    """The registers that are free, after the arguments and up to a total of `count`."""

    def __init__(self, arguments: int, count: int = len(REGISTERS)) -> None:
        self.free = list(REGISTERS[arguments:count])

    def take(self) -> str:
        return self.free.pop(0)

    def give(self, *registers: str) -> None:
        self.free += registers

    def constant(self, asm: Assembly, value: int | str, role: str) -> str:
        register = self.take()
        asm.role(register, role)
        asm.constant(register, value)
        return register


def canonical_constants(asm: Assembly, pool: Pool) -> tuple[str, str, str]:
    """The registers of q, the offset and the addend that bring a product into 0..q-1."""
    check_offset(CANONICAL_OFFSET, CENTRED)
    return (
        pool.constant(asm, Q, "q"),
        pool.constant(asm, CANONICAL_OFFSET % 2**16, "the offset that rounds a fraction"),
        pool.constant(asm, CENTRED, "(q - 1) / 2, which makes a centred residue positive"),
    )


def right(distance: int) -> str:
    """An operand's shift to the right. "LSR #0" is no encoding."""
    return f"lsr #{distance}" if distance else "lsl #0"


def saved(count: int) -> str:
    """The callee-saved registers among the first `count`, for PUSH and POP."""
    return f"r4-r{count - 3}"


@contextmanager
def kernel(
    asm: Assembly, name: str, arguments: int, roles: Roles, count: int = len(REGISTERS)
) -> Iterator[Pool]:
    """The function pqlab_q3329_NAME of the core, which may use `count` registers."""
    with asm.function(f"pqlab_q3329_{name}_{asm.core}", contracts.Q3329[name], roles):
        asm("push", f"{{{saved(count)}, lr}}")
        yield Pool(arguments, count)
        leave(asm, count)


def leave(asm: Assembly, count: int = len(REGISTERS)) -> None:
    asm("pop", f"{{{saved(count)}, pc}}")


@contextmanager
def until(asm: Assembly, pointer: str, end: str) -> Iterator[None]:
    """A loop whose body advances `pointer`."""
    asm.label("1")
    yield
    asm("cmp", pointer, end)
    asm("bne", "1b")


class Cursor:
    """A pointer that advances by `stride` once in each turn of a loop, with the access to offset 0.

    That access must not be directly before a load through the same pointer, which would stall.
    """

    def __init__(self, asm: Assembly, register: str, stride: int) -> None:
        self._asm, self._register, self._stride = asm, register, stride
        self._moved = 0

    def __call__(self, mnemonic: str, value: str, offset: int) -> None:
        if offset == 0 and not self._moved:
            self._asm(mnemonic, value, at(self._register), self._stride)
            self._moved = self._stride
        else:
            self._asm(mnemonic, value, at(self._register, offset - self._moved))
