/* Saber's products by the scheme's own NTT kernels. Each polynomial is transformed once, and a row
 * is summed before its inverse transform. The secret is twisted where it serves several rows. */
#ifdef PQLAB_BACKEND_NEON
#include <arm_neon.h>

#include "kernels/asymmetric.h"
#include "kernels/ct.h"
#include "kernels/neon/saber_products.h"
#include "kernels/ntt32.h"

enum { N = 256, RANK = 3, Q_BITS = 13 };

/* Centres the coefficients mod q, as the transform's bounds need. */
static void transform(int32_t out[N], const int16_t in[N]) {
#pragma GCC unroll 32
    for (size_t i = 0; i < N; i += 8) {
        const int16x8_t centred = vshlq_n_s16(vld1q_s16(in + i), 16 - Q_BITS) >> (16 - Q_BITS);
        vst1q_s32(out + i, vmovl_s16(vget_low_s16(centred)));
        vst1q_s32(out + i + 4, vmovl_high_s16(centred));
    }
    pqlab_ntt25_forward(out);
}

static void transform_secret(int32_t out[N], const int16_t in[N]) {
#pragma GCC unroll 32
    for (size_t i = 0; i < N; i += 8) {
        const int16x8_t small = vld1q_s16(in + i);
        vst1q_s32(out + i, vmovl_s16(vget_low_s16(small)));
        vst1q_s32(out + i + 4, vmovl_high_s16(small));
    }
    pqlab_ntt25_forward(out);
}

void pqlab_saber_inner_product_ntt_neon(uint16_t out[256], const uint16_t a[3 * 256],
                                        const int16_t secret[3 * 256]) {
    struct {
        int32_t sum[N], entry[N], secret[N];
    } work;
    pqlab_wipe(work.sum, sizeof work.sum);
    for (size_t j = 0; j < RANK; j++) {
        transform_secret(work.secret, secret + j * N);
        transform(work.entry, (const int16_t *)a + j * N);
        pqlab_ntt25_multiply_add(work.sum, work.entry, work.secret);
    }
    pqlab_ntt25_inverse(out, work.sum);
    pqlab_wipe(&work, sizeof work);
}

void pqlab_saber_matrix_vector_ntt_neon(uint16_t out[3 * 256], const uint16_t matrix[9 * 256],
                                        const int16_t secret[3 * 256]) {
    struct {
        int32_t sum[N], entry[N], secret[RANK][N], twisted[RANK][N];
    } work;
    for (size_t j = 0; j < RANK; j++) {
        transform_secret(work.secret[j], secret + j * N);
        pqlab_ntt25_twist(work.twisted[j], work.secret[j]);
    }
    for (size_t i = 0; i < RANK; i++) {
        pqlab_wipe(work.sum, sizeof work.sum);
        for (size_t j = 0; j < RANK; j++) {
            transform(work.entry, (const int16_t *)matrix + (i * RANK + j) * N);
            pqlab_ntt25_multiply_add_twisted(work.sum, work.entry, work.secret[j], work.twisted[j]);
        }
        pqlab_ntt25_inverse(out + i * N, work.sum);
    }
    pqlab_wipe(&work, sizeof work);
}

#endif
