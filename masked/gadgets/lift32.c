/* The method and the four phases are those of lift.c. The output is the only buffer: share 1 holds
 * the mask r, and share 0 holds factor b_0 + r. */
#include "masked/gadgets/lift32.h"

#include "kernels/ct.h"
#include "masked/gadgets/modular.h"

enum { N = 2 * PQLAB_SHARE_PAIRS };

/* value / modulus is the high word of value * reciprocal, shifted right. */
typedef struct {
    uint32_t modulus;
    uint32_t reciprocal;
    unsigned shift;
} divisor;

/* For a value below 2^31. */
static inline uint32_t reduce(uint32_t value, const divisor *d) {
    return value - d->modulus * ((uint32_t)((uint64_t)value * d->reciprocal >> 32) >> d->shift);
}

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

static inline uint32_t bit_of(uint32_t coefficient) {
    return pqlab_ct_barrier(coefficient & 1);
}

/* s times `value`, reduced. */
static inline uint32_t scale(int32_t value, uint32_t bit, const divisor *d) {
    return reduce((uint32_t)value * pqlab_ct_barrier(3 + 2 * bit), d);
}

/* Share 1, without r. */
PQLAB_PHASE void scale_hidden(int32_t *hidden, const pqlab_share *share1, const divisor *given) {
    const divisor d = *given;
#pragma GCC unroll 8
    for (size_t i = 0; i < N; i++) {
        hidden[i] = (int32_t)scale(hidden[i], bit_of(share1->coefficient[i]), &d);
    }
}

/* Share 0, without r. */
PQLAB_PHASE void finish_share0(int32_t *hidden, const pqlab_share *share0, uint32_t fourfold) {
#pragma GCC unroll 8
    for (size_t i = 0; i < N; i++) {
        const uint32_t coefficient = share0->coefficient[i];
        hidden[i] = (int32_t)((coefficient >> 1) + fourfold * bit_of(coefficient)) - hidden[i];
    }
}

/* Share 1 and r. */
PQLAB_PHASE void finish_share1(int32_t *mask, const pqlab_share *share1, uint32_t factor,
                               uint32_t offset, const divisor *given) {
    const divisor d = *given;
    const uint32_t base = 0U - d.modulus - offset;
#pragma GCC unroll 4
    for (size_t i = 0; i < N; i++) {
        const uint32_t coefficient = share1->coefficient[i];
        const uint32_t bit = bit_of(coefficient);
        mask[i] = (int32_t)(scale(mask[i], bit, &d) + (base + factor * bit) - (coefficient >> 1));
    }
}

pqlab_status pqlab_masked_lift32(pqlab_masked_poly32 *out, const pqlab_masked_poly *in,
                                 uint32_t factor, uint32_t offset, uint32_t modulus,
                                 const pqlab_random *masks) {
    const unsigned shift = 31 - (unsigned)__builtin_clz(modulus - 1);
    const divisor d = {modulus, pqlab_reciprocal(modulus, 32 + shift), shift};
    PQLAB_TRY(pqlab_masked_draw(out->share[1], sizeof out->share[1], masks));
    PQLAB_TRY(pqlab_masked_draw(out->share[0] + N / 2, sizeof out->share[0] / 2, masks));
    PQLAB_RUN(hide_bits(out, &in->share[0], factor, modulus));
    PQLAB_RUN(scale_hidden(out->share[0], &in->share[1], &d));
    PQLAB_RUN(finish_share0(out->share[0], &in->share[0], reduce(4 * factor, &d)));
    PQLAB_RUN(finish_share1(out->share[1], &in->share[1], factor, offset, &d));
    return PQLAB_OK;
}
