/* The check of a whole secret key, the same in every profile.
 *
 * What may leak: rho. No branch or address depends on the rest of the key.
 * What may alias: nothing.
 */
#ifndef PQLAB_SCHEMES_MLDSA_KEY_CHECK_H
#define PQLAB_SCHEMES_MLDSA_KEY_CHECK_H

#include "schemes/mldsa/params.h"

/* The mask of "s1 or s2 is out of range, or t = A s1 + s2 does not give the key's t0 and tr". It
 * writes the public key of that t unless `public_key` is null, and wipes what else it computed. */
uint32_t pqlab_mldsa_secret_disagrees(const pqlab_mldsa_parameters *p, uint8_t *public_key,
                                      const uint8_t *secret_key);

#endif
