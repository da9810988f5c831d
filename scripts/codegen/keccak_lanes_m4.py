"""Conversion between 64-bit lanes and their even and odd bits, for the Cortex-M4.

A bit's place in a pair of words is a 6-bit index. Interleaving rotates that index by one, which is
five exchanges of the bit that selects the word with another: 18 instructions a lane.
"""

from codegen.asm import Assembly, at

DISTANCES = (16, 8, 4, 2, 1)
LOW, HIGH, SPARE = "r3", "r12", "r4"


def exchange(asm: Assembly, distances: tuple[int, ...]) -> tuple[str, str]:
    """For each distance d, swap the odd d-bit fields of LOW with the even ones of HIGH.

    Returns the registers that then hold the two words.
    """
    low, high, spare = LOW, HIGH, SPARE
    for distance in distances:
        if distance == 16:
            asm("pkhbt", spare, low, high, "lsl #16")
            asm("pkhtb", high, high, low, "asr #16")
            low, spare = spare, low
        else:
            asm("eor", spare, high, low, f"lsr #{distance}")
            asm("and", spare, spare, f"#0x{0xFFFFFFFF // (2**distance + 1):08x}")
            asm("eor", high, high, spare)
            asm("eor", low, low, spare, f"lsl #{distance}")
    return low, high


def convert(asm: Assembly, name: str, *, absorb: bool) -> None:
    """r0 is the destination, r1 the source and r2 the count. Bytes may be unaligned: no LDRD."""
    with asm.function(name):
        asm("cbz", "r2", "2f")
        asm("push.n", "{r4-r6}")
        asm.label("1")
        asm("ldr", HIGH, at("r1", 4))
        if absorb:
            asm("ldr", "r5", at("r0"))
            asm("ldr", "r6", at("r0", 4))
        asm("ldr", LOW, at("r1"), 8)
        low, high = exchange(asm, DISTANCES if absorb else DISTANCES[::-1])
        if absorb:
            asm("eor", low, low, "r5")
            asm("eor", high, high, "r6")
        asm("str", high, at("r0", 4))
        asm("str", low, at("r0"), 8)
        asm("subs.n", "r2", 1)
        asm("bne.n", "1b")
        asm("pop.n", "{r4-r6}")
        asm.label("2")
        asm("bx", "lr")


def outputs() -> dict[str, str]:
    asm = Assembly()
    convert(asm, "pqlab_keccak_xor_lanes_m4", absorb=True)
    convert(asm, "pqlab_keccak_extract_lanes_m4", absorb=False)
    return {"kernels/cortex_m4/keccak_lanes.S": asm.text()}
