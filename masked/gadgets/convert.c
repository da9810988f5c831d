#include "masked/gadgets/convert.h"

#ifdef __ARM_FEATURE_DSP
#include <arm_acle.h>
#endif

#include "kernels/ct.h"
#include "masked/gadgets/gates.h"
#include "masked/gadgets/modular.h"

enum {
    MAX_BITS = 14,
    CARRY = PQLAB_SHARE_PLANES - 1, /* a plane that no value reaches */
    /* The true sum lies at least 1 / (2 * 3329), or 1.23 units of 2^-13, past where rounding
     * changes. Cutting both shares short gives a whole number of units, less than 2 lower, and the
     * rounded factor of `scale` moves that by at most 0.22. */
    FRACTION_BITS = 13,
};

pqlab_status pqlab_masked_ripple(pqlab_masked_poly *poly, unsigned bits, uint32_t *carry,
                                 const pqlab_random *masks) {
    pqlab_plane fresh[MAX_BITS];
    const pqlab_status status = pqlab_masked_draw(fresh, bits * sizeof *fresh, masks);
    for (size_t bit = 0; bit < bits && status == PQLAB_OK; bit++) {
        pqlab_masked_add_shares(poly->share[0].plane[bit], carry, fresh[bit]);
    }
    pqlab_wipe(fresh, bits * sizeof *fresh);
    return status;
}

PQLAB_PHASE void start_sum(pqlab_share *share) {
    pqlab_share_to_planes(share, PQLAB_SHARE_PLANES);
    pqlab_wipe(share->plane[CARRY], sizeof(pqlab_plane));
}

PQLAB_PHASE void drop_planes(pqlab_share *share, unsigned dropped, unsigned kept) {
    pqlab_planes_copy(share->plane[0], share->plane[dropped], kept);
}

pqlab_status pqlab_masked_truncate(pqlab_masked_poly *poly, unsigned bits, unsigned kept,
                                   const pqlab_random *masks) {
    PQLAB_RUN(start_sum(&poly->share[0]));
    PQLAB_RUN(start_sum(&poly->share[1]));
    PQLAB_TRY(pqlab_masked_ripple(poly, bits, poly->share[0].plane[CARRY], masks));
    PQLAB_RUN(drop_planes(&poly->share[0], bits - kept, kept));
    PQLAB_RUN(drop_planes(&poly->share[1], bits - kept, kept));
    return PQLAB_OK;
}

/* addend + floor(factor a / 2^16), for the signed lower and upper half a of `pair`. */
#ifdef __ARM_FEATURE_DSP
#define TIMES_LOW(factor, pair, addend) (uint32_t) __smlawb(factor, (int32_t)(pair), addend)
#define TIMES_HIGH(factor, pair, addend) (uint32_t) __smlawt(factor, (int32_t)(pair), addend)
#else
#define TIMES_LOW(factor, pair, addend)                                                            \
    (uint32_t)(((int64_t)(factor) * (int16_t)(pair) >> 16) + (addend))
#define TIMES_HIGH(factor, pair, addend) TIMES_LOW(factor, (pair) >> 16, addend)
#endif

/* Splits share * 2^kept / 3329 + halves / 2 into its whole part and its fraction. */
PQLAB_PHASE void scale(pqlab_share *share, pqlab_share *fraction, unsigned kept, uint32_t halves) {
    const uint32_t reciprocal = UINT32_C(2642262848); /* floor(2^43 / 3329) */
    const int32_t factor =
        (int32_t)(((reciprocal >> (13 - kept)) + 1) / 2); /* 2^(29 + kept) / 3329 */
    const int32_t addend = (int32_t)halves << (FRACTION_BITS - 1);
    const uint32_t whole_bits = ((1U << kept) - 1) * PQLAB_BOTH;
#pragma GCC unroll 8
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        const uint32_t low = TIMES_LOW(factor, share->pair[i], addend);
        const uint32_t high = TIMES_HIGH(factor, share->pair[i], addend);
        fraction->pair[i] = (low & 0xffff) | high << 16;
        share->pair[i] =
            ((low >> FRACTION_BITS & 0xffff) | high >> FRACTION_BITS << 16) & whole_bits;
    }
}

pqlab_status pqlab_masked_compress(pqlab_masked_poly *poly, unsigned kept,
                                   const pqlab_random *masks) {
    pqlab_masked_poly fraction;
    uint32_t *carry = fraction.share[0].plane[CARRY];
    PQLAB_RUN(scale(&poly->share[0], &fraction.share[0], kept, 1));
    PQLAB_RUN(scale(&poly->share[1], &fraction.share[1], kept, 0));
    PQLAB_EACH_SHARE(i, pqlab_share_to_planes(&poly->share[i], kept));
    PQLAB_EACH_SHARE(i, start_sum(&fraction.share[i]));
    pqlab_status status = pqlab_masked_ripple(&fraction, FRACTION_BITS, carry, masks);
    if (status == PQLAB_OK) {
        status = pqlab_masked_ripple(poly, kept, carry, masks);
    }
    pqlab_wipe(&fraction, sizeof fraction);
    return status;
}
