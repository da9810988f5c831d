#include "kernels/aes_planes.h"

/* All ones if `value` has that bit. */
static inline uint32_t bit_mask(uint32_t value, size_t bit) {
    return 0U - (value >> bit & 1);
}

void pqlab_aes_early_rounds(uint32_t planes[4][8], const pqlab_aes_schedule *schedule,
                            size_t first) {
    uint32_t s[8];
#pragma GCC unroll 8
    for (size_t b = 0; b < 8; b++) {
        s[b] = pqlab_aes_counting_plane(b) ^ bit_mask(schedule->counter_key ^ (uint32_t)first, b);
    }
    pqlab_aes_substitute(s);
    for (size_t b = 0; b < 8; b++) {
        const uint32_t doubled = (b ? s[b - 1] : 0) ^ (s[7] & bit_mask(0x1b, b));
        const uint32_t fixed = pqlab_aes_spread(schedule->first_column, b);
#pragma GCC unroll 4
        for (size_t g = 0; g < 4; g++) {
            /* MixColumns takes the last row to s, s, 3 s, 2 s. */
            planes[g][b] = fixed ^ (s[b] >> 8 * g & 0xff) * 0x00010101 ^
                           (doubled >> 8 * g & 0xff) * 0x01010000;
        }
    }
    for (size_t g = 0; g < 4; g++) {
        pqlab_aes_substitute(planes[g]);
    }
}

void pqlab_aes_transpose(uint32_t x[8]) {
    static const uint32_t masks[3] = {0x55555555, 0x33333333, 0x0f0f0f0f};
#pragma GCC unroll 3
    for (unsigned level = 0; level < 3; level++) {
        const unsigned distance = 1U << level;
#pragma GCC unroll 8
        for (size_t b = 0; b < 8; b++) {
            if ((b & distance) == 0) {
                pqlab_aes_trade(&x[b], &x[b + distance], masks[level], distance);
            }
        }
    }
}
