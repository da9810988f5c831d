/* HighBits(w) is steps w / Q, rounded, mod steps. Each share is scaled alone. The gates add the two
 * fractions for their carry, and a lift adds that to the two whole parts. */
#include "masked/gadgets/high_bits.h"

#include "kernels/ct.h"
#include "masked/gadgets/convert.h"
#include "masked/gadgets/lift.h"

enum {
    N = PQLAB_WIDE_N,
    DIGIT_BITS = 13,
    /* The true sum lies at least 1 / (2 Q), or 4.004 units of 2^-26, past where rounding changes.
     * Each share loses less than 2 units. */
    FRACTION_BITS = 2 * DIGIT_BITS,
    CARRY = PQLAB_SHARE_PLANES - 1,
};

#define RECIPROCAL(steps) ((uint32_t)(((uint64_t)(steps) << (FRACTION_BITS + 23)) / PQLAB_WIDE_Q))

/* steps a / Q in units of 2^-26, and for share 0 one half more. */
static inline uint32_t scaled(int32_t a, uint32_t steps, size_t share) {
    const uint32_t reciprocal = steps == 16 ? RECIPROCAL(16) : RECIPROCAL(44);
    const uint32_t raised = (uint32_t)pqlab_wide_reduce(a) << 9;
    return (uint32_t)((uint64_t)raised * reciprocal >> 32) +
           (uint32_t)((1 - share) << (FRACTION_BITS - 1));
}

PQLAB_PHASE void take_fraction(pqlab_share *low, pqlab_share *high, const int32_t *w,
                               uint32_t steps, size_t share) {
#pragma GCC unroll 2
    for (size_t i = 0; i < N; i++) {
        const uint32_t value = scaled(w[i], steps, share);
        low->coefficient[i] = (uint16_t)value;
        high->coefficient[i] = (uint16_t)(value >> DIGIT_BITS);
    }
}

PQLAB_PHASE void to_planes(pqlab_share *low, pqlab_share *high) {
    pqlab_share_to_planes(low, PQLAB_SHARE_PLANES);
    pqlab_share_to_planes(high, PQLAB_SHARE_PLANES);
    pqlab_wipe(high->plane[CARRY], sizeof(pqlab_plane));
}

/* The lift subtracts share 1's number, so that one is negated. */
PQLAB_PHASE void take_whole(pqlab_share *out, const uint32_t *carry, const int32_t *w,
                            uint32_t steps, size_t share) {
    pqlab_planes_copy(out->pair, carry, 1);
    pqlab_share_from_planes(out, 1);
#pragma GCC unroll 2
    for (size_t i = 0; i < N; i++) {
        const uint32_t whole = scaled(w[i], steps, share) >> FRACTION_BITS;
        out->coefficient[i] |= (uint16_t)(2 * (share ? steps - whole : whole));
    }
}

/* Not inlined, so that its buffer does not add to the lift's. */
__attribute__((noinline)) static pqlab_status add_fractions(pqlab_masked_poly *out,
                                                            pqlab_masked_wide w, uint32_t steps,
                                                            const pqlab_random *masks) {
    pqlab_masked_poly high;
    uint32_t *carry = high.share[0].plane[CARRY];
    PQLAB_EACH_SHARE(i, take_fraction(&out->share[i], &high.share[i], w.share[i], steps, i));
    PQLAB_EACH_SHARE(i, to_planes(&out->share[i], &high.share[i]));
    pqlab_status status = pqlab_masked_ripple(out, DIGIT_BITS, carry, masks);
    if (status == PQLAB_OK) {
        status = pqlab_masked_ripple(&high, DIGIT_BITS, carry, masks);
    }
    PQLAB_EACH_SHARE(i,
                     take_whole(&out->share[i], high.share[i].plane[CARRY], w.share[i], steps, i));
    pqlab_wipe(&high, sizeof high);
    return status;
}

pqlab_status pqlab_masked_high_bits(pqlab_masked_poly *out, pqlab_masked_wide w, uint32_t steps,
                                    const pqlab_random *masks) {
    PQLAB_TRY(add_fractions(out, w, steps, masks));
    return pqlab_masked_lift(out, 1, 0, steps, masks);
}
