#include "masked/gadgets/convert.h"

#include "kernels/ct.h"
#include "masked/gadgets/gates.h"
#include "masked/gadgets/modular.h"
#include "masked/gadgets/scale.h"
#include "masked/gadgets/tape.h"

enum {
    CARRY = PQLAB_SHARE_PLANES - 1, /* a plane that no value reaches */
    /* The true sum lies at least 1 / (2 * 3329), or 1.23 units of 2^-13, past where rounding
     * changes. Cutting both shares short gives a whole number of units, less than 2 lower, and the
     * rounded factor of `scale` moves that by at most 0.22. */
    FRACTION_BITS = 13,
    LOWER_WHOLE_BITS = PQLAB_SHARE_PLANES - FRACTION_BITS,
};

pqlab_status pqlab_masked_ripple(pqlab_masked_poly *poly, unsigned bits, uint32_t *carry,
                                 const pqlab_random *masks) {
    pqlab_plane own[PQLAB_SHARE_PLANES];
    pqlab_plane *fresh;
    const pqlab_status status = pqlab_masked_borrow(&fresh, own, bits, masks);
    for (size_t bit = 0; bit < bits && status == PQLAB_OK; bit++) {
        pqlab_masked_add_shares(poly->share[0].plane[bit], carry, fresh[bit]);
    }
    if (fresh == own) {
        pqlab_wipe(own, bits * sizeof *own);
    }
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

/* The bits of a scaled share above its lowest 16. */
static unsigned upper_bits(unsigned kept) {
    return kept > LOWER_WHOLE_BITS ? kept - LOWER_WHOLE_BITS : 0;
}

/* Turns the share into the planes of (share + addend) * 2^kept / 3329 + halves / 2, in units of
 * 2^-13. The lowest 16 stay in its place. */
PQLAB_PHASE void scale(pqlab_share *share, pqlab_share *upper, const pqlab_share *addend,
                       unsigned kept, uint32_t halves) {
    const uint32_t reciprocal = UINT32_C(2642262848); /* floor(2^43 / 3329) */
    const pqlab_scaling scaling = {
        .factor = (int32_t)(((reciprocal >> (13 - kept)) + 1) / 2), /* 2^(29 + kept) / 3329 */
        .offset = (int32_t)halves << (FRACTION_BITS - 1),
        .wanted = ((1U << upper_bits(kept)) - 1) * PQLAB_BOTH};
    pqlab_share_scale(share, upper, addend, &scaling);
    pqlab_share_to_planes(share, PQLAB_SHARE_PLANES);
    if (upper_bits(kept) > 0) {
        pqlab_share_to_planes(upper, upper_bits(kept));
    }
    pqlab_wipe(upper->plane[CARRY], sizeof(pqlab_plane));
}

PQLAB_PHASE void keep_whole(pqlab_share *share, const pqlab_share *upper, unsigned kept) {
    pqlab_planes_copy(share->plane[0], share->plane[FRACTION_BITS], kept - upper_bits(kept));
    pqlab_planes_copy(share->plane[LOWER_WHOLE_BITS], upper->plane[0], upper_bits(kept));
}

pqlab_status pqlab_masked_compress_sum(pqlab_masked_poly *poly, const pqlab_masked_poly *addend,
                                       unsigned kept, const pqlab_random *masks) {
    pqlab_masked_poly upper;
    uint32_t *carry = upper.share[0].plane[CARRY];
    if (!addend) {
        pqlab_wipe(&upper, sizeof upper);
        addend = &upper;
    }
    PQLAB_RUN(scale(&poly->share[0], &upper.share[0], &addend->share[0], kept, 1));
    PQLAB_RUN(scale(&poly->share[1], &upper.share[1], &addend->share[1], kept, 0));
    pqlab_status status =
        pqlab_masked_ripple(poly, FRACTION_BITS + kept - upper_bits(kept), carry, masks);
    if (status == PQLAB_OK && upper_bits(kept) > 0) {
        status = pqlab_masked_ripple(&upper, upper_bits(kept), carry, masks);
    }
    PQLAB_EACH_SHARE(i, keep_whole(&poly->share[i], &upper.share[i], kept));
    pqlab_wipe(&upper, sizeof upper);
    return status;
}

pqlab_status pqlab_masked_compress(pqlab_masked_poly *poly, unsigned kept,
                                   const pqlab_random *masks) {
    return pqlab_masked_compress_sum(poly, NULL, kept, masks);
}
