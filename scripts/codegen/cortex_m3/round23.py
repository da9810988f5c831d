"""The kernels of kernels/round23.h for the Cortex-M3. None branches or has an IT block on data."""

from collections.abc import Iterator

from codegen.common import contracts
from codegen.common.asm import Assembly, at
from codegen.common.listing import Roles
from codegen.cortex_m4.pack23 import put
from codegen.cortex_m4.round23 import (
    DATA,
    GAMMA2_32,
    GAMMA2_88,
    RETURN,
    SAVE,
    add_half,
    choose,
    count_above,
    exceeds,
    hint_loop,
    load,
    loop,
    return_any,
)

SCALE, HALF = "r12", "lr"
POINT = 25
QUOTIENT_ROLES: Roles = {SCALE: "2^32 / gamma2", HALF: f"what rounds a high part at bit {POINT}"}


def each_gamma2(asm: Assembly, register: str) -> Iterator[int]:
    """Code for each gamma2, with the constants of `quotient`. It must return by itself."""
    choose(asm, register, "2f")
    for gamma2 in (GAMMA2_32, GAMMA2_88):
        asm.constant(SCALE, 2**32 // gamma2)
        asm.constant(HALF, 2 ** (POINT - 1) - 2**32 // gamma2 // 2)
        yield gamma2
        asm.label("2")


def quotient(asm: Assembly, out: str, w: str) -> None:
    """Leaves pqlab_round23_quotient from bit POINT up."""
    asm("rsb", out, w, w, "asr #31")
    asm("asr", out, out, 8)
    asm("mls", out, out, SCALE, HALF)


def pack_high(asm: Assembly) -> None:
    out, words, word, sign = "r0", "r1", "r2", "r3"
    roles: Roles = {
        word: "the word that is being filled",
        sign: "44 if a high part is negative",
        tuple(DATA): "eight coefficients",
        **QUOTIENT_ROLES,
    }
    with asm.function("pqlab_round23_pack_high_m3", contracts.ROUND23["pack_high"], roles):
        asm("push", SAVE)
        for gamma2 in each_gamma2(asm, "r2"):
            with loop(asm, words):
                for index in range(16):
                    if index % 8 == 0:
                        asm.comment(
                            f"Eight high parts, mod {44 if gamma2 == GAMMA2_88 else 16}, go into "
                            "their fields."
                        )
                        load(asm, words, DATA)
                    value = DATA[index % 8]
                    quotient(asm, value, value)
                    if gamma2 == GAMMA2_88:
                        asm("asr", sign, value, 31)
                        asm("and", sign, sign, 44)
                        asm("add", value, sign, value, f"asr #{POINT}")
                    else:
                        asm("asr", value, value, POINT)
                    width = 6 if gamma2 == GAMMA2_88 else 4
                    put(asm, value, word, index, width, lambda: asm("str", word, at(out), 4))
            asm("pop", RETURN)


def low_exceeds(asm: Assembly) -> None:
    words, step, offset, count = "r0", "r1", "r2", "r3"
    spare, limit, *data = DATA
    roles: Roles = {
        step: "2 gamma2",
        offset: "bound - 1",
        count: "how many have failed",
        spare: "a high part",
        limit: "2 bound - 1",
        tuple(data): "coefficients",
        **QUOTIENT_ROLES,
    }
    with asm.function("pqlab_round23_low_exceeds_m3", contracts.ROUND23["low_exceeds"], roles):
        asm("push", SAVE)
        for _ in each_gamma2(asm, step):
            asm("b", "3f")
        asm.label("3")
        asm("add", step, step, step)
        asm("sub", offset, offset, 1)
        asm("add", limit, offset, offset)
        asm("add", limit, limit, 1)
        asm("mov", count, 0)
        with loop(asm, words):
            for size in (6, 5, 5):
                asm.comment(
                    f"Take the high parts from {size} coefficients, and count the failures."
                )
                load(asm, words, data[:size])
                for w in data[:size]:
                    quotient(asm, spare, w)
                    asm("asr", spare, spare, POINT)
                    asm("mls", w, spare, step, w)
                    asm("add", w, w, spare, "lsr #31")
                    asm("add", w, w, offset)
                    count_above(asm, w, limit, count)
        return_any(asm, count)


def hints(asm: Assembly) -> None:
    bits = "r3"
    with asm.function("pqlab_round23_hints_m3", contracts.ROUND23["hints"], QUOTIENT_ROLES):
        asm("push", SAVE)
        for _ in each_gamma2(asm, "r3"):
            asm("b", "3f")
        asm.label("3")
        hint_loop(asm, bits, lambda w: quotient(asm, w, w), POINT)


def outputs() -> dict[str, str]:
    asm = Assembly("m3")
    for write in (pack_high, exceeds, low_exceeds, add_half, hints):
        write(asm)
    return {"kernels/cortex_m3/round23.S": asm.text()}
