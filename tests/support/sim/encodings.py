"""Random Thumb encodings, drawn group by group so that rare instructions turn up too."""

# From the encoding tables of the ARMv7-M manual: 0 and 1 are fixed, x is random, and the r of a
# register field are random too, but now and then all ones, which often means "no register".
_WIDE = """
1110 100x x0xx xxxx xx0x xxxx xxxx xxxx
1110 100x x1xx rrrr xxxx xxxx xxxx xxxx
1110 1000 010x xxxx xxxx rrrr 0000 xxxx
1110 1000 110x xxxx xxxx 1111 010x rrrr
1110 1000 1101 rrrr 1111 0000 000x xxxx
1110 101x xxxx rrrr 0xxx rrrr xxxx xxxx
1110 101x xxxx rrrr 0000 rrrr 00xx xxxx
1110 1010 010x 1111 0xxx xxxx xxxx xxxx
1110 1010 010x 1111 0000 xxxx 00xx xxxx
1110 1010 1100 xxxx 0xxx xxxx xxx0 xxxx
1111 0x0x xxxx rrrr 0xxx rrrr xxxx xxxx
1111 0x10 xxx0 rrrr 0xxx xxxx xxxx xxxx
1111 0011 xxx0 rrrr 0xxx xxxx xx0x xxxx
1111 0011 x010 xxxx 0000 xxxx 0000 xxxx
1111 0000 00xx xxxx 1xxx xxxx xxxx xxxx
1111 0000 0000 0000 1x11 1xxx xxxx xxxx
1111 0111 1111 1111 1x11 1xxx xxxx xxxx
1111 0xxx xx00 0000 1000 0xxx xxxx xxxx
1111 0011 1000 xxxx 1000 xx00 0000 00xx
1111 0011 1110 1111 1000 xxxx 0000 0xxx
1111 0011 1011 1111 1000 1111 0xxx 1111
1111 0011 1010 1111 1000 0000 0000 0x00
1111 100x xxxx rrrr rrrr xxxx xxxx xxxx
1111 100x 0xxx xxxx xxxx 1xxx xxxx xxxx
1111 100x 0xxx xxxx xxxx 1110 xxxx xxxx
1111 100x 0xxx xxxx rrrr 0000 00xx xxxx
1111 1010 0xxx xxxx 1111 xxxx 0000 xxxx
1111 1010 0xxx rrrr 1111 xxxx 10xx xxxx
1111 1010 1xxx xxxx 1111 xxxx 0xxx xxxx
1111 1010 1xxx xxxx 1111 xxxx 0xxx xxxx
1111 1010 1xxx xxxx 1111 xxxx 0xxx xxxx
1111 1010 10xx xxxx 1111 xxxx 10xx xxxx
1111 1010 10x1 0011 1111 xxxx 10xx 0011
1111 1011 0xxx xxxx 1111 xxxx 000x xxxx
1111 1011 0xxx xxxx rrrr xxxx 00xx xxxx
1111 1011 0xxx xxxx rrrr xxxx 00xx xxxx
1111 1011 1xxx xxxx xxxx xxxx xxxx xxxx
1111 1011 1xx0 xxxx xxxx xxxx 0000 xxxx
1111 1011 110x xxxx xxxx xxxx 1xxx xxxx
1111 1011 1110 xxxx xxxx xxxx 0110 xxxx
1111 1011 10x1 xxxx 1111 xxxx 1111 xxxx
1110 110x xxxx rrrr xxxx 101x 000x xxxx
1110 1101 0x1x xxxx xxxx 1010 0000 0xxx
1110 110x xx1x 1101 xxxx 101x 0000 xxxx
1110 1101 xx0x rrrr xxxx 101x xxxx xxxx
1110 1100 010x xxxx xxxx 101x 00x1 xxxx
1110 1110 00xx xxxx xxxx 101x x001 0000
1110 1110 1x11 xxxx xxxx 1010 0000 xxxx
1110 1110 1x11 0000 xxxx 1010 01x0 xxxx
111x 1xxx xxxx xxxx xxxx xxxx xxxx xxxx
1111 0xxx xxxx xxxx xxxx xxxx xxxx xxxx
"""
_NARROW = """
0xxx xxxx xxxx xxxx
0xxx xxxx xxxx xxxx
0100 00xx xxxx xxxx
0100 01xx xxxx xxxx
0100 0111 xxxx x000
10xx xxxx xxxx xxxx
1011 xxxx xxxx xxxx
110x xxxx xxxx xxxx
1110 0xxx xxxx xxxx
"""
PATTERNS = [line.split() for line in (_WIDE + _NARROW).splitlines() if line]

_PARALLEL = [
    prefix + operation
    for prefix in ("s", "q", "sh", "u", "uq", "uh")
    for operation in ("add8", "add16", "sub8", "sub16", "asx", "sax")
]
_OTHERS = """
adc add addw adr and asr b bfc bfi bic bl blx bx cbnz cbz clrex clz cmn cmp dmb dsb eor isb ldm
ldmdb ldr ldrb ldrbt ldrd ldrex ldrexb ldrexh ldrh ldrht ldrsb ldrsbt ldrsh ldrsht ldrt lsl lsr mla
mls mov movt movw mrs msr mul mvn nop orn orr pkhbt pkhtb pld pli pop push qadd qdadd qdsub qsub
rbit rev rev16 revsh ror rrx rsb sbc sbfx sdiv sel smlabb smlabt smlad smladx smlal smlalbb smlalbt
smlald smlaldx smlaltb smlaltt smlatb smlatt smlawb smlawt smlsd smlsdx smlsld smlsldx smmla smmlar
smmls smmlsr smmul smmulr smuad smuadx smulbb smulbt smull smultb smultt smulwb smulwt smusd smusdx
ssat ssat16 stm stmdb str strb strbt strd strex strexb strexh strh strht strt sub subw sxtab sxtab16
sxtah sxtb sxtb16 sxth tbb tbh teq tst ubfx udiv umaal umlal umull usad8 usada8 usat usat16 uxtab
uxtab16 uxtah uxtb uxtb16 uxth vldmdb vldmia vldr vmov vpop vpush vstmdb vstmia vstr
"""
MNEMONICS = {*_PARALLEL, *_OTHERS.split()}
"""ARMv7E-M's integer and DSP instructions and the FPU's moves, loads and stores, as Capstone names
them. IT and those that touch the system's state have tests of their own."""


def random_encoding(rng):
    word = 0
    pattern = rng.choice(PATTERNS)
    for nibble in pattern:
        if nibble == "rrrr":
            word = word << 4 | (15 if rng.randrange(4) == 0 else rng.randrange(16))
        else:
            for bit in nibble:
                word = word << 1 | (rng.getrandbits(1) if bit == "x" else int(bit))
    if len(pattern) == 4:
        return word.to_bytes(2, "little")
    return (word >> 16).to_bytes(2, "little") + (word & 0xFFFF).to_bytes(2, "little")
