/* Decompose and the norm checks of ML-DSA (FIPS 204, sections 7.4 and 2.3), on signed residues.
 *
 * gamma2 is (Q - 1) / 88 or (Q - 1) / 32. A residue w may be anything up to PQLAB_ROUND23_INPUT in
 * size, which covers the output of the inverse NTT with c s2 and c t0 added. Its high part is then
 * w / (2 gamma2), rounded with ties toward zero, mod 44 or 16: no reduction mod Q comes first, and
 * the standard's special case needs no test.
 *
 * What may leak: gamma2, bounds and `half`. No branch or address depends on the data.
 * What may alias: nothing. Byte buffers need no alignment.
 */
#ifndef PQLAB_KERNELS_ROUND23_H
#define PQLAB_KERNELS_ROUND23_H

#include "kernels/ct.h"
#include "kernels/multiply.h"
#include "kernels/ntt23.h"

enum {
    PQLAB_ROUND23_GAMMA2_88 = (PQLAB_NTT23_Q - 1) / 88,
    PQLAB_ROUND23_GAMMA2_32 = (PQLAB_NTT23_Q - 1) / 32,
    PQLAB_ROUND23_INPUT = 7 * PQLAB_NTT23_Q / 8,
    /* A pair of small numbers is first + 2^PAIR_SHIFT second, each below 2^(PAIR_SHIFT - 1). */
    PQLAB_ROUND23_PAIR_SHIFT = 10,
};

/* The high part before it is taken mod 44 or 16. The reciprocal errs low, which breaks the ties. */
static inline int32_t pqlab_round23_quotient(int32_t w, int32_t gamma2) {
#if defined(PQLAB_BACKEND_CORTEX_M3) || !PQLAB_LONG_MULTIPLY
    /* No long product. With the ties moved to one side, no step falls within a run of 2^8. */
    const int32_t scale = gamma2 == PQLAB_ROUND23_GAMMA2_88
                              ? (int32_t)((INT64_C(1) << 32) / PQLAB_ROUND23_GAMMA2_88)
                              : (int32_t)((INT64_C(1) << 32) / PQLAB_ROUND23_GAMMA2_32);
    return ((1 << 24) - (scale >> 1) - ((pqlab_ct_sign(w) - w) >> 8) * scale) >> 25;
#else
    const int32_t reciprocal = gamma2 == PQLAB_ROUND23_GAMMA2_88
                                   ? (int32_t)((INT64_C(1) << 47) / PQLAB_ROUND23_GAMMA2_88)
                                   : (int32_t)((INT64_C(1) << 47) / PQLAB_ROUND23_GAMMA2_32);
    return ((int32_t)((int64_t)w * reciprocal >> 32) + (1 << 15)) >> 16;
#endif
}

/* LowBits. Below zero, adding Q adds a whole number of steps and one. */
static inline int32_t pqlab_round23_low(int32_t w, int32_t gamma2) {
    const int32_t quotient = pqlab_round23_quotient(w, gamma2);
    return w - 2 * gamma2 * quotient - (quotient >> 31);
}

/* HighBits. */
static inline int32_t pqlab_round23_high(int32_t w, int32_t gamma2) {
    const int32_t quotient = pqlab_round23_quotient(w, gamma2);
    return quotient + (pqlab_ct_sign(quotient) & (gamma2 == PQLAB_ROUND23_GAMMA2_88 ? 44 : 16));
}

/* w1Encode (algorithm 28) of the high parts: 192 or 128 bytes. */
PQLAB_KERNEL(void, pqlab_round23_pack_high, (uint8_t out[], const int32_t w[256], int32_t gamma2));
#define pqlab_round23_pack_high PQLAB_CHOOSE(pqlab_round23_pack_high)

/* 1 if some |a[i]| is at least `bound`. Both are below 2^30, and `bound` is positive. */
PQLAB_KERNEL(uint32_t, pqlab_round23_exceeds, (const int32_t a[256], int32_t bound));
#define pqlab_round23_exceeds PQLAB_CHOOSE(pqlab_round23_exceeds)

/* Adds the first (`half` 0) or second (1) number of each pair to a. */
PQLAB_KERNEL(void, pqlab_round23_add_half, (int32_t a[256], const int32_t pairs[256], size_t half));
#define pqlab_round23_add_half PQLAB_CHOOSE(pqlab_round23_add_half)

/* 1 if some low part is at least `bound` in size, which is 1 to gamma2 - 1. */
PQLAB_KERNEL(uint32_t, pqlab_round23_low_exceeds,
             (const int32_t w[256], int32_t gamma2, int32_t bound));
#define pqlab_round23_low_exceeds PQLAB_CHOOSE(pqlab_round23_low_exceeds)

/* MakeHint (algorithm 39): bit i of `bits` tells whether w[i] + change[i] and w[i] differ in their
 * high parts. Both lie within the input bound, and |change[i]| is below 2^18. */
PQLAB_KERNEL(void, pqlab_round23_hints,
             (uint32_t bits[8], const int32_t w[256], const int32_t change[256], int32_t gamma2));
#define pqlab_round23_hints PQLAB_CHOOSE(pqlab_round23_hints)

#endif
