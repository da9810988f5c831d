/* Modular products on vectors, after Becker, Hwang, Kannwischer, Yang and Yang, "Neon NTT". R is
 * 2^16 or 2^32, as the lanes are wide. */
#ifndef PQLAB_KERNELS_NEON_ARITHMETIC_H
#define PQLAB_KERNELS_NEON_ARITHMETIC_H

#include <arm_neon.h>

#include "kernels/bits.h"
#include "kernels/q3329.h"

/* Keeps the compiler from turning a product with this constant into shifts and sums. */
#define PQLAB_OPAQUE(vector)                                                                       \
    __extension__({                                                                                \
        __typeof__(vector) hidden = (vector);                                                      \
        __asm__("" : "+w"(hidden));                                                                \
        hidden;                                                                                    \
    })

/* Barrett multiplication, where `quotient` is round(factor R / 2 q).
 * Out: at most q / 2 + |a| q / R. */
PQLAB_TEMPLATE int16x8_t barrett16(int16x8_t a, int16x8_t factor, int16x8_t quotient) {
    const int16x8_t q = PQLAB_OPAQUE(vdupq_n_s16(PQLAB_Q3329));
    return vmlsq_s16(vmulq_s16(a, factor), vqrdmulhq_s16(a, quotient), q);
}

PQLAB_TEMPLATE int32x4_t barrett32(int32x4_t a, int32x4_t factor, int32x4_t quotient, int32_t q) {
    return vmlsq_s32(vmulq_s32(a, factor), vqrdmulhq_s32(a, quotient),
                     PQLAB_OPAQUE(vdupq_n_s32(q)));
}

/* Sums of products in lanes twice as wide. */
typedef struct {
    int32x4_t low, high;
} long16;

typedef struct {
    int64x2_t low, high;
} long32;

PQLAB_TEMPLATE long16 product16(int16x8_t a, int16x8_t b) {
    return (long16){vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)};
}

PQLAB_TEMPLATE long16 add_product16(long16 sum, int16x8_t a, int16x8_t b) {
    return (long16){vmlal_s16(sum.low, vget_low_s16(a), vget_low_s16(b)),
                    vmlal_high_s16(sum.high, a, b)};
}

PQLAB_TEMPLATE long32 product32(int32x4_t a, int32x4_t b) {
    return (long32){vmull_s32(vget_low_s32(a), vget_low_s32(b)), vmull_high_s32(a, b)};
}

PQLAB_TEMPLATE long32 add_product32(long32 sum, int32x4_t a, int32x4_t b) {
    return (long32){vmlal_s32(sum.low, vget_low_s32(a), vget_low_s32(b)),
                    vmlal_high_s32(sum.high, a, b)};
}

/* Montgomery reduction in long arithmetic: x / R mod q, at most |x| / R + q / 2. */
PQLAB_TEMPLATE int16x8_t montgomery16(long16 x) {
    const int16x8_t minus_q_inverse = PQLAB_OPAQUE(vdupq_n_s16(3327)); /* -1 / q mod R */
    const int16x8_t low = vuzp1q_s16(vreinterpretq_s16_s32(x.low), vreinterpretq_s16_s32(x.high));
    x = add_product16(x, vmulq_s16(low, minus_q_inverse), PQLAB_OPAQUE(vdupq_n_s16(PQLAB_Q3329)));
    return vuzp2q_s16(vreinterpretq_s16_s32(x.low), vreinterpretq_s16_s32(x.high));
}

PQLAB_TEMPLATE int32x4_t montgomery32(long32 x, int32_t q, uint32_t minus_q_inverse) {
    const int32x4_t low = vuzp1q_s32(vreinterpretq_s32_s64(x.low), vreinterpretq_s32_s64(x.high));
    const int32x4_t multiple = vmulq_s32(low, PQLAB_OPAQUE(vdupq_n_s32((int32_t)minus_q_inverse)));
    x = add_product32(x, multiple, PQLAB_OPAQUE(vdupq_n_s32(q)));
    return vuzp2q_s32(vreinterpretq_s32_s64(x.low), vreinterpretq_s32_s64(x.high));
}

#endif
