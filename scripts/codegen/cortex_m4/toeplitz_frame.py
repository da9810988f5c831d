"""The frame of a multiplier that is built on Toeplitz products, and its copies and wipes."""

from collections.abc import Iterator
from contextlib import contextmanager

from codegen.common.asm import Assembly, at
from codegen.common.listing import Contract, Roles
from codegen.cortex_m4.toeplitz_columns import Place, add_offset, point_at

OUT, FIRST, SECOND = Place("s0"), Place("s1"), Place("s2")

# Data goes only to callee-saved FPU registers, so restoring them wipes it.
SPARE_FPU = tuple(f"s{number}" for number in range(16, 32))
BURST, BURST_BYTES = "{r2-r12, lr}", 48
WIPE_BURSTS = 4


@contextmanager
def multiplier(asm: Assembly, name: str, contract: Contract, frame_bytes: int) -> Iterator[None]:
    """A function of OUT, FIRST and SECOND, with `frame_bytes` at sp that it wipes at the end."""
    turns = -(-frame_bytes // (WIPE_BURSTS * BURST_BYTES))
    frame_bytes = turns * WIPE_BURSTS * BURST_BYTES
    roles: Roles = {
        OUT.base: "the first argument",
        FIRST.base: "the second",
        SECOND.base: "the third",
        "s3-s5": "the arguments of a Toeplitz product",
        SPARE_FPU: "long constants and spilled values",
        "sp": f"{frame_bytes} bytes: the Toeplitz workspace, then split matrices and vectors",
    }
    with asm.function(name, contract, roles):
        asm("push", "{r3-r11, lr}")
        asm("vpush", f"{{{SPARE_FPU[0]}-{SPARE_FPU[-1]}}}")
        for number, place in enumerate((OUT, FIRST, SECOND)):
            asm("vmov", place.base, f"r{number}")
        add_offset(asm, "sp", "sp", -frame_bytes)
        yield
        asm.comment("Wipe the registers and the frame.")
        for register in (*(f"r{number}" for number in range(2, 13)), "lr"):
            asm("mov", register, 0)
        point_at(asm, "r1", Place("sp"))
        with asm.repeat(turns, "r0", "movw"):
            for _ in range(WIPE_BURSTS):
                asm("stm", "r1!", BURST)
        add_offset(asm, "sp", "sp", frame_bytes)
        asm("vpop", f"{{{SPARE_FPU[0]}-{SPARE_FPU[-1]}}}")
        asm("pop", "{r3-r11, pc}")


def copy(asm: Assembly, out: Place, source: Place, words: int) -> None:
    """The source is aligned to a word; `out` need not be."""
    point_at(asm, "r0", out)
    point_at(asm, "r1", source)
    assert words % 8 == 0
    with asm.repeat(words // 8, "r12", "movw"):
        asm("ldm", "r1!", "{r2-r9}")
        for number in range(2, 10):
            asm("str", f"r{number}", at("r0"), 4)


def zero_tail(asm: Assembly, degree: int, length: int) -> None:
    """Clears the halfwords of OUT from an odd `degree` up to `length`."""
    asm.comment(f"Zero the entries from {degree} on.")
    point_at(asm, "r0", OUT + 2 * degree)
    asm("mov", "r1", 0)
    asm("strh", "r1", at("r0"), 2)
    words = (length - degree) // 2
    if words >= 4:
        with asm.repeat(words // 4, "r2", "movw"):
            for _ in range(4):
                asm("str", "r1", at("r0"), 4)
    for _ in range(words % 4):
        asm("str", "r1", at("r0"), 4)
