/* ML-KEM's samplers (FIPS 203, section 4.2.2), on lanes as kernels/keccak.h lays them out.
 *
 * What may leak: the lanes of `accept` and `multiply_block`. No branch or address of the binomial
 * samplers depends on the data. What may alias: nothing.
 */
#ifndef PQLAB_KERNELS_Q3329_SAMPLE_H
#define PQLAB_KERNELS_Q3329_SAMPLE_H

#include "kernels/q3329.h"

/* A group is three lanes, which hold 16 candidates of 12 bits. SHAKE128 gives seven a block. */
enum {
    PQLAB_Q3329_GROUP_WORDS = 6,
    PQLAB_Q3329_GROUP_CANDIDATES = 16,
    PQLAB_Q3329_BLOCK_GROUPS = 7
};

/* Algorithm 7. Writes the candidates below q to `out`, a group at a time, and returns how many.
 * It stops after `groups` groups, at least one, or once it has `wanted` values. So `out` needs room
 * for 16 * groups values, or wanted + 15 if that is less; all that room may be overwritten. */
PQLAB_KERNEL(size_t, pqlab_q3329_accept,
             (int16_t out[], size_t wanted, const uint32_t *lanes, size_t groups));
#define pqlab_q3329_accept PQLAB_CHOOSE(pqlab_q3329_accept)

/* A product with a polynomial that is sampled on the way. It starts with a count of 0. */
typedef struct {
    int32_t weight;
    uint32_t count;     /* of values sampled; at 256 or more the product is complete */
    int16_t waiting[4]; /* products go by fours, so the last count % 4 values are not used yet */
} pqlab_q3329_progress;

/* `accept` on one block and `multiply` by what it gives, with their ranges and without a buffer. */
PQLAB_KERNEL(void, pqlab_q3329_multiply_block,
             (int16_t sum[256], const uint32_t lanes[42], const int16_t b[256],
              pqlab_q3329_progress *progress));
#define pqlab_q3329_multiply_block PQLAB_CHOOSE(pqlab_q3329_multiply_block)

/* Algorithm 8 with eta = 2, on 16 lanes. Out: -2..2. */
PQLAB_KERNEL(void, pqlab_q3329_binomial2, (int16_t out[256], const uint32_t lanes[32]));
#define pqlab_q3329_binomial2 PQLAB_CHOOSE(pqlab_q3329_binomial2)

/* The same, added to `a`. The results must fit in 16 bits. */
PQLAB_KERNEL(void, pqlab_q3329_add_binomial2, (int16_t a[256], const uint32_t lanes[32]));
#define pqlab_q3329_add_binomial2 PQLAB_CHOOSE(pqlab_q3329_add_binomial2)

/* Algorithm 8 with eta = 3, in place: the 24 lanes are the last 192 bytes of `a`. Out: -3..3. */
PQLAB_KERNEL(void, pqlab_q3329_binomial3, (int16_t a[256]));
#define pqlab_q3329_binomial3 PQLAB_CHOOSE(pqlab_q3329_binomial3)

#endif
