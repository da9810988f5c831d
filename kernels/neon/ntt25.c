#ifdef PQLAB_BACKEND_NEON
#include "kernels/asymmetric.h"
#include "kernels/neon/arithmetic.h"
#include "kernels/neon/tables.h"
#include "kernels/ntt32.h"

/* A step takes four blocks, with coefficient i of each in vector i. */
enum { Q = 3329 * 7681, N = 256, BLOCK = 4, BLOCKS = N / BLOCK, STEP = 16, QUARTER = N / 4 };
#define MINUS_Q_INVERSE UINT32_C(2303535871) /* -1 / Q mod 2^32 */

PQLAB_TEMPLATE int32x4x3_t twist(int32x4x4_t b, size_t first) {
    const int32_t *roots = pqlab_neon_ntt25_roots + first / BLOCK;
    int32x4x3_t twisted;
    PQLAB_UNROLLED
    for (size_t i = 1; i < BLOCK; i++) {
        twisted.val[i - 1] = barrett32(b.val[i], vld1q_s32(roots), vld1q_s32(roots + BLOCKS), Q);
    }
    return twisted;
}

PQLAB_TEMPLATE void multiply_add(int32_t *sum, int32x4x4_t a, int32x4x4_t b, int32x4x3_t twisted) {
    int32x4x4_t sums = vld4q_s32(sum);
    PQLAB_UNROLLED
    for (size_t k = 0; k < BLOCK; k++) {
        long32 total = product32(a.val[0], b.val[k]);
        PQLAB_UNROLLED
        for (size_t i = 1; i < BLOCK; i++) {
            total = add_product32(total, a.val[i],
                                  i <= k ? b.val[k - i] : twisted.val[BLOCK - 1 + k - i]);
        }
        sums.val[k] += montgomery32(total, Q, MINUS_Q_INVERSE);
    }
    vst4q_s32(sum, sums);
}

static void multiply_part(int32_t *sum, const int32_t *a, const int32_t *b, size_t first,
                          size_t end) {
    for (; first < end; first += STEP, sum += STEP, a += STEP, b += STEP) {
        const int32x4x4_t factor = vld4q_s32(b);
        multiply_add(sum, vld4q_s32(a), factor, twist(factor, first));
    }
}

void pqlab_ntt25_multiply_add_neon(int32_t sum[256], const int32_t a[256], const int32_t b[256]) {
    multiply_part(sum, a, b, 0, N);
}

void pqlab_ntt25_multiply_add_quarter_neon(int32_t sum[64], const int32_t a[64],
                                           const int32_t b[64], size_t quarter) {
    multiply_part(sum, a, b, quarter * QUARTER, (quarter + 1) * QUARTER);
}

void pqlab_ntt25_twist_neon(int32_t twisted[], const int32_t b[256]) {
    for (size_t i = 0; i < N; i += STEP, twisted += STEP - BLOCK) {
        const int32x4x3_t vectors = twist(vld4q_s32(b + i), i);
        vst1q_s32_x3(twisted, vectors);
    }
}

void pqlab_ntt25_multiply_add_twisted_neon(int32_t sum[256], const int32_t a[256],
                                           const int32_t b[256], const int32_t *twisted) {
    for (size_t i = 0; i < N; i += STEP, twisted += STEP - BLOCK) {
        multiply_add(sum + i, vld4q_s32(a + i), vld4q_s32(b + i), vld1q_s32_x3(twisted));
    }
}

/* Three nibbles times centred powers are at most 12 Q, and four layers add less than 0.6 Q each. */
void pqlab_ntt25_forward_quarter_neon(int32_t out[64], const uint32_t small[32], size_t quarter) {
    enum { VECTORS = QUARTER / 4 };
    const int32x4_t powers = vld1q_s32(pqlab_neon_ntt25_powers + 4 * quarter);
    int32x4_t a[VECTORS];
    PQLAB_UNROLLED
    for (size_t i = 0; i < VECTORS; i++) {
        const int32x4_t nibbles = vshll_n_s16(vreinterpret_s16_u32(vld1_u32(small + 2 * i)), 16);
        a[i] = vshlq_n_s32(nibbles, 12) >> 28;
        a[i] = vmlaq_laneq_s32(a[i], vshlq_n_s32(nibbles, 8) >> 28, powers, 1);
        a[i] = vmlaq_laneq_s32(a[i], vshlq_n_s32(nibbles, 4) >> 28, powers, 2);
        a[i] = vmlaq_laneq_s32(a[i], nibbles >> 28, powers, 3);
    }
    PQLAB_UNROLLED
    for (size_t layer = 0; layer < 4; layer++) {
        const size_t half = VECTORS / 2 >> layer;
        const int32_t *twiddles = pqlab_neon_ntt25_twiddles + ((4 + quarter) << layer);
        PQLAB_UNROLLED
        for (size_t butterfly = 0; butterfly < VECTORS / 2; butterfly++) {
            const size_t node = butterfly >> (3 - layer);
            const size_t i = butterfly + node * half;
            const int32x4_t product = barrett32(a[i + half], vld1q_dup_s32(twiddles + node),
                                                vld1q_dup_s32(twiddles + BLOCKS + node), Q);
            a[i + half] = a[i] - product;
            a[i] += product;
        }
    }
    PQLAB_UNROLLED
    for (size_t i = 0; i < VECTORS; i++) {
        vst1q_s32(out + 4 * i, a[i]);
    }
}

#endif
