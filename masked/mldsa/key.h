/* An ML-DSA secret key in Boolean shares:
 *
 *     rho || K0 || tr || s1_0 || s2_0 || t0 || K1 || s1_1 || s2_1
 *
 * What may leak: the parameter set, and anything at second order. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_MLDSA_KEY_H
#define PQLAB_MASKED_MLDSA_KEY_H

#include "masked/gadgets/masks.h"
#include "schemes/mldsa/params.h"

static inline size_t pqlab_masked_mldsa_k_at(const pqlab_mldsa_parameters *p, size_t share) {
    return share ? pqlab_mldsa_t0_at(p, p->k) : PQLAB_MLDSA_K_AT;
}

/* s1[i] has index i, and s2[i] has index l + i. */
static inline size_t pqlab_masked_mldsa_short_at(const pqlab_mldsa_parameters *p, size_t share,
                                                 size_t index) {
    return share ? pqlab_masked_mldsa_k_at(p, 1) + PQLAB_MLDSA_SEED_BYTES + index * p->short_bytes
                 : pqlab_mldsa_short_at(p, index);
}

static inline size_t pqlab_masked_mldsa_key_bytes(const pqlab_mldsa_parameters *p) {
    return pqlab_masked_mldsa_short_at(p, 1, (size_t)p->k + p->l);
}

/* Shares one polynomial of s1 or s2 afresh. If `masks` fails, it is as it was. */
pqlab_status pqlab_masked_mldsa_refresh_short(const pqlab_mldsa_parameters *p, uint8_t *key,
                                              size_t index, const pqlab_random *masks);

/* K and all of those. If `masks` fails, some are shared afresh and the others are as they were. */
pqlab_status pqlab_masked_mldsa_refresh_key(const pqlab_mldsa_parameters *p, uint8_t *key,
                                            const pqlab_random *masks);

/* These two handle the key in the clear, and do not check it. */
pqlab_status pqlab_masked_mldsa_import_key(const pqlab_mldsa_parameters *p, uint8_t *key,
                                           const uint8_t *secret_key, const pqlab_random *masks);
pqlab_status pqlab_masked_mldsa_export_key(const pqlab_mldsa_parameters *p, uint8_t *secret_key,
                                           const uint8_t *key, const pqlab_random *masks);

#endif
