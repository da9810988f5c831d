/* Compares a received part of a ciphertext with a polynomial that is not rounded yet.
 *
 * What may leak: eT. No branch or address depends on the data.
 * What may alias: anything. Byte buffers need no alignment.
 */
#ifndef PQLAB_SCHEMES_SABER_MISMATCH_H
#define PQLAB_SCHEMES_SABER_MISMATCH_H

#include "schemes/saber/params.h"

/* Not 0 if `packed` is not what pqlab_saber_round would write. */
uint32_t pqlab_saber_round_mismatch(const uint8_t packed[PQLAB_SABER_POLY_P_BYTES],
                                    const int32_t in[PQLAB_SABER_N]);

/* Not 0 if `c` is not what pqlab_saber_encode would write. */
uint32_t pqlab_saber_encode_mismatch(const uint8_t *c, const int32_t v[PQLAB_SABER_N],
                                     const uint8_t message[PQLAB_SABER_HASH_BYTES],
                                     unsigned t_bits);

#endif
