/* The linear steps of ML-KEM, on one share after the other. Sums are the workspace's; "scaled" is
 * as in kernels/q3329.h.
 *
 * What may leak: public operands, and anything at second order. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_MLKEM_LINEAR_H
#define PQLAB_MASKED_MLKEM_LINEAR_H

#include "masked/mlkem/workspace.h"
#include "schemes/mlkem/product.h"

/* Transforms the sum in place. */
void pqlab_masked_mlkem_transform(pqlab_masked_mlkem_workspace *space);

/* Makes the sum element `index` of the vector. */
void pqlab_masked_mlkem_keep(pqlab_masked_mlkem_workspace *space, size_t index);

/* These three leave the product of the vector and a public one in the sum, scaled: a line of the
 * matrix as in schemes/mlkem/product.h, Pack_12 of k polynomials, or a ciphertext's u. */
void pqlab_masked_mlkem_times_matrix(pqlab_masked_mlkem_workspace *space, const uint8_t *seed,
                                     pqlab_mlkem_line line, size_t index);
void pqlab_masked_mlkem_times_packed(pqlab_masked_mlkem_workspace *space, const uint8_t *packed);
void pqlab_masked_mlkem_times_u(pqlab_masked_mlkem_workspace *space, const uint8_t *ciphertext);

/* Makes the sum scaled, as if it were a product. */
void pqlab_masked_mlkem_scale(pqlab_masked_mlkem_workspace *space);

/* Sets the sum to minus the public polynomial of which this is Pack_12. */
void pqlab_masked_mlkem_start_with_minus(pqlab_masked_mlkem_workspace *space,
                                         const uint8_t *packed);

/* Takes the scaled sum back from NTT form. */
void pqlab_masked_mlkem_untransform(pqlab_masked_mlkem_workspace *space);

/* The same, and if a share's checksum does not come through, it spoils the digest. */
void pqlab_masked_mlkem_untransform_checked(pqlab_masked_mlkem_workspace *space,
                                            pqlab_masked_digest *digest);

/* Subtracts the ciphertext's v from the sum. */
void pqlab_masked_mlkem_subtract_v(pqlab_masked_mlkem_workspace *space, const uint8_t *ciphertext);

/* Multiplies the sum by a PQLAB_Q3329_FACTOR, and takes its shares to 0..q-1 for a gadget. */
void pqlab_masked_mlkem_reduce(pqlab_masked_mlkem_workspace *space, uint32_t factor);

/* Fill the vector from a masked key, and write it to one. */
void pqlab_masked_mlkem_read_key(pqlab_masked_mlkem_workspace *space, const pqlab_masked_kem *set,
                                 const uint8_t *key);
void pqlab_masked_mlkem_write_key(pqlab_masked_mlkem_workspace *space, const pqlab_masked_kem *set,
                                  uint8_t *key);

#endif
