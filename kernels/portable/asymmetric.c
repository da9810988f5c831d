#include "kernels/asymmetric.h"

#include "kernels/portable/ntt32_rings.h"
#include "kernels/portable/q3329_reduce.h"

#if PQLAB_ASYMMETRIC

enum { N = 256, BLOCK = 4, BLOCKS = N / BLOCK };

void pqlab_q3329_twist_portable(int16_t twisted[], const int16_t *b, size_t rank) {
    for (size_t i = 0; i < rank * N; i += 2) {
        const uint32_t twiddle = pqlab_q3329_twiddles[N / 4 + i % N / 4];
        twisted[i / 2] = pqlab_q3329_centred(b[i + 1], i % 4 == 0 ? twiddle : 0U - twiddle);
    }
}

void pqlab_q3329_dot_twisted_portable(int16_t sum[256], const int16_t *a, const int16_t *b,
                                      const int16_t *twisted, int32_t weight, size_t rank) {
    for (size_t i = 0; i < N; i += 2) {
        int32_t constant = weight != 0 ? weight * sum[i] : 0;
        int32_t linear = weight != 0 ? weight * sum[i + 1] : 0;
        for (size_t j = i; j < rank * N; j += N) {
            constant += a[j] * b[j] + a[j + 1] * twisted[j / 2];
            linear += a[j] * b[j + 1] + a[j + 1] * b[j];
        }
        sum[i] = pqlab_q3329_centred(constant, PQLAB_Q3329_SCALE);
        sum[i + 1] = pqlab_q3329_centred(linear, PQLAB_Q3329_SCALE);
    }
}

static int32_t montgomery(int64_t value) {
    const int32_t multiple = (int32_t)((uint32_t)value * pqlab_ntt25_ring.negated_inverse);
    return (int32_t)((value + (int64_t)multiple * pqlab_ntt25_ring.modulus) >> 32);
}

void pqlab_ntt25_twist_portable(int32_t twisted[], const int32_t b[256]) {
    for (size_t block = 0; block < BLOCKS; block++, b += BLOCK) {
        const int64_t twiddle = pqlab_ntt25_ring.twiddles[(BLOCKS + block) / 2];
        for (size_t i = 1; i < BLOCK; i++) {
            *twisted++ = montgomery(b[i] * (block % 2 ? -twiddle : twiddle));
        }
    }
}

void pqlab_ntt25_multiply_add_twisted_portable(int32_t sum[256], const int32_t a[256],
                                               const int32_t b[256], const int32_t *twisted) {
    for (size_t first = 0; first < N; first += BLOCK, twisted += BLOCK - 1) {
        for (size_t k = 0; k < BLOCK; k++) {
            int64_t total = 0;
            for (size_t i = 0; i < BLOCK; i++) {
                total += (int64_t)a[first + i] *
                         (i <= k ? b[first + k - i] : twisted[BLOCK - 1 + k - i]);
            }
            sum[first + k] += montgomery(total);
        }
    }
}

#endif
