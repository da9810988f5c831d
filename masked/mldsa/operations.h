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

/* Shares the key afresh and signs. Null `coins` mean the deterministic variant. Whatever the
 * status, the signature may be released only if the claim's proof holds. */
pqlab_status pqlab_masked_mldsa_sign(const pqlab_sig *sig, uint8_t *key, uint8_t *signature,
                                     const uint8_t *mu, const pqlab_random *coins,
                                     const pqlab_random *masks, pqlab_masked_mldsa_claim *claim);

/* PQLAB_OK or PQLAB_ERROR_KEY, unless the masks fail. */
pqlab_status pqlab_masked_mldsa_check_key(const pqlab_mldsa_parameters *p, const uint8_t *key,
                                          const pqlab_random *masks);

/* The loop of signing, given rho''. PQLAB_ERROR_KEY if every attempt is rejected. */
pqlab_status pqlab_masked_mldsa_attempts(const pqlab_masked_mldsa_job *job);

/* Settles the claim if the accepted attempt is sound. It needs c, transformed, in `public`, each
 * row of w - c s2 in share 0 of its row, and no share in share 0 of the scratch. */
pqlab_status pqlab_masked_mldsa_confirm(pqlab_masked_mldsa_workspace *space);

#endif
