/* A checksum of a polynomial mod 3329 that survives the inverse NTT and additions, against faults.
 *
 * It is F (w[0] a[0] + ... + w[255] a[255]) mod q, centred, for fixed weights w and the F of
 * kernels/q3329.h. So it is linear, and serves an arithmetic share as well as a secret. It changes
 * with any one coefficient, and with any two among 16 neighbours that move by at most 4. Of other
 * errors it misses about one in q.
 *
 * What may leak: nothing through branches or addresses. A checksum is as secret as its polynomial.
 * What may alias: anything.
 */
#ifndef PQLAB_KERNELS_Q3329_CHECKSUM_H
#define PQLAB_KERNELS_Q3329_CHECKSUM_H

#include "kernels/portable/q3329_reduce.h"

/* The weights, which repeat, and those that give the same sum from the input of
 * pqlab_q3329_inverse. */
extern const int16_t pqlab_q3329_weights[16];
extern const int16_t pqlab_q3329_transformed_weights[256];

/* a[0] b[0] + ... + a[255] b[255], which must fit in 32 bits. */
PQLAB_KERNEL(int32_t, pqlab_q3329_weigh, (const int16_t a[256], const int16_t b[256]));
#define pqlab_q3329_weigh PQLAB_CHOOSE(pqlab_q3329_weigh)

/* The same with b repeated. */
PQLAB_KERNEL(int32_t, pqlab_q3329_weigh_columns, (const int16_t a[256], const int16_t b[16]));
#define pqlab_q3329_weigh_columns PQLAB_CHOOSE(pqlab_q3329_weigh_columns)

/* In: |a| <= 8192. */
static inline int32_t pqlab_q3329_checksum(const int16_t a[256]) {
    return pqlab_q3329_centred(pqlab_q3329_weigh_columns(a, pqlab_q3329_weights),
                               PQLAB_Q3329_SCALE);
}

/* The checksum that `a` will have after pqlab_q3329_inverse. In: |a| <= 4096. */
static inline int32_t pqlab_q3329_checksum_of_inverse(const int16_t a[256]) {
    return pqlab_q3329_centred(pqlab_q3329_weigh(a, pqlab_q3329_transformed_weights),
                               PQLAB_Q3329_SCALE);
}

/* The checksums of what pqlab_q3329_add_binomial2 and pqlab_q3329_add_message add. */
int32_t pqlab_q3329_checksum_of_binomial2(const uint32_t lanes[32]);
int32_t pqlab_q3329_checksum_of_message(const uint8_t message[32]);

#endif
