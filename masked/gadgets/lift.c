/* With a mask r, and N(x) = -1 - x where b_1 is set and x elsewhere,
 *
 *     factor (b_0 ^ b_1) = N(factor b_0 + r) + (factor b_1 - N(r)).
 *
 * N permutes 0..m-1, so N(factor b_0 + r) is uniform whatever the bits are. It may join either
 * share in a phase, as long as r stays away. */
#include "masked/gadgets/lift.h"

#include "kernels/ct.h"
#include "masked/gadgets/modular.h"

typedef struct {
    uint32_t factor;
    uint32_t offset;
    uint32_t modulus;
} constants;

static inline uint32_t bits_of(uint32_t pair) {
    return pair & PQLAB_BOTH;
}

static inline uint32_t numbers_of(uint32_t pair) {
    return (pair & ~PQLAB_BOTH) >> 1;
}

/* N of both halves. */
static inline uint32_t negate_if(uint32_t pair, uint32_t bits, uint32_t modulus) {
    const uint32_t chosen = pqlab_ct_barrier(bits) * 0xffff;
    return (pair ^ chosen) + bits * modulus - (bits << 16);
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
PQLAB_PHASE void flip_bits(pqlab_share *hidden, const pqlab_share *share1, uint32_t modulus) {
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        hidden->pair[i] = negate_if(hidden->pair[i], bits_of(share1->pair[i]), modulus);
    }
}

/* Share 0, without r. */
PQLAB_PHASE void finish_share0(pqlab_share *share0, const pqlab_share *hidden, uint32_t modulus) {
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        share0->pair[i] = pqlab_pair_reduce(numbers_of(share0->pair[i]) + hidden->pair[i], modulus);
    }
}

/* Share 1 and r. */
PQLAB_PHASE void finish_share1(pqlab_share *share1, const pqlab_share *mask,
                               const constants *given) {
    const constants c = *given;
#pragma GCC unroll 2
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        const uint32_t bits = bits_of(share1->pair[i]);
        const uint32_t taken = numbers_of(share1->pair[i]) + c.offset * PQLAB_BOTH +
                               negate_if(mask->pair[i], bits, c.modulus);
        const uint32_t rest = c.modulus * PQLAB_BOTH - pqlab_pair_reduce(taken, c.modulus);
        share1->pair[i] = pqlab_pair_reduce(rest + c.factor * bits, c.modulus);
    }
}

pqlab_status pqlab_masked_lift(pqlab_masked_poly *poly, uint32_t factor, uint32_t offset,
                               uint32_t modulus, const pqlab_random *masks) {
    const constants c = {factor, offset, modulus};
    pqlab_share mask;
    pqlab_share hidden;
    const pqlab_status status = pqlab_masked_draw(&mask, sizeof mask, masks);
    if (status == PQLAB_OK) {
        PQLAB_RUN(hide_bits(&hidden, &mask, &poly->share[0], &c));
        PQLAB_RUN(flip_bits(&hidden, &poly->share[1], modulus));
        PQLAB_RUN(finish_share0(&poly->share[0], &hidden, modulus));
        PQLAB_RUN(finish_share1(&poly->share[1], &mask, &c));
    }
    pqlab_wipe(&mask, sizeof mask);
    pqlab_wipe(&hidden, sizeof hidden);
    return status;
}
