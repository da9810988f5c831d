"""The checksum of kernels/ntt25_checksum.h, from the Cortex-M3's two residues a word."""

from codegen.common.asm import Assembly, at
from codegen.common.listing import Roles
from codegen.common.ntt25_checksum import weights
from codegen.common.ntt32_rings import MAX_TERMS, NTT25
from codegen.cortex_m3.ntt25 import FORM, LARGE, RINGS, SMALL
from codegen.cortex_m3.plantard import HALFWORD, HIGH, check_sum, factor, offset, scale
from codegen.cortex_m3.sweep import COUNT, DATA, RETURN, SAVE, TABLE, Ring, advance
from codegen.cortex_m4.saber_check import CHECKSUM_OF_INVERSE


def checksum_of_inverse(asm: Assembly) -> None:
    """Four low halves add up within a halfword, so the carries into the high ones do no harm."""
    at_once = 4
    low, high, small, large, small_weight, large_weight = "r3", "r12", "r4", "r5", "r6", "r7"
    words, spare = ["r8", "r9", "r10", "r11"], "lr"
    assert 4 * MAX_TERMS * (SMALL.q // 2) < HALFWORD
    for ring in RINGS:
        check_sum(ring.q, at_once * 4 * MAX_TERMS * (ring.q // 2) ** 2)

    def reduce(x: str, ring: Ring) -> None:
        """Leaves F times x in its top half."""
        asm.constant(spare, factor(scale(ring.q), ring.q))
        asm("mul", x, x, spare)
        asm("asr", x, x, 16)
        asm("add", x, x, offset(ring.q))
        asm("movw", spare, ring.q)
        asm("mul", x, x, spare)

    roles: Roles = {
        DATA: "the next blocks",
        TABLE: "their weights",
        COUNT: "counts turns",
        (low, high): f"the weighted sums of {at_once} blocks, for each modulus",
        (small, large): "those of all blocks",
        (small_weight, large_weight): "a block's weights",
        tuple(words): "a block",
        spare: "the sum of its low halves, or a constant",
    }
    contract = CHECKSUM_OF_INVERSE._replace(bounds=[FORM, *CHECKSUM_OF_INVERSE.bounds[1:]])
    with asm.function("pqlab_ntt25_checksum_of_inverse_m3", contract, roles):
        asm("push", SAVE)
        asm.constant(TABLE, "pqlab_ntt25_weights_m3")
        asm("mov", small, 0)
        asm("mov", large, 0)
        with asm.repeat(64 // at_once, COUNT):
            for block in range(at_once):
                asm.comment("Add up a block's residues, and weigh them.")
                for index, word in enumerate(words):
                    asm("ldr", word, at(DATA, 16 * block + 4 * index))
                asm("ldrsh", small_weight, at(TABLE, 4 * block))
                asm("ldrsh", large_weight, at(TABLE, 4 * block + 2))
                asm("add", spare, words[0], words[1])
                asm("asr", words[0], words[0], 16)
                for word in words[1:]:
                    asm("add", words[0], words[0], word, HIGH)
                for word in words[2:]:
                    asm("add", spare, spare, word)
                asm("sxth", spare, spare)
                for total, x, weight in (
                    (low, spare, small_weight),
                    (high, words[0], large_weight),
                ):
                    asm("mla" if block else "mul", total, x, weight, *[total] * bool(block))
            asm.comment("Reduce.")
            for total, part, ring in ((small, low, SMALL), (large, high, LARGE)):
                reduce(part, ring)
                asm("add", total, total, part, HIGH)
            advance(asm, DATA, 16 * at_once)
            advance(asm, TABLE, 4 * at_once)
        asm.comment(f"The weights made these u and v of u {LARGE.q} + v {SMALL.q}, over F.")
        reduce(small, SMALL)
        reduce(large, LARGE)
        asm("asr", small, small, 16)
        asm("asr", large, large, 16)
        asm("mul", small, small, spare)
        asm("movw", spare, SMALL.q)
        asm("mla", "r0", large, spare, small)
        asm("pop", RETURN)

    def half(weight: int, ring: Ring) -> int:
        """This core's sums are the negatives of the others', and it reduces twice."""
        value = -weight * pow(scale(ring.q) ** 2 * (NTT25.modulus // ring.q), -1, ring.q)
        return ((value + ring.q // 2) % ring.q - ring.q // 2) % 2**16

    asm.words("pqlab_ntt25_weights_m3", (half(w, SMALL) | half(w, LARGE) << 16 for w in weights()))


def outputs() -> dict[str, str]:
    asm = Assembly("m3")
    checksum_of_inverse(asm)
    return {"kernels/cortex_m3/ntt25_checksum.S": asm.text()}
