/* Rejection sampling on vectors. Which lanes are kept decides an address. */
#ifndef PQLAB_KERNELS_NEON_REJECTION_H
#define PQLAB_KERNELS_NEON_REJECTION_H

#include "kernels/neon/bits.h"
#include "kernels/neon/tables.h"

/* Moves the lanes whose bits are set in `mask` to the front. */
PQLAB_TEMPLATE int16x8_t keep_lanes(int16x8_t lanes, size_t mask) {
    const uint8x16_t places = vld1q_u8(pqlab_neon_kept_lanes + 16 * mask);
    return vreinterpretq_s16_u8(vqtbl1q_u8(vreinterpretq_u8_s16(lanes), places));
}

#endif
