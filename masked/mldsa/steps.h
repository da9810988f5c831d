/* The steps that masked key generation and signing share.
 *
 * What may leak: the matrix, nonces, and anything at second order. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_MLDSA_STEPS_H
#define PQLAB_MASKED_MLDSA_STEPS_H

#include "masked/mldsa/workspace.h"
#include "masked/secret.h"

/* Leaves SHAKE256(seed || nonce) ready to squeeze. The caller wipes `sponge`. */
pqlab_status pqlab_masked_mldsa_start_stream(pqlab_masked_mldsa_seed *seed,
                                             pqlab_masked_sponge *sponge, size_t nonce,
                                             const pqlab_random *masks);

/* s1[index], or s2[index - l]. It is a copy that is shared afresh, so no fault here can damage
 * `key`. Under an audit it debits the packed shares, and credits one use of `out`. */
pqlab_status pqlab_masked_mldsa_copy_short(const pqlab_masked_mldsa_job *job, const uint8_t *key,
                                           pqlab_masked_wide out, size_t index);

void pqlab_masked_mldsa_transform(pqlab_masked_wide poly);
void pqlab_masked_mldsa_untransform(pqlab_masked_wide poly);

/* Samples the matrix, if the workspace keeps it. */
void pqlab_masked_mldsa_keep_matrix(pqlab_masked_mldsa_workspace *space);

/* A row of the matrix times the workspace's first l polynomials, transformed back. */
void pqlab_masked_mldsa_times_row(pqlab_masked_mldsa_workspace *space, pqlab_masked_wide out,
                                  size_t row);

/* The same for public polynomials, in the place of share 0. The product stays transformed. */
void pqlab_masked_mldsa_times_row_public(pqlab_masked_mldsa_workspace *space, pqlab_mldsa_poly out,
                                         size_t row);

/* Recombines `poly` into its share 0, in 0..Q-1. */
pqlab_status pqlab_masked_mldsa_release(pqlab_release tag, pqlab_masked_wide poly,
                                        const pqlab_random *masks);

#endif
