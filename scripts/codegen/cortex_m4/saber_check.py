"""What checks a re-encryption of Saber, for the Cortex-M4 and M3: comparison, and a checksum."""

from codegen.common.asm import Assembly, at, for_both_cores
from codegen.common.listing import REST, Contract, Roles
from codegen.common.ntt32_rings import MAX_TERMS, NTT25
from codegen.cortex_m4.q3329_check import compare_field, packed_words
from codegen.cortex_m4.q3329_frame import Pool, leave, until
from codegen.cortex_m4.q3329_pack import each_width

SAVE = "{r4-r11, lr}"
WIDTHS = (10, 4, 3, 6)
RANGE_BITS = 25
_WORDS = "A polynomial is 256 aligned words."
CHECKSUM_OF_INVERSE = Contract(
    f"Returns the sum of the results of the inverse NTT, mod Q = {NTT25.modulus}.",
    [_WORDS, f"In: a sum of up to {MAX_TERMS} products. Out: at most 8 Q in size."],
)


def mismatch(asm: Assembly) -> None:
    contract = Contract(
        "Returns 0 if `packed` holds the rounded coefficients of a, and else not 0.",
        [_WORDS, "width is 3, 4, 6 or 10, and there are 32 width bytes, which need no alignment."],
    )
    roles: Roles = {
        "r2": "the end of a",
        REST: "coefficients, words of the packed fields, and bits of the message",
    }
    with asm.function(f"pqlab_saber_mismatch_{asm.core}", contract, roles):
        asm("push", SAVE)
        pool = Pool(4)
        differs = pool.constant(asm, 0, "the differences, among bits that do not count")
        for width in each_width(asm, "saber_mismatch", WIDTHS):
            has_message = width != WIDTHS[0]
            low, batch = (10 - width, 4) if has_message else (3, 7)
            flips, flip = (pool.take(), pool.take()) if has_message else ("", "")
            asm("add", "r2", "r1", 1024)
            with until(asm, "r1", "r2"):
                words, word = packed_words(asm, pool, width), ""
                if has_message:
                    asm("ldr", flips, at("r3"), 4)
                for first in range(0, 32, batch):
                    asm.comment(f"Round, and compare with fields of width {width}.")
                    values = {i: pool.take() for i in range(first, min(first + batch, 32))}
                    for index, value in values.items():
                        asm("ldr", value, at("r1", 4 * index))
                    for index, value in values.items():
                        asm("add", value, value, 4)
                        if has_message:
                            asm("ubfx", flip, flips, index, 1)
                            asm("eor", value, value, flip, "lsl #9")
                        word = compare_field(asm, pool, words, word, value, index, width, low)
                        asm("orr", differs, differs, value)
                        pool.give(value)
                asm("add", "r1", "r1", 128)
            asm("ubfx", "r0", differs, low, width)
            pool.give(*filter(None, (flips, flip)))
        leave(asm)


def checksum_differs(asm: Assembly) -> None:
    contract = Contract(
        f"Returns 0 if the results add up to `checksum` mod Q = {NTT25.modulus} and each fits in "
        f"{RANGE_BITS} bits, and else not 0.",
        [_WORDS, "In: |checksum| <= 8 Q."],
    )
    total, bits, end = "r1", "r2", "r3"
    roles: Roles = {
        total: "the checksum less the results, mod 2^32",
        bits: "the bits of all results, each raised by half the range",
        end: "the end of the results",
        REST: "eight results",
    }
    with asm.function(f"pqlab_ntt25_checksum_differs_{asm.core}", contract, roles):
        asm("push", SAVE)
        asm("mov", bits, 0)
        asm("add", end, "r0", 1024)
        with until(asm, "r0", end):
            for _ in range(2):
                asm.comment("Eight results.")
                asm("ldm", "r0!", "{r4-r11}")
                for word in (f"r{number}" for number in range(4, 12)):
                    asm("sub", total, total, word)
                    asm("add", word, word, 1 << RANGE_BITS - 1)
                    asm("orr", bits, bits, word)
        asm.comment("An exact division: the quotient is small just if Q divides the difference.")
        asm.constant("r0", -NTT25.negated_inverse)
        asm("mul", total, total, "r0")
        asm("add", total, total, 256)
        asm("lsr", total, total, 9)
        asm("orr", "r0", total, bits, f"lsr #{RANGE_BITS}")
        leave(asm)


def checksum_of_inverse(asm: Assembly) -> None:
    """For the Cortex-M4. The M3 has a form of its own, and so a generator of its own."""
    low, high, table, end = "r2", "r3", "r1", "r12"
    roles: Roles = {
        table: "the next weights",
        (low, high): "the weighted sum",
        end: "the end of the sum",
        REST: "a block and its weight",
    }
    with asm.function("pqlab_ntt25_checksum_of_inverse_m4", CHECKSUM_OF_INVERSE, roles):
        asm("push", "{r4-r8, lr}")
        asm.constant(table, "pqlab_ntt25_weights")
        asm("mov", low, 0)
        asm("mov", high, 0)
        asm("add", end, "r0", 1024)
        with until(asm, "r0", end):
            for block in range(8):
                asm.comment("Add up a block, and weigh it.")
                for index in range(4):
                    asm("ldr", f"r{4 + index}", at("r0", 16 * block + 4 * index))
                asm("ldr", "r8", at(table), 4)
                for word in ("r5", "r6", "r7"):
                    asm("add", "r4", "r4", word)
                asm("smlal", low, high, "r4", "r8")
            asm("add", "r0", "r0", 128)
        asm.comment("Montgomery's reduction.")
        asm.constant("r4", NTT25.negated_inverse)
        asm.constant("r5", NTT25.modulus)
        asm("mul", "r4", "r4", low)
        asm("smlal", low, high, "r4", "r5")
        asm("mov", "r0", high)
        asm("pop", "{r4-r8, pc}")


def kernels(asm: Assembly) -> str:
    mismatch(asm)
    checksum_differs(asm)
    if asm.core == "m4":
        checksum_of_inverse(asm)
    return asm.text()


def outputs() -> dict[str, str]:
    return for_both_cores("saber_check", kernels)
