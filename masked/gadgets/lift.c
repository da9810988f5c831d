/* With a mask r, and s = 3 + 2 b_1,
 *
 *     factor (b_0 ^ b_1) = (4 factor b_0 - s (factor b_0 + r)) + (factor b_1 + s r).
 *
 * Multiplying by s permutes 0..m-1, so s (factor b_0 + r) is uniform whatever the bits are. It may
 * join either share in a phase, as long as r stays away.
 *
 * A sign in the place of s would do as well at first order. But a sign, or a mask that chooses, is
 * a word of all ones or all zeros, from which one trace gives the share. 3 and 5 weigh the same. */
#include "masked/gadgets/lift.h"

#include "kernels/ct.h"
#include "masked/gadgets/modular.h"

typedef struct {
    uint32_t factor;
    uint32_t offset;
    uint32_t modulus;
    uint32_t reciprocal; /* of the modulus, in units of 2^-32 */
} constants;

static inline uint32_t bits_of(uint32_t pair) {
    return pair & PQLAB_BOTH;
}

static inline uint32_t numbers_of(uint32_t pair) {
    return (pair & ~PQLAB_BOTH) >> 1;
}

/* For a value below 2^16: the fraction of value / m, times m. */
static inline uint32_t reduce(uint32_t value, const constants *c) {
    const uint32_t fraction = value * c->reciprocal;
    return (uint32_t)((uint64_t)fraction * c->modulus >> 32);
}

/* s times each half of `pair`, plus that half of `addend`, reduced. */
static inline uint32_t scale(uint32_t pair, uint32_t bits, uint32_t addend, const constants *c) {
    const uint32_t s = pqlab_ct_barrier(3 * PQLAB_BOTH + 2 * bits);
    const uint32_t low = (uint32_t)((int16_t)pair * (int16_t)s) + (addend & 0xffff);
    const uint32_t high = (uint32_t)((int16_t)(pair >> 16) * (int16_t)(s >> 16)) + (addend >> 16);
    return reduce(low, c) | reduce(high, c) << 16;
}

/* Share 0 and r. Turns the random words into masks. */
PQLAB_PHASE void hide_bits(pqlab_share *hidden, pqlab_share *mask, const pqlab_share *share0,
                           const constants *given) {
    const constants c = *given;
#pragma GCC unroll 2
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        const uint32_t bits = bits_of(share0->pair[i]);
        const uint32_t r = pqlab_pair_mask(mask->pair[i], c.modulus);
        mask->pair[i] = r;
        hidden->pair[i] = pqlab_pair_reduce(r + c.factor * bits, c.modulus);
    }
}

/* Share 1, without r. */
PQLAB_PHASE void scale_hidden(pqlab_share *hidden, const pqlab_share *share1,
                              const constants *given) {
    const constants c = *given;
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        hidden->pair[i] = scale(hidden->pair[i], bits_of(share1->pair[i]), 0, &c);
    }
}

/* Share 0, without r. */
PQLAB_PHASE void finish_share0(pqlab_share *share0, const pqlab_share *hidden,
                               const constants *given) {
    const constants c = *given;
    const uint32_t fourfold = reduce(4 * c.factor, &c);
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        const uint32_t pair = share0->pair[i];
        const uint32_t sum =
            numbers_of(pair) + fourfold * bits_of(pair) + c.modulus * PQLAB_BOTH - hidden->pair[i];
        share0->pair[i] = reduce(sum & 0xffff, &c) | reduce(sum >> 16, &c) << 16;
    }
}

/* Share 1 and r. */
PQLAB_PHASE void finish_share1(pqlab_share *share1, const pqlab_share *mask,
                               const constants *given) {
    const constants c = *given;
    const uint32_t base = (c.modulus - c.offset) * PQLAB_BOTH;
#pragma GCC unroll 2
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        const uint32_t bits = bits_of(share1->pair[i]);
        const uint32_t rest = base - numbers_of(share1->pair[i]) + c.factor * bits;
        share1->pair[i] = scale(mask->pair[i], bits, rest, &c);
    }
}

pqlab_status pqlab_masked_lift(pqlab_masked_poly *poly, uint32_t factor, uint32_t offset,
                               uint32_t modulus, const pqlab_random *masks) {
    const constants c = {factor, offset, modulus, pqlab_reciprocal(modulus, 32)};
    pqlab_share mask;
    pqlab_share hidden;
    const pqlab_status status = pqlab_masked_draw(&mask, sizeof mask, masks);
    if (status == PQLAB_OK) {
        PQLAB_RUN(hide_bits(&hidden, &mask, &poly->share[0], &c));
        PQLAB_RUN(scale_hidden(&hidden, &poly->share[1], &c));
        PQLAB_RUN(finish_share0(&poly->share[0], &hidden, &c));
        PQLAB_RUN(finish_share1(&poly->share[1], &mask, &c));
    }
    pqlab_wipe(&mask, sizeof mask);
    pqlab_wipe(&hidden, sizeof hidden);
    return status;
}
