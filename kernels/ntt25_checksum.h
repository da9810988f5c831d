/* A check of ntt25's inverse (kernels/ntt32.h) against faults. The inverse is linear, so the sum of
 * its true results follows mod Q from its input.
 *
 * What may leak: nothing through branches or addresses. A checksum is as secret as its polynomial.
 * What may alias: anything.
 */
#ifndef PQLAB_KERNELS_NTT25_CHECKSUM_H
#define PQLAB_KERNELS_NTT25_CHECKSUM_H

#include "kernels/ntt32.h"

/* What each block of a sum counts for, times 2^32 mod Q. */
extern const int32_t pqlab_ntt25_weights[64];

/* The sum of the results that pqlab_ntt25_inverse will give, mod Q. Out: at most 8 Q in size. */
PQLAB_KERNEL(int32_t, pqlab_ntt25_checksum_of_inverse, (const int32_t sum[256]));
#define pqlab_ntt25_checksum_of_inverse PQLAB_CHOOSE(pqlab_ntt25_checksum_of_inverse)

/* 0 if the results add up to `checksum` mod Q, and each lies in -2^24..2^24 - 1 as a true one does.
 * The range shows an error that is a multiple of Q, in a result below 2^23. */
PQLAB_KERNEL(uint32_t, pqlab_ntt25_checksum_differs,
             (const int32_t results[256], int32_t checksum));
#define pqlab_ntt25_checksum_differs PQLAB_CHOOSE(pqlab_ntt25_checksum_differs)

#endif
