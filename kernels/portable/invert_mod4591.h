/* Scalars mod 4591 for the division steps, by Plantard's reduction, which needs no long product. */
#ifndef PQLAB_KERNELS_PORTABLE_INVERT_MOD4591_H
#define PQLAB_KERNELS_PORTABLE_INVERT_MOD4591_H

#include <stdint.h>

#include "kernels/ct.h"
#include "kernels/q4591.h"

enum { INVERT_THIRD = (2 * PQLAB_Q4591 + 1) / 3 };

/* a / q mod 2^32. Newton's iteration doubles the four bits in which q is its own inverse. */
static inline uint32_t invert_twist(uint32_t a) {
    uint32_t inverse = PQLAB_Q4591;
    inverse *= 2 - PQLAB_Q4591 * inverse;
    inverse *= 2 - PQLAB_Q4591 * inverse;
    inverse *= 2 - PQLAB_Q4591 * inverse;
    return a * inverse;
}

/* From the twist of a number a below 2^31: c a in 0..q-1, in the top half, for c = -1 / 2^32. */
static inline uint32_t invert_reduce_to_top(uint32_t twisted) {
    return ((twisted >> 16) + 1) * PQLAB_Q4591;
}

/* c a b in 0..q-1, if a b is below 2^31. */
static inline uint32_t invert_multiply(uint32_t a, uint32_t b) {
    return invert_reduce_to_top(invert_twist(a * b)) >> 16;
}

/* 1 / (3 c a), by Fermat: the factor with which invert_multiply divides by 3 a. */
static inline uint32_t invert_divisor(uint32_t a) {
    uint32_t power = a;
    for (int bit = 11; bit >= 0; bit--) {
        power = invert_multiply(power, power);
        if ((PQLAB_Q4591 - 2) >> bit & 1) {
            power = invert_multiply(power, a);
        }
    }
    return invert_multiply(power, INVERT_THIRD);
}

/* a / (3 b), centred, for the `divisor` of b. */
static inline int16_t invert_divide(uint32_t a, uint32_t divisor) {
    a = invert_multiply(a, divisor);
    const int32_t above_half = pqlab_ct_sign((int32_t)(PQLAB_Q4591_HALF - a));
    return (int16_t)(a - (PQLAB_Q4591 & pqlab_ct_barrier((uint32_t)above_half)));
}

#endif
