/* The method and the four phases are those of lift.c. The output is the only buffer: share 1 holds
 * the mask r, and share 0 holds factor b_0 + r. */
#include "masked/gadgets/lift32.h"

#include "kernels/ct.h"

enum { N = 2 * PQLAB_SHARE_PAIRS };

/* From -modulus..modulus-1 to 0..modulus-1. */
static inline int32_t unwrap(uint32_t value, uint32_t modulus) {
    return (int32_t)(value + pqlab_ct_barrier(value >> 31) * modulus);
}

/* Share 0 and r. Share 1 arrives with 32 random bits for each mask, and the upper half of share 0
 * with 16 more. */
PQLAB_PHASE void hide_bits(pqlab_masked_poly32 *out, const pqlab_share *share0, uint32_t factor,
                           uint32_t modulus) {
    int32_t *hidden = out->share[0];
    int32_t *mask = out->share[1];
#pragma GCC unroll 2
    for (size_t i = 0; i < N / 2; i++, hidden += 2, mask += 2) {
        const uint32_t lows = (uint32_t)out->share[0][N / 2 + i];
        const uint32_t pair = share0->pair[i];
        const uint32_t first = pqlab_word_mask((uint32_t)mask[0], lows << 16, modulus);
        const uint32_t second = pqlab_word_mask((uint32_t)mask[1], lows & 0xffff0000, modulus);
        mask[0] = (int32_t)first;
        mask[1] = (int32_t)second;
        hidden[0] = unwrap(first - modulus + factor * pqlab_ct_barrier(pair & 1), modulus);
        hidden[1] = unwrap(second - modulus + factor * pqlab_ct_barrier(pair >> 16 & 1), modulus);
    }
}

/* All ones if the coefficient's bit is set. */
static inline uint32_t chosen_by(uint32_t coefficient) {
    return pqlab_ct_barrier(0U - (coefficient & 1));
}

/* Share 1, without r. */
PQLAB_PHASE void flip_bits(int32_t *hidden, const pqlab_share *share1, uint32_t modulus) {
#pragma GCC unroll 8
    for (size_t i = 0; i < N; i++) {
        const uint32_t chosen = chosen_by(share1->coefficient[i]);
        hidden[i] = (int32_t)(((uint32_t)hidden[i] ^ chosen) + (modulus & chosen));
    }
}

/* Share 0, without r. */
PQLAB_PHASE void finish_share0(int32_t *hidden, const pqlab_share *share0) {
#pragma GCC unroll 8
    for (size_t i = 0; i < N; i++) {
        hidden[i] += share0->coefficient[i] >> 1;
    }
}

/* Share 1 and r. */
PQLAB_PHASE void finish_share1(int32_t *mask, const pqlab_share *share1, uint32_t factor,
                               uint32_t offset) {
#pragma GCC unroll 8
    for (size_t i = 0; i < N; i++) {
        const uint32_t coefficient = share1->coefficient[i];
        const uint32_t chosen = chosen_by(coefficient);
        const uint32_t taken = ((uint32_t)mask[i] ^ chosen) + (coefficient >> 1) + offset;
        mask[i] = (int32_t)((factor & chosen) - taken);
    }
}

pqlab_status pqlab_masked_lift32(pqlab_masked_poly32 *out, const pqlab_masked_poly *in,
                                 uint32_t factor, uint32_t offset, uint32_t modulus,
                                 const pqlab_random *masks) {
    PQLAB_TRY(pqlab_masked_draw(out->share[1], sizeof out->share[1], masks));
    PQLAB_TRY(pqlab_masked_draw(out->share[0] + N / 2, sizeof out->share[0] / 2, masks));
    PQLAB_RUN(hide_bits(out, &in->share[0], factor, modulus));
    PQLAB_RUN(flip_bits(out->share[0], &in->share[1], modulus));
    PQLAB_RUN(finish_share0(out->share[0], &in->share[0]));
    PQLAB_RUN(finish_share1(out->share[1], &in->share[1], factor, offset));
    return PQLAB_OK;
}
