#include "kernels/round23.h"

#include "kernels/ct.h"

enum { N = 256, SHIFT = PQLAB_ROUND23_PAIR_SHIFT };

/* Has its top bit set if |value| >= bound. */
static uint32_t outside(int32_t value, int32_t bound) {
    return (uint32_t)((bound - 1 - value) | (bound - 1 + value));
}

void pqlab_round23_pack_high_portable(uint8_t out[], const int32_t w[256], int32_t gamma2) {
    const unsigned width = gamma2 == PQLAB_ROUND23_GAMMA2_88 ? 6 : 4;
    uint32_t pending = 0;
    for (size_t i = 0, bits = 0; i < N; i++) {
        pending |= (uint32_t)pqlab_round23_high(w[i], gamma2) << bits;
        bits += width;
        if (bits >= 8) {
            *out++ = (uint8_t)pending;
            pending >>= 8;
            bits -= 8;
        }
    }
}

uint32_t pqlab_round23_exceeds_portable(const int32_t a[256], int32_t bound) {
    uint32_t any = 0;
    for (size_t i = 0; i < N; i++) {
        any |= outside(a[i], bound);
    }
    return any >> 31;
}

void pqlab_round23_add_half_portable(int32_t a[256], const int32_t pairs[256], size_t half) {
    for (size_t i = 0; i < N; i++) {
        const int32_t second = (pairs[i] + (1 << (SHIFT - 1))) >> SHIFT;
        a[i] += half ? second : pairs[i] - second * (1 << SHIFT);
    }
}

uint32_t pqlab_round23_low_exceeds_portable(const int32_t w[256], int32_t gamma2, int32_t bound) {
    uint32_t any = 0;
    for (size_t i = 0; i < N; i++) {
        any |= outside(pqlab_round23_low(w[i], gamma2), bound);
    }
    return any >> 31;
}

/* Within the input bound, quotients this close are equal mod 44 or 16 only if they are equal. */
void pqlab_round23_hints_portable(uint32_t bits[8], const int32_t w[256], const int32_t change[256],
                                  int32_t gamma2) {
    for (size_t word = 0; word < N / 32; word++, w += 32, change += 32) {
        bits[word] = 0;
        for (size_t i = 0; i < 32; i++) {
            const int32_t step = pqlab_round23_quotient(w[i] + change[i], gamma2) -
                                 pqlab_round23_quotient(w[i], gamma2);
            bits[word] |= pqlab_ct_nonzero((uint32_t)step) & UINT32_C(1) << i;
        }
    }
}
