/* Arithmetic shares modulo ML-DSA's Q, a word to a coefficient. A gadget takes any representatives
 * below 2^30 in size, and leaves them in 0..Q-1.
 *
 * What may leak: anything at second order. No branch or address depends on the data.
 * What may alias: nothing.
 */
#ifndef PQLAB_MASKED_GADGETS_WIDE_H
#define PQLAB_MASKED_GADGETS_WIDE_H

#include "kernels/ntt23.h"
#include "masked/gadgets/poly.h"

enum { PQLAB_WIDE_N = 256, PQLAB_WIDE_Q = PQLAB_NTT23_Q };

/* Where the two shares of a polynomial lie. */
typedef struct {
    int32_t *share[2];
} pqlab_masked_wide;

/* From -Q..Q-1 to 0..Q-1. */
static inline int32_t pqlab_wide_raise(int32_t a) {
    return a + (a >> 31 & PQLAB_WIDE_Q);
}

static inline int32_t pqlab_wide_reduce(int32_t a) {
    return pqlab_wide_raise(a - ((a + (1 << 22)) >> 23) * PQLAB_WIDE_Q);
}

/* A mask: the random fraction high.low, times the modulus. With 48 bits it is within
 * modulus / 2^50 of uniform. */
static inline uint32_t pqlab_word_mask(uint32_t high, uint32_t low, uint32_t modulus) {
    return (uint32_t)(((uint64_t)high * modulus + ((uint64_t)low * modulus >> 32)) >> 32);
}

/* Shares the value afresh. Draws 1,536 bytes; if `masks` fails, the value is kept. */
pqlab_status pqlab_masked_wide_refresh(pqlab_masked_wide poly, const pqlab_random *masks);

#endif
