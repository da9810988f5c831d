/* Masked key generation and signing (FIPS 204, algorithms 6 and 7), for ML-DSA and Dilithium. After
 * a failure the caller zeroes the outputs.
 *
 * What may leak: what PQLAB_RELEASES lists, t0, and anything at second order.
 * What may alias: nothing.
 */
#ifndef PQLAB_MASKED_MLDSA_OPERATIONS_H
#define PQLAB_MASKED_MLDSA_OPERATIONS_H

#include "masked/mldsa/workspace.h"

pqlab_status pqlab_masked_mldsa_keygen(const pqlab_sig *sig, uint8_t *public_key, uint8_t *key,
                                       const pqlab_random *coins, const pqlab_random *masks);

/* Shares the key afresh and signs. Null `coins` mean the deterministic variant. */
pqlab_status pqlab_masked_mldsa_sign(const pqlab_sig *sig, uint8_t *signature, const uint8_t *mu,
                                     uint8_t *key, const pqlab_random *coins,
                                     const pqlab_random *masks);

/* PQLAB_OK or PQLAB_ERROR_KEY, unless the masks fail. */
pqlab_status pqlab_masked_mldsa_check_key(const pqlab_mldsa_parameters *p, const uint8_t *key,
                                          const pqlab_random *masks);

/* The loop of signing, given rho''. PQLAB_ERROR_KEY if every attempt is rejected. */
pqlab_status pqlab_masked_mldsa_attempts(const pqlab_masked_mldsa_job *job);

#endif
