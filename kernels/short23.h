/* Coefficients of ML-DSA's s1 and s2 from one block of SHAKE256 (FIPS 204, algorithms 15 and 31).
 *
 * What may leak: eta, counts, and which nibbles are rejected (SHORT_SAMPLE in kernels/public.h).
 * What may alias: nothing.
 */
#ifndef PQLAB_KERNELS_SHORT23_H
#define PQLAB_KERNELS_SHORT23_H

#include "kernels/keccak.h"

enum { PQLAB_SHORT23_CANDIDATES = 272 };

/* Writes the block's coefficients, in -eta to eta, but no more than `wanted`, which is at least 1.
 * Returns how many it wrote; the rest of the `wanted` may be overwritten. `state` is a Keccak state
 * just after a permutation; eta is 2 or 4. */
PQLAB_KERNEL(size_t, pqlab_short23,
             (int32_t out[], size_t wanted, const uint32_t state[PQLAB_KECCAK_WORDS], int32_t eta));
#define pqlab_short23 PQLAB_CHOOSE(pqlab_short23)

#endif
