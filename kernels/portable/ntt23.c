#include "kernels/ntt23.h"

enum { N = 256 };

static int32_t multiply(int32_t a, int32_t b) {
    return pqlab_ntt23_montgomery(pqlab_multiply_long(a, b));
}

/* FIPS 204, algorithm 41. Each layer adds less than 0.51 Q. */
void pqlab_ntt23_forward_portable(int32_t a[256]) {
    const int32_t *root = pqlab_ntt23_roots + 1;
    for (size_t half = N / 2; half > 0; half /= 2) {
        for (int32_t *block = a; block < a + N; block += 2 * half, root++) {
            for (size_t i = 0; i < half; i++) {
                const int32_t product = multiply(block[half + i], *root);
                block[half + i] = block[i] - product;
                block[i] += product;
            }
        }
    }
}

void pqlab_ntt23_dot_portable(int32_t out[256], const int32_t *a, const int32_t *b, size_t terms) {
    for (size_t i = 0; i < N; i++) {
        int64_t sum = 0;
        for (size_t j = 0; j < terms; j++) {
            sum += pqlab_multiply_long(a[N * j + i], b[N * j + i]);
        }
        out[i] = pqlab_ntt23_montgomery(sum);
    }
}

void pqlab_ntt23_multiply_add_portable(int32_t sum[256], const int32_t a[256],
                                       const int32_t b[256]) {
    for (size_t i = 0; i < N; i++) {
        sum[i] += multiply(a[i], b[i]);
    }
}

void pqlab_ntt23_combine_portable(int32_t a[256], const int32_t b[256], int32_t a_factor,
                                  int32_t b_factor) {
    for (size_t i = 0; i < N; i++) {
        a[i] = a_factor * a[i] + b_factor * b[i];
    }
}

/* Algorithm 42. Scaling comes first, so that eight layers of sums stay below 2^31. */
void pqlab_ntt23_inverse_portable(int32_t a[256]) {
    const int32_t scale = 41978;  /* 2^64 / 256 mod Q */
    const int32_t one = -4186625; /* 2^32 mod Q */
    for (size_t i = 0; i < N; i++) {
        a[i] = multiply(a[i], scale);
    }
    const int32_t *root = pqlab_ntt23_roots + N - 1;
    for (size_t half = 1; half < N; half *= 2) {
        for (int32_t *block = a; block < a + N; block += 2 * half, root--) {
            for (size_t i = 0; i < half; i++) {
                const int32_t difference = block[half + i] - block[i];
                block[i] += block[half + i];
                block[half + i] = multiply(difference, *root);
            }
        }
    }
    for (size_t i = 0; i < N / 2; i++) {
        a[i] = multiply(a[i], one);
    }
}
