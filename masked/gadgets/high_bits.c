/* HighBits(w) is steps w / Q, rounded, mod steps. Each share is scaled alone. The gates add the two
 * fractions for their carry, and a lift adds that to the two whole parts. */
#include "masked/gadgets/high_bits.h"

#include "kernels/ct.h"
#include "masked/gadgets/convert.h"
#include "masked/gadgets/lift.h"

enum {
    LOW_BITS = 16,
    HIGH_BITS = 10,
    /* The true sum lies at least 1 / (2 Q), or 4.004 units of 2^-26, past where rounding changes.
     * Each share loses less than 2 units. */
    FRACTION_BITS = LOW_BITS + HIGH_BITS,
    CARRY = PQLAB_SHARE_PLANES - 1,
};

#define RECIPROCAL(steps) ((uint32_t)(((uint64_t)(steps) << (FRACTION_BITS + 23)) / PQLAB_WIDE_Q))

/* A share's whole parts, a byte each. Pair 2 i has the even bytes of word i. */
typedef uint32_t wholes[PQLAB_SHARE_PAIRS / 2];

/* steps a / Q in units of 2^-26, plus `half`. */
static inline uint32_t scaled(int32_t a, uint32_t reciprocal, uint32_t half) {
    const uint32_t raised = (uint32_t)pqlab_wide_reduce(a) << 9;
    return (uint32_t)((uint64_t)raised * reciprocal >> 32) + half;
}

/* Share 0 is raised by one half. */
PQLAB_PHASE void scale(pqlab_share *low, pqlab_share *high, const int32_t *w, uint32_t steps,
                       size_t share) {
    const uint32_t reciprocal = steps == 16 ? RECIPROCAL(16) : RECIPROCAL(44);
    const uint32_t half = (uint32_t)((1 - share) << (FRACTION_BITS - 1));
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++, w += 2) {
        const uint32_t first = scaled(w[0], reciprocal, half);
        const uint32_t second = scaled(w[1], reciprocal, half);
        low->pair[i] = pqlab_wide_lows(first, second);
        high->pair[i] = pqlab_wide_highs(first, second);
    }
}

/* The lift subtracts share 1's number, so that one is negated. */
PQLAB_PHASE void split(pqlab_share *low, pqlab_share *high, wholes whole, uint32_t steps,
                       size_t share) {
    const uint32_t base = (uint32_t)share * 2 * steps * 0x01010101;
    const uint32_t factor = 2 - 4 * (uint32_t)share;
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS / 2; i++) {
        const uint32_t even = high->pair[2 * i] >> HIGH_BITS & 0x003f003f;
        const uint32_t odd = high->pair[2 * i + 1] >> (HIGH_BITS - 8) & 0x3f003f00;
        whole[i] = base + factor * (even | odd);
    }
    pqlab_share_to_planes(low, PQLAB_SHARE_PLANES);
    pqlab_share_to_planes(high, PQLAB_SHARE_PLANES);
    pqlab_wipe(high->plane[CARRY], sizeof(pqlab_plane));
}

PQLAB_PHASE void join(pqlab_share *out, const uint32_t *carry, wholes whole) {
    pqlab_planes_copy(out->pair, carry, 1);
    pqlab_share_from_planes(out, 1);
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS / 2; i++) {
        const uint32_t bytes = whole[i];
        out->pair[2 * i] |= bytes & 0x00ff00ff;
        out->pair[2 * i + 1] |= bytes >> 8 & 0x00ff00ff;
    }
    pqlab_wipe(whole, sizeof(wholes));
}

/* Not inlined, so that its buffers do not add to the lift's. */
__attribute__((noinline)) static pqlab_status add_fractions(pqlab_masked_poly *out,
                                                            pqlab_masked_wide w, uint32_t steps,
                                                            const pqlab_random *masks) {
    pqlab_masked_poly high;
    wholes whole[2];
    uint32_t *carry = high.share[0].plane[CARRY];
    PQLAB_EACH_SHARE(i, scale(&out->share[i], &high.share[i], w.share[i], steps, i));
    PQLAB_EACH_SHARE(i, split(&out->share[i], &high.share[i], whole[i], steps, i));
    pqlab_status status = pqlab_masked_ripple(out, LOW_BITS, carry, masks);
    if (status == PQLAB_OK) {
        status = pqlab_masked_ripple(&high, HIGH_BITS, carry, masks);
    }
    PQLAB_EACH_SHARE(i, join(&out->share[i], high.share[i].plane[CARRY], whole[i]));
    pqlab_wipe(&high, sizeof high);
    return status;
}

pqlab_status pqlab_masked_high_bits(pqlab_masked_poly *out, pqlab_masked_wide w, uint32_t steps,
                                    const pqlab_random *masks) {
    PQLAB_TRY(add_fractions(out, w, steps, masks));
    return pqlab_masked_lift(out, 1, 0, steps, masks);
}
