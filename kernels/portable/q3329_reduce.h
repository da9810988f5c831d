/* Plantard's multiplication mod 3329, with 32-bit products alone.
 *
 * With factor = round(2^32 w / q), the word x * factor is the fractional part of x w / q. Its top
 * half times q, rounded, is x w mod q. That is exact for every 16-bit x and any w; and for
 * w = F, whose factor is 1 / q mod 2^32, it is exact for |x| <= 7 * 2^28.
 */
#ifndef PQLAB_KERNELS_PORTABLE_Q3329_REDUCE_H
#define PQLAB_KERNELS_PORTABLE_Q3329_REDUCE_H

#include "kernels/q3329.h"

#define PQLAB_Q3329_SCALE PQLAB_Q3329_FACTOR(1400) /* F */

/* x w mod q, centred. */
static inline int16_t pqlab_q3329_centred(int32_t x, uint32_t factor) {
    const int32_t fraction = (int32_t)((uint32_t)x * factor) >> 16;
    return (int16_t)((fraction * PQLAB_Q3329 + 0x8000) >> 16);
}

/* x w mod q in 0..q-1, for a 16-bit x. The offset keeps the fraction of 0 from wrapping. */
static inline uint32_t pqlab_q3329_canonical(int32_t x, uint32_t factor) {
    return (((uint32_t)x * factor + (8U << 16)) >> 16) * PQLAB_Q3329 >> 16;
}

#endif
