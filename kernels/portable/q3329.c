#include "kernels/portable/q3329_reduce.h"
#include "kernels/q3329_checksum.h"

enum { N = PQLAB_Q3329_N };

void pqlab_q3329_forward_portable(int16_t a[256]) {
    const uint32_t *twiddle = pqlab_q3329_twiddles + 1;
    for (size_t half = N / 2; half >= 2; half /= 2) {
        for (int16_t *block = a; block < a + N; block += 2 * half, twiddle++) {
            for (size_t i = 0; i < half; i++) {
                const int16_t product = pqlab_q3329_centred(block[half + i], *twiddle);
                block[half + i] = (int16_t)(block[i] - product);
                block[i] = (int16_t)(block[i] + product);
            }
        }
    }
}

void pqlab_q3329_inverse_portable(int16_t a[256]) {
    const uint32_t *twiddle = pqlab_q3329_twiddles + N / 2 - 1;
    for (size_t half = 2; half < N; half *= 2) {
        for (int16_t *block = a; block < a + N; block += 2 * half, twiddle--) {
            for (size_t i = 0; i < half; i++) {
                const int32_t low = block[i];
                const int32_t high = block[half + i];
                block[i] = pqlab_q3329_centred(low + high, PQLAB_Q3329_ONE);
                block[half + i] = pqlab_q3329_centred(high - low, *twiddle);
            }
        }
    }
    for (size_t i = 0; i < N; i++) {
        a[i] = pqlab_q3329_centred(a[i], PQLAB_Q3329_FACTOR(1888)); /* 1 / (128 F) mod q */
    }
}

/* Coefficients `index` and `index + 1` of a sum of products; the pointers are at that pair. */
static void multiply_pair(int16_t *sum, const int16_t *a, const int16_t *b, int32_t weight,
                          size_t rank, size_t index) {
    int32_t constant = weight != 0 ? weight * sum[0] : 0;
    int32_t linear = weight != 0 ? weight * sum[1] : 0;
    const uint32_t twiddle = pqlab_q3329_twiddles[N / 4 + index / 4];
    const uint32_t root = index % 4 == 0 ? twiddle : 0U - twiddle;
    for (size_t j = 0; j < rank * N; j += N) {
        constant += a[j] * b[j] + a[j + 1] * pqlab_q3329_centred(b[j + 1], root);
        linear += a[j] * b[j + 1] + a[j + 1] * b[j];
    }
    sum[0] = pqlab_q3329_centred(constant, PQLAB_Q3329_SCALE);
    sum[1] = pqlab_q3329_centred(linear, PQLAB_Q3329_SCALE);
}

void pqlab_q3329_multiply_portable(int16_t sum[256], const int16_t *a, const int16_t b[256],
                                   int32_t weight, size_t first, size_t length) {
    for (size_t i = 0; i < length; i += 2) {
        multiply_pair(sum + first + i, a + i, b + first + i, weight, 1, first + i);
    }
}

void pqlab_q3329_dot_portable(int16_t sum[256], const int16_t *a, const int16_t *b, int32_t weight,
                              size_t rank) {
    for (size_t i = 0; i < N; i += 2) {
        multiply_pair(sum + i, a + i, b + i, weight, rank, i);
    }
}

void pqlab_q3329_reduce_portable(int16_t a[256], uint32_t factor) {
    for (size_t i = 0; i < N; i++) {
        a[i] = (int16_t)pqlab_q3329_canonical(a[i], factor);
    }
}

void pqlab_q3329_add_portable(int16_t a[256], const int16_t b[256]) {
    for (size_t i = 0; i < N; i++) {
        a[i] = (int16_t)(a[i] + b[i]);
    }
}

void pqlab_q3329_subtract_portable(int16_t a[256], const int16_t b[256]) {
    for (size_t i = 0; i < N; i++) {
        a[i] = (int16_t)(a[i] - b[i]);
    }
}

int32_t pqlab_q3329_weigh_portable(const int16_t a[256], const int16_t b[256]) {
    uint32_t sum = 0;
    for (size_t i = 0; i < N; i++) {
        sum += (uint32_t)(a[i] * b[i]);
    }
    return (int32_t)sum;
}

int32_t pqlab_q3329_weigh_columns_portable(const int16_t a[256], const int16_t b[16]) {
    uint32_t sum = 0;
    for (const int16_t *row = a; row < a + N; row += 16) {
        for (size_t i = 0; i < 16; i++) {
            sum += (uint32_t)(row[i] * b[i]);
        }
    }
    return (int32_t)sum;
}
