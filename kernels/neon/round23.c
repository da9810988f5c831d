#ifdef PQLAB_BACKEND_NEON
#include "kernels/round23.h"

#include "kernels/neon/bits.h"

enum { N = 256, SHIFT = PQLAB_ROUND23_PAIR_SHIFT };

/* pqlab_round23_quotient. The product is doubled, so the shift is one more. */
PQLAB_TEMPLATE int32x4_t quotient(int32x4_t w, int32_t gamma2) {
    const int32_t reciprocal = gamma2 == PQLAB_ROUND23_GAMMA2_88
                                   ? (int32_t)((INT64_C(1) << 47) / PQLAB_ROUND23_GAMMA2_88)
                                   : (int32_t)((INT64_C(1) << 47) / PQLAB_ROUND23_GAMMA2_32);
    return vrshrq_n_s32(vqdmulhq_n_s32(w, reciprocal), 17);
}

PQLAB_TEMPLATE uint16x8_t quotients(int32x4_t first, int32x4_t second, int32_t gamma2) {
    return narrow(vreinterpretq_u32_s32(quotient(first, gamma2)),
                  vreinterpretq_u32_s32(quotient(second, gamma2)));
}

void pqlab_round23_pack_high_neon(uint8_t out[], const int32_t w[256], int32_t gamma2) {
    const uint16x8_t steps = vdupq_n_u16(gamma2 == PQLAB_ROUND23_GAMMA2_88 ? 44 : 16);
    bit_writer writer = start_writing(out, gamma2 == PQLAB_ROUND23_GAMMA2_88 ? 6 : 4);
    for (size_t i = 0; i < N; i += 8) {
        const uint16x8_t high = quotients(vld1q_s32(w + i), vld1q_s32(w + i + 4), gamma2);
        write_eight(&writer, vminq_u16(high, high + steps));
    }
}

PQLAB_TEMPLATE uint32_t reaches(int32x4_t sizes, int32_t bound) {
    return (uint32_t)(bound - 1 - vmaxvq_s32(sizes)) >> 31;
}

uint32_t pqlab_round23_exceeds_neon(const int32_t a[256], int32_t bound) {
    int32x4_t largest = vdupq_n_s32(0);
    for (size_t i = 0; i < N; i += 8) {
        const int32x4_t sizes =
            vmaxq_s32(vabsq_s32(vld1q_s32(a + i)), vabsq_s32(vld1q_s32(a + i + 4)));
        largest = vmaxq_s32(largest, sizes);
    }
    return reaches(largest, bound);
}

/* The first number is the low bits as they stand, and the second what rounding them off leaves. */
void pqlab_round23_add_half_neon(int32_t a[256], const int32_t pairs[256], size_t half) {
    const int32x4_t up = vdupq_n_s32(half ? 0 : 32 - SHIFT);
    const int32x4_t down = vdupq_n_s32(half ? -SHIFT : SHIFT - 32);
    for (size_t i = 0; i < N; i += 4) {
        const int32x4_t number = vrshlq_s32(vshlq_s32(vld1q_s32(pairs + i), up), down);
        vst1q_s32(a + i, vaddq_s32(vld1q_s32(a + i), number));
    }
}

uint32_t pqlab_round23_low_exceeds_neon(const int32_t w[256], int32_t gamma2, int32_t bound) {
    int32x4_t largest = vdupq_n_s32(0);
    for (size_t i = 0; i < N; i += 4) {
        const int32x4_t value = vld1q_s32(w + i);
        const int32x4_t high = quotient(value, gamma2);
        largest = vmaxq_s32(largest, vabdq_s32(vmlsq_n_s32(value, high, 2 * gamma2), high >> 31));
    }
    return reaches(largest, bound);
}

void pqlab_round23_hints_neon(uint32_t bits[8], const int32_t w[256], const int32_t change[256],
                              int32_t gamma2) {
    uint8_t *out = (uint8_t *)bits;
    for (size_t i = 0; i < N; i += 8) {
        const int32x4_t first = vld1q_s32(w + i);
        const int32x4_t second = vld1q_s32(w + i + 4);
        const uint16x8_t changed =
            quotients(first + vld1q_s32(change + i), second + vld1q_s32(change + i + 4), gamma2);
        *out++ = (uint8_t)mask_bits(~vceqq_u16(changed, quotients(first, second, gamma2)));
    }
}

#endif
