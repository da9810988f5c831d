/* Reductions mod 4591, without a division or a long multiplication. */
#ifndef PQLAB_KERNELS_Q4591_REDUCE_H
#define PQLAB_KERNELS_Q4591_REDUCE_H

#include "kernels/q4591.h"

/* value mod q in 0..q-1, for a value below 2^17. 29235 q is 2^27 + 157. */
static inline int32_t pqlab_q4591_short_residue(uint32_t value) {
    return (int32_t)(value - PQLAB_Q4591 * (value * 29235 >> 27));
}

/* The same for any word. 2^16 is 1262 mod q, and 58469 is 2^28 / q rounded down, so the estimate
 * of the quotient falls short by at most 2. */
static inline int32_t pqlab_q4591_residue(uint32_t word) {
    const uint32_t folded = (word >> 16) * 1262 + (word & 0xffff);
    return pqlab_q4591_short_residue(folded - PQLAB_Q4591 * ((folded >> 12) * 58469 >> 16));
}

/* The centred representative of a value in -2^15..2^15. */
static inline int32_t pqlab_q4591_centre(int32_t value) {
    return pqlab_q4591_short_residue((uint32_t)(value + 8 * PQLAB_Q4591 + PQLAB_Q4591_HALF)) -
           PQLAB_Q4591_HALF;
}

#endif
