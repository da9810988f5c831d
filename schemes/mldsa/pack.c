#include "schemes/mldsa/pack.h"

#include "kernels/bits.h"
#include "kernels/ct.h"

enum { T0_TOP = 1 << (PQLAB_MLDSA_T0_BITS - 1) };

/* Fields hold top - a (algorithm 17). */
PQLAB_TEMPLATE void pack(uint8_t *out, const int32_t *a, size_t width, int32_t top) {
    PQLAB_ROLLED
    for (size_t run = 0; run < PQLAB_BITS_RUNS; run++, out += 4 * width, a += PQLAB_BITS_RUN) {
        uint32_t word = 0;
        PQLAB_UNROLLED
        for (size_t i = 0; i < PQLAB_BITS_RUN; i++) {
            pqlab_bits_put(out, &word, i, width, (uint32_t)(top - a[i]));
        }
    }
}

/* Gives top - 2^shift field. */
PQLAB_TEMPLATE void unpack(int32_t *a, const uint8_t *in, size_t width, int32_t top,
                           unsigned shift) {
    PQLAB_ROLLED
    for (size_t run = 0; run < PQLAB_BITS_RUNS; run++, in += 4 * width, a += PQLAB_BITS_RUN) {
        uint32_t words[PQLAB_BITS_RUN];
        pqlab_bits_load(words, in, width);
        PQLAB_UNROLLED
        for (size_t i = 0; i < PQLAB_BITS_RUN; i++) {
            const uint32_t field = pqlab_bits_field(words, i, width) & ((1U << width) - 1);
            a[i] = top - (int32_t)(field << shift);
        }
    }
}

void pqlab_mldsa_pack_short(const pqlab_mldsa_parameters *p, uint8_t *out,
                            const pqlab_mldsa_poly s) {
    if (p->eta == 2) {
        pack(out, s, 3, 2);
    } else {
        pack(out, s, 4, 4);
    }
}

void pqlab_mldsa_unpack_short(const pqlab_mldsa_parameters *p, pqlab_mldsa_poly s,
                              const uint8_t *in) {
    if (p->eta == 2) {
        unpack(s, in, 3, 2, 0);
    } else {
        unpack(s, in, 4, 4, 0);
    }
}

/* A field exceeds 2 eta when its top bit and any other are set. Eight fields go at a time; the last
 * load of three-bit fields reaches a byte into t0, which the mask drops. */
uint32_t pqlab_mldsa_secret_is_malformed(const pqlab_mldsa_parameters *p,
                                         const uint8_t *secret_key) {
    const size_t width = p->short_bytes / 32;
    const uint32_t tops = p->eta == 2 ? 044444444 : 0x88888888;
    const uint8_t *end = secret_key + pqlab_mldsa_t0_at(p, 0);
    uint32_t excess = 0;
    for (const uint8_t *in = secret_key + pqlab_mldsa_short_at(p, 0); in < end; in += width) {
        const uint32_t fields = pqlab_load32(in);
        excess |= fields & ((fields & ~tops) + ~tops);
    }
    return pqlab_ct_nonzero(excess & tops);
}

void pqlab_mldsa_pack_t(uint8_t *t1_out, uint8_t *t0_out, pqlab_mldsa_poly t) {
    int32_t *a = t;
    PQLAB_ROLLED
    for (size_t run = 0; run < PQLAB_BITS_RUNS; run++, a += PQLAB_BITS_RUN) {
        uint32_t word = 0;
        PQLAB_UNROLLED
        for (size_t i = 0; i < PQLAB_BITS_RUN; i++) {
            a[i] += PQLAB_MLDSA_Q & (a[i] >> 31);
            pqlab_bits_put(t1_out + run * 4 * PQLAB_MLDSA_T1_BITS, &word, i, PQLAB_MLDSA_T1_BITS,
                           (uint32_t)(a[i] + T0_TOP - 1) >> PQLAB_MLDSA_T0_BITS);
        }
    }
    pack(t0_out, t, PQLAB_MLDSA_T0_BITS, T0_TOP);
}

void pqlab_mldsa_unpack_t0(pqlab_mldsa_poly t0, const uint8_t *in) {
    unpack(t0, in, PQLAB_MLDSA_T0_BITS, T0_TOP, 0);
}

void pqlab_mldsa_unpack_minus_t1(pqlab_mldsa_poly out, const uint8_t *in) {
    unpack(out, in, PQLAB_MLDSA_T1_BITS, 0, PQLAB_MLDSA_T0_BITS);
}

void pqlab_mldsa_pack_z(const pqlab_mldsa_parameters *p, uint8_t *out, const pqlab_mldsa_poly z) {
    if (p->gamma1 == 1 << 17) {
        pack(out, z, 18, 1 << 17);
    } else {
        pack(out, z, 20, 1 << 19);
    }
}

void pqlab_mldsa_unpack_z(const pqlab_mldsa_parameters *p, pqlab_mldsa_poly z, const uint8_t *in) {
    if (p->gamma1 == 1 << 17) {
        unpack(z, in, 18, 1 << 17, 0);
    } else {
        unpack(z, in, 20, 1 << 19, 0);
    }
}
