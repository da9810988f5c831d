/* Residues mod ML-DSA's Q from one block of SHAKE128 (FIPS 204, algorithms 14 and 30).
 *
 * What may leak: everything. It is for the public matrix.
 * What may alias: nothing.
 */
#ifndef PQLAB_KERNELS_UNIFORM23_H
#define PQLAB_KERNELS_UNIFORM23_H

#include "kernels/keccak.h"

enum { PQLAB_UNIFORM23_CANDIDATES = 56 };

/* Writes the block's candidates that lie below Q, but no more than `wanted`, which is at least 1.
 * Returns how many it wrote. `state` is a Keccak state just after a permutation. */
PQLAB_KERNEL(size_t, pqlab_uniform23,
             (int32_t out[], size_t wanted, const uint32_t state[PQLAB_KECCAK_WORDS]));
#define pqlab_uniform23 PQLAB_CHOOSE(pqlab_uniform23)

#endif
