/* Pack_12, which keys and the matrix's candidates share. */
#ifndef PQLAB_KERNELS_NEON_Q3329_UNPACK_H
#define PQLAB_KERNELS_NEON_Q3329_UNPACK_H

#include "kernels/neon/bits.h"

/* The 16 values in 24 bytes. */
PQLAB_TEMPLATE uint16x8x2_t unpack_group(const uint8_t *in) {
    const uint8x16_t places = {0, 1, 1, 2, 3, 4, 4, 5, 6, 7, 7, 8, 9, 10, 10, 11};
    const int16x8_t shifts = {0, -4, 0, -4, 0, -4, 0, -4};
    const uint16x8_t first = vreinterpretq_u16_u8(vqtbl1q_u8(vld1q_u8(in), places));
    const uint16x8_t second = vreinterpretq_u16_u8(vqtbl1q_u8(vld1q_u8(in + 8), places + 4));
    return (uint16x8x2_t){{vshlq_u16(first, shifts) & 0xfff, vshlq_u16(second, shifts) & 0xfff}};
}

#endif
