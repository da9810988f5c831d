/* A row of w in 20 bits a coefficient, for the stack profile.
 *
 * Once w1 is hashed, the bounds and the hints depend only on the low part and on whether the high
 * part is zero. So every other high part is stored as 1.
 *
 * What may leak: gamma2. No branch or address depends on the data.
 * What may alias: nothing. Byte buffers need no alignment.
 */
#ifndef PQLAB_SCHEMES_MLDSA_LOW_H
#define PQLAB_SCHEMES_MLDSA_LOW_H

#include "schemes/mldsa/params.h"

enum { PQLAB_MLDSA_LOW_BITS = 20, PQLAB_MLDSA_LOW_BYTES = 32 * PQLAB_MLDSA_LOW_BITS };

/* w lies within the input bound of kernels/round23.h. */
void pqlab_mldsa_pack_low(uint8_t out[PQLAB_MLDSA_LOW_BYTES], const pqlab_mldsa_poly w,
                          int32_t gamma2);

/* Gives -gamma2 <= w <= 3 gamma2. */
void pqlab_mldsa_unpack_low(pqlab_mldsa_poly w, const uint8_t in[PQLAB_MLDSA_LOW_BYTES],
                            int32_t gamma2);

#endif
