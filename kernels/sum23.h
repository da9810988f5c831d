/* Sums of products mod ML-DSA's Q in three bytes a coefficient, with a matrix entry that is
 * multiplied as it is sampled. A sum holds the negative of each residue, as a little-endian number
 * below 2^23, so zero bytes are an empty sum. The bounds are those of kernels/ntt23.h.
 *
 * What may leak: the Keccak state and `wanted`. No branch or address depends on a sum or a factor.
 * What may alias: nothing. Sums need no alignment.
 */
#ifndef PQLAB_KERNELS_SUM23_H
#define PQLAB_KERNELS_SUM23_H

#include "kernels/keccak.h"
#include "kernels/ntt23.h"

enum { PQLAB_SUM23_WIDTH = 3, PQLAB_SUM23_BYTES = 256 * PQLAB_SUM23_WIDTH };

/* Samples a[i] as pqlab_uniform23 does, and adds a[i] b[i] / 2^32 to coefficient i of the sum, for
 * |b[i]| up to TRANSFORMED. Returns how many it added. It may rewrite the byte before `sum`
 * unchanged. */
PQLAB_KERNEL(size_t, pqlab_sum23_add_uniform,
             (uint8_t sum[], const int32_t b[], size_t wanted,
              const uint32_t state[PQLAB_KECCAK_WORDS]));
#define pqlab_sum23_add_uniform PQLAB_CHOOSE(pqlab_sum23_add_uniform)

/* The same for the `size` profile (kernels/small.h). */
PQLAB_KERNEL(size_t, pqlab_sum23_add_uniform_small,
             (uint8_t sum[], const int32_t b[], size_t wanted,
              const uint32_t state[PQLAB_KECCAK_WORDS]));

/* For the kernel: takes a product below Q in size from the number at `bytes`. */
static inline void pqlab_sum23_subtract(uint8_t bytes[PQLAB_SUM23_WIDTH], int32_t product) {
    int32_t value = (bytes[0] | bytes[1] << 8 | bytes[2] << 16) - product;
    value -= (value >> 23) * PQLAB_NTT23_Q;
    for (size_t i = 0; i < PQLAB_SUM23_WIDTH; i++) {
        bytes[i] = (uint8_t)(value >> 8 * i);
    }
}

/* Starts a sum from |a[i]| up to Q. */
void pqlab_sum23_pack(uint8_t sum[PQLAB_SUM23_BYTES], const int32_t a[256]);

/* Gives -2^23 < a[i] <= 0. */
void pqlab_sum23_unpack(int32_t a[256], const uint8_t sum[PQLAB_SUM23_BYTES]);

#endif
