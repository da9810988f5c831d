#ifdef PQLAB_BACKEND_NEON
#include "kernels/asymmetric.h"
#include "kernels/neon/arithmetic.h"
#include "kernels/neon/tables.h"

/* A step takes eight pairs, apart in their constant and their linear coefficients. */
enum { N = PQLAB_Q3329_N, STEP = 16 };

typedef struct {
    long16 constant, linear;
} pair_sums;

PQLAB_TEMPLATE int16x8_t twist(int16x8_t linear, size_t first) {
    const int16_t *roots = pqlab_neon_q3329_roots + first / 2;
    return barrett16(linear, vld1q_s16(roots), vld1q_s16(roots + N / 2));
}

PQLAB_TEMPLATE pair_sums multiply(int16x8x2_t a, int16x8x2_t b, int16x8_t twisted) {
    return (pair_sums){add_product16(product16(a.val[0], b.val[0]), a.val[1], twisted),
                       add_product16(product16(a.val[0], b.val[1]), a.val[1], b.val[0])};
}

PQLAB_TEMPLATE pair_sums multiply_add(pair_sums sums, int16x8x2_t a, int16x8x2_t b,
                                      int16x8_t twisted) {
    return (pair_sums){
        add_product16(add_product16(sums.constant, a.val[0], b.val[0]), a.val[1], twisted),
        add_product16(add_product16(sums.linear, a.val[0], b.val[1]), a.val[1], b.val[0])};
}

/* F x, for any x below 2^31 - 2^15 q. Montgomery's reduction brings 2^-16 of it. */
PQLAB_TEMPLATE int16x8_t scale(long16 x) {
    enum { REST = -169, QUOTIENT = -1664 }; /* -2^-16 mod q, and round(2^15 REST / q) */
    return barrett16(montgomery16(x), PQLAB_OPAQUE(vdupq_n_s16(REST)), vdupq_n_s16(QUOTIENT));
}

PQLAB_TEMPLATE void finish(int16_t *sum, pair_sums sums, int32_t weight) {
    if (weight != 0) {
        const int16x8x2_t before = vld2q_s16(sum);
        sums.constant = add_product16(sums.constant, before.val[0], vdupq_n_s16((int16_t)weight));
        sums.linear = add_product16(sums.linear, before.val[1], vdupq_n_s16((int16_t)weight));
    }
    const int16x8x2_t scaled = {{scale(sums.constant), scale(sums.linear)}};
    vst2q_s16(sum, scaled);
}

void pqlab_q3329_twist_neon(int16_t twisted[], const int16_t *b, size_t rank) {
    for (; rank > 0; rank--) {
        for (size_t i = 0; i < N; i += STEP, b += STEP, twisted += STEP / 2) {
            vst1q_s16(twisted, twist(vld2q_s16(b).val[1], i));
        }
    }
}

PQLAB_TEMPLATE void dot(int16_t *sum, const int16_t *a, const int16_t *b, const int16_t *twisted,
                        int32_t weight, size_t rank) {
    for (size_t i = 0; i < N; i += STEP, a += STEP, b += STEP, twisted += STEP / 2) {
        pair_sums sums = multiply(vld2q_s16(a), vld2q_s16(b), vld1q_s16(twisted));
        PQLAB_UNROLLED
        for (size_t j = 1; j < rank; j++) {
            sums = multiply_add(sums, vld2q_s16(a + j * N), vld2q_s16(b + j * N),
                                vld1q_s16(twisted + j * N / 2));
        }
        finish(sum + i, sums, weight);
    }
}

void pqlab_q3329_dot_twisted_neon(int16_t sum[256], const int16_t *a, const int16_t *b,
                                  const int16_t *twisted, int32_t weight, size_t rank) {
    if (rank == 2) {
        dot(sum, a, b, twisted, weight, 2);
    } else if (rank == 3) {
        dot(sum, a, b, twisted, weight, 3);
    } else {
        dot(sum, a, b, twisted, weight, 4);
    }
}

void pqlab_q3329_multiply_neon(int16_t sum[256], const int16_t *a, const int16_t b[256],
                               int32_t weight, size_t first, size_t length) {
    for (; length >= STEP; length -= STEP, first += STEP, a += STEP) {
        const int16x8x2_t factor = vld2q_s16(b + first);
        finish(sum + first, multiply(vld2q_s16(a), factor, twist(factor.val[1], first)), weight);
    }
    if (length > 0) {
        pqlab_q3329_multiply_portable(sum, a, b, weight, first, length);
    }
}

#endif
