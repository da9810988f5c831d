#ifdef PQLAB_BACKEND_NEON
#include "kernels/ntt23.h"

#include "kernels/neon/arithmetic.h"
#include "kernels/sum23.h"
#include "kernels/uniform23.h"

enum { N = 256, Q = PQLAB_NTT23_Q };

PQLAB_TEMPLATE int32x4_t reduce(long32 x) {
    return montgomery32(x, Q, 4236238847U); /* -1 / Q mod 2^32 */
}

void pqlab_ntt23_dot_neon(int32_t out[256], const int32_t *a, const int32_t *b, size_t terms) {
    enum { VECTORS = 4, STEP = 4 * VECTORS };
    for (const int32_t *end = out + N; out < end; out += STEP, a += STEP, b += STEP) {
        long32 sums[VECTORS];
        PQLAB_UNROLLED
        for (size_t i = 0; i < VECTORS; i++) {
            sums[i] = product32(vld1q_s32(a + 4 * i), vld1q_s32(b + 4 * i));
        }
        for (size_t j = N; j < terms * N; j += N) {
            const int32x4x4_t left = vld1q_s32_x4(a + j);
            const int32x4x4_t right = vld1q_s32_x4(b + j);
            PQLAB_UNROLLED
            for (size_t i = 0; i < VECTORS; i++) {
                sums[i] = add_product32(sums[i], left.val[i], right.val[i]);
            }
        }
        PQLAB_UNROLLED
        for (size_t i = 0; i < VECTORS; i++) {
            vst1q_s32(out + 4 * i, reduce(sums[i]));
        }
    }
}

void pqlab_ntt23_combine_neon(int32_t a[256], const int32_t b[256], int32_t a_factor,
                              int32_t b_factor) {
    for (size_t i = 0; i < N; i += 4) {
        const int32x4_t scaled = vmulq_n_s32(vld1q_s32(a + i), a_factor);
        vst1q_s32(a + i, vmlaq_n_s32(scaled, vld1q_s32(b + i), b_factor));
    }
}

/* Four coefficients are twelve bytes, which move as eight and four. */
size_t pqlab_sum23_add_uniform_neon(uint8_t sum[], const int32_t b[], size_t wanted,
                                    const uint32_t state[PQLAB_KECCAK_WORDS]) {
    const uint8x16_t spread = {0, 1, 2, 255, 3, 4, 5, 255, 6, 7, 8, 255, 9, 10, 11, 255};
    const uint8x16_t gather = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    int32_t a[PQLAB_UNIFORM23_CANDIDATES];
    const size_t count = pqlab_uniform23_neon(a, wanted, state);
    size_t i = 0;
    for (; i + 4 <= count; i += 4, sum += (size_t)4 * PQLAB_SUM23_WIDTH) {
        uint8x16_t bytes =
            vcombine_u8(vld1_u8(sum), vreinterpret_u8_u32(vdup_n_u32(pqlab_load32(sum + 8))));
        int32x4_t values = vreinterpretq_s32_u8(vqtbl1q_u8(bytes, spread));
        values -= reduce(product32(vld1q_s32(a + i), vld1q_s32(b + i)));
        values = vmlsq_s32(values, values >> 23, PQLAB_OPAQUE(vdupq_n_s32(Q)));
        bytes = vqtbl1q_u8(vreinterpretq_u8_s32(values), gather);
        vst1_u8(sum, vget_low_u8(bytes));
        pqlab_store32(sum + 8, vgetq_lane_u32(vreinterpretq_u32_u8(bytes), 2));
    }
    for (; i < count; i++, sum += PQLAB_SUM23_WIDTH) {
        pqlab_sum23_subtract(sum, pqlab_ntt23_montgomery((int64_t)a[i] * b[i]));
    }
    return count;
}

#endif
