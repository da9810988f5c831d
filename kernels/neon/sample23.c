#ifdef PQLAB_BACKEND_NEON
#include "kernels/neon/rejection.h"
#include "kernels/ntt23.h"
#include "kernels/public.h"
#include "kernels/short23.h"
#include "kernels/uniform23.h"

/* One candidate in a thousand is rejected, so eight at a time are mostly all kept. */
size_t pqlab_uniform23_neon(int32_t out[], size_t wanted,
                            const uint32_t state[PQLAB_KECCAK_WORDS]) {
    enum { STEP = 8, MASK = (1 << 23) - 1 };
    const uint8x16_t places = {0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12};
    const uint8_t *in = (const uint8_t *)state;
    const uint8_t *end = in + (size_t)3 * PQLAB_UNIFORM23_CANDIDATES;
    size_t count = 0;
    for (; in < end && count < wanted; in += (size_t)3 * STEP) {
        const int32x4_t first = vreinterpretq_s32_u8(vqtbl1q_u8(vld1q_u8(in), places)) & MASK;
        const int32x4_t second = vreinterpretq_s32_u8(vqtbl1q_u8(vld1q_u8(in + 12), places)) & MASK;
        if (count + STEP <= wanted && vmaxvq_s32(vmaxq_s32(first, second)) < PQLAB_NTT23_Q) {
            vst1q_s32(out + count, first);
            vst1q_s32(out + count + 4, second);
            count += STEP;
            continue;
        }
        for (size_t i = 0; i < STEP && count < wanted; i++) {
            const int32_t candidate = (int32_t)(pqlab_load32(in + 3 * i) & MASK);
            if (candidate < PQLAB_NTT23_Q) {
                out[count++] = candidate;
            }
        }
    }
    return count;
}

size_t pqlab_short23_neon(int32_t out[], size_t wanted, const uint32_t state[PQLAB_KECCAK_WORDS],
                          int32_t eta) {
    enum { STEP = 8 };
    const int8x16_t value_of_2 = {2, 1, 0, -1, -2, 2, 1, 0, -1, -2, 2, 1, 0, -1, -2};
    const int8x16_t value_of_4 = {4, 3, 2, 1, 0, -1, -2, -3, -4};
    const int8x16_t value_of = eta == 2 ? value_of_2 : value_of_4;
    const uint16x8_t limit = vdupq_n_u16(eta == 2 ? 15 : 9);
    size_t count = 0;
    for (size_t word = 0; word < PQLAB_SHORT23_CANDIDATES / STEP && count < wanted; word++) {
        const uint8x8_t bytes = vreinterpret_u8_u32(vld1_dup_u32(state + word));
        const uint8x8_t nibbles = vzip1_u8(bytes & 15, bytes >> 4);
        const size_t mask =
            PQLAB_PUBLIC_WORD(SHORT_SAMPLE, mask_bits(vcltq_u16(vmovl_u8(nibbles), limit)));
        int16x8_t values = keep_lanes(vmovl_s8(vqtbl1_s8(value_of, nibbles)), mask);
        if (count + STEP <= wanted) {
            vst1q_s32(out + count, vmovl_s16(vget_low_s16(values)));
            vst1q_s32(out + count + 4, vmovl_high_s16(values));
            count += pqlab_neon_kept_count[mask];
            continue;
        }
        for (size_t left = pqlab_neon_kept_count[mask]; left > 0 && count < wanted; left--) {
            out[count++] = vgetq_lane_s16(values, 0);
            values = vextq_s16(values, values, 1);
        }
    }
    return count;
}

#endif
